//! What a file says of an operator beyond its row's options: its version, and the options that
//! only repeat facts about its tensors. Both follow from the declared operands.

use crate::model::Tensor;
use crate::{DType, Op, wire};

/// One operand, as the file declares it.
#[derive(Clone, Copy)]
pub(crate) struct Declared<'a> {
    tensor: Option<&'a Tensor>,
    is_left_out: bool,
}

impl<'a> Declared<'a> {
    pub fn at(operands: &[Option<&'a Tensor>], position: usize) -> Self {
        Self {
            tensor: operands.get(position).copied().flatten(),
            is_left_out: position >= operands.len(),
        }
    }

    pub fn is_present(self) -> bool {
        self.tensor.is_some()
    }

    /// Whether the list of operands ends before this one, rather than marking it as absent.
    pub fn is_left_out(self) -> bool {
        self.is_left_out
    }

    pub fn is(self, dtype: DType) -> bool {
        self.tensor.is_some_and(|tensor| tensor.dtype == dtype)
    }

    pub fn is_any<const N: usize>(self, dtypes: [DType; N]) -> bool {
        dtypes.into_iter().any(|dtype| self.is(dtype))
    }

    pub fn rank(self) -> usize {
        self.shape().len()
    }

    pub fn last_size(self) -> Option<usize> {
        self.shape().last().copied()
    }

    pub fn is_per_channel(self) -> bool {
        self.scales().len() > 1
    }

    fn shape(self) -> &'a [usize] {
        match self.tensor {
            Some(tensor) => &tensor.shape,
            None => &[],
        }
    }

    fn scales(self) -> &'a [f32] {
        match self.tensor {
            Some(Tensor {
                quantization: Some(params),
                ..
            }) => &params.scales,
            _ => &[],
        }
    }

    /// With room to spare beyond LiteRT's own tolerance.
    fn has_power_of_two_scale(self) -> bool {
        const MANTISSA: u32 = (1 << 23) - 1;
        const MARGIN: u32 = MANTISSA / 256;
        matches!(self.scales(), [scale] if scale.to_bits().wrapping_add(MARGIN) & MANTISSA <= 2 * MARGIN)
    }
}

/// Whether floats meet quantized weights.
pub(crate) fn hybrid(x: Declared, weights: Declared) -> bool {
    x.is(DType::F32) && weights.is(DType::I8)
}

pub(crate) fn broadcast_beyond_rank_4(x: Declared, y: Declared) -> bool {
    x.rank().max(y.rank()) > 4 && x.shape() != y.shape()
}

/// The type of a 16-bit product's bias, if LiteRT would otherwise read the bias as another.
pub(crate) fn bias_type(x: Declared, weights: Declared, bias: Declared) -> Option<DType> {
    if x.is(DType::I16) && bias.is(DType::I32) {
        Some(DType::I32)
    } else if weights.is(DType::I16) && bias.is(DType::I64) {
        Some(DType::I64)
    } else {
        None
    }
}

impl Op {
    /// The options table of the operator on these operands.
    pub(crate) fn options_for(&self, operands: &[Option<&Tensor>]) -> Option<wire::Options> {
        let at = |position| Declared::at(operands, position);
        // The option's default, which no bias of a quantized product has, means "not given".
        let bias_type = |x, bias| bias_type(at(x), at(1), at(bias)).unwrap_or(DType::F32);

        let mut options = self.to_wire()?;
        match &mut options {
            wire::Options::Conv2d(table) => table.bias_type = bias_type(0, 2),
            wire::Options::FullyConnected(table) => table.bias_type = bias_type(0, 2),
            wire::Options::TransposeConv(table) => table.bias_type = bias_type(2, 3),
            // By default, 16-bit scales that are all powers of two select a kernel that only
            // shifts, and that refuses most ratios between them. The general kernel takes them all.
            wire::Options::Add(table) | wire::Options::Sub(table) => {
                let may_shift = |x: Declared| x.is(DType::I16) && x.has_power_of_two_scale();
                table.power_of_two = !(may_shift(at(0)) && may_shift(at(1)));
            }
            _ => {}
        }
        Some(options)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::DType::{F32, I8, I16, I32, I64};
    use crate::model::QuantParams;

    fn tensor(dtype: DType, scale: f32) -> Tensor {
        Tensor {
            name: String::new(),
            dtype,
            shape: vec![1; 4],
            open: Vec::new(),
            has_rank: true,
            buffer: None,
            quantization: Some(QuantParams {
                scales: vec![scale],
                zero_points: vec![0],
                axis: 0,
                block: None,
            }),
            is_variable: false,
            encoding: Default::default(),
        }
    }

    #[test]
    fn a_16_bit_convolution_declares_a_32_bit_bias() {
        let op = Op::from_text("CONV_2D", &[]).unwrap();
        for (x, bias, wanted) in [
            (I16, I32, (I32, 8)),
            (I16, I64, (F32, 4)),
            (I8, I32, (F32, 3)),
        ] {
            let tensors = [x, I8, bias].map(|dtype| tensor(dtype, 0.3));
            let operands = tensors.each_ref().map(Some);
            let Some(wire::Options::Conv2d(table)) = op.options_for(&operands) else {
                panic!("it has another table");
            };
            assert_eq!((table.bias_type, op.version(&operands)), wanted);
        }
    }

    #[test]
    fn a_16_bit_sum_never_gets_the_kernel_that_shifts() {
        for (scale, wanted) in [(0.25, false), (0.249_99, false), (0.3, true)] {
            let tensors = [tensor(I16, 0.5), tensor(I16, scale)];
            let Some(wire::Options::Add(table)) =
                Op::ADD.options_for(&tensors.each_ref().map(Some))
            else {
                panic!("it has another table");
            };
            assert_eq!(table.power_of_two, wanted, "{scale}");
        }
    }
}
