//! Writes a graph whose nodes each run once as a function of the IR.

use std::sync::Arc;

use cranelift_entity::SecondaryMap;

use super::graph::{Graph, NodeId, Op, Port};
use crate::error::{Error, Result, bail, ensure};
use crate::ir::{Function, Kind, StateOp, Type, Value, Values};

/// An edge from output 1000 of a node makes a value for each output before it too.
const MAX_SKIPPED_OUTPUTS: usize = 1 << 21;

/// `skipped_outputs` counts over all functions.
pub(super) fn function(graph: &Graph, skipped_outputs: &mut usize) -> Result<Function> {
    let mut func = Function::default();
    let body = func.body;
    let arguments: Values = (0..graph.argument_count)
        .map(|_| func.add_argument(body, Type::Unknown))
        .collect();
    let mut used_outputs = SecondaryMap::<NodeId, u32>::new();
    let ports = || {
        graph
            .nodes
            .values()
            .flat_map(|node| &node.inputs)
            .chain(&graph.results)
    };
    for port in ports() {
        used_outputs[port.node] = used_outputs[port.node].max(port.index + 1);
    }
    let output_count = used_outputs
        .values()
        .map(|&count| count as usize)
        .fold(0, usize::saturating_add);
    *skipped_outputs += output_count.saturating_sub(ports().count());
    ensure!(
        *skipped_outputs <= MAX_SKIPPED_OUTPUTS,
        "the nodes' unused outputs exceed the limit of {MAX_SKIPPED_OUTPUTS}"
    );

    let mut outputs = SecondaryMap::<NodeId, Values>::new();
    for (id, node) in &graph.nodes {
        let inputs = values(graph, &outputs, &node.inputs)
            .map_err(|error| error.within(graph.origin(id)))?;
        let mut append = |kind, operands: &[Value], count| {
            let op = func.append(
                body,
                kind,
                operands,
                (0..count).map(|_| Type::Unknown),
                graph.origin(id),
            );
            func[op].results.clone()
        };
        outputs[id] = match &node.op {
            Op::Tf(op) => append(Kind::Tf(op.clone()), &inputs, used_outputs[id]),
            Op::Handle(resource) => append(Kind::State(StateOp::Handle, *resource), &[], 1),
            Op::Refused(error) => append(Kind::Refused(Some(error.clone())), &[], used_outputs[id]),
            Op::Placeholder => {
                let error = Error::new(
                    "this placeholder is needed, but is not an input; add it to --inputs",
                );
                append(Kind::Refused(Some(Arc::new(error))), &[], 1)
            }
            Op::Argument { index, .. } => arguments[*index..=*index].into(),
            Op::Constant(constant) => [func.add_constant((**constant).clone())][..].into(),
            Op::Forward => inputs,
            Op::Inert | Op::Trigger | Op::Missing => Values::new(),
            _ => bail!(
                "{} is not part of a well-formed loop or branch",
                graph.origin(id)
            ),
        };
    }
    func[body].yields = values(graph, &outputs, &graph.results)?.into_vec();
    Ok(func)
}

fn values(graph: &Graph, outputs: &SecondaryMap<NodeId, Values>, ports: &[Port]) -> Result<Values> {
    let value = |&Port { node, index }: &Port| {
        let name = &graph[node].name;
        ensure!(
            !matches!(graph[node].op, Op::Missing),
            "the input {name:?} is not in the graph"
        );
        let value = outputs[node].get(index as usize).copied();
        value.ok_or_else(|| Error::new(format!("node {name:?} has no output {index}")))
    };
    ports.iter().map(value).collect()
}
