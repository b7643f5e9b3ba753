//! The words in which a target's table says what the kernel of a builtin takes.

use tflconv_schema::DType;

/// One line of a target's table.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Kernel {
    /// The element types of data that is not quantized. `None` is whatever the shape rule allows.
    pub types: Option<&'static [DType]>,
    /// In operands and results alike.
    pub highest_rank: usize,
    /// The same, where the operands differ in shape.
    pub highest_broadcast_rank: usize,
    /// Whether it reads its sizes and axes before the first run, so that they must be constants.
    pub needs_constant_indices: bool,
    /// The types in which it is known to take quantized data.
    pub quantized_types: &'static [DType],
    pub class: OpClass,
}

/// How the quantizer may use a kernel, and what the kernel then asks of scales and zero points.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum OpClass {
    /// Multiplies by 8-bit weights and sums in 32 bits.
    Product,
    /// The fused LSTM.
    Recurrent,
    /// Takes operands with any parameters, and rescales its result.
    Arithmetic,
    /// Has a pole at or near zero, so that integers serve only for values well away from there.
    Steep,
    /// Selects or averages, so that operands and results all have the same parameters.
    Move,
    /// FAKE_QUANT, which names its parameters.
    Rounding,
    /// Has no float result, and reads 8-bit integers as well as floats.
    Search,
    /// Reads no elements.
    Shape,
    /// The quantizer leaves it in floats.
    Float,
}

/// The rank of a kernel that has no limit.
pub(super) const ANY_RANK: usize = usize::MAX;

pub(super) const INT8: &[DType] = &[DType::I8];
pub(super) const INT8_16: &[DType] = &[DType::I8, DType::I16];

impl Kernel {
    /// A kernel for every type and rank.
    pub(super) const ANY: Self = Self {
        types: None,
        highest_rank: ANY_RANK,
        highest_broadcast_rank: ANY_RANK,
        needs_constant_indices: false,
        quantized_types: &[],
        class: OpClass::Float,
    };

    pub(super) const fn of(types: &'static [DType]) -> Self {
        Self {
            types: Some(types),
            ..Self::ANY
        }
    }

    pub(super) const fn rank(self, highest_rank: usize) -> Self {
        Self {
            highest_rank,
            highest_broadcast_rank: highest_rank,
            ..self
        }
    }

    pub(super) const fn broadcast_rank(self, highest_broadcast_rank: usize) -> Self {
        Self {
            highest_broadcast_rank,
            ..self
        }
    }

    pub(super) const fn constant_indices(self) -> Self {
        Self {
            needs_constant_indices: true,
            ..self
        }
    }

    pub(super) const fn quantized(self, class: OpClass, quantized_types: &'static [DType]) -> Self {
        Self {
            class,
            quantized_types,
            ..self
        }
    }

    /// Whether it takes data of `dtype` that is not quantized.
    pub fn takes(&self, dtype: DType) -> bool {
        self.types.is_none_or(|types| types.contains(&dtype))
    }

    pub fn takes_quantized(&self, dtype: DType) -> bool {
        self.quantized_types.contains(&dtype)
    }
}
