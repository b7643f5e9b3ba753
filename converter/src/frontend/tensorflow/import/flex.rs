//! Reads single nodes, as the Flex operators of a `.tflite` file hold them.

use std::sync::Arc;

use bytes::Bytes;
use cranelift_entity::PrimaryMap;

use super::decode::Decoder;
use super::effects;
use super::graph::Op;
use super::proto::{NodeDef, decode};
use crate::error::{Result, bail};
use crate::ir::{Constant, Kind, Name, Resource, ResourceId, StateOp};

/// What a node does.
pub(crate) enum FlexNode {
    Op(Kind),
    Constant(Constant),
    /// Each output is the input of the same index.
    Forward,
}

#[derive(Default)]
pub(crate) struct FlexReader(Decoder);

impl FlexReader {
    /// The variables and tables that the nodes have named so far.
    pub fn resources(&mut self) -> &mut PrimaryMap<ResourceId, Resource> {
        &mut self.0.resources
    }

    /// Whether any node only prints, which a converted model does not.
    pub fn has_dropped_printing(&self) -> bool {
        !self.0.dropped.is_empty()
    }

    pub fn read(&mut self, node: &Bytes, name: &Name, input_count: usize) -> Result<FlexNode> {
        // The operator has the real inputs, and the node at most their names.
        let mut node: NodeDef = decode(node)?;
        node.input = vec![Bytes::new(); input_count];

        Ok(match self.0.op(&node, name, None) {
            Op::Tf(mut op) => {
                if !effects::is_harmless(&op) {
                    Arc::make_mut(&mut op).has_effect = true;
                }
                FlexNode::Op(Kind::Tf(op))
            }
            Op::Handle(resource) => FlexNode::Op(Kind::State(StateOp::Handle, resource)),
            Op::Constant(constant) => FlexNode::Constant((*constant).clone()),
            Op::Forward | Op::Inert => FlexNode::Forward,
            Op::Refused(error) => return Err((*error).clone()),
            _ => bail!(
                "{} has no meaning outside a graph",
                String::from_utf8_lossy(&node.op)
            ),
        })
    }
}
