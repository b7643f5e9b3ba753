//! Turns variables into inputs and outputs, which the caller carries from one call to the next.
//!
//! ```text
//! f(x) { s = read(v); ...; assign(v, t); yield y }        f(x, v_in) { ...; yield y, t }
//! ```
//!
//! It works on builtins, after quantization: the samples then run on a model that carries its own state, and an input
//! has the scale of its output.

use std::collections::BTreeMap;

use tflconv_schema::Op;

use super::prune::{Slots, prune};
use super::stream::info::{RESET, StreamInfo};
use crate::error::{Result, bail, ensure};
use crate::ir::{Function, Kind, Module, Name, OpId, Replacements, Signature, Type, Value};

/// The key of the signature that gives the first values, where the source has one called `reset`.
const OTHER_KEY: &str = "initial_state";

pub(crate) fn make_state_external(module: &mut Module) -> Result<()> {
    let mut info = StreamInfo::of_module(module);
    let Some(initialiser) = find_initialiser(module) else {
        ensure!(
            info.is_some(),
            "--external-state: the model has no variable that it writes"
        );
        return Ok(());
    };
    let mut first_values = module.functions[&initialiser].clone();
    let initial = take_accesses(&mut first_values)?.assigned;
    ensure!(
        info.is_some() || !initial.is_empty(),
        "--external-state: the model has no variable that it writes"
    );

    if info.is_some() {
        module.signatures.retain(|signature| signature.key != RESET);
    }
    let signatures = &module.signatures;
    module.functions.retain(|name, _| {
        *name == initialiser
            || signatures
                .iter()
                .any(|signature| signature.function == *name)
    });
    for (name, func) in module
        .functions
        .iter_mut()
        .filter(|(name, _)| **name != initialiser)
    {
        let variables = pass_through(func, |variable| first_values[initial[variable]].ty.clone())?;
        for signature in module
            .signatures
            .iter_mut()
            .filter(|signature| signature.function == *name)
        {
            add_pairs(signature, &variables)?;
        }
    }

    // Tables are still filled once, by what is left of the initialiser.
    let has_tables = first_values[first_values.body]
        .ops
        .iter()
        .any(|&op| first_values[op].kind.has_effect());
    if has_tables {
        module
            .functions
            .insert(initialiser.clone(), first_values.clone());
    } else {
        module.functions.remove(&initialiser);
        for func in module.functions.values_mut() {
            remove_ops(func, |func, op| matches!(func[op].kind, Kind::Call(_)));
        }
    }
    add_first_values(module, first_values, &initial)?;
    prune(module, Slots::Keep);

    if let Some(info) = &mut info {
        info.external_state = initial
            .keys()
            .map(|variable| pair_of(variable).into())
            .collect();
        info.attach(module);
    }
    Ok(())
}

fn pair_of(variable: &str) -> [String; 2] {
    [format!("{variable}_in"), format!("{variable}_out")]
}

/// The only calls that are left at this stage are those of the initialiser.
fn find_initialiser(module: &Module) -> Option<Name> {
    let func = &module.functions[&module.signatures.first()?.function];
    func[func.body]
        .ops
        .iter()
        .find_map(|&op| match &func[op].kind {
            Kind::Call(name) => Some(name.clone()),
            _ => None,
        })
}

fn remove_ops(func: &mut Function, is_removed: impl Fn(&Function, OpId) -> bool) {
    let body = func.body;
    let mut ops = func[body].ops.clone();
    ops.retain(|&op| !is_removed(func, op));
    func[body].ops = ops;
}

/// What a function does with each variable.
#[derive(Default)]
struct Accesses {
    /// The reads that see the value from before the call.
    read: BTreeMap<String, Vec<Value>>,
    assigned: BTreeMap<String, Value>,
}

fn is_access(func: &Function, op: OpId) -> bool {
    matches!(
        func[op].kind.as_operator(),
        Some(Op::ReadVariable | Op::AssignVariable)
    )
}

/// Removes the reads and assignments of `func`. The uses of the reads that it returns are still to be replaced.
fn take_accesses(func: &mut Function) -> Result<Accesses> {
    let mut accesses = Accesses::default();
    let mut forwarded = Replacements::default();
    let top_level: Vec<OpId> = func[func.body]
        .ops
        .iter()
        .copied()
        .filter(|&op| is_access(func, op))
        .collect();
    let all = func
        .ops_in(func.body)
        .into_iter()
        .filter(|&op| is_access(func, op));
    ensure!(
        all.count() == top_level.len(),
        "--external-state: a loop or a branch accesses a variable"
    );

    for op in top_level {
        let op = &func[op];
        let Some((Op::VarHandle { name, .. }, _)) = func.builtin(op.operands[0]) else {
            bail!(
                "--external-state: the variable of {} is not known",
                op.origin
            )
        };
        match (op.results.first(), accesses.assigned.get(name)) {
            (Some(&read), Some(&latest)) => forwarded.insert(read, latest),
            (Some(&read), None) => accesses.read.entry(name.clone()).or_default().push(read),
            (None, _) => {
                _ = accesses
                    .assigned
                    .insert(name.clone(), forwarded.resolve(op.operands[1]))
            }
        }
    }
    remove_ops(func, is_access);
    func.replace_uses(func.body, &forwarded);
    Ok(accesses)
}

/// Gives `func` an argument and a result for each variable that it accesses, and returns their names in order.
fn pass_through(func: &mut Function, first_type: impl Fn(&str) -> Type) -> Result<Vec<String>> {
    let Accesses { mut read, assigned } = take_accesses(func)?;
    for variable in assigned.keys() {
        read.entry(variable.clone()).or_default();
    }

    let body = func.body;
    let mut replacements = Replacements::default();
    for (variable, reads) in &read {
        let ty = match reads.first() {
            Some(&value) => func[value].ty.clone(),
            None => first_type(variable),
        };
        let argument = func.add_argument(body, ty);
        for &value in reads {
            replacements.insert(value, argument);
        }
        func[body]
            .yields
            .push(assigned.get(variable).copied().unwrap_or(argument));
    }
    func.replace_uses(body, &replacements);
    Ok(read.into_keys().collect())
}

fn add_pairs(signature: &mut Signature, variables: &[String]) -> Result<()> {
    for variable in variables {
        let [input, output] = pair_of(variable);
        ensure!(
            !signature.inputs.contains(&input) && !signature.outputs.contains(&output),
            "--external-state: the signature {:?} has the name {input:?} or {output:?} already",
            signature.key
        );
        signature.inputs.push(input);
        signature.outputs.push(output);
    }
    Ok(())
}

/// Adds the signature whose outputs are the `initial` values, which `func` computes.
fn add_first_values(
    module: &mut Module,
    mut func: Function,
    initial: &BTreeMap<String, Value>,
) -> Result<()> {
    let is_free = |key: &&str| {
        module
            .signatures
            .iter()
            .all(|signature| signature.key != *key)
    };
    let Some(key) = [RESET, OTHER_KEY].into_iter().find(is_free) else {
        bail!(
            "--external-state adds the signature {RESET:?} or {OTHER_KEY:?}, and the model has both"
        )
    };

    remove_ops(&mut func, |func, op| func[op].kind.has_effect());
    let body = func.body;
    func[body].yields = initial.values().copied().collect();
    let outputs = initial
        .keys()
        .map(|variable| pair_of(variable)[1].clone())
        .collect();
    module.add_signature(key, func, outputs);
    Ok(())
}
