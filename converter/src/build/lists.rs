//! The types of list ops, and the identities that make most lists vanish.

use smallvec::smallvec;
use tflconv_schema::{DType, Dim, Dims, Op, Shape, TensorType};

use super::join::join_shapes;
use super::{Builder, Computation, Source};
use crate::error::{Error, Result, bail, ensure};
use crate::ir::{Kind, ListOp, ListType, Type, Value, Values};

impl Builder {
    pub fn list_type(&self, value: Value) -> Result<&ListType> {
        self[value].ty.list().ok_or_else(|| {
            Error::new(format!(
                "an operand is {}, but must be a list",
                self[value].ty
            ))
        })
    }

    /// Emits a list op with one result, which does not read a list that may have no element yet.
    pub fn list(&mut self, op: ListOp, operands: &[Value]) -> Result<Value> {
        Ok(self.list_expecting(op, operands, &None)?[0])
    }

    /// Emits a list op. `expected` is the shape that an element has if nothing else tells.
    pub fn list_expecting(
        &mut self,
        op: ListOp,
        operands: &[Value],
        expected: &Shape,
    ) -> Result<Values> {
        let key = Computation::List(op, operands.into());
        if let Some(results) = self.computed.get(&key) {
            return Ok(results.clone());
        }
        let is_read = matches!(
            op,
            ListOp::Get | ListOp::Stack | ListOp::Gather | ListOp::Concat | ListOp::ElementShape
        );
        if is_read && self.is_unwritten(operands[0])? {
            return self.read_unwritten(op, operands, expected);
        }
        let types = self.list_result_types(op, operands)?;
        let results = match self.simplify_list(op, operands, &types[0])? {
            Some(value) => smallvec![value],
            None => self.append(Kind::List(op), operands, types),
        };
        // Each new list stays apart, since it may be given elements of its own shape.
        if !matches!(op, ListOp::New(_)) {
            self.computed.insert(key, results.clone());
        }
        Ok(results)
    }

    /// Whether nothing has been written to the list. In a loop, the answer may hold only for the first
    /// iteration; the loop then builds its body again.
    pub fn is_unwritten(&mut self, list: Value) -> Result<bool> {
        let is_unwritten = self.list_type(list)?.element.is_none();
        self.progress.blind_reads += usize::from(is_unwritten);
        Ok(is_unwritten)
    }

    /// Unwritten elements are zeros. TensorFlow fails if their shape is open, so any size will do for that.
    fn read_unwritten(
        &mut self,
        op: ListOp,
        operands: &[Value],
        expected: &Shape,
    ) -> Result<Values> {
        let dtype = self.list_type(operands[0])?.dtype;
        let zero = self.int(0);
        // Not folded, so that what is built on it holds for every size.
        let some_size = self.emit_verbatim(Op::ADD, &[zero, zero])?[0];
        let element = match expected {
            Some(dims) => {
                let sizes: Vec<Value> = dims
                    .iter()
                    .map(|dim| dim.known().map_or(some_size, |size| self.int(size)))
                    .collect();
                self.vector(&sizes)?
            }
            None => self.iota(some_size)?,
        };
        let length = self.list(ListOp::Length, &operands[..1])?;
        let length = self.vector(&[length])?;
        let leading = match op {
            ListOp::ElementShape => return Ok(smallvec![element]),
            ListOp::Get => return Ok(smallvec![self.zeros(dtype, element)?]),
            ListOp::Concat => {
                return Ok(smallvec![
                    self.zeros(dtype, element)?,
                    self.zeros(DType::I32, length)?
                ]);
            }
            ListOp::Gather => self.shape(operands[1])?,
            _ => length,
        };
        let shape = self.concat(&[leading, element], 0)?;
        Ok(smallvec![self.zeros(dtype, shape)?])
    }

    /// The length of a list with `count` elements. Lists of one count share a symbol.
    fn length_of(&mut self, count: Value) -> Result<Dim> {
        match self.index(count)? {
            Dim::Known(negative @ ..0) => bail!("a list cannot have {negative} elements"),
            Dim::Unknown => Ok(*self.lengths.entry(count).or_insert_with(|| {
                self.symbols.push(Source::Scalar(count));
                Dim::Symbol(self.symbols.len() as u32 - 1)
            })),
            known => Ok(known),
        }
    }

    /// What is known of an operand that must be an `i32` scalar.
    fn index(&self, value: Value) -> Result<Dim> {
        let ty = self.ty(value)?;
        ensure!(
            *ty == TensorType::new(DType::I32, []),
            "an index or length is {ty}, but must be an i32 scalar"
        );
        Ok(self.integers(value).map_or(Dim::Unknown, |known| known[0]))
    }

    /// The type of the rows of `x`, and their number.
    fn rows(&self, x: Value) -> Result<(TensorType, Dim)> {
        let dims = self.dims(x)?;
        let Some((&count, row)) = dims.split_first() else {
            bail!("a scalar has no rows")
        };
        Ok((TensorType::new(self.dtype(x)?, row.iter().copied()), count))
    }

    fn list_result_types(&mut self, op: ListOp, operands: &[Value]) -> Result<Vec<Type>> {
        let list = |dtype, length, element| {
            Ok(vec![Type::List(ListType {
                dtype,
                length,
                element,
            })])
        };
        match op {
            ListOp::New(dtype) => {
                let element = operands.get(1).map(|&shape| self.integers(shape));
                return list(dtype, self.length_of(operands[0])?, element);
            }
            ListOp::FromTensor => {
                let (row, count) = self.rows(operands[0])?;
                return list(row.dtype, count, Some(row.shape));
            }
            ListOp::Split => {
                let ((row, _), (_, count)) = (self.rows(operands[0])?, self.rows(operands[1])?);
                return list(
                    row.dtype,
                    count,
                    Some(prefixed(&[Dim::Unknown], &row.shape)),
                );
            }
            _ => {}
        }
        let ListType {
            dtype,
            length,
            element,
        } = self.list_type(operands[0])?.clone();
        let with = |new: &TensorType| {
            ensure!(new.dtype == dtype, "a list of {dtype} cannot hold {new}");
            Ok(Some(element.as_ref().map_or(new.shape.clone(), |old| {
                join_shapes(old, &new.shape, usize::MAX)
            })))
        };
        let shape = element.clone().flatten();
        let tensor = |dtype, shape| Type::Tensor(TensorType { dtype, shape });
        if matches!(
            op,
            ListOp::Get | ListOp::Set | ListOp::SetRows | ListOp::Grow
        ) {
            self.index(operands[1])?;
        }
        Ok(match op {
            ListOp::Set => return list(dtype, length, with(self.ty(operands[2])?)?),
            ListOp::SetRows => return list(dtype, length, with(&self.rows(operands[2])?.0)?),
            ListOp::Push => {
                return list(dtype, length + Dim::Known(1), with(self.ty(operands[1])?)?);
            }
            ListOp::Resize => return list(dtype, self.length_of(operands[1])?, element),
            ListOp::Grow => {
                let longer = length
                    .known()
                    .zip(self.index(operands[1])?.known())
                    .map(|(old, new)| old.max(new));
                return list(dtype, longer.map_or(Dim::Unknown, Dim::Known), element);
            }
            ListOp::Length => vec![tensor(DType::I32, Some(smallvec![]))],
            ListOp::ElementShape => {
                vec![tensor(
                    DType::I32,
                    Some(smallvec![
                        shape.map_or(Dim::Unknown, |dims| dims.len().into())
                    ]),
                )]
            }
            ListOp::Get => vec![tensor(dtype, shape)],
            ListOp::Stack => {
                let length = operands
                    .get(1)
                    .map_or(Ok(length), |&count| self.length_of(count))?;
                vec![tensor(dtype, prefixed(&[length], &shape))]
            }
            ListOp::Gather => vec![tensor(
                dtype,
                prefixed(&[self.rows(operands[1])?.1], &shape),
            )],
            _ => {
                ensure!(
                    shape.as_ref().is_none_or(|dims| !dims.is_empty()),
                    "scalars cannot be concatenated"
                );
                let joined =
                    shape.and_then(|dims| prefixed(&[length * dims[0]], &Some(dims[1..].into())));
                vec![
                    tensor(dtype, joined),
                    tensor(DType::I32, Some(smallvec![length])),
                ]
            }
        })
    }

    fn simplify_list(
        &mut self,
        op: ListOp,
        operands: &[Value],
        result: &Type,
    ) -> Result<Option<Value>> {
        let Some(list) = self[operands[0]].ty.list().cloned() else {
            return Ok(None);
        };
        let source = self
            .producer(operands[0])
            .map(|op| (self[op].kind.clone(), self[op].operands.clone()));
        let (source, from) = match source {
            Some((Kind::List(source), from)) => (Some(source), from),
            _ => (None, Values::new()),
        };
        let uniform = list
            .element
            .flatten()
            .filter(|dims| !dims.contains(&Dim::Unknown));
        let is_whole = |b: &Self, count: Value| {
            b.index(count).is_ok_and(|dim| dim.is_same(list.length))
                || b.lengths.get(&count) == Some(&list.length)
        };
        match (op, source) {
            (ListOp::Length, _) if list.length != Dim::Unknown => self.size(list.length),
            (ListOp::ElementShape, _) if uniform.is_some() => {
                self.sizes(&uniform.unwrap_or_default())
            }
            (ListOp::Get | ListOp::Gather, Some(ListOp::FromTensor)) => {
                self.gather(from[0], operands[1], 0)
            }
            (ListOp::Stack, Some(ListOp::FromTensor)) => Ok(from[0]),
            (ListOp::Get, Some(ListOp::Set)) if from[1] == operands[1] => Ok(from[2]),
            (ListOp::Resize | ListOp::Grow, _) if is_whole(self, operands[1]) => Ok(operands[0]),
            (ListOp::Grow, _)
                if result
                    .list()
                    .is_some_and(|grown| grown.length.is_same(list.length)) =>
            {
                Ok(operands[0])
            }
            (ListOp::SetRows, _)
                if self.splat_value(operands[1]) == Some(0.0)
                    && self.rows(operands[2])?.1.is_same(list.length) =>
            {
                self.list(ListOp::FromTensor, &operands[2..])
            }
            // TensorFlow 1 reads and fills whole arrays through `range(size)`.
            (ListOp::Gather, _) if self.counts_up(operands[1], is_whole) => {
                self.list(ListOp::Stack, &operands[..1])
            }
            _ => return Ok(None),
        }
        .map(Some)
    }

    /// Whether `indices` is `0, 1, ... n - 1` for an `n` that passes the test.
    pub fn counts_up(&mut self, indices: Value, is_limit: impl Fn(&Self, Value) -> bool) -> bool {
        let limit = match (self.builtin(indices), self.constant_integers(indices)) {
            (Some((Op::Range, &[start, limit, step])), _) => (self.splat_value(start) == Some(0.0)
                && self.splat_value(step) == Some(1.0))
            .then_some(limit),
            (_, Some(picks)) => picks
                .iter()
                .copied()
                .eq(0..picks.len() as i64)
                .then(|| self.int(picks.len() as i64)),
            _ => None,
        };
        limit.is_some_and(|limit| is_limit(self, limit))
    }
}

fn prefixed(leading: &[Dim], shape: &Shape) -> Shape {
    shape
        .as_ref()
        .map(|dims| leading.iter().chain(dims).copied().collect::<Dims>())
}
