//! Replaces groups of ops by fewer. Results may round differently, but infinities and NaNs stay.
//!
//! A rule looks at a value that has just been rebuilt, and offers an equal one. It changes no op, so whoever
//! else reads a part of the group still gets it, and the parts that nobody reads are left to `prune`.

mod activations;
mod algebra;
mod layers;
mod layout;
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

/// Finds the builtins that TensorFlow spells out in several ops, and removes needless moves of data.
pub(crate) fn recognize_idioms(func: &mut Function) -> Result<()> {
    const RULES: &[Rule] = &[
        activations::gated,
        activations::leaky,
        activations::clamp,
        algebra::l2_normalization,
        algebra::small_power,
        algebra::squared_difference,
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
    *func = apply(func, &[layers::affine, layers::activation])?;
    Ok(())
}

fn apply(old: &Function, rules: &[Rule]) -> Result<Function> {
    let old_readers = count_readers(old);
    let readers = RefCell::new(SecondaryMap::<Value, u32>::new());
    rebuild(old, |r, b, id| {
        r.copy(b, id)?;
        let (op, mut readers) = (&old[id], readers.borrow_mut());
        let operands = r.values(b, &op.operands);
        for (&before, &after) in op
            .operands
            .iter()
            .zip(&operands)
            .filter(|(x, _)| old.constant(**x).is_some())
        {
            readers[after] = old_readers[before];
        }
        for &result in &op.results {
            let mut value = r.value(b, result);
            if op.results.len() == 1 && op.kind.as_tfl().is_some() && !operands.contains(&value) {
                let mut fuser = Fuser {
                    b,
                    readers: &readers,
                };
                value = rules.iter().fold(value, |value, rule| {
                    rule(&mut fuser, value).unwrap_or(value)
                });
                r.define(&[result], &[value]);
            }
            let is_operand = op.regions.is_empty() && operands.contains(&value);
            readers[value] =
                (readers[value] + old_readers[result]).saturating_sub(is_operand.into());
        }
        Ok(())
    })
}

/// A read from an inner region counts twice, so that no rule draws work into a loop.
fn count_readers(func: &Function) -> SecondaryMap<Value, u32> {
    let (mut readers, mut homes) = (SecondaryMap::new(), SecondaryMap::<_, Option<_>>::new());
    for region in func.regions_in(func.body) {
        func[region]
            .ops
            .iter()
            .for_each(|&op| homes[op] = Some(region));
        for &value in func[region]
            .ops
            .iter()
            .flat_map(|&op| &func[op].operands)
            .chain(&func[region].yields)
        {
            readers[value] += 1 + u32::from(
                matches!(func[value].def, Def::Result(op) if homes[op] != Some(region)),
            );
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
        self.builtin(x)
            .filter(|(found, _)| *found == op)?
            .1
            .try_into()
            .ok()
    }

    /// The operands of a commutative `op` that computes `x`, in both orders.
    fn either_way(&self, x: Value, op: &Op) -> Option<[[Value; 2]; 2]> {
        self.operands(x, op)
            .map(|[left, right]| [[left, right], [right, left]])
    }

    /// The builtin that computes `x`, if a rule that takes it over leaves it without a reader.
    fn sole(&self, x: Value) -> Option<(Op, Values)> {
        self.builtin(x)
            .filter(|_| self.is_read_once(x))
            .map(|(op, operands)| (op.clone(), operands.into()))
    }

    /// What `x` is a reshape of.
    fn reshaped(&self, x: Value) -> Option<Value> {
        self.builtin(x)
            .filter(|(op, _)| op.is_reshape())
            .map(|(_, operands)| operands[0])
    }

    fn is_float(&self, x: Value) -> bool {
        self.dtype(x) == Ok(DType::F32)
    }

    /// Whether two tensors certainly have one shape and type.
    fn are_alike(&self, x: Value, y: Value) -> bool {
        self[x].ty == self[y].ty && self.rank(x).is_ok()
    }
}
