//! Recovers the author's order of a signature's inputs and outputs.
//!
//! TF2 sorts them by name, but its signature calls a wrapper, which calls the author's function with them
//! in their own order. Keras 2 sorts the outputs before that, so its own record of them is consulted.

use crate::error::Result;
use crate::frontend::tensorflow::import::effects::callees;
use crate::frontend::tensorflow::import::keras;
use crate::frontend::tensorflow::import::source::Source;
use crate::ir::{Function, Module, Name, OpData, Value};

/// The one call that a function consists of, handles aside.
fn only_call(func: &Function) -> Option<(&OpData, &Name)> {
    let ops = func[func.body].ops.iter().map(|&op| &func[op]);
    let mut ops = ops.filter_map(|op| Some((op, op.kind.as_tf()?)));
    let (op, tf) = ops.next()?;
    if &*tf.name != "PartitionedCall" || ops.next().is_some() {
        return None;
    }
    Some((op, callees(tf).next()?))
}

/// The position of each of a signature's `values` in the author's function, or the last one if it has none.
///
/// `outer` are the values at the call of the wrapper, `edge` the same within it, and `inner` those at its own call.
fn positions(values: &[Value], outer: &[Value], edge: &[Value], inner: &[Value]) -> Vec<usize> {
    let position = |list: &[Value], value: Value| list.iter().position(|&item| item == value);
    let follow = |&value: &Value| position(inner, edge[position(outer, value)?]);
    values
        .iter()
        .map(|value| follow(value).unwrap_or(usize::MAX))
        .collect()
}

fn sort_by_position<T: Clone>(items: &mut Vec<T>, positions: &[usize]) {
    let mut order: Vec<usize> = (0..items.len()).collect();
    order.sort_by_key(|&index| positions[index]);
    *items = order
        .into_iter()
        .map(|index| items[index].clone())
        .collect();
}

pub(crate) fn restore_authors_order(module: &mut Module, source: &Source) -> Result<()> {
    follow_wrappers(module);

    let has_several_outputs = module
        .signatures
        .iter()
        .any(|signature| signature.outputs.len() > 1);
    if source.meta.object_graph_def.is_none() || !has_several_outputs {
        return Ok(());
    }

    let keras_names = keras::output_names(source)?;
    for signature in &mut module.signatures {
        let Some(positions) = positions_by_name(&signature.outputs, &keras_names) else {
            continue;
        };
        let func = module
            .functions
            .get_mut(&signature.function)
            .expect("a signature has its function");
        let body = func.body;
        sort_by_position(&mut func[body].yields, &positions);
        sort_by_position(&mut signature.outputs, &positions);
    }
    Ok(())
}

/// The places of outputs that are all Keras's, or all numbered, where sorting put `output_10` before `output_2`.
fn positions_by_name(outputs: &[String], keras_names: &[Name]) -> Option<Vec<usize>> {
    let in_keras = |output: &String| keras_names.iter().position(|name| **name == **output);
    if let Some(positions) = outputs.iter().map(in_keras).collect() {
        return Some(positions);
    }
    outputs
        .iter()
        .map(|output| output.strip_prefix("output_")?.parse().ok())
        .collect()
}

fn follow_wrappers(module: &mut Module) {
    for signature in &mut module.signatures {
        let func = &module.functions[&signature.function];
        let Some((outer, wrapper)) = only_call(func) else {
            continue;
        };
        let wrapper = &module.functions[wrapper];
        let Some((inner, _)) = only_call(wrapper) else {
            continue;
        };

        let body = func.body;
        let edge = &wrapper[wrapper.body];
        let inputs = positions(
            &func[body].args,
            &outer.operands,
            &edge.args,
            &inner.operands,
        );
        let outputs = positions(
            &func[body].yields,
            &outer.results,
            &edge.yields,
            &inner.results,
        );

        let func = module
            .functions
            .get_mut(&signature.function)
            .expect("it was just read");
        sort_by_position(&mut func[body].args, &inputs);
        sort_by_position(&mut signature.inputs, &inputs);
        sort_by_position(&mut func[body].yields, &outputs);
        sort_by_position(&mut signature.outputs, &outputs);
    }
}
