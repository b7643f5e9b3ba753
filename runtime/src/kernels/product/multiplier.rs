//! Picks how a product of floats is done.

use super::{Arrangement, Finish, Left, Panels, Product, direct};
use crate::buffer::{Buffer, cast_mut};
use crate::error::Result;
use crate::kernels::Node;
use crate::kernels::walk::Walk;
use crate::simd::Simd;
use crate::workers::Workers;

/// A product of floats, done in the best way for its sizes and the CPU.
pub(in crate::kernels) struct Multiplier {
    product: Product,
    method: Method,
    /// How to turn a transposed `a` around, and where.
    turned: Option<(Walk, Buffer)>,
}

enum Method {
    Plain,
    /// `b` is read where it lies, since it changes and is used too little to repay packing.
    Direct(Simd),
    Packed(Panels),
}

impl Multiplier {
    /// `weights` is the operand that is `b` as a whole, if one is.
    pub fn new(node: &Node, product: Product, weights: Option<usize>) -> Result<Self> {
        let Product {
            rows,
            depth,
            columns,
            a_transposed,
            b_strides: [depth_stride, column_stride],
        } = product;
        let (Some(simd), 1..) = (node.resources.simd, depth) else {
            return Ok(Self {
                product,
                method: Method::Plain,
                turned: None,
            });
        };

        let is_constant = weights.is_some_and(|index| node.is_constant(index));
        let has_few_rows = rows <= 2 && !is_constant;
        // A panel would be all padding but for one lane.
        let is_long_column = columns == 1 && depth >= 32;
        // In WebAssembly, the short copies into and out of panels are calls to the engine.
        let is_tiny = cfg!(target_family = "wasm")
            && rows.saturating_mul(depth).saturating_mul(columns) <= 256;
        let is_direct = (has_few_rows || is_long_column || is_tiny) && product.is_direct();

        let method = if is_direct {
            Method::Direct(simd)
        } else {
            let strides = [column_stride, 0, depth_stride];
            Method::Packed(Panels::new(
                node,
                simd,
                rows,
                Arrangement {
                    columns,
                    groups: 1,
                    taps: 1,
                    depth,
                    strides,
                },
                weights,
            )?)
        };

        let mut turned = None;
        if a_transposed && rows > 1 {
            let walk = Walk::gathering(&[rows, depth], &[4, 4 * rows as isize], size_of::<f32>());
            turned = Some((walk, node.scratch::<f32>(rows * depth)?));
        }
        Ok(Self {
            product,
            method,
            turned,
        })
    }

    #[inline]
    pub fn run(
        &mut self,
        a: &[f32],
        b: &[f32],
        finish: Finish,
        y: &mut [f32],
        workers: &Workers,
    ) -> Result {
        let a = match &mut self.turned {
            Some((walk, scratch)) => {
                walk.copy(bytemuck::cast_slice(a), 0, scratch, 0);
                cast_mut::<f32>(scratch)
            }
            None => a,
        };
        match &mut self.method {
            Method::Packed(panels) => {
                panels.multiply(Left::dense(a, self.product.depth), b, finish, y, workers)
            }
            method => method.run(self.product, [a, b], finish, y, workers),
        }
    }

    /// Takes in the `b` of the next calls of [`Multiplier::run_rows`].
    pub fn load(&mut self, b: &[f32]) {
        if let Method::Packed(panels) = &mut self.method {
            panels.load(b);
        }
    }

    /// For at most as many rows as were announced, of an `a` that is not transposed.
    pub fn run_rows(
        &self,
        a: &[f32],
        b: &[f32],
        finish: Finish,
        y: &mut [f32],
        workers: &Workers,
    ) -> Result {
        self.method.run(self.product, [a, b], finish, y, workers)
    }
}

impl Method {
    fn run(
        &self,
        product: Product,
        [a, b]: [&[f32]; 2],
        finish: Finish,
        y: &mut [f32],
        workers: &Workers,
    ) -> Result {
        match self {
            Self::Packed(panels) => {
                let left = Left::dense(a, product.depth);
                return panels.multiply_packed(left, y.len() / product.columns, finish, y, workers);
            }
            Self::Direct(simd) => direct::multiply(*simd, product, a, b, y),
            Self::Plain => product.plain(a, b, y, workers)?,
        }
        finish.apply(y);
        Ok(())
    }
}
