//! Recovers the author's order of a signature's inputs and outputs.
//!
//! TF2 sorts them by name, but its signature calls a wrapper, which calls the author's function with them
//! in their own order.

use crate::import::effects::callees;
use crate::ir::{Function, Module, Name, OpData, Value};

/// The one call that a function consists of, handles aside.
fn only_call(func: &Function) -> Option<(&OpData, &Name)> {
    let mut ops = func[func.body].ops.iter().filter_map(|&op| Some((&func[op], func[op].kind.as_tf()?)));
    let (op, tf) = ops.next().filter(|(_, tf)| &*tf.name == "PartitionedCall" && ops.next().is_none())?;
    Some((op, callees(tf).next()?))
}

/// Where each of `values` ends up, given how the values at the wrapper's edge correspond to those outside it.
fn positions(values: &[Value], outer: &[Value], edge: &[Value], inner: &[Value]) -> Vec<usize> {
    let position = |list: &[Value], value: Value| list.iter().position(|&item| item == value);
    let follow = |&value: &Value| position(inner, edge[position(outer, value)?]);
    values.iter().map(|value| follow(value).unwrap_or(usize::MAX)).collect()
}

fn sort_by_position<T: Clone>(items: &mut Vec<T>, positions: &[usize]) {
    let mut order: Vec<usize> = (0..items.len()).collect();
    order.sort_by_key(|&index| positions[index]);
    *items = order.into_iter().map(|index| items[index].clone()).collect();
}

pub(in crate::import) fn restore_authors_order(module: &mut Module) {
    for signature in &mut module.signatures {
        let func = &module.functions[&signature.function];
        let Some((outer, wrapper)) = only_call(func) else { continue };
        let wrapper = &module.functions[wrapper];
        let Some((inner, _)) = only_call(wrapper) else { continue };
        let (body, edge) = (func.body, &wrapper[wrapper.body]);
        let inputs = positions(&func[body].args, &outer.operands, &edge.args, &inner.operands);
        let outputs = positions(&func[body].yields, &outer.results, &edge.yields, &inner.results);

        let func = module.functions.get_mut(&signature.function).expect("it was just read");
        sort_by_position(&mut func[body].args, &inputs);
        sort_by_position(&mut signature.inputs, &inputs);
        sort_by_position(&mut func[body].yields, &outputs);
        sort_by_position(&mut signature.outputs, &outputs);
    }
}
