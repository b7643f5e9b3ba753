//! Partial evaluation of small integer tensors, so that shape arithmetic on open sizes stays known.
//!
//! `pack(shape(x)[0], 8)` is known to be `[?0, 8]`, and so is the shape of a tensor filled to it.

use std::cmp::Ordering::{self, Equal, Greater, Less};

use smallvec::smallvec;
use tflconv_schema::shape::ResultTypes;
use tflconv_schema::{Class, DType, Dim, Dims, Op, Role, TensorType};

use super::{Builder, Computation, Source};
use crate::error::Result;
use crate::ir::{Constant, Kind, Type, Value, Values};

/// Longer tensors are data, not shapes.
pub(super) const MAX_TRACKED: i64 = 64;

impl Computation {
    fn integers(ty: &TensorType, elements: &Dims) -> Self {
        Self::Integers(Box::new((ty.clone(), elements.clone())))
    }
}

impl Builder {
    pub(super) fn emit_tracking_integers(
        &mut self,
        op: Op,
        operands: &[Value],
        types: ResultTypes,
    ) -> Result<Values> {
        if let Some(truths) = self.compare_sizes(&op, operands) {
            let shape = types[0].sizes().unwrap_or_default();
            return Ok(smallvec![self.literal(Constant::from_integers(
                DType::Bool,
                &shape,
                truths
            ))]);
        }

        let emit = |b: &mut Self| {
            b.append(
                Kind::Tfl(op.clone()),
                operands,
                types.iter().cloned().map(Type::Tensor),
            )
        };
        let Some(known) = self.evaluate_partly(&op, operands, &types) else {
            return Ok(emit(self));
        };

        // The op is emitted only once a result turns out to have no equal.
        let mut emitted: Option<Values> = None;
        let mut results = Values::new();
        for (index, (ty, elements)) in types.iter().zip(known).enumerate() {
            if let Some(equal) = self.equal_value(ty, &elements)? {
                results.push(equal);
                continue;
            }

            let result = emitted.get_or_insert_with(|| emit(self))[index];
            self.note_integers(result, ty, elements);
            results.push(result);
        }
        Ok(results)
    }

    fn note_integers(&mut self, value: Value, ty: &TensorType, elements: Dims) {
        if !elements.contains(&Dim::Unknown) {
            self.computed
                .insert(Computation::integers(ty, &elements), smallvec![value]);
        }
        self.integers.insert(value, elements);
    }

    /// A value that is certain to hold `elements`, if there is a better one than a new op.
    fn equal_value(&mut self, ty: &TensorType, elements: &Dims) -> Result<Option<Value>> {
        if let Some(numbers) = elements
            .iter()
            .map(|element| element.known())
            .collect::<Option<Vec<_>>>()
        {
            let sizes = ty.sizes().expect("only tensors of known shape are tracked");
            return Ok(Some(
                self.literal(Constant::from_integers(ty.dtype, &sizes, numbers)),
            ));
        }
        if let ([Dim::Symbol(symbol)], Some(0), DType::I32) = (&elements[..], ty.rank(), ty.dtype) {
            return self.symbol_size(*symbol).map(Some);
        }

        let earlier = self.computed.get(&Computation::integers(ty, elements));
        Ok(earlier.map(|results| results[0]))
    }

    /// Reads a size off the first value that had it, which keeps later ones from being needed for their shape.
    pub(super) fn symbol_size(&mut self, symbol: u32) -> Result<Value> {
        let (value, axis) = match self.symbols[symbol as usize] {
            Source::Scalar(size) => return Ok(size),
            Source::Axis(value, axis) => (value, axis),
        };

        let ty = TensorType::new(DType::I32, []);
        let elements = smallvec![Dim::Symbol(symbol)];
        if let Some(earlier) = self.computed.get(&Computation::integers(&ty, &elements)) {
            return Ok(earlier[0]);
        }

        // Verbatim, as tracking this GATHER would lead back here.
        let operands = [self.shape(value)?, self.int(axis as i64)];
        let size = self.emit_verbatim(
            Op::Gather {
                axis: 0,
                batch_dims: 0,
            },
            &operands,
        )?[0];
        self.note_integers(size, &ty, elements);
        Ok(size)
    }

    /// What is known of the elements of each result, if that is anything.
    fn evaluate_partly(
        &self,
        op: &Op,
        operands: &[Value],
        types: &[TensorType],
    ) -> Option<Vec<Dims>> {
        if !types.iter().all(is_tracked) {
            return None;
        }

        let known = match op {
            Op::Shape { .. } => vec![self.dims(operands[0]).ok()?],
            Op::Rank => vec![smallvec![self.rank(operands[0]).ok()?.into()]],
            Op::Cast { .. } => vec![
                self.integers(operands[0])?
                    .into_iter()
                    .map(unless_wide)
                    .collect(),
            ],
            Op::ReduceProd { .. }
                if types[0].element_count() == Dim::Known(1) && self.rank(operands[0]) == Ok(1) =>
            {
                vec![smallvec![Dim::product(&self.integers(operands[0])?)]]
            }
            _ if op.is_broadcasting() => vec![self.pairwise(op, operands)?],
            _ => self.move_elements(op, operands)?,
        };

        let knows_nothing = known
            .iter()
            .flatten()
            .all(|&element| element == Dim::Unknown);
        if knows_nothing { None } else { Some(known) }
    }

    /// The elements of two operands side by side, where they have one shape or one of them is single.
    fn pairs(&self, operands: &[Value]) -> Option<Vec<(Dim, Dim)>> {
        let &[left, right] = operands else {
            return None;
        };
        match (&self.integers(left)?[..], &self.integers(right)?[..]) {
            (&[a], all) => Some(all.iter().map(|&b| (a, b)).collect()),
            (all, &[b]) => Some(all.iter().map(|&a| (a, b)).collect()),
            (a, b) if self[left].ty == self[right].ty => {
                Some(a.iter().copied().zip(b.iter().copied()).collect())
            }
            _ => None,
        }
    }

    fn pairwise(&self, op: &Op, operands: &[Value]) -> Option<Dims> {
        let pairs = self.pairs(operands)?.into_iter();
        Some(pairs.map(|(a, b)| unless_wide(apply(op, a, b))).collect())
    }

    /// The outcomes of a comparison as 0 and 1, if all are certain.
    fn compare_sizes(&self, op: &Op, operands: &[Value]) -> Option<Vec<i64>> {
        let holds_for: &[Ordering] = match op {
            Op::Equal => &[Equal],
            Op::NotEqual => &[Less, Greater],
            Op::Less => &[Less],
            Op::LessEqual => &[Less, Equal],
            Op::Greater => &[Greater],
            Op::GreaterEqual => &[Greater, Equal],
            _ => return None,
        };
        for &operand in operands {
            self[operand].ty.tensor()?.sizes()?;
        }

        let mut truths = Vec::new();
        for (a, b) in self.pairs(operands)? {
            let mut outcomes = possible_orderings(a, b)
                .into_iter()
                .map(|ordering| holds_for.contains(&ordering));
            let first = outcomes.next()?;
            if outcomes.any(|outcome| outcome != first) {
                return None;
            }
            truths.push(first.into());
        }
        Some(truths)
    }

    /// Where the elements of an op that only moves data come from.
    fn move_elements(&self, op: &Op, operands: &[Value]) -> Option<Vec<Dims>> {
        let data = op.positions_of(Role::Data, operands.len());
        let elements: Vec<Dims> = data
            .map(|position| self.integers(operands[position]))
            .collect::<Option<_>>()?;
        let elements = elements.concat();
        if elements.iter().all(|&element| element == Dim::Unknown) {
            return None;
        }

        let results = self.moved_positions(op, operands)?.into_iter();
        Some(
            results
                .map(|positions| {
                    positions
                        .into_iter()
                        .map(|position| elements[position as usize])
                        .collect()
                })
                .collect(),
        )
    }

    /// Runs an op that only moves data on the positions of its operands' elements, which are numbered
    /// through all of them, to see where each lands.
    fn moved_positions(&self, op: &Op, operands: &[Value]) -> Option<Vec<Vec<i64>>> {
        // A zero of the padding could not be told from the first position.
        if !(op.is(Class::Moves) || op.is_reshape())
            || op.is(Class::Pads)
            || (*op == Op::PadV2 && operands.len() < 3)
        {
            return None;
        }

        let mut start = 0;
        let mut stand_ins = Vec::new();
        for (position, &operand) in operands.iter().enumerate() {
            if op.role(position) != Some(Role::Data) {
                stand_ins.push(self.constant(operand)?.clone());
                continue;
            }
            let end = start + self.integers(operand)?.len() as i64;
            stand_ins.push(Constant::from_integers(
                DType::I32,
                &self.ty(operand).ok()?.sizes()?,
                start..end,
            ));
            start = end;
        }

        Constant::evaluate(op, &stand_ins)
            .ok()?
            .iter()
            .map(Constant::integers)
            .collect()
    }

    /// The element of a short integer tensor at a position of its flattened form, read where it was
    /// computed. So the vectors that it has passed through may end up unused.
    pub fn traced_element(&mut self, mut x: Value, mut index: usize) -> Result<Value> {
        while let Some((op, operands)) = self.builtin(x)
            && self
                .integers(x)
                .is_some_and(|elements| elements[index] == Dim::Unknown)
            && let Some([positions]) = self.moved_positions(op, operands).as_deref()
        {
            index = positions[index] as usize;
            for position in op.positions_of(Role::Data, operands.len()) {
                x = operands[position];
                let count = self.integers(x).expect("its positions were moved").len();
                if index < count {
                    break;
                }
                index -= count;
            }
        }

        if self.rank(x)? == 0 {
            return Ok(x);
        }
        let flat = self.reshape(x, &[-1])?;
        self.element(flat, index as i64)
    }
}

fn is_tracked(ty: &TensorType) -> bool {
    ty.dtype.is_index()
        && ty.sizes().is_some()
        && matches!(ty.element_count(), Dim::Known(..=MAX_TRACKED))
}

/// A size fits either type of index, but a number that might have wrapped around is better not known.
fn unless_wide(element: Dim) -> Dim {
    match element {
        Dim::Known(number) if i32::try_from(number).is_err() => Dim::Unknown,
        _ => element,
    }
}

fn apply(op: &Op, a: Dim, b: Dim) -> Dim {
    match (op, a, b) {
        _ if *op == Op::ADD => a + b,
        _ if *op == Op::SUB => a - b,
        _ if *op == Op::MUL => a * b,
        (Op::Maximum | Op::Minimum, ..) if a.is_same(b) => a,
        (Op::Maximum, Dim::Known(a), Dim::Known(b)) => Dim::Known(a.max(b)),
        (Op::Minimum, Dim::Known(a), Dim::Known(b)) => Dim::Known(a.min(b)),
        (Op::Maximum, size @ Dim::Symbol(_), Dim::Known(..=0))
        | (Op::Maximum, Dim::Known(..=0), size @ Dim::Symbol(_)) => size,
        (Op::FloorDiv, _, Dim::Known(1)) => a,
        (Op::FloorDiv, Dim::Known(a), Dim::Known(b @ 1..)) => Dim::Known(a.div_euclid(b)),
        _ => Dim::Unknown,
    }
}

fn possible_orderings(a: Dim, b: Dim) -> Vec<Ordering> {
    match (a, b) {
        (Dim::Known(a), Dim::Known(b)) => vec![a.cmp(&b)],
        _ if a.is_same(b) => vec![Equal],
        // A size is positive, or else zero.
        (Dim::Symbol(_), Dim::Known(bound @ ..=0)) => vec![Greater, 0.cmp(&bound)],
        (Dim::Known(bound @ ..=0), Dim::Symbol(_)) => vec![Less, bound.cmp(&0)],
        _ => vec![Less, Equal, Greater],
    }
}
