//! Writes a graph whose nodes each run once as a function of the IR.

use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use smallvec::smallvec;

use super::graph::{Graph, NodeId, Op, Port};
use crate::error::{Error, Result, bail, ensure};
use crate::ir::{Function, Kind, StateOp, Type, Value, Values};

/// An edge from output 1000 of a node makes a value for each output before it too.
const MAX_SKIPPED_OUTPUTS: usize = 1 << 21;

/// `skipped_outputs` counts over all functions.
pub(super) fn function(graph: &Graph, skipped_outputs: &mut usize) -> Result<Function> {
    let output_counts = output_counts(graph, skipped_outputs)?;
    let mut func = Function::default();
    let body = func.body;
    let arguments: Values = (0..graph.argument_count)
        .map(|_| func.add_argument(body, Type::Unknown))
        .collect();

    let mut outputs = SecondaryMap::<NodeId, Values>::new();
    for (id, node) in &graph.nodes {
        let origin = graph.origin(id);
        let inputs =
            values(graph, &outputs, &node.inputs).map_err(|error| error.within(&origin))?;
        let mut append = |kind, operands: &[Value], count| {
            let types = (0..count).map(|_| Type::Unknown);
            let op = func.append(body, kind, operands, types, origin.clone());
            func[op].results.clone()
        };

        let count = output_counts[id];
        outputs[id] = match &node.op {
            Op::Tf(op) => append(Kind::Tf(op.clone()), &inputs, count),
            Op::Handle(resource) => append(Kind::State(StateOp::Handle, *resource), &[], 1),
            Op::Refused(error) => append(Kind::Refused(Some(error.clone())), &[], count),
            Op::Placeholder => {
                let message = "this placeholder is needed, but is not an input; add it to --inputs";
                append(Kind::Refused(Some(Arc::new(Error::new(message)))), &[], 1)
            }
            Op::Argument { index, .. } => smallvec![arguments[*index]],
            Op::Constant(constant) => smallvec![func.add_constant((**constant).clone())],
            Op::Forward => inputs,
            Op::Inert | Op::Trigger | Op::Missing => Values::new(),
            Op::Reference(_)
            | Op::Enter { .. }
            | Op::Exit
            | Op::NextIteration
            | Op::LoopCond
            | Op::Switch(_)
            | Op::Merge
            | Op::Dead => bail!("{origin} is not part of a well-formed loop or branch"),
        };
    }

    func[body].yields = values(graph, &outputs, &graph.results)?.into_vec();
    Ok(func)
}

/// A file does not say how many outputs a node has, so it gets those up to the last one that is used.
fn output_counts(graph: &Graph, skipped: &mut usize) -> Result<SecondaryMap<NodeId, usize>> {
    let mut counts = SecondaryMap::<NodeId, usize>::new();
    for port in graph.used_ports() {
        counts[port.node] = counts[port.node].max(port.index as usize + 1);
    }

    let total = counts.values().copied().fold(0, usize::saturating_add);
    *skipped += total.saturating_sub(graph.used_ports().count());
    ensure!(
        *skipped <= MAX_SKIPPED_OUTPUTS,
        "the nodes' unused outputs exceed the limit of {MAX_SKIPPED_OUTPUTS}"
    );
    Ok(counts)
}

fn values(graph: &Graph, outputs: &SecondaryMap<NodeId, Values>, ports: &[Port]) -> Result<Values> {
    let mut values = Values::new();
    for &Port { node, index } in ports {
        let name = &graph[node].name;
        ensure!(
            !matches!(graph[node].op, Op::Missing),
            "the input {name:?} is not in the graph"
        );
        let Some(&value) = outputs[node].get(index as usize) else {
            bail!("node {name:?} has no output {index}")
        };
        values.push(value);
    }
    Ok(values)
}
