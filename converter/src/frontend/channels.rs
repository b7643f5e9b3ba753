//! Applies `--channels-last`: the file takes or gives `[batch, positions..., channels]` where the
//! source has `[batch, channels, positions...]`.
//!
//! This only adds transposes. The stage `layout` then cancels them against those of the convolutions.

use super::names::abridged;
use crate::build::{Builder, Rebuilder};
use crate::error::{Result, ensure};
use crate::ir::{Function, Module, Origin, Signature, Type, Values};

pub(super) fn move_channels_last(module: &mut Module, names: &[String]) -> Result<()> {
    let keys = || {
        module
            .signatures
            .iter()
            .flat_map(|signature| signature.inputs.iter().chain(&signature.outputs))
    };
    for name in names {
        ensure!(
            keys().any(|key| key == name),
            "--channels-last names {name:?}, but the inputs and outputs are {}",
            abridged(keys())
        );
    }
    if names.is_empty() {
        return Ok(());
    }

    // Signatures with other keys may share a function, and each needs its own now.
    let old_functions = module.functions.clone();
    for signature in &module.signatures {
        let shares = |other: &Signature| {
            other.function == signature.function
                && (other.inputs != signature.inputs || other.outputs != signature.outputs)
        };
        ensure!(
            !module.signatures.iter().any(shares),
            "--channels-last needs one --signature for this model"
        );

        let func = with_channels_last(&old_functions[&signature.function], signature, names)?;
        module.functions.insert(signature.function.clone(), func);
    }
    Ok(())
}

fn with_channels_last(old: &Function, signature: &Signature, names: &[String]) -> Result<Function> {
    let mut b = Builder::replacing(old);

    let mut arguments = Values::new();
    for (key, &argument) in signature.inputs.iter().zip(&old[old.body].args) {
        let ty = old[argument].ty.without_symbols();
        if !names.contains(key) {
            arguments.push(b.argument(ty));
            continue;
        }

        let rank = checked_rank(key, &ty)?;
        let mut dims = ty
            .tensor()
            .and_then(|ty| ty.shape.clone())
            .expect("it has a rank");
        dims[1..].rotate_left(1);
        let input = b.argument(ty.with_shape(Some(dims)));
        b.origin = Origin::of_node(key.as_str());
        arguments.push(b.move_axis(input, rank - 1, 1)?);
    }

    let mut results =
        Rebuilder::new(old, &|r, b, op| r.copy(b, op)).replay(&mut b, old.body, &arguments)?;
    for (key, result) in signature.outputs.iter().zip(&mut results) {
        if names.contains(key) {
            let rank = checked_rank(key, &b[*result].ty)?;
            b.origin = Origin::of_node(key.as_str());
            *result = b.move_axis(*result, 1, rank - 1)?;
        }
    }
    Ok(b.finish(&results))
}

fn checked_rank(key: &str, ty: &Type) -> Result<usize> {
    let rank = ty.tensor().and_then(|ty| ty.rank()).unwrap_or(0);
    ensure!(
        rank >= 3,
        "--channels-last: {key:?} is {ty}, but needs a batch, channels and positions"
    );
    Ok(rank)
}
