//! Counted loops, as recipes write them.

use smallvec::smallvec;
use tflconv_schema::DType;

use super::Builder;
use crate::error::Result;
use crate::ir::{ListOp, Value, Values};

impl Builder {
    /// Builds `for step in 0..count { state = body(step, state) }`, and returns the last state.
    pub fn repeat(
        &mut self,
        count: Value,
        state: &[Value],
        mut body: impl FnMut(&mut Self, Value, &[Value]) -> Result<Values>,
    ) -> Result<Values> {
        let inits = [&[self.int(0)], state].concat();
        let last = self.while_loop(
            &inits,
            |b, values| b.less(values[0], count),
            |b, values| {
                let mut next: Values = smallvec![b.add(values[0], 1)?];
                next.extend(body(b, values[0], &values[1..])?);
                Ok(next)
            },
        )?;
        Ok(last[1..].into())
    }

    /// A list of `length` unwritten elements, whose sizes are the given scalars.
    pub fn new_list(&mut self, dtype: DType, length: Value, sizes: &[Value]) -> Result<Value> {
        let shape = self.vector(sizes)?;
        self.list(ListOp::New(dtype), &[length, shape])
    }
}
