//! The author's checks, in the form that `promote` gives them: what is tested and a token, to the next token.

use tflconv_schema::Op;

use super::{Family, Node, one};
use crate::build::Builder;
use crate::build::recipes::elementary::is_finite;
use crate::error::Result;
use crate::ir::Values;

pub(super) const LOWERINGS: Family = &[
    (&["Assert"], assert),
    (&["CheckNumerics", "CheckNumericsV2"], check_numerics),
];

fn assert(node: &Node, b: &mut Builder) -> Result<Values> {
    let [condition, token] = node.inputs()?;
    let condition = b.reshape(condition, &[])?;
    one(b.check(condition, token, node.attr::<&str>("message")?))
}

fn check_numerics(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x, token] = node.inputs()?;
    let label: &str = node.attr("message")?;
    let message = format!("{label}: the tensor has NaN or infinite values");

    let flags = b.compute(is_finite(x))?;
    let flags = b.reshape(flags, &[-1])?;
    let are_finite = b.reduce(Op::ReduceAll { keep_dims: false }, flags, &[0])?;
    one(b.check(are_finite, token, message))
}
