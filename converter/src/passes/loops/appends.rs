//! Tensors to which a loop only appends, any number of rows and under any conditions, and what `blocks` does with them.
//!
//! Such a tensor starts empty at each level of the nested loop, and is appended to the one further out when that
//! level ends. If an iteration can add only so much, the innermost level writes into a buffer with room for all,
//! which keeps its shapes static.

use tflconv_schema::shape::axis_index;
use tflconv_schema::{Activation, Dim, Op};

use super::levels::typical_bytes;
use crate::analysis::loops::Analysis;
use crate::analysis::threads::{Access, Users};
use crate::build::{Builder, Rebuilder};
use crate::error::Result;
use crate::ir::{OpData, OpId, Type, Value};

/// A slot whose tensor is only ever the first part of a concatenation.
pub(super) struct Appended {
    pub slot: usize,
    pub axis: usize,
    pub concatenations: Vec<OpId>,
    /// About how many bytes an iteration adds.
    pub bytes: f64,
    /// The most that an iteration adds to the axis, if that is known.
    pub most: Option<i64>,
}

impl Appended {
    pub fn of(analysis: &Analysis, slot: usize, users: &Users) -> Option<Self> {
        let func = analysis.func;
        let Type::Tensor(ty) = &func[analysis.body.args[slot]].ty else {
            return None;
        };
        let dims = ty.shape.as_ref()?;
        let first_dims = func[analysis.inits[slot]].ty.tensor()?.shape.as_ref()?;

        let mut changing = (0..dims.len()).filter(|&axis| dims[axis] != first_dims[axis]);
        let (Some(axis), None) = (changing.next(), changing.next()) else {
            return None;
        };
        let appends = |op: &OpData| match *op.kind.as_tfl()? {
            Op::Concatenation {
                axis: own,
                activation: Activation::None,
            } if axis_index(own, dims.len()) == Ok(axis) => Some(Access::Updates),
            _ => None,
        };
        let thread = analysis.thread(slot, users, appends)?;

        let mut bytes = 0.0;
        let mut most = if thread.inner_loops.is_empty() {
            Dim::Known(0)
        } else {
            Dim::Unknown
        };
        for &piece in thread.ops.iter().flat_map(|&op| &func[op].operands[1..]) {
            let mut piece = func[piece].ty.tensor()?.shape.clone()?;
            bytes += typical_bytes(ty.dtype, &piece);
            most = most + piece[axis];

            // A concatenation fails on other sizes that differ, but a write into a buffer may not.
            piece[axis] = dims[axis];
            if piece != *dims {
                most = Dim::Unknown;
            }
        }
        Some(Self {
            slot,
            axis,
            concatenations: thread.ops,
            bytes,
            most: most.known(),
        })
    }

    /// Zeros like `x`, but with `size` on the axis.
    pub fn buffer_like(&self, b: &mut Builder, x: Value, size: i64) -> Result<Value> {
        let mut dims = b.dims(x)?;
        dims[self.axis] = Dim::Known(size);
        let shape = b.sizes(&dims)?;
        b.zeros(b.dtype(x)?, shape)
    }

    /// Stands for one of the concatenations, where a buffer and the place of its next write may stand for the tensor.
    pub fn append(&self, r: &mut Rebuilder, b: &mut Builder, id: OpId) -> Result<()> {
        let op = &r.old[id];
        let [mut buffer, mut place] = r.values(b, &op.operands[..1])[..] else {
            return r.copy(b, id);
        };

        for piece in r.values(b, &op.operands[1..]) {
            let mut start = vec![b.int(0); b.rank(piece)?];
            start[self.axis] = place;
            let start = b.vector(&start)?;
            buffer = b.emit(Op::DynamicUpdateSlice, &[buffer, piece, start])?;

            let size = b.size_on(piece, self.axis as i64)?;
            place = b.add(place, size)?;
        }
        r.define_parts(op.results[0], &[buffer, place]);
        Ok(())
    }
}
