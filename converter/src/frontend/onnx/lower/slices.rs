//! Ops that cut tensors.

use tflconv_schema::shape::MAX_RANK;
use tflconv_schema::shape::slicing::Masks;
use tflconv_schema::{Dim, Op};

use super::integers::{as_indices, as_sizes, known, scalars};
use super::{Family, Node, axis_positions, constant_input_or_attr, one};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::slices::Subscripts;
use crate::error::{Result, bail, ensure};
use crate::ir::{Value, Values};

pub(super) const LOWERINGS: Family = &[(&["Slice"], slice), (&["Split"], split)];

/// The `i32` scalars of a list that older opsets have as an attribute. One that does not fit stays beyond any size.
fn bounds(
    node: &Node,
    b: &mut Builder,
    input: Option<Value>,
    name: &'static str,
) -> Result<Vec<Value>> {
    let Some(list) = input else {
        let numbers: Vec<i64> = node.attr(name)?;
        return Ok(numbers
            .into_iter()
            .map(|number| b.int(number.clamp(i32::MIN.into(), i32::MAX.into())))
            .collect());
    };

    // One by one, so that a huge end does not hide what is known of the others.
    let wide = scalars(b, list, name)?;
    wide.into_iter().map(|bound| as_indices(b, bound)).collect()
}

fn slice(node: &Node, b: &mut Builder) -> Result<Values> {
    let ([x], [starts, ends, axes, steps]) = node.inputs_and_options()?;
    let starts = bounds(node, b, starts, "starts")?;
    let ends = bounds(node, b, ends, "ends")?;
    let count = starts.len();
    let steps = if steps.is_some() {
        bounds(node, b, steps, "steps")?
    } else {
        vec![b.int(1); count]
    };
    let axes = constant_input_or_attr(node, b, axes, "axes")?
        .unwrap_or_else(|| (0..count as i64).collect());
    ensure!(
        [ends.len(), steps.len(), axes.len()] == [count; 3],
        "the starts, ends, axes and steps differ in number"
    );

    // Each axis starts out whole.
    let dims = b.dims(x)?;
    ensure!(
        dims.len() <= MAX_RANK.min(31),
        "the input has too many axes"
    );
    let element_size = b.dtype(x)?.size().unwrap_or(1) as i64;
    let whole = (1 << dims.len()) - 1;
    let mut masks = Masks {
        begin: whole,
        end: whole,
        ..Masks::default()
    };
    let mut begin = vec![b.int(0); dims.len()];
    let mut end = begin.clone();
    let mut strides = vec![b.int(1); dims.len()];

    for (entry, axis) in axis_positions(b, x, &axes)?.into_iter().enumerate() {
        let is_forward = matches!(known(b, steps[entry]), Dim::Known(1..));
        strides[axis] = steps[entry];

        // Going backwards, a start before the first element takes that element, where NumPy takes none.
        masks.begin &= !(1 << axis);
        begin[axis] = starts[entry];
        if !is_forward && !matches!(known(b, starts[entry]), Dim::Known(-1..)) {
            let size = b.size(dims[axis])?;
            begin[axis] = b.compute(maximum(starts[entry], -size))?;
        }

        // Exporters write a number for "to the end" that no tensor of this type could reach.
        let stop = known(b, ends[entry]);
        let is_beyond = stop
            .known()
            .is_some_and(|stop| stop >= i64::from(i32::MAX) / element_size);
        if stop != Dim::Known(i32::MAX.into())
            && !(is_forward && (is_beyond || stop.is_same(dims[axis])))
        {
            masks.end &= !(1 << axis);
            end[axis] = match stop {
                // LiteRT's kernel adds the size to this.
                Dim::Known(stop) => b.int(stop.max((-i32::MAX).into())),
                Dim::Symbol(_) | Dim::Unknown => ends[entry],
            };
        }
    }

    let vectors = [b.vector(&begin)?, b.vector(&end)?, b.vector(&strides)?];
    one(Subscripts::new(b, vectors, masks)?.take(b, x))
}

fn split(node: &Node, b: &mut Builder) -> Result<Values> {
    let ([x], [lengths]) = node.inputs_and_options()?;
    let axis = b.axis(x, node.attr_or("axis", 0)?)? as i64;
    let count = node.attr_or("num_outputs", node.result_count as i32)?;
    ensure!(
        count as usize == node.result_count,
        "num_outputs = {count}, but it has {} outputs",
        node.result_count
    );
    let axis_operand = b.int(axis);

    let size = b.size_on(x, axis)?;
    let lengths = match (lengths, node.optional::<Vec<i64>>("split")?) {
        (Some(lengths), _) => as_sizes(b, lengths)?,
        (None, Some(lengths)) => {
            if lengths
                .iter()
                .any(|&length| !(0..=i32::MAX.into()).contains(&length))
            {
                bail!("split = {lengths:?} is out of range");
            }
            b.ints(&lengths)
        }
        (None, None) if node.opset()? < 18 => {
            return b.emit_all(Op::Split { count }, &[axis_operand, x]);
        }
        // The last part may be shorter.
        (None, None) => {
            let each = b.compute(floor_div(size + (count - 1), count))?;
            let mut lengths = vec![each; count as usize - 1];
            lengths.push(b.compute(size - each * (count - 1))?);
            b.vector(&lengths)?
        }
    };

    let is_even = b.dims(lengths)?[..] == [Dim::Known(count.into())]
        && b.splat_value(lengths)
            .is_some_and(|each| Some(each * f64::from(count)) == b.splat_value(size));
    if is_even {
        return b.emit_all(Op::Split { count }, &[axis_operand, x]);
    }
    b.emit_all(Op::SplitV { count }, &[x, lengths, axis_operand])
}
