//! The author's checks, in the form that `promote` gives them: what is tested and a token, to the next token.

use tflconv_schema::Op;

use super::{Family, one};
use crate::build::formula::*;

pub(super) const LOWERINGS: Family = &[
    (&["Assert"], |node, b| {
        let [condition, token] = node.inputs()?;
        let condition = b.reshape(condition, &[])?;
        one(b.check(condition, token, node.attr::<&str>("message")?))
    }),
    (&["CheckNumerics", "CheckNumericsV2"], |node, b| {
        let [x, token] = node.inputs()?;
        let is_finite = b.compute(less(abs(x), f64::INFINITY))?;
        let is_finite = b.reshape(is_finite, &[-1])?;
        let are_finite = b.reduce(Op::ReduceAll { keep_dims: false }, is_finite, &[0])?;
        let message = format!(
            "{}: the tensor has NaN or infinite values",
            node.attr::<&str>("message")?
        );
        one(b.check(are_finite, token, message))
    }),
];
