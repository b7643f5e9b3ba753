//! QUANTIZE and DEQUANTIZE.

use bytemuck::cast_slice_mut;
use tflconv_schema::{DType, Op};

use super::fixed_point::Factor;
use super::{Rounding, Scaling};
use crate::buffer::cast;
use crate::error::{Result, ensure};
use crate::kernels::elementwise::{Formula, Function, Word, unary, wide_map};
use crate::kernels::number::with_types;
use crate::kernels::{Declared, Kernel, Node, around};
use crate::simd::Simd;
use crate::tensor::{Layout, element_size};

macro_rules! with_stored {
    ($dtype:expr, $T:ident => $body:expr) => {
        with_types!($dtype, $T => $body, [I8: i8, U8: u8, I16: i16, I32: i32], [])
    };
}

/// An elementwise change from one scaling to another, where floats have the unit one.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Conversion {
    dtypes: [DType; 2],
    scalings: [Scaling; 2],
}

impl Conversion {
    /// `None` if a tensor has a scale for each channel.
    pub fn new(from: Declared, to: Declared) -> Option<Self> {
        Some(Self {
            dtypes: [from.dtype, to.dtype],
            scalings: [Scaling::of(from)?, Scaling::of(to)?],
        })
    }

    /// An operator with the same shape rule.
    pub fn op(&self) -> Op {
        Op::Quantize { to: self.dtypes[1] }
    }

    #[allow(
        clippy::useless_conversion,
        reason = "`i32` is one of the stored types"
    )]
    pub fn function(&self, simd: Option<Simd>) -> Result<Box<dyn Function>> {
        let [from, to] = self.scalings;
        match self.dtypes {
            [DType::I64, DType::F32] => Ok(unary(move |x: i64| x as f32 * from.scale)),
            [dtype, DType::F32] => with_stored!(dtype, T => {
                Ok(wide_map(simd, move |x: T| i32::from(x).wrapping_sub(from.zero) as f32 * from.scale))
            }),
            [DType::F32, DType::I32] => Ok(unary(move |x: f32| {
                ((x / to.scale).round() as i32).saturating_add(to.zero)
            })),
            [DType::F32, dtype] => with_stored!(dtype, T => {
                let rounding = Rounding::new(to, [T::MIN, T::MAX].map(i32::from));
                Ok(wide_map(simd, move |x: f32| rounding.apply(x) as T))
            }),
            [source, target] => {
                let factor = Factor::new(f64::from(from.scale) / f64::from(to.scale));
                let rescale = move |x: i32| {
                    factor
                        .apply(x.wrapping_sub(from.zero))
                        .saturating_add(to.zero)
                };

                let stages = [
                    with_stored!(source, T => Ok(wide_map(simd, |x: T| i32::from(x))))?,
                    wide_map(simd, rescale),
                    with_stored!(target, T => Ok(wide_map(simd, |x: i32| x.clamp(T::MIN.into(), T::MAX.into()) as T)))?,
                ];
                Ok(Box::new(Requantize {
                    stages,
                    sizes: self.dtypes.map(element_size),
                }))
            }
        }
    }
}

/// Goes by way of `i32`, which spares a loop for each pair of types.
struct Requantize {
    stages: [Box<dyn Function>; 3],
    sizes: [usize; 2],
}

impl Function for Requantize {
    fn apply(&self, x: [&[u8]; 3], y: &mut [u8]) -> Result {
        const PART: usize = 256;
        let mut wide = [0i32; PART];
        let mut rescaled = [0i32; PART];

        for (x, y) in x[0]
            .chunks(PART * self.sizes[0])
            .zip(y.chunks_mut(PART * self.sizes[1]))
        {
            let count = x.len() / self.sizes[0];
            let wide = cast_slice_mut(&mut wide[..count]);
            let rescaled = cast_slice_mut(&mut rescaled[..count]);
            self.stages[0].apply([x, &[], &[]], wide)?;
            self.stages[1].apply([wide, &[], &[]], rescaled)?;
            self.stages[2].apply([rescaled, &[], &[]], y)?;
        }
        Ok(())
    }

    fn apply_once(&self, a: Word, _: Word, _: Word, y: &mut Word) -> Result {
        *y = a;
        for stage in &self.stages {
            stage.apply_once(*y, 0, 0, y)?;
        }
        Ok(())
    }
}

/// Converts operand 0 to `result`, whatever the node's operator. Sets the node's result.
pub(crate) fn convert(node: &mut Node, result: Declared) -> Result<Kernel> {
    let operand = *node.operand(0).expect("a conversion has an operand");
    let source = Declared {
        dtype: operand.dtype,
        quantization: operand.quantization,
    };

    if let Some(conversion) = Conversion::new(source, result) {
        let mut formula = Formula::new(1);
        let converted = formula.convert(conversion, 0);
        formula.results.push(converted);
        return formula.prepare(node);
    }

    // What remains is dequantizing with a scale for each channel.
    let quantization = source
        .quantization
        .expect("only an operand has several scales");
    // Some converters give a bias the axis of its weights.
    let axis = if operand.shape.len() == 1 {
        0
    } else {
        quantization.axis
    };
    let channels = quantization.scales.len();
    ensure!(
        operand.shape.get(axis) == Some(&channels),
        Operator,
        "the scales do not fit axis {axis}"
    );

    node.results.push(Layout::new(DType::F32, operand.shape)?);
    let scalings: Vec<_> = (0..channels)
        .map(|channel| Scaling::of_channel(quantization, channel))
        .collect();
    let run = around(operand.shape, axis)[2].max(1);
    with_types!(operand.dtype, T => Kernel::of(move |x, y: &mut [f32]| {
        let runs = cast::<T>(x.bytes(0)).chunks(run).zip(y.chunks_mut(run));
        for ((x, y), scaling) in runs.zip(scalings.iter().cycle()) {
            for (y, &x) in y.iter_mut().zip(x) {
                *y = (x as f32 - scaling.zero as f32) * scaling.scale;
            }
        }
        Ok(())
    }), [I8: i8, U8: u8, I16: i16, I32: i32, I64: i64], [])
}
