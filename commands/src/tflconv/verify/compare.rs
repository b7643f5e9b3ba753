//! How far one tensor is from another.

use std::fmt;

use clap::Args;
use tflconv_runtime::{DType, TensorView};
use tflconv_schema::TensorType;

use crate::arrays::{Result, cast};

#[derive(Args, Clone, Copy)]
pub struct Tolerance {
    /// Floats may differ by this fraction of the expected number, plus --atol
    #[arg(long, value_name = "X", default_value_t = 1e-4)]
    rtol: f64,
    /// Floats may differ by this much, plus --rtol; all other types must be equal
    #[arg(long, value_name = "X", default_value_t = 1e-4)]
    atol: f64,
}

impl fmt::Display for Tolerance {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:e} + {:e} * |expected|", self.atol, self.rtol)
    }
}

pub enum Comparison {
    /// The type that was expected.
    OtherType(TensorType),
    Elements {
        differing: usize,
        count: usize,
        largest_error: Option<f64>,
    },
}

impl Comparison {
    pub fn agrees(&self) -> bool {
        matches!(self, Self::Elements { differing: 0, .. })
    }
}

impl fmt::Display for Comparison {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::OtherType(ref expected) => write!(f, "DIFFERS: {expected} is expected"),
            Self::Elements {
                differing,
                count,
                largest_error,
            } => {
                match differing {
                    0 => f.write_str("agrees")?,
                    _ => write!(f, "DIFFERS in {differing} of {count}")?,
                }
                if let Some(error) = largest_error {
                    write!(f, ", largest error {error:.1e}")?;
                }
                Ok(())
            }
        }
    }
}

/// NumPy lacks some types and widens others, so the two need only be of one kind.
pub fn compare(
    found: TensorView,
    expected: TensorView,
    tolerance: Tolerance,
) -> Result<Comparison> {
    let kind = |dtype: DType| match dtype {
        _ if dtype.is_float() => DType::F64,
        _ if dtype.is_complex() => DType::C128,
        _ if dtype.is_integer() || dtype == DType::Bool => DType::I64,
        _ => dtype,
    };

    let wide = kind(found.dtype());
    if wide != kind(expected.dtype()) || found.shape() != expected.shape() {
        return Ok(Comparison::OtherType(TensorType::fixed(
            expected.dtype(),
            expected.shape(),
        )));
    }

    if wide == DType::String {
        let found = found.strings()?;
        let expected = expected.strings()?;
        let differing = found
            .iter()
            .zip(expected)
            .filter(|(found, expected)| *found != expected)
            .count();
        return Ok(Comparison::Elements {
            differing,
            count: found.len(),
            largest_error: None,
        });
    }

    // Each of the wide types is made of 64-bit words, a complex number of two.
    let found = cast(found, wide)?;
    let expected = cast(expected, wide)?;
    let words = found
        .bytes()
        .as_chunks::<8>()
        .0
        .iter()
        .zip(expected.bytes().as_chunks::<8>().0);

    let mut differing = 0;
    let mut largest_error = 0.0f64;
    for (&found, &expected) in words.clone() {
        let (error, allowed) = match wide {
            DType::I64 => (
                i64::from_le_bytes(found).abs_diff(i64::from_le_bytes(expected)) as f64,
                0.0,
            ),
            _ => {
                let expected = f64::from_le_bytes(expected);
                (
                    distance(f64::from_le_bytes(found), expected),
                    tolerance.atol + tolerance.rtol * expected.abs(),
                )
            }
        };

        // Where an infinity or a NaN is expected, `allowed` is one too, and says nothing.
        let agrees = error == 0.0 || (error.is_finite() && error <= allowed);
        if !agrees {
            differing += 1;
        }
        largest_error = largest_error.max(error);
    }

    Ok(Comparison::Elements {
        differing,
        count: words.len(),
        largest_error: Some(largest_error),
    })
}

/// A NaN or an infinity is as far as can be from anything but itself.
fn distance(a: f64, b: f64) -> f64 {
    match (a - b).abs() {
        _ if a == b || (a.is_nan() && b.is_nan()) => 0.0,
        distance if distance.is_nan() => f64::INFINITY,
        distance => distance,
    }
}

#[cfg(test)]
mod tests {
    use tflconv_runtime::Element;

    use super::*;

    fn verdict<A: Element, B: Element>(found: &[A], expected: &[B]) -> String {
        let shapes = [[found.len()], [expected.len()]];
        let found = TensorView::new(&shapes[0], found).unwrap();
        let expected = TensorView::new(&shapes[1], expected).unwrap();
        compare(
            found,
            expected,
            Tolerance {
                rtol: 1e-2,
                atol: 1e-4,
            },
        )
        .unwrap()
        .to_string()
    }

    #[test]
    fn floats_may_round_but_infinities_and_nans_must_match() {
        let inf = f32::INFINITY;
        let nan = f32::NAN;
        assert_eq!(
            verdict(&[100.5, inf, nan], &[100.0, inf, nan]),
            "agrees, largest error 5.0e-1"
        );
        assert_eq!(
            verdict(&[1.0, nan, 1.0, -inf], &[nan, 1.0, inf, inf]),
            "DIFFERS in 4 of 4, largest error inf"
        );
    }

    #[test]
    fn integers_and_shapes_must_be_equal() {
        assert_eq!(
            verdict(&[7i32, 1000], &[7i64, 1001]),
            "DIFFERS in 1 of 2, largest error 1.0e0"
        );
        assert_eq!(verdict(&[7i32], &[7i32, 7]), "DIFFERS: i32[2] is expected");
        assert_eq!(verdict(&[7i32], &[7f32]), "DIFFERS: f32[1] is expected");
    }
}
