//! StableHLO, which JAX leaves in an `XlaCallModule` node of a TensorFlow graph.
//!
//! ```text
//! bytecode    the node's module is read
//! import      its ops take the place of the node, with calls inlined and `while` and `case` as regions
//! lower       they become builtins along with TensorFlow's ops, as do the `Xla` ops of older exports
//! scans       the reads and writes of `lax.scan` lose their clamps, and its buffers become lists
//! gates       the products of a recurrent cell's gates become one
//! ```

mod bytecode;
mod gates;
mod import;
pub(super) mod lower;
mod scans;

use std::sync::Arc;

use crate::Options;
use crate::context::Pass;
use crate::error::{Result, bail, ensure};
use crate::frontend::node::Node;
use crate::ir::{
    Attr, Constant, Function, Kind, Lambda, Module, OpId, RegionId, Replacements, SourceOp, Values,
};
use tflconv_schema::DType;

pub use lower::supported_stablehlo_ops;
/// What a lowered function with loops goes through, in order.
pub(super) const LOOP_PASSES: [Pass; 3] = [
    scans::recover_scans,
    gates::merge_products,
    gates::merge_sums,
];

/// Puts the ops of each module in the place of its node, and gives the other `Xla` ops their functions.
pub(super) fn expand(module: &mut Module, options: &Options) {
    attach_lambdas(module);

    for func in module.functions.values_mut() {
        let mut replacements = Replacements::default();
        for region in func.regions_in(func.body) {
            for op in std::mem::take(&mut func[region].ops) {
                match func[op].kind.clone() {
                    Kind::Tf(node) if &*node.name == "XlaCallModule" => {
                        expand_or_refuse(func, region, op, &node, options, &mut replacements);
                    }
                    _ => func[region].ops.push(op),
                }
            }
        }
        if !replacements.is_empty() {
            func.replace_uses(func.body, &replacements);
        }
    }
}

/// Whether a function has ops of StableHLO, which it does only until they are lowered.
pub(super) fn is_in(func: &Function) -> bool {
    let mut ops = func.ops_in(func.body).into_iter();
    ops.any(|op| matches!(func[op].kind, Kind::StableHlo(_)))
}

fn expand_or_refuse(
    func: &mut Function,
    region: RegionId,
    op: OpId,
    node: &SourceOp,
    options: &Options,
    replacements: &mut Replacements,
) {
    let earlier_ops = func[region].ops.len();
    match expand_node(func, region, op, node, options) {
        Ok(results) => {
            for (&old, new) in func[op].results.iter().zip(results) {
                replacements.insert(old, new);
            }
        }
        Err(error) => {
            func[op].kind = Kind::Refused(Some(Arc::new(error.within(&node.name))));
            func[region].ops.truncate(earlier_ops);
            func[region].ops.push(op);
        }
    }
}

fn expand_node(
    func: &mut Function,
    region: RegionId,
    op: OpId,
    source: &SourceOp,
    options: &Options,
) -> Result<Values> {
    /// The newest of the conventions by which the node calls its module.
    const NEWEST_VERSION: i64 = 10;

    let node = Node::new(source, &[], 0);
    let version: i64 = node.attr("version")?;
    ensure!(
        version <= NEWEST_VERSION,
        "version {version} is not supported; the newest that is, is {NEWEST_VERSION}"
    );
    ensure!(
        node.attr_or::<Vec<&str>>("dim_args_spec", Vec::new())?
            .is_empty(),
        "dim_args_spec is not supported"
    );
    let Some(Attr::Text(file)) = source.attr("module") else {
        bail!("the attribute module is missing")
    };

    // A module for several platforms is told which one it runs on. Only a few ops differ between them.
    let mut arguments = func[op].operands.clone();
    let platforms: Vec<&str> = node.attr_or("platforms", Vec::new())?;
    if platforms.len() > 1 {
        let index = platforms
            .iter()
            .position(|&platform| platform == "CPU")
            .unwrap_or(0);
        let index = Constant::from_integers(DType::I32, &[], [index as i64]);
        arguments.insert(0, func.add_constant(index));
    }

    let origin = func[op].origin.clone();
    let results = import::import(file, func, region, origin, &arguments, options.checks)?;
    ensure!(
        results.len() >= func[op].results.len(),
        "the module has only {} results",
        results.len()
    );
    Ok(results)
}

/// Replaces the names of the functions that `Xla` ops apply to elements by those functions.
fn attach_lambdas(module: &mut Module) {
    let mut attached = Vec::new();
    for (name, func) in &module.functions {
        for op in func.ops_in(func.body) {
            let Some(tf) = func[op].kind.as_tf() else {
                continue;
            };
            if tf.lambda_names().next().is_none() {
                continue;
            }

            let mut tf = tf.clone();
            for (_, attr) in &mut tf.attrs {
                if let Attr::Function(callee) = attr
                    && let Some(callee) = module.functions.get(callee)
                {
                    *attr = Attr::Lambda(Lambda::new(callee.clone()));
                }
            }
            attached.push((name.clone(), op, tf));
        }
    }

    for (name, op, tf) in attached {
        let func = module.functions.get_mut(&name).expect("it was just listed");
        func[op].kind = Kind::tf(tf);
    }
}

#[cfg(test)]
mod tests {
    use expect_test::expect_file;

    use super::supported_stablehlo_ops;

    #[test]
    fn the_manual_ends_with_the_list() {
        const HEADER: &str = "| Group | Ops |\n|---|---|\n";
        let page = expect_file!["../../../../docs/jax.md"];
        let text = page.data();
        let (prose, _) = text.split_once(HEADER).unwrap();

        let rows = supported_stablehlo_ops()
            .map(|(title, names)| format!("| {title} | {} |\n", names.join(", ")));
        page.assert_eq(&format!("{prose}{HEADER}{}", rows.collect::<String>()));
    }
}
