//! Operators that slide a window over images whose channels come last.

mod convolution;
mod depthwise;
mod geometry;
mod patches;
mod pooling;
mod resize;

pub(super) use {convolution::*, pooling::*, resize::*};
