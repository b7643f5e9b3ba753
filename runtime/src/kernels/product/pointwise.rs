//! A dense layer or a 1 by 1 convolution as part of a group, with any sum that follows it.

use tflconv_schema::Op;

use super::{Finish, Multiplier, Product};
use crate::error::Result;
use crate::kernels::elementwise::bounds;
use crate::kernels::group::Parts;
use crate::kernels::{Args, Kernel};

/// The kernel for a group of a product and a sum, which adds each element while it is in a register.
pub(crate) fn with_residual(parts: &Parts) -> Result<Option<Kernel>> {
    let Some(mut product) = Pointwise::new(parts, 0, None)? else {
        return Ok(None);
    };
    let input = parts.arguments(0)[0];

    let kernel = Kernel::of(move |x, y| {
        let finish = product.finish(x, 0);
        product
            .multiplier
            .run(x.get(input), x.get(product.weights), finish, y, x.workers)
    });
    kernel.map(Some)
}

/// Its fields name operands of the group.
pub(in crate::kernels) struct Pointwise {
    multiplier: Multiplier,
    weights: usize,
    bias: Option<usize>,
    residual: Option<usize>,
    bounds: [f32; 2],
}

impl Pointwise {
    /// For `rows` at a time, or else for all. `None` if the shapes are not those of one plain product.
    pub fn new(parts: &Parts, member: usize, rows: Option<usize>) -> Result<Option<Self>> {
        let arguments = parts.arguments(member);
        let result = parts.result(member);
        let weights = &parts.layout(arguments[1]).shape;
        let [columns, depth] = [weights[0], weights[weights.len() - 1]];
        let all_rows = result.count() / columns;
        if parts.layout(arguments[0]).count() != all_rows * depth
            || parts.layout(arguments[1]).count() != columns * depth
        {
            return Ok(None);
        }

        let mut last = parts.op(member);
        let mut residual = None;
        if member + 1 < parts.count() && matches!(parts.op(member + 1), Op::Add { .. }) {
            last = parts.op(member + 1);
            residual = parts
                .arguments(member + 1)
                .iter()
                .copied()
                .find(|&variable| parts.is_operand(variable));
            let is_whole = |variable| parts.layout(variable).count() == result.count();
            if !residual.is_some_and(is_whole) || parts.result(member + 1).count() != result.count()
            {
                return Ok(None);
            }
        }

        let product = Product::dense(rows.unwrap_or(all_rows), [columns, depth]);
        Ok(Some(Self {
            multiplier: parts
                .with_node(member, &[], |node| Multiplier::new(node, product, Some(1)))?,
            weights: arguments[1],
            bias: arguments.get(2).copied(),
            residual,
            bounds: bounds(last)?,
        }))
    }

    /// For the elements of the result from `first` on.
    fn finish<'a>(&self, x: Args<'a>, first: usize) -> Finish<'a> {
        let floats =
            |operand: Option<usize>| operand.map(|operand| x.get(operand)).unwrap_or_default();
        Finish {
            bias: floats(self.bias),
            residual: floats(self.residual).get(first..).unwrap_or_default(),
            bounds: self.bounds,
        }
    }

    /// `y` is the elements of the result from `first` on. The weights must be constant.
    #[cfg(feature = "images")]
    pub fn run_rows(&self, x: Args, rows: &[f32], first: usize, y: &mut [f32]) -> Result {
        self.multiplier.run_rows(
            rows,
            x.get(self.weights),
            self.finish(x, first),
            y,
            x.workers,
        )
    }
}
