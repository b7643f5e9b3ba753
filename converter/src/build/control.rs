//! Builds loops and branches, and finds the types of the values that flow through them.
//!
//! A loop's body is built on the types of the initial values, and again whenever what it yields has
//! other types, until the two agree. A size that differs between iterations is `Unknown` in a
//! slot's type; each argument and result then gets a symbol of its own for it.

use smallvec::smallvec;
use tflconv_schema::{DType, Dim, TensorType};

use super::Builder;
use super::join::join;
use crate::error::{Result, ensure};
use crate::ir::{Constant, Kind, MAX_NESTING, Name, RegionId, Type, Value, Values};

/// Bounds the work on loops whose types settle only after many rounds at every level of nesting.
const MAX_OPS: usize = 1 << 24;

/// One of the two regions of a loop.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Part {
    Cond,
    Body,
}

/// One of the two regions of a branch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Side {
    Then,
    Else,
}

/// Builds a region of a loop from its arguments, and returns what it yields.
type Fill<'a> = &'a mut dyn FnMut(&mut Builder, Part, &[Value]) -> Result<Values>;

/// Counters by which a loop sees what happened while its body was built.
#[derive(Clone, Copy, Default)]
pub(super) struct Progress {
    pub ops: usize,
    /// Reads of a list that had no element yet, whose result was a guess.
    pub blind_reads: usize,
    shape_errors: usize,
    depth: usize,
}

/// What an earlier build of the same loop found out. Without it, nested loops would take exponential time.
#[derive(Default)]
pub(super) struct LoopMemo {
    slots: Vec<Type>,
    /// How many of `LOOSENINGS` have been tried.
    loosened: usize,
}

/// A body may make sense only for the sizes of later iterations, as `x[-1]` under `if i > 0` does
/// when `x` starts empty. If a shape rule objects, ever more sizes are taken to vary; each test
/// gets an axis and its size.
const LOOSENINGS: [fn(usize, Dim) -> bool; 3] = [
    |_, dim| dim == Dim::Known(0),
    |axis, _| axis == 0,
    |_, _| true,
];

impl Builder {
    /// Builds `while cond(values) { values = body(values) }`. The closures may be called several times.
    pub fn while_loop(
        &mut self,
        inits: &[Value],
        mut cond: impl FnMut(&mut Self, &[Value]) -> Result<Value>,
        mut body: impl FnMut(&mut Self, &[Value]) -> Result<Values>,
    ) -> Result<Values> {
        let fill: Fill = &mut |b, part, arguments| match part {
            Part::Cond => Ok(smallvec![cond(b, arguments)?]),
            Part::Body => body(b, arguments),
        };
        self.loop_with_memo(inits, &mut LoopMemo::default(), fill)
    }

    pub(super) fn loop_with_memo(
        &mut self,
        inits: &[Value],
        memo: &mut LoopMemo,
        fill: Fill,
    ) -> Result<Values> {
        let origin = self.origin.clone();
        let mut slots: Vec<Type> = inits.iter().map(|&init| self[init].ty.clone()).collect();
        for (slot, earlier) in slots.iter_mut().zip(&memo.slots) {
            open_like(slot, earlier);
        }

        let regions = self.build_until_settled(&mut slots, memo, fill)?;

        // A list may have learnt its element type in the last round, after the arguments were made.
        for region in regions {
            for (argument, slot) in self[region].args.clone().into_iter().zip(&slots) {
                if slot.list().is_some() {
                    self.func[argument].ty = slot.clone();
                }
            }
        }

        self.origin = origin;
        memo.slots = slots.clone();
        Ok(self.append_with_regions(Kind::While, inits, slots, regions))
    }

    /// Builds a loop's condition and body, and widens `slots` until the body keeps to them.
    fn build_until_settled(
        &mut self,
        slots: &mut Vec<Type>,
        memo: &mut LoopMemo,
        fill: Fill,
    ) -> Result<[RegionId; 2]> {
        let outer_symbols = self.symbols.len();
        loop {
            ensure!(
                self.progress.ops < MAX_OPS,
                "the loop's types do not settle within {MAX_OPS} operators"
            );

            let before = self.progress;
            let attempt = self.loop_regions_on(slots, fill);
            let next = match &attempt {
                Ok([_, body]) => self.join_all(slots, &self[*body].yields, outer_symbols)?,
                Err(_) => slots.clone(),
            };

            // What was computed from a guessed element says nothing about the other slots.
            let is_guess = self.progress.blind_reads > before.blind_reads;
            if is_guess && adopt_elements(slots, &next) {
                continue;
            }

            let objected = self.progress.shape_errors > before.shape_errors
                || attempt.as_ref().is_err_and(|error| error.is_about_shapes);
            if objected && loosen(slots, memo) {
                self.progress.shape_errors = before.shape_errors;
                continue;
            }

            let is_settled = slots
                .iter()
                .zip(&next)
                .all(|(old, new)| needs_no_round(old, new));
            *slots = next;
            if is_settled {
                return attempt;
            }
        }
    }

    fn loop_regions_on(&mut self, slots: &[Type], fill: Fill) -> Result<[RegionId; 2]> {
        let body = self.region(slots, &mut |b, arguments| fill(b, Part::Body, arguments))?;
        let cond = self.region(slots, &mut |b, arguments| fill(b, Part::Cond, arguments))?;
        Ok([cond, body])
    }

    /// Builds `if condition`. If that is a constant, only the side that it picks is built, in place.
    pub fn branch(
        &mut self,
        condition: Value,
        mut fill: impl FnMut(&mut Self, Side) -> Result<Values>,
    ) -> Result<Values> {
        if let Some(truth) = self.splat_value(condition) {
            return fill(self, if truth == 0.0 { Side::Else } else { Side::Then });
        }

        let origin = self.origin.clone();
        let outer_symbols = self.symbols.len();
        let then = self.region(&[], &mut |b, _| fill(b, Side::Then))?;
        let otherwise = self.region(&[], &mut |b, _| fill(b, Side::Else))?;
        self.origin = origin;

        if let Some((value, message)) = self.guarded_check(condition, [then, otherwise]) {
            self.origin = self[self[otherwise].ops[0]].origin.clone();
            return Ok(smallvec![self.check(condition, value, message)?]);
        }

        // Joining a type with itself drops the symbols that mean nothing outside the branch.
        let [if_true, if_false] = [then, otherwise].map(|region| self[region].yields.clone());
        let mut types: Vec<Type> = if_true
            .iter()
            .map(|&value| self[value].ty.clone())
            .collect();
        for yields in [&if_true, &if_false] {
            types = self.join_all(&types, yields, outer_symbols)?;
        }

        let mut results =
            self.append_with_regions(Kind::If, &[condition], types, [then, otherwise]);
        for (index, result) in results.iter_mut().enumerate() {
            if if_true[index] == if_false[index] {
                *result = if_true[index];
            }
        }
        Ok(results)
    }

    /// Marks the region that is being built as standing for the function `name`.
    pub(super) fn seal(&mut self, name: Option<Name>) {
        self.func[self.region].sealed_as = name;
    }

    /// Tells the loops around that a shape rule objected to an op, which was emitted as refused.
    pub fn note_shape_error(&mut self) {
        self.progress.shape_errors += 1;
    }

    fn append_with_regions(
        &mut self,
        kind: Kind,
        operands: &[Value],
        types: Vec<Type>,
        regions: [RegionId; 2],
    ) -> Values {
        let results = self.append(kind, operands, types);
        let op = *self[self.region].ops.last().expect("an op was just added");
        self.func[op].regions = regions.into();
        results
    }

    fn region(
        &mut self,
        arguments: &[Type],
        fill: &mut dyn FnMut(&mut Self, &[Value]) -> Result<Values>,
    ) -> Result<RegionId> {
        ensure!(
            self.progress.depth < MAX_NESTING,
            "loops and branches nest more than {MAX_NESTING} deep"
        );

        let outer = self.region;
        let visible = self.computed.len();
        let region = self.func.add_region();
        self.region = region;
        self.progress.depth += 1;

        let arguments: Values = arguments
            .iter()
            .map(|ty| self.argument(ty.clone()))
            .collect();
        let yields = fill(self, &arguments);

        // Also after an error, from which a loop around may recover.
        self.progress.depth -= 1;
        self.region = outer;
        self.computed.truncate(visible);

        self.func[region].yields = yields?.into_vec();
        Ok(region)
    }

    fn join_all(
        &self,
        types: &[Type],
        values: &[Value],
        outer_symbols: usize,
    ) -> Result<Vec<Type>> {
        ensure!(
            types.len() == values.len(),
            "{} values stand for {}",
            values.len(),
            types.len()
        );
        let pairs = types.iter().zip(values);
        pairs
            .map(|(ty, &value)| join(ty, &self[value].ty, outer_symbols))
            .collect()
    }

    /// The truth of a tensor: a scalar is true unless it is zero or empty, and any other unless it has no elements.
    pub fn truth(&mut self, x: Value) -> Result<Value> {
        match (self.dtype(x)?, self.rank(x)?) {
            (DType::Bool, 0) => Ok(x),
            (dtype, 0) => {
                let zero = self.literal(Constant::zero(dtype)?);
                self.not_equal(x, zero)
            }
            _ => {
                let count = self.element_count(x)?;
                self.greater(count, 0)
            }
        }
    }
}

fn gains_element(old: &Type, new: &Type) -> bool {
    match (old.list(), new.list()) {
        (Some(old), Some(new)) => old.element.is_none() && new.element.is_some(),
        _ => false,
    }
}

/// Takes from `next` only the lists that got their first element. Returns whether there were any.
fn adopt_elements(slots: &mut [Type], next: &[Type]) -> bool {
    let mut adopted = false;
    for (slot, new) in slots.iter_mut().zip(next) {
        if gains_element(slot, new) {
            *slot = new.clone();
            adopted = true;
        }
    }
    adopted
}

/// A list that was only written can learn its element type without another round.
fn needs_no_round(old: &Type, new: &Type) -> bool {
    let length = |ty: &Type| ty.list().map(|list| list.length);
    old == new || (gains_element(old, new) && length(old) == length(new))
}

/// Opens in `slot` what was open in an earlier build of its loop.
fn open_like(slot: &mut Type, earlier: &Type) {
    if let (Type::List(slot), Type::List(earlier)) = (&mut *slot, earlier)
        && earlier.length == Dim::Unknown
    {
        slot.length = Dim::Unknown;
    }

    let (Some(slot), Some(earlier)) = (slot.tensor_mut(), earlier.tensor()) else {
        return;
    };
    let (Some(dims), Some(earlier)) = (&mut slot.shape, &earlier.shape) else {
        slot.shape = None;
        return;
    };
    for (dim, &old) in dims.iter_mut().zip(earlier) {
        if old == Dim::Unknown {
            *dim = old;
        }
    }
}

/// Applies the next of `LOOSENINGS` that changes anything. Returns whether there was one.
fn loosen(slots: &mut [Type], memo: &mut LoopMemo) -> bool {
    while let Some(varies) = LOOSENINGS.get(memo.loosened) {
        memo.loosened += 1;

        let mut changed = false;
        for slot in &mut *slots {
            let Some(TensorType {
                shape: Some(dims), ..
            }) = slot.tensor_mut()
            else {
                continue;
            };
            for (axis, dim) in dims.iter_mut().enumerate() {
                if dim.known().is_some() && varies(axis, *dim) {
                    *dim = Dim::Unknown;
                    changed = true;
                }
            }
        }
        if changed {
            return true;
        }
    }
    false
}
