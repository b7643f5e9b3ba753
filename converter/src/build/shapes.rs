//! Shorthands for builtins that measure, make and move tensors. Sizes and indices are `i32`.

use tflconv_schema::shape::{axis_index, broadcast};
use tflconv_schema::{Activation, DType, Dim, Op};

use super::formula::{cast, greater_equal, less};
use super::{Builder, Operand};
use crate::error::{OrRefuse, Result, bail};
use crate::ir::{Constant, Value};

/// `dims` as the operand of a reshape, if a -1 can stand for all that is open.
pub(crate) fn constant_shape(dims: &[Dim]) -> Option<Vec<i64>> {
    let sizes: Vec<i64> = dims.iter().map(|dim| dim.known().unwrap_or(-1)).collect();
    let open = sizes.iter().filter(|&&size| size == -1).count();

    // Beside a zero, a -1 could be any size.
    match open {
        0 => Some(sizes),
        1 if !sizes.contains(&0) => Some(sizes),
        _ => None,
    }
}

impl Builder {
    pub fn shape(&mut self, x: Value) -> Result<Value> {
        self.emit(
            Op::Shape {
                index_type: DType::I32,
            },
            &[x],
        )
    }

    /// The size that a dimension of some visible tensor has, as a scalar.
    pub fn size(&mut self, dim: Dim) -> Result<Value> {
        match dim {
            Dim::Known(size) => Ok(self.int(size)),
            Dim::Symbol(symbol) => self.symbol_size(symbol),
            Dim::Unknown => bail!("a size is not known"),
        }
    }

    /// The sizes of dimensions of visible tensors, as a vector.
    pub fn sizes(&mut self, dims: &[Dim]) -> Result<Value> {
        let sizes = dims
            .iter()
            .map(|&dim| self.size(dim))
            .collect::<Result<Vec<_>>>()?;
        self.vector(&sizes)
    }

    /// The size of `x` on `axis`, which may count from the end.
    pub fn size_on(&mut self, x: Value, axis: i64) -> Result<Value> {
        let dims = self.dims(x)?;
        self.size(dims[axis_index(axis, dims.len()).or_refuse()?])
    }

    pub fn element_count(&mut self, x: Value) -> Result<Value> {
        let shape = self.shape(x)?;
        self.product(shape)
    }

    /// The product of a vector's elements.
    pub fn product(&mut self, vector: Value) -> Result<Value> {
        self.reduce(Op::ReduceProd { keep_dims: false }, vector, &[0])
    }

    /// Scalars as a vector. Without any it is an empty `i32` one.
    pub fn vector(&mut self, scalars: &[Value]) -> Result<Value> {
        if scalars.is_empty() {
            Ok(self.ints(&[]))
        } else {
            self.pack(scalars, 0)
        }
    }

    /// `x[index]`, on the first axis.
    pub fn element(&mut self, x: Value, index: i64) -> Result<Value> {
        let index = self.int(index);
        self.gather(x, index, 0)
    }

    pub fn gather(&mut self, x: Value, indices: Value, axis: i32) -> Result<Value> {
        self.emit(
            Op::Gather {
                axis,
                batch_dims: 0,
            },
            &[x, indices],
        )
    }

    pub fn pack(&mut self, parts: &[Value], axis: i32) -> Result<Value> {
        self.emit(
            Op::Pack {
                count: parts.len() as i32,
                axis,
            },
            parts,
        )
    }

    pub fn concat(&mut self, parts: &[Value], axis: i32) -> Result<Value> {
        self.emit(
            Op::Concatenation {
                axis,
                activation: Activation::None,
            },
            parts,
        )
    }

    /// One of the sizes may be -1.
    pub fn reshape(&mut self, x: Value, sizes: &[i64]) -> Result<Value> {
        let shape = self.ints(sizes);
        self.emit(Op::Reshape, &[x, shape])
    }

    /// Reshapes to dimensions of visible tensors. One of them may be `Dim::Known(-1)`.
    pub fn reshape_to(&mut self, x: Value, dims: &[Dim]) -> Result<Value> {
        let shape = self.sizes(dims)?;
        self.emit(Op::Reshape, &[x, shape])
    }

    pub fn expand_dims(&mut self, x: Value, axis: i64) -> Result<Value> {
        let axis = self.int(axis);
        self.emit(Op::ExpandDims, &[x, axis])
    }

    pub fn transpose(&mut self, x: Value, order: &[usize]) -> Result<Value> {
        let order = self.ints(&order.iter().map(|&axis| axis as i64).collect::<Vec<_>>());
        self.emit(Op::Transpose, &[x, order])
    }

    /// Moves axis `from` to position `to`, and keeps the order of the others.
    pub fn move_axis(&mut self, x: Value, from: usize, to: usize) -> Result<Value> {
        let mut order: Vec<usize> = (0..self.rank(x)?).filter(|&axis| axis != from).collect();
        order.insert(to, from);
        self.transpose(x, &order)
    }

    /// Swaps the last two axes.
    pub fn transpose_matrices(&mut self, x: Value) -> Result<Value> {
        let rows = self.axis(x, -2)?;
        self.move_axis(x, rows, rows + 1)
    }

    /// The position of an axis of `x` that may count from the end.
    pub fn axis(&self, x: Value, axis: i64) -> Result<usize> {
        axis_index(axis, self.rank(x)?).or_refuse()
    }

    /// Reshapes so that each group of dimensions of visible tensors becomes one axis.
    pub fn reshape_groups<G: AsRef<[Dim]>>(
        &mut self,
        x: Value,
        groups: impl IntoIterator<Item = G>,
    ) -> Result<Value> {
        let sizes = groups
            .into_iter()
            .map(|group| self.size_of_all(group.as_ref()));
        let sizes = sizes.collect::<Result<Vec<_>>>()?;
        let shape = self.vector(&sizes)?;
        self.emit(Op::Reshape, &[x, shape])
    }

    /// The product of dimensions of visible tensors, as a scalar.
    pub fn size_of_all(&mut self, dims: &[Dim]) -> Result<Value> {
        let (known, open): (Vec<Dim>, Vec<Dim>) =
            dims.iter().partition(|dim| dim.known().is_some());
        let known = self.size(Dim::product(&known))?;

        let mut product = known;
        for dim in open {
            let size = self.size(dim)?;
            product = self.mul(product, size)?;
        }
        Ok(product)
    }

    /// Appends axes of size 1 up to `rank`, so that `x` broadcasts over the trailing axes of another tensor.
    pub fn align_left(&mut self, x: Value, rank: usize) -> Result<Value> {
        let mut dims = self.dims(x)?;
        dims.resize(rank.max(dims.len()), Dim::Known(1));
        self.reshape_to(x, &dims)
    }

    pub fn broadcast_to(&mut self, x: Value, dims: &[Dim]) -> Result<Value> {
        let shape = self.sizes(dims)?;
        self.emit(Op::BroadcastTo, &[x, shape])
    }

    /// Both tensors, broadcast to the shape that they have in common.
    pub fn broadcast_pair(&mut self, [x, y]: [Value; 2]) -> Result<[Value; 2]> {
        let shape = match broadcast(&self.ty(x)?.shape, &self.ty(y)?.shape).or_refuse()? {
            Some(dims) if !dims.contains(&Dim::Unknown) => self.sizes(&dims)?,
            _ => {
                let shapes = [self.shape(x)?, self.shape(y)?];
                self.emit(Op::BroadcastArgs, &shapes)?
            }
        };
        Ok([
            self.emit(Op::BroadcastTo, &[x, shape])?,
            self.emit(Op::BroadcastTo, &[y, shape])?,
        ])
    }

    /// Pads with `value`, or with zeros. `margins` are the counts before and after each axis in turn.
    pub fn pad(&mut self, x: Value, margins: &[Value], value: Option<Value>) -> Result<Value> {
        let paddings = self.vector(margins)?;
        let paddings = self.reshape(paddings, &[-1, 2])?;
        match value {
            Some(value) => self.emit(Op::PadV2, &[x, paddings, value]),
            None => self.emit(Op::Pad, &[x, paddings]),
        }
    }

    /// `N` equal parts of `x` along `axis`.
    pub fn split<const N: usize>(&mut self, x: Value, axis: i64) -> Result<[Value; N]> {
        let axis = self.int(axis);
        let parts = self.emit_all(Op::Split { count: N as i32 }, &[axis, x])?;
        Ok(std::array::from_fn(|index| parts[index]))
    }

    /// The `N` entries of `x` on `axis`.
    pub fn unpack<const N: usize>(&mut self, x: Value, axis: i32) -> Result<[Value; N]> {
        let parts = self.emit_all(
            Op::Unpack {
                count: N as i32,
                axis,
            },
            &[x],
        )?;
        Ok(std::array::from_fn(|index| parts[index]))
    }

    /// A tensor of the shape and type of `x`, filled with a scalar.
    pub fn full_like(&mut self, x: Value, value: impl Into<Operand>) -> Result<Value> {
        let operands = [self.shape(x)?, self.scalar(self.dtype(x)?, value)?];
        self.emit(Op::Fill, &operands)
    }

    /// `0, 1, ...` for each position of `x` on `axis`.
    pub fn positions(&mut self, x: Value, axis: i64) -> Result<Value> {
        let size = self.size_on(x, axis)?;
        self.iota(size)
    }

    pub fn zeros(&mut self, dtype: DType, shape: Value) -> Result<Value> {
        let zero = self.literal(Constant::zero(dtype)?);
        self.emit(Op::Fill, &[shape, zero])
    }

    /// `0, 1, ... limit - 1`
    pub fn iota(&mut self, limit: Value) -> Result<Value> {
        let operands = [self.int(0), limit, self.int(1)];
        self.emit(Op::Range, &operands)
    }

    /// A vector with an entry for each axis of `x`: `value` on `axis`, and `other(axis)` elsewhere.
    fn per_axis(
        &mut self,
        x: Value,
        axis: usize,
        value: impl Into<Operand>,
        other: impl Fn(Dim) -> i64,
    ) -> Result<Value> {
        let mut entries: Vec<Value> = self
            .dims(x)?
            .into_iter()
            .map(|dim| self.int(other(dim)))
            .collect();
        entries[axis] = self.scalar(DType::I32, value)?;
        self.vector(&entries)
    }

    /// The `count` entries of `x` on `axis` from `start` on.
    pub fn slice_axis(
        &mut self,
        x: Value,
        axis: usize,
        start: impl Into<Operand>,
        count: impl Into<Operand>,
    ) -> Result<Value> {
        let begin = self.per_axis(x, axis, start, |_| 0)?;
        let size = self.per_axis(x, axis, count, |dim| dim.known().unwrap_or(-1))?;
        self.emit(Op::Slice, &[x, begin, size])
    }

    /// Appends zeros on `axis` until it has at least `size` entries.
    pub fn grow_axis(&mut self, x: Value, axis: usize, size: Value) -> Result<Value> {
        let mut sizes = self
            .dims(x)?
            .into_iter()
            .map(|dim| self.size(dim))
            .collect::<Result<Vec<_>>>()?;
        let grown = self.maximum(size, sizes[axis])?;
        sizes[axis] = self.sub(grown, sizes[axis])?;

        let shape = self.vector(&sizes)?;
        let zeros = self.zeros(self.dtype(x)?, shape)?;
        self.concat(&[x, zeros], axis as i32)
    }

    /// Appends `count` zeros on `axis`.
    pub fn pad_axis(&mut self, x: Value, axis: usize, count: impl Into<Operand>) -> Result<Value> {
        let mut paddings = vec![self.int(0); 2 * self.rank(x)?];
        paddings[2 * axis + 1] = self.scalar(DType::I32, count)?;
        self.pad(x, &paddings, None)
    }

    /// `x` with `rows` in place of its own from `start` on. A start out of range is silently clamped.
    pub fn update_rows(&mut self, x: Value, start: Value, rows: Value) -> Result<Value> {
        let start = self.per_axis(x, 0, start, |_| 0)?;
        self.emit(Op::DynamicUpdateSlice, &[x, rows, start])
    }

    /// `index`, by way of an op that fails unless `0 <= index < limit`.
    pub fn checked_index(&mut self, index: Value, limit: Value) -> Result<Value> {
        if self.is_checked(index, limit) {
            return Ok(index);
        }

        // A limit of 0 fails the division, which is right unless there is no index to check.
        let is_empty_possible = !matches!(self.ty(index)?.element_count(), Dim::Known(1..));
        let is_limit_positive = self
            .constant_integers(limit)
            .is_some_and(|all| all.iter().all(|&n| n > 0));
        let excess = if is_empty_possible && !is_limit_positive {
            self.compute(cast(
                less(index, 0) | greater_equal(index, limit),
                DType::I32,
            ))?
        } else {
            self.floor_div(index, limit)?
        };

        let only_zero = self.literal(Constant::from_integers(self.dtype(index)?, &[1], [0]));
        let zero = self.gather(only_zero, excess, 0)?;
        self.add(index, zero)
    }

    /// Whether a single `index` has come out of [`Builder::checked_index`] with this `limit`.
    pub fn is_checked(&self, mut index: Value, limit: Value) -> bool {
        while let Some((op, operands)) = self.builtin(index)
            && op.is_reshape()
        {
            index = operands[0];
        }

        if let Some((&Op::ADD, &[unchecked, zero])) = self.builtin(index)
            && let Some((Op::Gather { .. }, &[table, excess])) = self.builtin(zero)
            && let Some((Op::FloorDiv, &[dividend, divisor])) = self.builtin(excess)
            && let (Some([own]), Some([wanted])) = (
                self.integers(divisor).as_deref(),
                self.integers(limit).as_deref(),
            )
        {
            let is_check = dividend == unchecked && self.constant_integers(table) == Some(vec![0]);
            return is_check && (divisor == limit || own.is_same(*wanted));
        }
        false
    }
}
