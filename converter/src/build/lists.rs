//! The types of list ops, and the identities that make most lists vanish.

use smallvec::smallvec;
use tflconv_schema::{DType, Dim, Dims, Op, Shape, TensorType};

use super::join::join_shapes;
use super::{Builder, Computation, Source};
use crate::error::{Result, bail, ensure};
use crate::ir::{Kind, ListOp, ListType, OpData, Type, Value, Values};

impl Builder {
    pub fn list_type(&self, value: Value) -> Result<&ListType> {
        match &self[value].ty {
            Type::List(list) => Ok(list),
            other => bail!("an operand is {other}, but must be a list"),
        }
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

    /// Whether nothing has been written to the list. In a loop, the answer may hold only for the first iteration; the loop then builds its body again.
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
        let element = self.some_shape_like(expected)?;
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

    /// A vector of sizes that has zeros where `shape` is open.
    fn some_shape_like(&mut self, shape: &Shape) -> Result<Value> {
        // Not folded, so that what is built on it holds for every size.
        let zero = self.int(0);
        let some_size = self.emit_verbatim(Op::ADD, &[zero, zero])?[0];
        let Some(dims) = shape else {
            return self.iota(some_size);
        };

        let sizes = dims.iter().map(|dim| match dim.known() {
            Some(size) => self.int(size),
            None => some_size,
        });
        let sizes: Values = sizes.collect();
        self.vector(&sizes)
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
        Ok(self.integers(value).expect("it is an integer scalar")[0])
    }

    /// The type of the rows of `x`, and their number.
    fn rows(&self, x: Value) -> Result<(TensorType, Dim)> {
        let dims = self.dims(x)?;
        let Some((&count, row)) = dims.split_first() else {
            bail!("a scalar has no rows")
        };
        ensure!(
            self[x].ty.quant_params().is_none(),
            "a list cannot hold quantized tensors"
        );
        Ok((TensorType::new(self.dtype(x)?, row.iter().copied()), count))
    }

    fn list_result_types(&mut self, op: ListOp, operands: &[Value]) -> Result<Vec<Type>> {
        if matches!(
            op,
            ListOp::Get | ListOp::Set | ListOp::SetRows | ListOp::Grow
        ) {
            self.index(operands[1])?;
        }

        let old = |b: &Self| b.list_type(operands[0]).cloned();
        let list = match op {
            ListOp::New(dtype) => ListType {
                dtype,
                element: operands.get(1).map(|&shape| self.integers(shape)),
                length: self.length_of(operands[0])?,
            },
            ListOp::FromTensor => {
                let (row, length) = self.rows(operands[0])?;
                ListType {
                    dtype: row.dtype,
                    length,
                    element: Some(row.shape),
                }
            }
            ListOp::Split => {
                let (row, _) = self.rows(operands[0])?;
                let (_, length) = self.rows(operands[1])?;
                ListType {
                    dtype: row.dtype,
                    length,
                    element: Some(prefixed(Dim::Unknown, &row.shape)),
                }
            }
            ListOp::Unflatten => {
                let open = |dim: Dim| {
                    if dim == Dim::Known(-1) {
                        Dim::Unknown
                    } else {
                        dim
                    }
                };
                let sizes = self.integers(operands[2]);
                ListType {
                    dtype: self.dtype(operands[0])?,
                    length: self.rows(operands[1])?.1,
                    element: Some(sizes.map(|sizes| sizes.into_iter().map(open).collect())),
                }
            }
            ListOp::Scatter => match self.list_type(operands[2])?.clone() {
                ListType {
                    dtype,
                    element: Some(shape),
                    ..
                } => holding(old(self)?, &TensorType { dtype, shape })?,
                _ => old(self)?,
            },
            ListOp::Set => holding(old(self)?, self.ty(operands[2])?)?,
            ListOp::SetRows => holding(old(self)?, &self.rows(operands[2])?.0)?,
            ListOp::Push => {
                let list = holding(old(self)?, self.ty(operands[1])?)?;
                ListType {
                    length: list.length + Dim::Known(1),
                    ..list
                }
            }
            ListOp::Resize | ListOp::Shrink => ListType {
                length: self.length_of(operands[1])?,
                ..old(self)?
            },
            ListOp::Grow => {
                let list = old(self)?;
                let length = match (list.length, self.index(operands[1])?) {
                    (Dim::Known(old), Dim::Known(new)) => Dim::Known(old.max(new)),
                    _ => Dim::Unknown,
                };
                ListType { length, ..list }
            }
            ListOp::Length
            | ListOp::ElementShape
            | ListOp::Get
            | ListOp::Stack
            | ListOp::Gather
            | ListOp::Concat => return self.read_types(op, old(self)?, operands),
        };
        Ok(vec![Type::List(list)])
    }

    fn read_types(&mut self, op: ListOp, list: ListType, operands: &[Value]) -> Result<Vec<Type>> {
        let ListType {
            dtype,
            length,
            element,
        } = list;
        let element = element.flatten();
        let elements = |shape| Type::Tensor(TensorType { dtype, shape });
        let integers =
            |dims: &[Dim]| Type::Tensor(TensorType::new(DType::I32, dims.iter().copied()));

        Ok(match (op, operands, &element) {
            (ListOp::Length, ..) => vec![integers(&[])],
            (ListOp::ElementShape, _, Some(dims)) => vec![integers(&[dims.len().into()])],
            (ListOp::ElementShape, _, None) => vec![integers(&[Dim::Unknown])],
            (ListOp::Get, ..) => vec![elements(element)],
            (ListOp::Stack, &[_, count], _) => {
                vec![elements(prefixed(self.length_of(count)?, &element))]
            }
            (ListOp::Stack, ..) => vec![elements(prefixed(length, &element))],
            (ListOp::Gather, ..) => vec![elements(prefixed(self.rows(operands[1])?.1, &element))],
            (ListOp::Concat, _, None) => vec![elements(None), integers(&[length])],
            (ListOp::Concat, _, Some(dims)) => {
                let Some((&rows, rest)) = dims.split_first() else {
                    bail!("scalars cannot be concatenated")
                };
                vec![
                    elements(prefixed(length * rows, &Some(rest.into()))),
                    integers(&[length]),
                ]
            }
            _ => unreachable!("{op:?} gives a list"),
        })
    }

    fn simplify_list(
        &mut self,
        op: ListOp,
        operands: &[Value],
        result: &Type,
    ) -> Result<Option<Value>> {
        let (source, from) = match self.producer(operands[0]).map(|op| &self[op]) {
            Some(OpData {
                kind: Kind::List(source),
                operands,
                ..
            }) => (Some(*source), operands.clone()),
            _ => (None, Values::new()),
        };
        let Some(list) = self[operands[0]].ty.list().cloned() else {
            return Ok(None);
        };

        let is_whole = |b: &Self, count: Value| {
            b.index(count).is_ok_and(|dim| dim.is_same(list.length))
                || b.lengths.get(&count) == Some(&list.length)
        };
        let keeps_length = result
            .list()
            .is_some_and(|new| new.length.is_same(list.length));

        let simpler = match (op, source, list.element.clone().flatten()) {
            (ListOp::Length, ..) if list.length != Dim::Unknown => self.size(list.length)?,
            (ListOp::ElementShape, _, Some(dims)) if !dims.contains(&Dim::Unknown) => {
                self.sizes(&dims)?
            }
            (ListOp::Get | ListOp::Gather, Some(ListOp::FromTensor), _) => {
                self.gather(from[0], operands[1], 0)?
            }
            (ListOp::Stack, Some(ListOp::FromTensor), _) => from[0],
            (ListOp::Get, Some(ListOp::Set), _) if from[1] == operands[1] => from[2],
            (ListOp::Resize | ListOp::Grow | ListOp::Shrink, ..) if is_whole(self, operands[1]) => {
                operands[0]
            }
            (ListOp::Grow, ..) if keeps_length => operands[0],
            (ListOp::SetRows, ..)
                if self.splat_value(operands[1]) == Some(0.0)
                    && self.rows(operands[2])?.1.is_same(list.length) =>
            {
                self.list(ListOp::FromTensor, &operands[2..])?
            }
            // TensorFlow 1 reads and fills whole arrays through `range(size)`.
            (ListOp::Gather, ..) if self.counts_up(operands[1], is_whole) => {
                self.list(ListOp::Stack, &operands[..1])?
            }
            _ => return Ok(None),
        };
        Ok(Some(simpler))
    }

    /// Whether `indices` is `0, 1, ... n - 1` for an `n` that passes the test.
    pub fn counts_up(&mut self, indices: Value, is_limit: impl Fn(&Self, Value) -> bool) -> bool {
        if let Some((Op::Range, &[start, limit, step])) = self.builtin(indices) {
            return self.splat_value(start) == Some(0.0)
                && self.splat_value(step) == Some(1.0)
                && is_limit(self, limit);
        }

        let Some(picks) = self.constant_integers(indices) else {
            return false;
        };
        let count = picks.len() as i64;
        if !picks.into_iter().eq(0..count) {
            return false;
        }
        let limit = self.int(count);
        is_limit(self, limit)
    }
}

/// The type of `list` once it holds `element` too.
fn holding(list: ListType, element: &TensorType) -> Result<ListType> {
    ensure!(
        element.dtype == list.dtype,
        "a list of {} cannot hold {element}",
        list.dtype
    );
    let shape = match &list.element {
        Some(old) => join_shapes(old, &element.shape, usize::MAX),
        None => element.shape.clone(),
    };
    Ok(ListType {
        element: Some(shape),
        ..list
    })
}

fn prefixed(first: Dim, shape: &Shape) -> Shape {
    let mut dims: Dims = shape.clone()?;
    dims.insert(0, first);
    Some(dims)
}
