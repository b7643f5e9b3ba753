//! The general gather, as one GATHER. A start that is out of range is clamped.

use tflconv_schema::Dim;

use super::indexing::{Label, Numbers, Windows, arrange};
use super::resize::as_nearest;
use super::slices::{clamped, take_dims};
use super::{Family, Node, as_dims, one, other_axes, vector};
use crate::build::Builder;
use crate::build::recipes::operands::as_rows;
use crate::error::Result;
use crate::ir::Value;

pub(super) const LOWERINGS: Family = &[
    (&["gather"], |node, b| {
        let [x, indices] = node.inputs()?;
        let sizes = vector(node, b, "slice_sizes")?;
        one(gather(b, [x, indices, sizes], &numbers(node)?))
    }),
    (&["dynamic_gather"], |node, b| {
        one(gather(b, node.inputs()?, &numbers(node)?))
    }),
];

fn numbers(node: &Node) -> Result<Numbers> {
    Ok(Numbers {
        window: node.attr("offset_dims")?,
        collapsed: node.attr("collapsed_slice_dims")?,
        indexed: node.attr("start_index_map")?,
        operand_batching: node.attr_or("operand_batching_dims", Vec::new())?,
        indices_batching: node.attr_or("start_indices_batching_dims", Vec::new())?,
        components: node.attr("index_vector_dim")?,
    })
}

pub(super) fn gather(
    b: &mut Builder,
    [x, indices, sizes]: [Value; 3],
    numbers: &Numbers,
) -> Result<Value> {
    let dims = b.dims(x)?;
    let sizes = as_dims(b, sizes, dims.len())?;
    let mut windows = Windows::new(b, numbers, dims.len(), indices)?;
    for start in windows.starts.iter_mut().filter(|start| start.is_given) {
        start.at = clamped(b, start.at, dims[start.axis], sizes[start.axis])?;
    }

    // On the axes without a start, all windows take the same entries.
    let started = windows.started_axes();
    let others = other_axes(dims.len(), &started);
    let mut kept = dims.clone();
    for &axis in &others {
        kept[axis] = sizes[axis];
    }
    let zeros = vec![b.int(0); dims.len()];
    let mut x = take_dims(b, x, &zeros, &kept)?;

    // A single axis can be gathered where it is. Several are merged at the front.
    let mut axis = 0;
    if let [only] = started[..] {
        axis = only;
    } else {
        x = b.transpose(x, &[&started[..], &others].concat())?;
        x = as_rows(b, x, started.len())?;
    }
    let places = windows.places(b, &dims, &sizes)?;
    let gathered = match as_nearest(b, x, axis, places)? {
        Some(enlarged) => enlarged,
        None => b.gather(x, places, axis as i32)?,
    };

    let mut labels: Vec<Label> = others.into_iter().map(Label::Window).collect();
    let batch = (0..windows.batch.len()).map(Label::Batch);
    let wide = windows.wide_axes(&sizes).into_iter().map(Label::Window);
    labels.splice(axis..axis, batch.chain(wide));

    // The axes of size 1 come and go in the last reshape.
    let found = b.dims(gathered)?;
    let size_of = |label: &Label| match labels.iter().position(|own| own == label) {
        Some(axis) => found[axis],
        None => Dim::Known(1),
    };
    let result: Vec<Dim> = windows.labels.iter().map(size_of).collect();
    let arranged = arrange(b, gathered, &labels, &windows.labels)?;
    b.reshape_to(arranged, &result)
}
