//! LiteRT's fixed-point arithmetic, to the bit. A recurrence would amplify any other rounding.

/// `x / 2^shift`, with halves away from zero.
#[inline(always)]
pub fn shift_down(x: i32, shift: u32) -> i32 {
    let half = (1u32 << shift) >> 1;
    let magnitude = ((x.unsigned_abs() + half) >> shift) as i32;
    if x < 0 {
        magnitude.wrapping_neg()
    } else {
        magnitude
    }
}

#[inline(always)]
pub fn saturate(x: i32) -> i16 {
    x.clamp(i16::MIN.into(), i16::MAX.into()) as i16
}

/// A positive real factor, as a fraction of 31 bits between two shifts.
#[derive(Clone, Copy, Debug)]
pub struct Factor {
    up: u32,
    fraction: i32,
    down: u32,
}

impl Factor {
    pub fn new(real: f64) -> Self {
        let (fraction, exponent) = libm::frexp(real);
        let (fraction, exponent) = match (fraction * 2f64.powi(31)).round() as i64 {
            _ if exponent < -31 => (0, 0),

            // The fraction rounded up to 1, which it cannot hold.
            0x8000_0000 => (1 << 30, exponent + 1),
            fraction => (fraction as i32, exponent),
        };
        Self {
            up: exponent.clamp(0, 31) as u32,
            fraction,
            down: (-exponent).max(0) as u32,
        }
    }

    /// Rounds twice.
    #[inline(always)]
    pub fn apply(self, x: i32) -> i32 {
        let raised = x.clamp(i32::MIN >> self.up, i32::MAX >> self.up) << self.up;
        shift_down(
            ((i64::from(raised) * i64::from(self.fraction) + (1 << 30)) >> 31) as i32,
            self.down,
        )
    }
}

/// 1 among 16-bit fractions, which cannot quite reach it.
pub const ONE: i32 = i16::MAX as i32;
/// 1 among 16-bit numbers below 4.
const QUARTER: i32 = 1 << 13;

const fn fraction(real: f64) -> i32 {
    (real * 32768.0).round() as i32
}

fn times(a: i32, b: i32) -> i32 {
    (a * b + (1 << 14)) >> 15
}

/// `exp(-x)` as a fraction, for an `x` that is not negative and has `point` binary places.
fn decay(x: i32, point: u32) -> i32 {
    /// `exp(-1/4)`, `exp(-1/2)` and so on.
    const POWERS: [i32; 7] = [25520, 19875, 12055, 4435, 600, 11, 0];
    if x == 0 {
        return ONE;
    }
    // The whole quarters of `x` are factors from the table, and the rest is a Taylor series around
    // -1/8.
    let quarters = (x - 1) >> (point - 2);
    let t = fraction(0.125) - ((x - (quarters << (point - 2))) << (15 - point));
    let square = times(t, t);
    let higher = times(
        shift_down(times(square, square), 2) + times(square, t),
        fraction(1.0 / 3.0),
    );
    let centre = fraction(0.882_496_902_584_595);
    let rest = (centre + times(centre, t + shift_down(higher + square, 1))).min(ONE);

    let powers = POWERS
        .iter()
        .enumerate()
        .filter(|(bit, _)| quarters >> bit & 1 == 1);
    if quarters >> POWERS.len() > 0 {
        0
    } else {
        powers.fold(rest, |product, (_, &power)| times(product, power))
    }
}

/// `2 / (1 + x)` for a fraction `x`, with 13 binary places, by three steps of Newton's method.
fn twice_reciprocal(x: i32) -> i32 {
    let mean = (x + ONE + 1) / 2;
    let guess = fraction(12.0 / 17.0) + times(mean, fraction(-8.0 / 17.0));
    (0..3).fold(guess, |y, _| y + 4 * times(y, QUARTER - times(mean, y)))
}

/// Of an `x` with 12 binary places, as a fraction.
pub fn logistic(x: i16) -> i16 {
    let upper = (2 * twice_reciprocal(decay(i32::from(x).abs(), 12))).min(ONE);
    saturate(match x {
        0 => fraction(0.5),
        1.. => upper,
        _ => ONE - upper,
    })
}

/// Of an `x` with 9 to 15 binary places, as a fraction.
pub fn tanh(x: i16, point: u32) -> i16 {
    let upper = (4 * (twice_reciprocal(decay(i32::from(x).abs(), point - 1)) - QUARTER)).min(ONE);
    saturate(upper * i32::from(x.signum()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_activations_follow_the_real_ones_everywhere() {
        for x in i16::MIN..=i16::MAX {
            let real = |point: u32| f64::from(x) / f64::from(1 << point);
            let is_close =
                |found: i16, wanted: f64| (f64::from(found) / 32768.0 - wanted).abs() < 6e-4;
            assert!(
                is_close(logistic(x), 1.0 / (1.0 + (-real(12)).exp())),
                "{x}"
            );
            assert!(
                [9, 12, 15]
                    .into_iter()
                    .all(|point| is_close(tanh(x, point), real(point).tanh())),
                "{x}"
            );
        }
    }

    #[test]
    fn a_factor_rounds_twice_and_saturates() {
        assert_eq!(
            [5, -5, -6, 4].map(|x| Factor::new(0.25).apply(x)),
            [2, -1, -2, 1]
        );
        assert_eq!(
            [3, i32::MIN].map(|x| Factor::new(6.0).apply(x).signum()),
            [1, -1]
        );
        assert_eq!(Factor::new(1e-12).apply(i32::MAX), 0);
    }
}
