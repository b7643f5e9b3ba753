//! Joins elementwise operators of one declared shape into a single step.
//!
//! ```text
//! i = LOGISTIC(a); g = TANH(b); c = MUL(i, g); h = TANH(c)   =>   c, h = fused(a, b)
//! ```
//!
//! A group gathers operators until another operator needs one of its results. Declared shapes only
//! guide this: a formula is right for any shapes that its operands turn out to have.

use std::collections::HashMap;

use tflconv_schema::Op;
use tflconv_schema::model::{Model, Tensor};

use super::{Block, Kind, Method, Statement, Storage, ValueId, ValueIds, ValueInfo};
use crate::kernels::elementwise::{Formula, Variables};

/// The most operators in a group, whose registers should fit the first-level cache.
const MAX_GROUP: usize = 64;

pub(super) fn fuse(block: &mut Block, model: &Model, values: &[ValueInfo]) {
    let uses = block.uses();

    let key = |statement: &Statement| Some(&fusible_result(statement, model, values)?.shape[..]);
    gather(block, model, &key, &|group| {
        if group.len() < 2 {
            return group;
        }
        vec![join(&group, model, values, &uses)]
    });
}

/// Hands `join` each group of statements that have one `key`, and puts what it gives in their place.
pub(super) fn gather<'a>(
    block: &mut Block,
    model: &Model,
    key: &dyn Fn(&Statement) -> Option<&'a [usize]>,
    join: &dyn Fn(Vec<Statement>) -> Vec<Statement>,
) {
    let mut group = Vec::<Statement>::new();
    let mut group_key = None;
    for statement in std::mem::take(&mut block.statements) {
        let key = key(&statement);
        let may_wait = match key {
            Some(_) => key == group_key && group.len() < MAX_GROUP,
            // A group that waited for an update would keep it from being done in place.
            None => {
                let reads_group = group
                    .iter()
                    .any(|member| statement.operands.contains(&member.results[0]));
                matches!(statement.kind, Kind::Apply { states: 0, .. })
                    && !statement.updates(model)
                    && !reads_group
            }
        };

        if !may_wait {
            block.statements.extend(join(std::mem::take(&mut group)));
        }
        if key.is_some() {
            group.push(statement);
            group_key = key;
        } else {
            block.statements.push(statement);
        }
    }
    block.statements.extend(join(group));
}

/// Scalars are left out, since they have a faster path of their own.
fn fusible_result<'a>(
    statement: &Statement,
    model: &'a Model,
    values: &[ValueInfo],
) -> Option<&'a Tensor> {
    let result = &values[*statement.results.first()? as usize];
    let tensor = result.tensor(model)?;
    let is_scalar = tensor.shape.iter().all(|&size| size == 1) && tensor.open.is_empty();

    let is_function = statement
        .builtin(model)
        .is_some_and(|op| op.is_elementwise() && *op != Op::ZerosLike);
    #[cfg(feature = "quantized")]
    let is_function = is_function || conversion(statement, model, values).is_some();

    if is_function && result.storage == Storage::Temporary && !is_scalar {
        Some(tensor)
    } else {
        None
    }
}

#[cfg(feature = "quantized")]
fn conversion(
    statement: &Statement,
    model: &Model,
    values: &[ValueInfo],
) -> Option<crate::kernels::Conversion> {
    let Kind::Apply {
        method: Method::Convert,
        ..
    } = statement.kind
    else {
        return None;
    };
    let [from, to] = [statement.operands[0], statement.results[0]]
        .map(|value| values[value as usize].declared(model));
    crate::kernels::Conversion::new(from, to)
}

/// Adds the term of `statement`, and returns its variable.
fn push(
    formula: &mut Formula,
    statement: &Statement,
    arguments: Variables,
    model: &Model,
    values: &[ValueInfo],
) -> usize {
    #[cfg(feature = "quantized")]
    if let Some(conversion) = conversion(statement, model, values) {
        return formula.convert(conversion, arguments[0]);
    }
    formula.push(statement.origin.op(model), arguments)
}

fn join(
    group: &[Statement],
    model: &Model,
    values: &[ValueInfo],
    uses: &HashMap<ValueId, usize>,
) -> Statement {
    let read = || group.iter().flat_map(|member| &member.operands);
    let mut operands = ValueIds::new();
    for operand in read() {
        if !operands.contains(operand) && group.iter().all(|member| member.results[0] != *operand) {
            operands.push(*operand);
        }
    }

    let mut variables: HashMap<ValueId, usize> = operands.iter().copied().zip(0..).collect();
    let mut formula = Formula::new(operands.len());
    let mut results = ValueIds::new();
    for member in group {
        let result = member.results[0];
        let arguments = member.operands.iter().map(|operand| variables[operand]);
        let variable = push(&mut formula, member, arguments.collect(), model, values);
        variables.insert(result, variable);

        // What only the group reads never leaves its registers.
        let uses_inside = read().filter(|&&operand| operand == result).count();
        if uses.get(&result) != Some(&uses_inside) {
            formula.results.push(variable);
            results.push(result);
        }
    }

    let kind = Kind::Apply {
        method: Method::Fused(Box::new(formula)),
        states: 0,
    };
    Statement {
        kind,
        operands,
        results,
        origin: group[0].origin,
    }
}
