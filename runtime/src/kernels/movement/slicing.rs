//! Operators that read or write a box inside a tensor. A box that is one run of bytes is read as a
//! view.

use smallvec::SmallVec;
use tflconv_schema::Op;
use tflconv_schema::shape::slicing::{Masks, Subscript, resolve_range};

use super::layout::strided;
use crate::error::{Result, ensure};
use crate::kernels::walk::{Strides, Walk, strides};
use crate::kernels::{Args, Footprint, Kernel, Node, axis_index, count, position};
use crate::tensor::{Layout, Shape};

/// The result is read from operand 0 with the strides `from`, at an offset that is found on each
/// run.
fn moving_box(
    node: &Node,
    from: &[isize],
    locate: impl Fn(Args) -> Result<usize> + Send + 'static,
) -> Result<Kernel> {
    // A box that never moves is located once.
    if (1..node.operands.len()).all(|index| node.is_constant(index)) {
        let bytes: SmallVec<[_; 4]> = node
            .operands
            .iter()
            .flatten()
            .map(|operand| operand.bytes)
            .collect();
        return strided(
            node,
            node.result(),
            from,
            locate(Args::new(&bytes, &Default::default()))?,
        );
    }

    let walk = Walk::gathering(node.result(), from, node.element_size());
    if walk.is_contiguous() {
        return Ok(Kernel::Window(Box::new(locate)));
    }
    Kernel::of(move |x, y| locate(x).map(|offset| walk.copy(x.bytes(0), offset, y, 0)))
}

/// For each axis, the highest start at which `part` fits in `whole`, and the stride.
fn leeway(whole: &[usize], part: &[usize], strides: &[isize]) -> SmallVec<[(usize, usize); 4]> {
    whole
        .iter()
        .zip(part)
        .zip(strides)
        .map(|((whole, part), &stride)| (whole - part, stride as usize))
        .collect()
}

pub fn slice(node: &Node) -> Result<Kernel> {
    let from = strides(node.shape(0), node.element_size());
    let begin = node.indices(1);
    let leeway = leeway(node.shape(0), node.result(), &from);

    moving_box(node, &from, move |x| {
        let mut offset = 0;
        for (axis, &(last, stride)) in leeway.iter().enumerate() {
            let start = begin.at(x, axis);
            let fits = (0..=last as i64).contains(&start);
            ensure!(
                fits,
                Operator,
                "the start {start} on axis {axis} is out of range: the last is {last}"
            );
            offset += start as usize * stride;
        }
        Ok(offset)
    })
}

pub fn update_slice(node: &Node) -> Result<Kernel> {
    let to = strides(node.result(), node.element_size());
    let start = node.indices(2);
    let walk = Walk::scattering(node.shape(1), &to, node.element_size());
    let leeway = leeway(node.result(), node.shape(1), &to);

    let locate = move |x: Args| -> usize {
        let offsets = leeway.iter().enumerate().filter(|(_, (last, _))| *last > 0);
        offsets
            .map(|(axis, &(last, step))| start.at(x, axis).clamp(0, last as i64) as usize * step)
            .sum()
    };

    let footprint: Footprint = {
        let (walk, locate) = (walk.clone(), locate.clone());
        Box::new(move |x, visit| walk.for_each_target(locate(x), visit))
    };
    let write = move |x: Args, y: &mut [&mut [u8]]| {
        walk.copy(x.bytes(1), 0, y[0], locate(x));
        Ok(())
    };
    Ok(Kernel::Update(Box::new(write), Some(footprint)))
}

pub fn strided_slice(node: &Node) -> Result<Kernel> {
    let masks = Masks::of(node.op).expect("the operator is a strided slice");
    let shape = node.shape(0);
    let steps = node.consult_integers(3);

    let mut axes = shape.iter().zip(strides(shape, node.element_size()));
    let mut from = Strides::new();
    let mut offset = 0;
    let mut picks = SmallVec::<[_; 2]>::new();

    let terms = masks.subscripts(steps.len(), shape.len());
    for term in terms.map_err(crate::Error::of_shapes)? {
        let axis = if term == Subscript::NewAxis {
            None
        } else {
            axes.next()
        };
        let (&size, stride) = axis.unwrap_or((&1, 0));
        match term {
            Subscript::NewAxis | Subscript::All => from.push(stride),
            // The index does not shape the result, so it may change without a new kernel.
            Subscript::Index { entry } if masks.begin >> entry & 1 == 0 => {
                picks.push((entry, size, stride as usize))
            }
            Subscript::Index { .. } => {}
            Subscript::Range {
                entry, has_begin, ..
            } => {
                let begin = if has_begin {
                    Some(node.consult_integers(1)[entry])
                } else {
                    None
                };
                let (first, _) = resolve_range(size as i64, begin, None, steps[entry]);
                offset += first as usize * stride as usize;

                // A step that is never taken may be large enough to overflow.
                let is_taken = node.result()[from.len()] > 1;
                from.push(if is_taken {
                    stride * steps[entry] as isize
                } else {
                    0
                });
            }
        }
    }

    let begin = node.indices(1);
    moving_box(node, &from, move |x| {
        let mut offset = offset;
        for &(entry, size, stride) in &picks {
            let mut index = begin.at(x, entry);
            if (-(size as i64)..0).contains(&index) {
                index += size as i64;
            }
            offset += position(index, size)? * stride;
        }
        Ok(offset)
    })
}

/// SPLIT, SPLIT_V and UNPACK.
pub fn split(node: &Node) -> Result<Kernel> {
    let (operand, axis) = match *node.op {
        Op::Unpack { axis, .. } => (0, axis_index(axis, node.shape(0).len())?),
        Op::Split { .. } => (1, node.consult_axis(0, 1)?),
        Op::SplitV { .. } => (0, node.consult_axis(2, 0)?),
        _ => unreachable!("the table sends no other operator here"),
    };

    let rows = count(&node.shape(operand)[..axis]);
    let widths: Shape = node
        .results
        .iter()
        .map(|result| result.byte_count() / rows)
        .collect();

    // Each part is one run of bytes, and so can be a view.
    if rows == 1 {
        let offsets = widths
            .iter()
            .scan(0, |end, width| Some(std::mem::replace(end, *end + width)));
        return Ok(Kernel::Parts {
            operand,
            offsets: offsets.collect(),
        });
    }

    Kernel::of_many(move |x, y| {
        let mut rest = x.bytes(operand);
        for row in 0..rows {
            for (y, &width) in y.iter_mut().zip(&widths) {
                y[row * width..][..width].copy_from_slice(&rest[..width]);
                rest = &rest[width..];
            }
            x.workers.poll_seldom(row)?;
        }
        Ok(())
    })
}

/// `(list, row, index)`, which is no builtin: the list with one row replaced. Sets the node's
/// result.
pub(crate) fn write_row(node: &mut Node) -> Result<Kernel> {
    let list = node.shape(0);
    let row = node.shape(1);
    let index = node.indices(2);

    let fits = list.len() == row.len()
        && row.first() == Some(&1)
        && list[1..] == row[1..]
        && index.count == 1;
    ensure!(
        fits,
        Operator,
        "a row of shape {row:?} does not fit a list of shape {list:?}"
    );

    node.results.push(Layout::new(node.dtype(0), list)?);
    let rows = list[0];
    Kernel::updating(move |x, y| {
        let row = x.bytes(1);
        y[index.position(x, 0, rows)? * row.len()..][..row.len()].copy_from_slice(row);
        Ok(())
    })
}
