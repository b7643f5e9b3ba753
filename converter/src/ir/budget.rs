//! Bounds constant folding over all passes, so that a small file cannot ask for any amount of it.

use super::Function;

const BYTES: usize = 1 << 28;
/// Counted in multiplications, and in bytes that are read or written.
const WORK: usize = u32::MAX as usize;
/// Both grow by this much for each byte of the function's own weights.
const PER_STORED_BYTE: usize = 32;
/// Arithmetic on shapes is always folded, since lowerings depend on it.
const NEGLIGIBLE_WORK: usize = 1 << 10;

/// What folding may still make and do in one function.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FoldBudget {
    bytes: usize,
    work: usize,
}

impl Default for FoldBudget {
    fn default() -> Self {
        Self {
            bytes: BYTES,
            work: WORK,
        }
    }
}

impl FoldBudget {
    /// The budget of `func`, which is one of `function_count` in its module.
    pub fn of(func: &Function, function_count: usize) -> Self {
        let stored = func
            .constants()
            .filter(|data| data.splat().is_none())
            .map(|data| data.byte_count());
        let earned = stored
            .fold(0, usize::saturating_add)
            .saturating_mul(PER_STORED_BYTE);
        let [bytes, work] =
            [BYTES, WORK].map(|shared| earned.saturating_add(shared / function_count));
        Self { bytes, work }
    }

    /// Takes the cost of one fold, or returns false if too little is left.
    pub fn spend(&mut self, bytes: usize, work: usize) -> bool {
        let is_covered = bytes <= self.bytes && work <= self.work;
        if is_covered {
            self.bytes -= bytes;
            self.work -= work;
        }
        is_covered || work <= NEGLIGIBLE_WORK
    }
}

#[cfg(test)]
mod tests {
    use tflconv_schema::DType;

    use crate::build::Builder;
    use crate::ir::Constant;

    #[test]
    fn a_constant_that_keeps_doubling_is_left_to_run_time() {
        let mut b = Builder::default();
        let mut x = b.literal(Constant::from_floats(
            DType::F32,
            &[1 << 12],
            (0..1 << 12).map(f64::from),
        ));
        let mut largest = 0;
        for _ in 0..18 {
            x = b.concat(&[x, x], 0).unwrap();
            largest = b.constant(x).map_or(largest, Constant::byte_count);
        }
        assert_eq!(largest, super::BYTES / 2);
    }
}
