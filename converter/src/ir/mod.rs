//! The intermediate representation: SSA with single-block regions, for both dialects.
//!
//! - Ops, values and regions are ids into the arenas of their [`Function`]. An op is part of the program
//!   only while a region lists it; the rest is garbage that the next rebuilding pass leaves behind.
//! - A region may read any value of the regions around it, until `close` turns those reads into arguments.
//! - A constant is a value without an op. It belongs to no region, so every region can read it.

mod budget;
mod constant;
mod copy;
mod edit;
mod element;
mod function;
mod kind;
mod module;
mod sizes;
mod source;
pub(crate) mod text;
mod types;
mod value_set;
mod verify;
mod verify_quantized;

pub(crate) use budget::FoldBudget;
pub(crate) use constant::Constant;
pub(crate) use copy::Copier;
pub(crate) use edit::Replacements;
pub(crate) use function::{
    ControlFlow, Def, Function, Loop, OpData, OpId, Origin, RegionId, Value, Values,
};
pub(crate) use kind::{Kind, ListOp, OpaqueOp, StateOp};
pub(crate) use module::{
    Module, Resource, ResourceId, ResourceKind, Signature, SourceQuantization,
};
pub(crate) use sizes::{Size, VisibleSizes};
pub(crate) use source::{Attr, Lambda, SourceOp};
pub(crate) use types::{ListType, Type};
pub(crate) use value_set::ValueSet;
pub(crate) use verify::{verify, verify_structure};
pub(crate) use verify_quantized::may_move;

/// A shared name of a function, node or attribute.
pub(crate) type Name = std::sync::Arc<str>;

/// Passes recurse on regions, so this bounds their stack.
pub(crate) use tflconv_schema::MAX_NESTING;
