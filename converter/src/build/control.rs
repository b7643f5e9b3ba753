//! Builds loops and branches, and finds the types of the values that flow through them.
//!
//! A loop's body is built on the types of the initial values, and again whenever what it yields has other
//! types, until the two agree. A size that differs between iterations is `Unknown` in a slot's type; each
//! argument and result then gets a symbol of its own for it.

use tflconv_schema::{DType, Dim, Shape, TensorType};

use super::Builder;
use crate::error::{Result, bail, ensure};
use crate::ir::{Kind, ListType, MAX_NESTING, Name, RegionId, Type, Value, Values};

/// Bounds the work on loops whose types settle only after many rounds at every level of nesting.
const MAX_OPS: usize = 1 << 24;

/// One of the two regions of a loop or a branch.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Part {
    /// A loop's condition, or the branch for true.
    First = 0,
    /// A loop's body, or the branch for false.
    Second = 1,
}

/// Builds a region from its arguments, and returns what it yields.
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

/// A body may make sense only for the sizes of later iterations, as `x[-1]` under `if i > 0` does when `x`
/// starts empty. If a shape rule objects, ever more sizes are taken to vary; each test gets an axis and size.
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
        self.loop_with_memo(
            inits,
            &mut LoopMemo::default(),
            &mut |b, part, args| match part {
                Part::First => Ok([cond(b, args)?].into_iter().collect()),
                Part::Second => body(b, args),
            },
        )
    }

    pub(super) fn loop_with_memo(
        &mut self,
        inits: &[Value],
        memo: &mut LoopMemo,
        fill: Fill,
    ) -> Result<Values> {
        let origin = self.origin.clone();
        let outer_symbols = self.symbols.len();
        let mut slots: Vec<Type> = inits.iter().map(|&init| self[init].ty.clone()).collect();
        slots
            .iter_mut()
            .zip(&memo.slots)
            .for_each(|(slot, earlier)| open_like(slot, earlier));
        let regions = loop {
            ensure!(
                self.progress.ops < MAX_OPS,
                "the loop's types do not settle within {MAX_OPS} operators"
            );
            let before = self.progress;
            let attempt = self.region(Part::Second, &slots, fill).and_then(|body| {
                let cond = self.region(Part::First, &slots, fill)?;
                Ok([cond, body])
            });
            let objected = self.progress.shape_errors > before.shape_errors
                || attempt.as_ref().is_err_and(|error| error.is_about_shapes);
            let is_guess = self.progress.blind_reads > before.blind_reads;
            let next = match &attempt {
                Ok([_, body]) => self.join_all(&slots, &self[*body].yields, outer_symbols)?,
                Err(_) => slots.clone(),
            };
            let gains_element = |(old, new): (&Type, &Type)| {
                old.list()
                    .zip(new.list())
                    .is_some_and(|(old, new)| old.element.is_none() && new.element.is_some())
            };
            if is_guess && slots.iter().zip(&next).any(gains_element) {
                // What was computed from the guess says nothing about the other slots.
                slots = slots
                    .iter()
                    .zip(&next)
                    .map(|pair| if gains_element(pair) { pair.1 } else { pair.0 }.clone())
                    .collect();
            } else if objected && loosen(&mut slots, memo) {
                self.progress.shape_errors = before.shape_errors;
            } else {
                // A list that was only written can learn its element type without another round.
                let only_learns = |pair @ (old, new): (&Type, &Type)| {
                    old == new
                        || (gains_element(pair)
                            && old.list().map(|l| l.length) == new.list().map(|l| l.length))
                };
                let is_settled = slots.iter().zip(&next).all(only_learns);
                slots = next;
                if is_settled {
                    break attempt?;
                }
            }
        };
        for region in regions {
            for (index, slot) in slots
                .iter()
                .enumerate()
                .filter(|(_, slot)| slot.list().is_some())
            {
                let argument = self[region].args[index];
                self.func[argument].ty = slot.clone();
            }
        }
        self.origin = origin;
        memo.slots = slots.clone();
        Ok(self.append_with_regions(Kind::While, inits, slots, regions))
    }

    /// Builds `if condition`. If that is a constant, only the part that it picks is built, in place.
    pub fn branch(
        &mut self,
        condition: Value,
        mut fill: impl FnMut(&mut Self, Part) -> Result<Values>,
    ) -> Result<Values> {
        if let Some(truth) = self.splat_value(condition) {
            return fill(
                self,
                if truth == 0.0 {
                    Part::Second
                } else {
                    Part::First
                },
            );
        }
        let origin = self.origin.clone();
        let outer_symbols = self.symbols.len();
        let fill: Fill = &mut |b, part, _| fill(b, part);
        let regions = [
            self.region(Part::First, &[], fill)?,
            self.region(Part::Second, &[], fill)?,
        ];
        self.origin = origin;

        if let Some((value, message)) = self.guarded_check(condition, regions) {
            self.origin = self[self[regions[1]].ops[0]].origin.clone();
            return Ok([self.check(condition, value, message)?]
                .into_iter()
                .collect());
        }

        let [first, second] = regions.map(|region| self[region].yields.clone());
        // Joining a type with itself drops the symbols that mean nothing outside the branch.
        let types: Vec<Type> = first.iter().map(|&value| self[value].ty.clone()).collect();
        let types = self.join_all(
            &self.join_all(&types, &first, outer_symbols)?,
            &second,
            outer_symbols,
        )?;
        let results = self.append_with_regions(Kind::If, &[condition], types, regions);
        Ok((0..results.len())
            .map(|i| {
                if first[i] == second[i] {
                    first[i]
                } else {
                    results[i]
                }
            })
            .collect())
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

    fn region(&mut self, part: Part, arguments: &[Type], fill: Fill) -> Result<RegionId> {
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
        let yields = fill(self, part, &arguments);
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
        types
            .iter()
            .zip(values)
            .map(|(ty, &value)| join(ty, &self[value].ty, outer_symbols))
            .collect()
    }

    /// TensorFlow's truth of a tensor: a scalar is true unless it is zero or empty, and any other unless it
    /// has no elements.
    pub fn truth(&mut self, x: Value) -> Result<Value> {
        match (self.dtype(x)?, self.rank(x)?) {
            (DType::Bool, 0) => Ok(x),
            (dtype, 0) => {
                let zero = self.literal(crate::ir::Constant::zero(dtype)?);
                self.not_equal(x, zero)
            }
            _ => {
                let count = self.element_count(x)?;
                self.greater(count, 0)
            }
        }
    }
}

/// What two shapes have in common. Symbols from `outer_symbols` on are local to a region.
pub(super) fn join_shapes(a: &Shape, b: &Shape, outer_symbols: usize) -> Shape {
    let (a, b) = a
        .as_ref()
        .zip(b.as_ref())
        .filter(|(a, b)| a.len() == b.len())?;
    Some(
        a.iter()
            .zip(b)
            .map(|(&a, &b)| join_dims(a, b, outer_symbols))
            .collect(),
    )
}

fn join_dims(a: Dim, b: Dim, outer_symbols: usize) -> Dim {
    let is_local = matches!(a, Dim::Symbol(symbol) if symbol as usize >= outer_symbols);
    if a == b && !is_local { a } else { Dim::Unknown }
}

fn join(a: &Type, b: &Type, outer_symbols: usize) -> Result<Type> {
    Ok(match (a, b) {
        (Type::Refused, _) | (_, Type::Refused) => Type::Refused,
        (Type::Tensor(a), Type::Tensor(b)) if a.dtype == b.dtype => Type::Tensor(TensorType {
            dtype: a.dtype,
            shape: join_shapes(&a.shape, &b.shape, outer_symbols),
        }),
        (Type::Quantized(first, params), Type::Quantized(second, others))
            if first.dtype == second.dtype && params == others =>
        {
            a.with_shape(join_shapes(&first.shape, &second.shape, outer_symbols))
        }
        (Type::List(a), Type::List(b)) if a.dtype == b.dtype => {
            let first = a.element.as_ref().or(b.element.as_ref());
            let second = b.element.as_ref().or(a.element.as_ref());
            let element = first
                .zip(second)
                .map(|(first, second)| join_shapes(first, second, outer_symbols));
            Type::List(ListType {
                dtype: a.dtype,
                length: join_dims(a.length, b.length, outer_symbols),
                element,
            })
        }
        _ => bail!("one value is both {a} and {b}"),
    })
}

/// Opens in `slot` what was open in an earlier build of its loop.
fn open_like(slot: &mut Type, earlier: &Type) {
    match (slot, earlier) {
        (Type::Tensor(slot), Type::Tensor(earlier))
        | (Type::Quantized(slot, _), Type::Quantized(earlier, _)) => {
            match (&mut slot.shape, &earlier.shape) {
                (Some(dims), Some(earlier)) => {
                    dims.iter_mut()
                        .zip(earlier)
                        .filter(|(_, old)| **old == Dim::Unknown)
                        .for_each(|(dim, old)| *dim = *old);
                }
                (shape, _) => *shape = None,
            }
        }
        (Type::List(slot), Type::List(earlier)) if earlier.length == Dim::Unknown => {
            slot.length = Dim::Unknown
        }
        _ => {}
    }
}

/// Applies the next of `LOOSENINGS` that changes anything.
fn loosen(slots: &mut [Type], memo: &mut LoopMemo) -> bool {
    let mut changed = false;
    while let Some(varies) = LOOSENINGS.get(memo.loosened).filter(|_| !changed) {
        memo.loosened += 1;
        for slot in &mut *slots {
            let Some(TensorType {
                shape: Some(dims), ..
            }) = slot.tensor_mut()
            else {
                continue;
            };
            for (_, dim) in dims
                .iter_mut()
                .enumerate()
                .filter(|(axis, dim)| dim.known().is_some() && varies(*axis, **dim))
            {
                (*dim, changed) = (Dim::Unknown, true);
            }
        }
    }
    changed
}
