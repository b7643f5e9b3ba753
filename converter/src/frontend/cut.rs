//! Applies `--signature`, `--inputs`, `--outputs` and `--input-shape` to a module whose source gives every tensor a name.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use tflconv_schema::{DType, Dim};

use super::names::{abridged, suggestion};
use crate::Options;
use crate::error::{Error, Result, bail, ensure};
use crate::ir::{Function, Kind, Module, Origin, Replacements, Signature, Type, Value};
use crate::passes::prune::{Slots, prune};

/// The values at the top level of a function, by the names of their tensors.
pub(super) type TensorNames = BTreeMap<String, Value>;

/// Keeps the signatures that the options ask for, in their order.
pub(super) fn choose_signatures(module: &mut Module, options: &Options) -> Result<()> {
    ensure!(
        options.tags.is_empty(),
        "--tags picks a graph of a SavedModel, and this is none"
    );
    ensure!(
        options.checkpoint.is_none(),
        "--checkpoint gives values to a TensorFlow graph, and this is none"
    );

    let keys = || abridged(module.signatures.iter().map(|signature| &signature.key));
    let mut chosen: Vec<Signature> = Vec::new();
    for key in &options.signatures {
        let Some(signature) = module
            .signatures
            .iter()
            .find(|signature| signature.key == *key)
        else {
            bail!("there is no signature {key:?}; the model has {}", keys())
        };
        if !chosen.contains(signature) {
            chosen.push(signature.clone());
        }
    }
    if chosen.is_empty() {
        chosen = module.signatures.clone();
    }

    if options.has_cuts() && chosen.len() > 1 {
        ensure!(
            options.signatures.is_empty(),
            "--inputs and --outputs go with at most one --signature"
        );
        chosen.retain(|signature| signature.key == "serving_default");
        ensure!(
            chosen.len() == 1,
            "the model has the signatures {}; say with --signature which one is meant",
            keys()
        );
    }

    module
        .functions
        .retain(|name, _| chosen.iter().any(|signature| signature.function == *name));
    module.signatures = chosen;
    Ok(())
}

/// Gives the only signature the inputs and outputs that the options name. The values that become inputs must have their types.
pub(super) fn cut(module: &mut Module, names: &TensorNames, options: &Options) -> Result<()> {
    let signature = &mut module.signatures[0];
    let func = module
        .functions
        .get_mut(&signature.function)
        .expect("a signature has a function");
    let body = func.body;

    let fed =
        find(func, signature, names, &options.inputs).map_err(|error| error.within("--inputs"))?;
    if !options.outputs.is_empty() {
        func[body].yields = find(func, signature, names, &options.outputs)
            .map_err(|error| error.within("--outputs"))?;
        signature.outputs = options.outputs.clone();
    }

    if options.inputs.is_empty() {
        drop_unread_inputs(module);
        return Ok(());
    }
    feed(func, signature, &fed, &options.inputs)
}

/// A name is a key of the signature, or else that of a tensor.
pub(super) fn find(
    func: &Function,
    signature: &Signature,
    names: &TensorNames,
    wanted: &[String],
) -> Result<Vec<Value>> {
    let body = &func[func.body];
    let keys = signature.inputs.iter().chain(&signature.outputs);
    let keyed: BTreeMap<_, _> = keys.zip(body.args.iter().chain(&body.yields)).collect();

    let mut values = Vec::new();
    for (index, name) in wanted.iter().enumerate() {
        ensure!(!wanted[..index].contains(name), "it names {name:?} twice");
        let Some(&value) = keyed.get(name).copied().or(names.get(name)) else {
            bail!(
                "there is no tensor {name:?}{}",
                suggestion(name, names.keys().map(String::as_str))
            )
        };
        values.push(value);
    }
    Ok(values)
}

/// Makes arguments of the `fed` values, in place of those that the function has.
fn feed(
    func: &mut Function,
    signature: &mut Signature,
    fed: &[Value],
    keys: &[String],
) -> Result<()> {
    let body = func.body;
    let old_arguments = std::mem::take(&mut func[body].args);

    let mut replacements = Replacements::default();
    for (&value, key) in fed.iter().zip(keys) {
        // Equal constants are one value, so this would replace others too.
        ensure!(
            func.constant(value).is_none(),
            "--inputs: {key:?} is a constant"
        );
        ensure!(
            replacements.resolve(value) == value,
            "--inputs: {key:?} is a tensor that it has already named"
        );

        let ty = func[value].ty.clone();
        let is_tensor = ty
            .tensor()
            .is_some_and(|ty| ty.dtype.size().is_some() || ty.dtype == DType::String);
        ensure!(
            is_tensor,
            "--inputs: {key:?} is {ty}, not a tensor of a known type"
        );
        replacements.insert(value, func.add_argument(body, ty));
    }

    let mut refusals = Vec::new();
    for (argument, key) in old_arguments.into_iter().zip(&signature.inputs) {
        if !fed.contains(&argument) {
            let error = Error::new("this input is needed, but is left out; add it to --inputs");
            let op = func.new_op(
                Kind::Refused(Some(Arc::new(error))),
                &[],
                [Type::Unknown],
                Origin::of_node(key.as_str()),
            );
            replacements.insert(argument, func[op].results[0]);
            refusals.push(op);
        }
    }

    func.replace_uses(body, &replacements);
    func[body].ops.splice(0..0, refusals);
    signature.inputs = keys.to_vec();
    Ok(())
}

fn drop_unread_inputs(module: &mut Module) {
    prune(module, Slots::Keep);

    let signature = &mut module.signatures[0];
    let func = module
        .functions
        .get_mut(&signature.function)
        .expect("a signature has a function");
    let body = func.body;
    let read: FxHashSet<Value> = func.uses_in(body).collect();

    let mut arguments = func[body].args.iter();
    signature.inputs.retain(|_| {
        arguments
            .next()
            .is_some_and(|argument| read.contains(argument))
    });
    func[body].args.retain(|argument| read.contains(argument));
}

/// Gives the inputs the shapes that the options name. Returns whether any contradicts, or opens, a size that the source fixes.
pub(super) fn set_input_shapes(module: &mut Module, options: &Options) -> Result<bool> {
    let mut overrides_source = false;
    for (name, sizes) in &options.input_shapes {
        let inputs = || {
            module
                .signatures
                .iter()
                .flat_map(|signature| &signature.inputs)
        };
        ensure!(
            inputs().any(|key| key == name),
            "--input-shape names {name:?}, but the inputs are {}",
            abridged(inputs())
        );
        ensure!(
            sizes
                .iter()
                .flatten()
                .all(|&size| i32::try_from(size).is_ok()),
            "the input {name:?} has a size beyond the limit of 2^31"
        );
        let dims: Vec<Dim> = sizes
            .iter()
            .map(|size| size.map_or(Dim::Unknown, Dim::from))
            .collect();

        for signature in &module.signatures {
            let Some(position) = signature.inputs.iter().position(|key| key == name) else {
                continue;
            };
            let func = module
                .functions
                .get_mut(&signature.function)
                .expect("a signature has a function");
            let input = func[func.body].args[position];
            let Some(ty) = func[input].ty.tensor_mut() else {
                bail!("--input-shape: {name:?} is not a tensor")
            };

            if let Some(declared) = &ty.shape {
                let is_kept = |(old, new): (&Dim, &Dim)| old.known().is_none() || old == new;
                overrides_source |=
                    declared.len() != dims.len() || !declared.iter().zip(&dims).all(is_kept);
            }
            ty.shape = Some(dims[..].into());
        }
    }
    Ok(overrides_source)
}
