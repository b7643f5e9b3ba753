//! What can be told of a function without changing it.

pub(crate) mod liveness;
pub(crate) mod loops;
pub(crate) mod speculation;
pub(crate) mod threads;
