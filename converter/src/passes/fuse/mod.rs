//! Replaces groups of ops by fewer. Results may round differently, but infinities and NaNs stay.
//!
//! A rule looks at a value that has just been rebuilt, and offers an equal one. It changes no op, so whoever
//! else reads a part of the group still gets it, and the parts that nobody reads are left to `prune`.

mod activations;
mod algebra;
mod decoding;
mod layers;
mod layout;
mod reductions;
mod splits;
mod windows;

#[cfg(test)]
mod tests;

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

use cranelift_entity::SecondaryMap;
use tflconv_schema::{DType, Op};

use crate::build::{Builder, rebuild};
use crate::error::Result;
use crate::ir::{Def, Function, Value, Values};

/// A rule also gives `None` if the builder refuses what it makes.
type Rule = fn(&mut Fuser, Value) -> Option<Value>;

/// Finds the builtins that sources spell out in several ops, and removes needless moves of data.
pub(crate) fn recognize_idioms(func: &mut Function) -> Result<()> {
    const RULES: &[Rule] = &[
        activations::gated,
        activations::leaky_relu,
        activations::prelu,
        activations::clamp,
        activations::logistic,
        activations::by_sign,
        activations::softplus,
        reductions::kept_axes,
        reductions::mean,
        reductions::variance,
        reductions::softmax,
        reductions::log_softmax,
        reductions::average_pool,
        algebra::l2_normalization,
        algebra::small_power,
        algebra::floor_division,
        algebra::squared_difference,
        decoding::shifted_softmax,
        decoding::extreme_position,
        windows::dilation,
        windows::same_padding,
        windows::upsampling,
        layout::dense_on_any_rank,
        layout::matrix_product,
        layout::double_pad,
        layout::implicit_broadcast,
        layout::sink_transpose,
    ];
    *func = apply(func, RULES)?;
    Ok(())
}

/// Moves biases, scales and activations into the op before them. This would hide the idioms, so it is later.
pub(crate) fn fuse_layers(func: &mut Function) -> Result<()> {
    splits::merge_slices(func);
    layers::measure_later(func);
    *func = apply(
        func,
        &[layers::affine, layers::activation, decoding::picked_row],
    )?;
    Ok(())
}

/// Offers each value to all rules in turn, each of which sees what the one before has made of it.
fn apply(old: &Function, rules: &[Rule]) -> Result<Function> {
    let old_readers = count_readers(old);
    let readers = RefCell::new(SecondaryMap::<Value, u32>::new());

    rebuild(old, |r, b, id| {
        r.copy(b, id)?;
        let op = &old[id];
        let operands = r.values(b, &op.operands);

        // A constant has no op at which its readers would be counted.
        let mut readers = readers.borrow_mut();
        for (&before, &after) in op.operands.iter().zip(&operands) {
            if old.constant(before).is_some() {
                readers[after] = old_readers[before];
            }
        }

        for &result in &op.results {
            let mut value = r.value(b, result);
            if op.results.len() == 1 && op.kind.as_tfl().is_some() && !operands.contains(&value) {
                let mut fuser = Fuser {
                    b,
                    readers: &readers,
                };
                for rule in rules {
                    value = rule(&mut fuser, value).unwrap_or(value);
                }
                r.define(&[result], &[value]);
            }

            // An op that has come down to its operand hands its readers on, and is no longer one itself.
            readers[value] += old_readers[result];
            if op.regions.is_empty() && operands.contains(&value) {
                readers[value] = readers[value].saturating_sub(1);
            }
        }
        Ok(())
    })
}

/// A read from an inner region counts twice, so that no rule draws work into a loop.
fn count_readers(func: &Function) -> SecondaryMap<Value, u32> {
    let mut readers = SecondaryMap::new();
    let mut homes = SecondaryMap::<_, Option<_>>::new();
    for region in func.regions_in(func.body) {
        for &op in &func[region].ops {
            homes[op] = Some(region);
        }

        let operands = func[region].ops.iter().flat_map(|&op| &func[op].operands);
        for &value in operands.chain(&func[region].yields) {
            readers[value] += match func[value].def {
                Def::Result(op) if homes[op] != Some(region) => 2,
                _ => 1,
            };
        }
    }
    readers
}

/// The builder, with the questions that rules ask.
struct Fuser<'a> {
    b: &'a mut Builder,
    /// How many reads each new value stands to get.
    readers: &'a SecondaryMap<Value, u32>,
}

impl Deref for Fuser<'_> {
    type Target = Builder;

    fn deref(&self) -> &Builder {
        self.b
    }
}

impl DerefMut for Fuser<'_> {
    fn deref_mut(&mut self) -> &mut Builder {
        self.b
    }
}

impl Fuser<'_> {
    fn is_read_once(&self, x: Value) -> bool {
        self.readers[x] <= 1
    }

    /// The operands of `x`, if `op` computes it.
    fn operands<const N: usize>(&self, x: Value, op: &Op) -> Option<[Value; N]> {
        match self.builtin(x)? {
            (found, operands) if found == op => operands.try_into().ok(),
            _ => None,
        }
    }

    /// The operands of a commutative `op` that computes `x`, in both orders.
    fn either_way(&self, x: Value, op: &Op) -> Option<[[Value; 2]; 2]> {
        let [left, right] = self.operands(x, op)?;
        Some([[left, right], [right, left]])
    }

    /// The builtin that computes `x`, if a rule that takes it over leaves it without a reader.
    fn sole(&self, x: Value) -> Option<(Op, Values)> {
        if !self.is_read_once(x) {
            return None;
        }
        let (op, operands) = self.builtin(x)?;
        Some((op.clone(), operands.into()))
    }

    /// What `x` is a reshape of.
    fn reshaped(&self, x: Value) -> Option<Value> {
        match self.builtin(x)? {
            (op, operands) if op.is_reshape() => Some(operands[0]),
            _ => None,
        }
    }

    fn is_float(&self, x: Value) -> bool {
        self.dtype(x) == Ok(DType::F32)
    }

    /// Whether two tensors certainly have one shape and type.
    fn are_alike(&self, x: Value, y: Value) -> bool {
        self[x].ty == self[y].ty && self.rank(x).is_ok()
    }
}
