//! Checks, which fail the run unless a condition holds.

use smallvec::smallvec;
use tflconv_schema::{DType, Dim, TensorType};

use super::{Builder, Computation};
use crate::error::{Result, ensure};
use crate::ir::{Kind, Name, RegionId, Value};

impl Builder {
    /// `value`, by way of an op that fails with `message` unless the scalar `condition` holds.
    pub fn check(
        &mut self,
        condition: Value,
        value: Value,
        message: impl Into<Name>,
    ) -> Result<Value> {
        let message = message.into();
        let ty = self.ty(value)?.clone();
        let is_scalar = *self.ty(condition)? == TensorType::new(DType::Bool, []);
        ensure!(
            is_scalar,
            "the condition of a check is {}, but must be a bool scalar",
            self[condition].ty
        );

        if let Some(truth) = self.splat_value(condition) {
            if truth != 0.0 {
                return Ok(value);
            }
            // A region may never run, so there the failure is left to run time.
            ensure!(
                self.is_in_region(),
                "every run would fail this check: {message}"
            );
        }

        // A token that one check has passed on stands for that check.
        if message.is_empty()
            && let Some(op) = self.producer(condition)
            && let (Kind::Check(message), &[tested, token]) =
                (&self[op].kind, &self[op].operands[..])
            && self.splat_value(token) == Some(1.0)
        {
            let (message, origin) = (message.clone(), self[op].origin.clone());
            let outer = std::mem::replace(&mut self.origin, origin);
            let checked = self.check(tested, value, message);
            self.origin = outer;
            return checked;
        }

        let key = Computation::Check(message.clone(), [condition, value]);
        if let Some(results) = self.computed.get(&key) {
            return Ok(results[0]);
        }
        let checked = self.append(Kind::Check(message), &[condition, value], [ty.into()])[0];
        self.computed.insert(key, smallvec![checked]);
        Ok(checked)
    }

    /// `x`, checked to have `width` on its last axis wherever the types do not show that.
    ///
    /// LiteRT's products take whatever divides by the width of their weights, and regroup it.
    pub fn check_width(&mut self, x: Value, width: Dim) -> Result<Value> {
        let found = self.dims(x)?[self.axis(x, -1)?];
        if found.known().is_some() && width.known().is_some() {
            return Ok(x);
        }

        let sizes = [self.size(found)?, self.size(width)?];
        let fits = self.equal(sizes[0], sizes[1])?;
        self.check(
            fits,
            x,
            "the last size of the operand does not fit the weights",
        )
    }

    /// The value and the message of `if condition { value } else { check(condition, value) }`, which is one
    /// check. Frameworks write that so as to compute what the message shows only on failure.
    pub(super) fn guarded_check(
        &self,
        condition: Value,
        [then, otherwise]: [RegionId; 2],
    ) -> Option<(Value, Name)> {
        let (then, otherwise) = (&self[then], &self[otherwise]);
        let ([], &[only], None) = (&then.ops[..], &otherwise.ops[..], &then.sealed_as) else {
            return None;
        };
        let (Kind::Check(message), &[tested, value]) = (&self[only].kind, &self[only].operands[..])
        else {
            return None;
        };

        let always_fails = tested == condition || self.splat_value(tested) == Some(0.0);
        if always_fails && then.yields == [value] && otherwise.yields[..] == self[only].results[..]
        {
            return Some((value, message.clone()));
        }
        None
    }
}
