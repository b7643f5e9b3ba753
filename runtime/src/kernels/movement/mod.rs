//! Operators that move elements without looking at them, so that only their size matters.

mod gather;
mod layout;
mod make;
mod slicing;

pub(crate) use slicing::write_row;
pub(super) use {gather::*, layout::*, make::*, slicing::*};
