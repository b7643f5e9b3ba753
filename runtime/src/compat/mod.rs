//! Which tensors LiteRT must allocate during a run, for `inspect`.

mod forecast;

pub use forecast::{Cause, Forecast, declared_type};
