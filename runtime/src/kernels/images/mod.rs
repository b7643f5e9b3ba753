//! Operators that slide a window over images whose channels come last.

mod convolution;
mod depthwise;
mod geometry;
#[cfg(feature = "quantized")]
mod integer;
#[cfg(feature = "quantized")]
mod integer_depthwise;
mod patches;
mod pooling;
mod resize;
mod separable;
mod three_by_three;
mod winograd;

pub(crate) use separable::separable;
pub(super) use {convolution::*, pooling::*, resize::*};
#[cfg(feature = "quantized")]
pub(super) use {integer::*, integer_depthwise::*};
