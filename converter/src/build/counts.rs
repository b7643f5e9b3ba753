//! Proves that a reshape keeps the number of elements, so that it may be dropped, merged or given a -1.
//!
//! Without that proof, the reshape is also a check on sizes, which must stay as it is.

use tflconv_schema::{Dim, Dims, Op};

use super::{Builder, Source};
use crate::ir::Value;

/// Bounds the work on one proof.
const MAX_STEPS: usize = 16;

impl Builder {
    /// Whether the RESHAPE, SQUEEZE or EXPAND_DIMS `op` takes all sizes that the types of its operands allow.
    pub fn reshape_always_fits(&self, op: &Op, operands: &[Value]) -> bool {
        let dims = self.dims(operands[0]);
        match op {
            Op::Squeeze { axes } => axes.iter().all(|&axis| {
                let axis = self.axis(operands[0], axis.into());
                matches!((&dims, axis), (Ok(dims), Ok(axis)) if dims[axis] == Dim::Known(1))
            }),
            Op::Reshape => {
                let mut wanted = Dims::new();
                if self
                    .collect_factors(operands[1], MAX_STEPS, &mut wanted)
                    .is_none()
                {
                    return false;
                }
                wanted[..] == [Dim::Known(-1)]
                    || dims.is_ok_and(|dims| self.counts_agree(dims, wanted))
            }
            _ => true,
        }
    }

    /// Appends sizes whose product is that of the elements of `x`.
    fn collect_factors(&self, x: Value, depth: usize, factors: &mut Dims) -> Option<()> {
        let elements = self.integers(x)?;
        if !elements.contains(&Dim::Unknown) {
            factors.extend(elements);
            return Some(());
        }

        // A product of sizes has no symbol, so its factors are taken from the op that computes it.
        let (op, operands) = self.builtin(x)?;
        let parts = match op {
            Op::Pack { .. } | Op::Concatenation { .. } => operands,
            Op::Mul { .. } if elements.len() == 1 => operands,
            Op::Cast { .. } | Op::ReduceProd { .. } | Op::Reshape | Op::Squeeze { .. } => {
                &operands[..1]
            }
            _ => return None,
        };
        if depth == 0 || factors.len() > 4 * MAX_STEPS {
            return None;
        }

        for &part in parts {
            self.collect_factors(part, depth - 1, factors)?;
        }
        Some(())
    }

    /// Whether the product of `have` certainly equals that of `wanted`, in which a -1 may stand for the rest.
    fn counts_agree(&self, have: Dims, mut wanted: Dims) -> bool {
        let has_rest = wanted.contains(&Dim::Known(-1));
        wanted.retain(|dim| *dim != Dim::Known(-1));

        let mut sides = [have, wanted];

        for _ in 0..MAX_STEPS {
            cancel_symbols(&mut sides);
            let holds = match sides.each_ref().map(|side| Dim::product(side).known()) {
                [_, Some(divisor @ 1..)] if has_rest => known_factor(&sides[0]) % divisor == 0,
                [Some(have), Some(wanted)] => have == wanted,
                _ => false,
            };
            if holds {
                return true;
            }
            if !self.expand_a_symbol(&mut sides) {
                break;
            }
        }
        false
    }

    /// Replaces a size that an earlier reshape gave rise to by the sizes that it was made of: the elements of
    /// that reshape's operand, over the other sizes of its result.
    fn expand_a_symbol(&self, sides: &mut [Dims; 2]) -> bool {
        let mut youngest = None;
        for (side, dims) in sides.iter().enumerate() {
            for (position, dim) in dims.iter().enumerate() {
                if let Dim::Symbol(symbol) = *dim
                    && let Source::Axis(result, axis) = self.symbols[symbol as usize]
                    && let Some((Op::Reshape, &[source, _])) = self.builtin(result)
                {
                    youngest = youngest.max(Some((symbol, side, position, result, axis, source)));
                }
            }
        }

        let Some((_, side, position, result, axis, source)) = youngest else {
            return false;
        };
        let (Ok(all), Ok(mut others)) = (self.dims(source), self.dims(result)) else {
            return false;
        };

        // The divisors move to the other side of the equation.
        others.remove(axis);
        sides[side].remove(position);
        sides[side].extend(all);
        sides[1 - side].extend(others);
        true
    }
}

fn cancel_symbols([left, right]: &mut [Dims; 2]) {
    left.retain(|dim| {
        match right
            .iter()
            .position(|other| other == dim && dim.known().is_none())
        {
            Some(position) => {
                right.remove(position);
                false
            }
            None => true,
        }
    });
}

fn known_factor(dims: &[Dim]) -> i64 {
    dims.iter()
        .filter_map(|dim| dim.known())
        .fold(1, i64::saturating_mul)
}
