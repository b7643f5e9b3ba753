//! Partial evaluation of small integer tensors, so that shape arithmetic on open sizes stays known.
//!
//! `pack(shape(x)[0], 8)` is known to be `[?0, 8]`, and so is the shape of a tensor filled to it.

use smallvec::smallvec;
use tflconv_schema::shape::ResultTypes;
use tflconv_schema::{DType, Dim, Dims, Op, TensorType};

use super::{Builder, Computation, Source};
use crate::error::Result;
use crate::ir::{Constant, Kind, Type, Value, Values};

/// Longer tensors are data, not shapes.
pub(super) const MAX_TRACKED: i64 = 64;

impl Builder {
    pub(super) fn emit_tracking_integers(
        &mut self,
        op: Op,
        operands: &[Value],
        types: ResultTypes,
    ) -> Result<Values> {
        if let Some(truth) = self.compare_sizes(&op, operands) {
            let constant = Constant::from_integers(DType::Bool, &[], [truth.into()]);
            return Ok(smallvec![self.literal(
                constant.repeated(&types[0].sizes().unwrap_or_default())?
            )]);
        }
        let known = self.evaluate_partly(&op, operands, &types);
        let mut results: Option<Values> = None;
        let mut emitted = |b: &mut Self| {
            let types = types.iter().cloned().map(Type::Tensor);
            results
                .get_or_insert_with(|| b.append(Kind::Tfl(op.clone()), operands, types))
                .clone()
        };
        let Some(known) = known else {
            return Ok(emitted(self));
        };
        let mut values = Values::new();
        for (index, (ty, elements)) in types.iter().zip(known).enumerate() {
            values.push(match self.equal_value(ty, &elements)? {
                Some(value) => value,
                None => {
                    let value = emitted(self)[index];
                    self.note_integers(value, ty, elements);
                    value
                }
            });
        }
        Ok(values)
    }

    fn note_integers(&mut self, value: Value, ty: &TensorType, elements: Dims) {
        if !elements.contains(&Dim::Unknown) {
            self.computed.insert(
                Computation::Integers(Box::new((ty.clone(), elements.clone()))),
                smallvec![value],
            );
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
        Ok(self
            .computed
            .get(&Computation::Integers(Box::new((
                ty.clone(),
                elements.clone(),
            ))))
            .map(|found| found[0]))
    }

    /// Reads a size off the first value that had it, which keeps later ones from being needed for their shape.
    pub(super) fn symbol_size(&mut self, symbol: u32) -> Result<Value> {
        let ty = TensorType::new(DType::I32, []);
        let elements = smallvec![Dim::Symbol(symbol)];
        let (value, axis) = match self.symbols[symbol as usize] {
            Source::Scalar(size) => return Ok(size),
            Source::Axis(value, axis) => (value, axis),
        };
        if let Some(found) = self.computed.get(&Computation::Integers(Box::new((
            ty.clone(),
            Dims::clone(&elements),
        )))) {
            return Ok(found[0]);
        }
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
        let is_tracked = |ty: &TensorType| {
            ty.dtype.is_index()
                && ty.sizes().is_some()
                && ty.element_count().known().is_some_and(|n| n <= MAX_TRACKED)
        };
        if !types.iter().all(is_tracked) {
            return None;
        }
        let known = match op {
            Op::Shape { .. } => vec![self.dims(operands[0]).ok()?],
            Op::Rank => vec![smallvec![self.rank(operands[0]).ok()?.into()]],
            // A size fits either type, but a number may not.
            Op::Cast { .. } => {
                let narrow = |dim: Dim| {
                    if dim.known().is_none_or(|n| i32::try_from(n).is_ok()) {
                        dim
                    } else {
                        Dim::Unknown
                    }
                };
                vec![
                    self.integers(operands[0])?
                        .into_iter()
                        .map(narrow)
                        .collect(),
                ]
            }
            Op::ReduceProd { .. } if types[0].element_count() == Dim::Known(1) => {
                vec![smallvec![Dim::product(&self.integers(operands[0])?)]]
            }
            _ if op.is_broadcasting() => vec![self.pairwise(op, operands)?],
            _ => self.move_elements(op, operands)?,
        };
        known
            .iter()
            .flatten()
            .any(|&element| element != Dim::Unknown)
            .then_some(known)
    }

    /// The elements of two operands side by side, where they have one shape or one of them is single.
    fn pairs(&self, operands: &[Value]) -> Option<Vec<(Dim, Dim)>> {
        let &[left, right] = operands else {
            return None;
        };
        let (a, b) = (self.integers(left)?, self.integers(right)?);
        let count = if a.len() == 1 { b.len() } else { a.len() };
        let fits = a.len() == 1 || b.len() == 1 || self[left].ty == self[right].ty;
        fits.then(|| {
            (0..count)
                .map(|i| (a[i % a.len()], b[i % b.len()]))
                .collect()
        })
    }

    fn pairwise(&self, op: &Op, operands: &[Value]) -> Option<Dims> {
        let apply = |(a, b): (Dim, Dim)| match (op, a, b) {
            _ if *op == Op::ADD => a + b,
            _ if *op == Op::SUB => a - b,
            _ if *op == Op::MUL => a * b,
            (Op::Maximum | Op::Minimum, ..) if a.is_same(b) => a,
            (Op::Maximum, Dim::Known(a), Dim::Known(b)) => Dim::Known(a.max(b)),
            (Op::Minimum, Dim::Known(a), Dim::Known(b)) => Dim::Known(a.min(b)),
            (Op::Maximum, size @ Dim::Symbol(_), Dim::Known(..=0)) => size,
            (Op::Maximum, Dim::Known(..=0), size @ Dim::Symbol(_)) => size,
            (Op::FloorDiv, _, Dim::Known(1)) => a,
            (Op::FloorDiv, Dim::Known(a), Dim::Known(b @ 1..)) => Dim::Known(a.div_euclid(b)),
            _ => Dim::Unknown,
        };
        // A number that might have wrapped around is better not known.
        let safe = |dim: Dim| {
            if dim.known().is_none_or(|n| i32::try_from(n).is_ok()) {
                dim
            } else {
                Dim::Unknown
            }
        };
        Some(
            self.pairs(operands)?
                .into_iter()
                .map(apply)
                .map(safe)
                .collect(),
        )
    }

    /// The outcome of a comparison, if it is certain and the same for all elements.
    fn compare_sizes(&self, op: &Op, operands: &[Value]) -> Option<bool> {
        use std::cmp::Ordering::{self, Equal, Greater, Less};
        let holds_for: &[Ordering] = match op {
            Op::Equal => &[Equal],
            Op::NotEqual => &[Less, Greater],
            Op::Less => &[Less],
            Op::LessEqual => &[Less, Equal],
            Op::Greater => &[Greater],
            Op::GreaterEqual => &[Greater, Equal],
            _ => return None,
        };
        operands
            .iter()
            .try_for_each(|&operand| self[operand].ty.tensor()?.sizes().map(drop))?;
        let possible = self
            .pairs(operands)?
            .into_iter()
            .flat_map(|pair| match pair {
                (Dim::Known(a), Dim::Known(b)) => vec![a.cmp(&b)],
                (a, b) if a.is_same(b) => vec![Equal],
                (Dim::Symbol(_), Dim::Known(bound @ ..=0)) => vec![Greater, 0.cmp(&bound)],
                (Dim::Known(bound @ ..=0), Dim::Symbol(_)) => vec![Less, bound.cmp(&0)],
                _ => vec![Less, Equal, Greater],
            });
        let outcomes: Vec<bool> = possible
            .map(|ordering| holds_for.contains(&ordering))
            .collect();
        outcomes
            .iter()
            .all(|outcome| *outcome == outcomes[0])
            .then(|| outcomes.first().copied())?
    }

    /// Runs an op that only moves data on the positions of its operands' elements, to see where each lands.
    fn move_elements(&self, op: &Op, operands: &[Value]) -> Option<Vec<Dims>> {
        let is_data = |index: usize| match op {
            Op::Pack { .. } | Op::Concatenation { .. } => true,
            Op::Split { .. } | Op::Fill => index == 1,
            Op::Gather { .. }
            | Op::Slice
            | Op::StridedSlice { .. }
            | Op::SplitV { .. }
            | Op::Unpack { .. } => index == 0,
            Op::Transpose | Op::ReverseV2 | Op::Tile | Op::BroadcastTo => index == 0,
            _ => index == 0 && op.is_reshape(),
        };
        let (mut elements, mut stand_ins) = (Vec::new(), Vec::new());
        for (index, &operand) in operands.iter().enumerate() {
            stand_ins.push(if is_data(index) {
                let start = elements.len() as i64;
                elements.extend(self.integers(operand)?);
                Constant::from_integers(
                    DType::I32,
                    &self.ty(operand).ok()?.sizes()?,
                    start..elements.len() as i64,
                )
            } else {
                self.constant(operand)?.clone()
            });
        }
        if elements.iter().all(|&element| element == Dim::Unknown) {
            return None;
        }
        let trace = |moved: Constant| {
            Some(
                moved
                    .integers()?
                    .into_iter()
                    .map(|at| elements[at as usize])
                    .collect(),
            )
        };
        Constant::evaluate(op, &stand_ins)
            .ok()?
            .into_iter()
            .map(trace)
            .collect()
    }
}
