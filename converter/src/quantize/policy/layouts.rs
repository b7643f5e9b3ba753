//! How each matrix, filter and table becomes bytes. It goes by the data, so that all readers can share them.

use rustc_hash::FxHashSet;
use tflconv_schema::{Class, Op, Role};

use crate::ir::{Constant, Function, Kind, Module, OpId};
use crate::quantize::weights::Layout;

#[derive(Default)]
pub(in crate::quantize) struct Layouts {
    /// What GATHER reads.
    tables: FxHashSet<Constant>,
    /// What EMBEDDING_LOOKUP reads.
    embeddings: FxHashSet<Constant>,
    /// The weights of each FULLY_CONNECTED in the body of a loop.
    recurring: FxHashSet<Constant>,
}

/// The position of the operand that `op` can take as constant bytes: the weights of a product, or a table.
pub(in crate::quantize) fn weights_position(op: &Op) -> Option<usize> {
    match op {
        Op::Gather { .. } | Op::EmbeddingLookup => op.position_of(Role::Data),
        // Its row has two factors of equal standing, of which kernels want the second in 8 bits.
        Op::BatchMatMul { .. } => Some(1),
        _ if op.is(Class::Product) => op.position_of(Role::Weights),
        _ => None,
    }
}

/// The axis of a product's weights on which each index may have its own scale.
pub(in crate::quantize) fn channel_axis(op: &Op) -> Option<usize> {
    op.operand(weights_position(op)?)?.channel_axis
}

/// Constants that differ only in shape have one buffer.
pub(super) fn flat(data: &Constant) -> Constant {
    data.reshaped(&[data.count()])
}

fn constant_weights(func: &Function, op: OpId) -> Option<Constant> {
    let position = weights_position(func[op].kind.as_tfl()?)?;
    func.constant(func[op].operands[position]).map(flat)
}

impl Layouts {
    pub fn of(module: &Module) -> Self {
        let mut layouts = Self::default();
        for func in module.functions.values() {
            for op in func.ops_in(func.body) {
                match func[op].kind {
                    Kind::Tfl(Op::Gather { .. }) => {
                        layouts.tables.extend(constant_weights(func, op))
                    }
                    Kind::Tfl(Op::EmbeddingLookup) => {
                        layouts.embeddings.extend(constant_weights(func, op))
                    }
                    _ => {}
                }

                let Some(parts) = func.as_loop(op) else {
                    continue;
                };
                for &inner in &parts.body.ops {
                    if let Kind::Tfl(Op::FullyConnected { .. }) = func[inner].kind {
                        layouts.recurring.extend(constant_weights(func, inner));
                    }
                }
            }
        }
        layouts
    }

    pub fn is_table(&self, data: &Constant) -> bool {
        // A tied output layer may have the table's numbers by way of two transposes.
        let is_alike = |table: &Constant| {
            table.count() == data.count()
                && data.deferred_steps() > 0
                && table.bytes() == data.bytes()
        };
        self.tables.contains(&flat(data)) || self.tables.iter().any(is_alike)
    }

    /// The layout of `weights`, which stand at the [`weights_position`] of a `reader` of integer activations.
    pub fn for_reader(&self, reader: &Op, weights: &Constant) -> Layout {
        // The rows that are gathered become one tensor with one scale, so the other readers do with that too.
        if self.is_table(weights) {
            return Layout::default();
        }
        self.by_channel(reader, weights)
    }

    /// The layout with a scale for each channel of the product `reader`, if its kernel takes that.
    pub fn by_channel(&self, reader: &Op, weights: &Constant) -> Layout {
        let is_matrix = weights.shape().len() == 2
            && !self.is_table(weights)
            && !self.embeddings.contains(&flat(weights));
        Layout {
            axis: channel_axis(reader),
            recurs: is_matrix && self.recurring.contains(&flat(weights)),
        }
    }
}
