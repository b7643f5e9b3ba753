//! Operators that slide a window over images whose channels come last.

mod convolution;
mod depthwise;
mod geometry;
#[cfg(feature = "quantized")]
mod integer;
mod patches;
mod pooling;
mod resize;

#[cfg(feature = "quantized")]
pub(super) use integer::*;
pub(super) use {convolution::*, pooling::*, resize::*};
