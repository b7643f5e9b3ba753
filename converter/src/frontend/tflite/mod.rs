//! `.tflite` files, from any converter.
//!
//! ```text
//! import      subgraphs become regions, with every operator and type as the file has it
//! legalize    Flex operators, variables and tables become TensorFlow's ops, for that front end
//! resources   what the file's initialiser stores becomes their initial values
//! lists       after lowering, the writes that TensorFlow's converter spells out become list ops
//! ```

mod import;
mod legalize;
mod lists;
mod resources;
mod signatures;
mod tensors;

use std::collections::BTreeSet;
use std::path::Path;

use super::{cut, prune_source, tensorflow};
use crate::Options;
use crate::context::Context;
use crate::error::{Result, bail, ensure};
use crate::ir::{Kind, Module, Name, OpData, Signature};

pub(crate) use import::{File, import};
pub(crate) use legalize::{is_flex, open_regions};
pub(super) use lists::recover_lists;

/// Entries of the metadata that tell how the old file is laid out, or refer to its tensors and operators by number.
const STALE_METADATA: [&str; 3] = [
    "buffer_location",
    "OfflineMemoryAllocation",
    "model_control_dependencies",
];

/// The entry that describes each input and output.
const MODEL_METADATA: &str = "TFLITE_METADATA";

/// The file at `path`, as it is.
pub(crate) fn open(path: &Path) -> Result<File> {
    let mut file = import(&tensorflow::map(path)?).map_err(|error| error.within(path.display()))?;
    file.module.sources.push(path.into());
    Ok(file)
}

pub(super) fn read(path: &Path, cx: &mut Context) -> Result<Module> {
    let options = cx.options;
    let File {
        mut module,
        mut tensor_names,
        ambiguous_names,
        unreached,
        obstacles,
        ..
    } = open(path)?;
    if let Some(obstacle) = obstacles.first() {
        bail!("{}: {obstacle}", path.display());
    }
    cx.finish_untyped("import", &module);

    for name in &unreached {
        module.functions.remove(name);
        cx.notes.push(format!(
            "the subgraph {name:?} is dropped, as no signature runs it"
        ));
    }

    legalize::legalize(&mut module, &mut tensor_names, cx)?;
    cx.finish_untyped("legalize", &module);

    // The model's metadata describes the inputs and outputs of the first subgraph.
    let described = module.signatures[0].function.clone();
    cut::choose_signatures(&mut module, options)?;
    let is_still_described = !options.has_cuts() && module.signatures[0].function == described;

    if options.has_cuts() {
        check_unambiguous(&module.signatures[0], &ambiguous_names, options)?;
        let names = &tensor_names[&module.signatures[0].function];
        cut::cut(&mut module, names, options)?;
    }
    let has_new_shapes = cut::set_input_shapes(&mut module, options)?;
    drop_stale_metadata(&mut module, is_still_described, cx);
    prune_source(&mut module, cx);

    if let Some((name, op)) = first_opaque(&module) {
        ensure!(
            !has_new_shapes,
            "--input-shape cannot change a fixed size, as the shapes that {name} gives at {} are not known",
            op.origin
        );
        // A custom operator may run any subgraph by its number.
        ensure!(
            unreached.is_empty(),
            "{name} at {} may need the subgraph {:?}, which cannot be kept",
            op.origin,
            unreached[0]
        );
    }
    Ok(module)
}

/// A cut must not guess which of two tensors is meant. A key of the signature always says.
fn check_unambiguous(
    signature: &Signature,
    ambiguous: &BTreeSet<(Name, String)>,
    options: &Options,
) -> Result<()> {
    for name in options.inputs.iter().chain(&options.outputs) {
        let is_key = signature.inputs.contains(name) || signature.outputs.contains(name);
        ensure!(
            is_key || !ambiguous.contains(&(signature.function.clone(), name.clone())),
            "several tensors have the name {name:?}"
        );
    }
    Ok(())
}

fn first_opaque(module: &Module) -> Option<(String, &OpData)> {
    for func in module.functions.values() {
        for op in func.ops_in(func.body) {
            if let Kind::Opaque(opaque) = &func[op].kind {
                return Some((opaque.name(), &func[op]));
            }
        }
    }
    None
}

fn drop_stale_metadata(module: &mut Module, is_still_described: bool, cx: &mut Context) {
    module.attachments.metadata.retain(|(name, _)| {
        let is_stale =
            STALE_METADATA.contains(&&**name) || (name == MODEL_METADATA && !is_still_described);
        if is_stale {
            cx.notes.push(format!(
                "the metadata {name:?} is dropped, as it does not describe the new file"
            ));
        }
        !is_stale
    });
}
