//! ONNX models.
//!
//! ```text
//! import      the graph becomes a function of ONNX ops; Loop, Scan and If become regions, and
//!             the model's own functions are inlined
//! quantized   the nodes of a dynamically quantized product become one
//! lower       the ops become builtins and list ops, each by the meaning that it has in its opset
//! rows        a scan output without a declared type gets that of its rows
//! branches    where the sides of an If give different ranks, what follows is lowered for each
//! ```

mod branches;
mod import;
mod lower;
mod quantized;
mod rows;

use std::path::Path;

use super::cut::{self, TensorNames};
use super::{prune_source, ranks};
use crate::Options;
use crate::context::Context;
use crate::error::{Result, ensure};
use crate::ir::Module;

pub use lower::supported_onnx_ops;

/// Whether a file starts as a model does: with its version, and then one of its other fields.
pub(crate) fn starts_model(bytes: &[u8]) -> bool {
    // A SavedModel starts with a version too, but that is 1.
    matches!(
        bytes,
        [
            0x08,
            2..=99,
            0x12 | 0x1a | 0x22 | 0x28 | 0x32 | 0x3a | 0x42,
            ..
        ]
    )
}

pub(super) fn read(path: &Path, cx: &mut Context) -> Result<Module> {
    let options = cx.options;
    let (mut module, names) =
        import::import(path, options).map_err(|error| error.within(path.display()))?;
    cx.finish_untyped("import", &module);

    cut::choose_signatures(&mut module, options)?;
    if options.has_cuts() {
        infer_fed_types(&mut module, &names, options)?;
        cut::cut(&mut module, &names, options)?;
    }
    cut::set_input_shapes(&mut module, options)?;

    quantized::recognize(&mut module, cx);
    prune_source(&mut module, cx);
    Ok(module)
}

/// Gives the tensors that become inputs the types that lowering finds. Where it finds none, they
/// keep those that the model declares.
fn infer_fed_types(module: &mut Module, names: &TensorNames, options: &Options) -> Result<()> {
    let signature = module.signatures[0].clone();
    let func = &module.functions[&signature.function];
    let fed = cut::find(func, &signature, names, &options.inputs)
        .map_err(|error| error.within("--inputs"))?;
    if fed.iter().all(|&value| func.producer(value).is_none()) {
        return Ok(());
    }

    let mut probe = module.clone();
    let func = probe
        .functions
        .get_mut(&signature.function)
        .expect("a signature has a function");
    let body = func.body;
    func[body].yields = fed.clone();
    if branches::lower_splitting_ranks(&mut probe).is_err() {
        return Ok(());
    }

    let lowered = &probe.functions[&signature.function];
    let func = module
        .functions
        .get_mut(&signature.function)
        .expect("a signature has a function");
    for (&value, &found) in fed.iter().zip(&lowered[lowered.body].yields) {
        if lowered[found]
            .ty
            .tensor()
            .is_some_and(|ty| ty.shape.is_some())
        {
            func[value].ty = lowered[found].ty.without_symbols();
        }
    }
    Ok(())
}

/// Returns advice to add to any refusal.
pub(super) fn lower(module: &mut Module, cx: &mut Context) -> Result<String> {
    let advice = ranks::lower_at_any_rank(module, branches::lower_splitting_ranks, cx)?;

    let signature = &module.signatures[0];
    let func = &module.functions[&signature.function];
    for (name, &output) in signature.outputs.iter().zip(&func[func.body].yields) {
        ensure!(
            func[output].ty.list().is_none(),
            "the output {name:?} is a sequence, but a file can only give tensors; choose others with --outputs"
        );
    }
    Ok(advice)
}

#[cfg(test)]
mod tests {
    use expect_test::expect_file;

    use super::supported_onnx_ops;

    #[test]
    fn the_manual_ends_with_the_list() {
        const HEADER: &str = "| Group | Ops |\n|---|---|\n";
        let page = expect_file!["../../../../docs/onnx.md"];
        let text = page.data();
        let (prose, _) = text.split_once(HEADER).unwrap();

        let rows = supported_onnx_ops()
            .map(|(title, names)| format!("| {title} | {} |\n", names.join(", ")));
        page.assert_eq(&format!("{prose}{HEADER}{}", rows.collect::<String>()));
    }
}
