//! Ops that take or replace a box within a tensor.

use tflconv_schema::Op;
use tflconv_schema::shape::slicing::Masks;

use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::recipes::operands::{index_scalar, index_vector};
use crate::build::recipes::slices::{Subscripts, clamped_slice};
use crate::error::Result;
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["Slice"], |node, b| {
        let [x, begin, size] = node.inputs()?;
        let operands = [x, index_vector(b, begin)?, index_vector(b, size)?];
        b.emit_all(Op::Slice, &operands)
    }),
    (&["StridedSlice"], |node, b| {
        let [x, begin, end, strides] = node.inputs()?;
        one(subscripts(node, b, [begin, end, strides])?.take(b, x))
    }),
    (&["TensorStridedSliceUpdate"], |node, b| {
        let [x, begin, end, strides, update] = node.inputs()?;
        one(subscripts(node, b, [begin, end, strides])?.replace(b, x, update))
    }),
    (&["StridedSliceGrad"], |node, b| {
        let [shape, begin, end, strides, gradient] = node.inputs()?;
        let zeros = b.zeros(b.dtype(gradient)?, shape)?;
        one(subscripts(node, b, [begin, end, strides])?.replace(b, zeros, gradient))
    }),
    (&["XlaDynamicUpdateSlice"], builtin!(Op::DynamicUpdateSlice)),
    (&["XlaDynamicSlice"], recipe!(clamped_slice(x, at, size))),
    (&["Split"], |node, b| {
        let [axis, x] = node.inputs()?;
        let count = node.attr("num_split")?;
        let axis = index_scalar(b, axis)?;
        b.emit_all(Op::Split { count }, &[axis, x])
    }),
    (&["SplitV"], |node, b| {
        let [x, sizes, axis] = node.inputs()?;
        let count = node.attr("num_split")?;
        let operands = [x, index_vector(b, sizes)?, index_scalar(b, axis)?];
        b.emit_all(Op::SplitV { count }, &operands)
    }),
    (&["Unpack"], |node, b| {
        let count = node.attr("num")?;
        let axis = node.attr_or("axis", 0)?;
        // A builtin must have a result.
        if count == 0 {
            return Ok(Values::new());
        }
        b.emit_all(Op::Unpack { count, axis }, node.operands)
    }),
];

fn subscripts(node: &Node, b: &mut Builder, bounds: [Value; 3]) -> Result<Subscripts> {
    let masks = Masks {
        begin: node.attr_or("begin_mask", 0)?,
        end: node.attr_or("end_mask", 0)?,
        ellipsis: node.attr_or("ellipsis_mask", 0)?,
        new_axis: node.attr_or("new_axis_mask", 0)?,
        shrink: node.attr_or("shrink_axis_mask", 0)?,
        offset: false,
    };
    Subscripts::new(b, bounds, masks)
}
