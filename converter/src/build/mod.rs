//! The builder, through which every typed op is made.
//!
//! It infers each result's type, folds constants, applies identities and shares equal ops at once. So whoever
//! emits an op sees all that is known about its operands, and may get back any equal value.
//!
//! Every open dimension of a tensor gets a symbol, whose size [`Builder::size`] can produce wherever a value
//! with that symbol is visible.

mod arithmetic;
mod checks;
pub(crate) mod complex;
mod control;
mod counts;
mod fold;
pub(crate) mod formula;
mod integers;
mod join;
mod lists;
mod rebuild;
pub(crate) mod recipes;
mod repeat;
mod shapes;
mod simplify;

#[cfg(test)]
mod tests;

use std::ops::Deref;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::smallvec;
use tflconv_schema::shape::{Operands, ResultTypes};
use tflconv_schema::{Class, DType, Dim, Dims, Op, TensorType};

use crate::error::{Error, OrRefuse, Result, bail, ensure};
use crate::ir::{Constant, Function, Kind, ListOp, Name, Origin, RegionId, Type, Value, Values};

pub(crate) use arithmetic::Operand;
pub(crate) use control::{Part, Side};
pub(crate) use rebuild::{Rebuilder, rebuild};
pub(crate) use shapes::constant_shape;

/// A pass may make this many values, and `GROWTH` more for each that it was given.
const MAX_VALUES: usize = 1 << 21;
const GROWTH: usize = 8;

pub(crate) struct Builder {
    func: Function,
    region: RegionId,
    max_values: usize,
    /// Given to each op that is emitted.
    pub origin: Origin,
    /// Asked about each builtin that folding and the identities leave, including those that it emits itself.
    pub workaround: Option<Workaround>,
    /// What the visible ops compute, in order, so that leaving a region can drop its own.
    computed: IndexMap<Computation, Values, FxBuildHasher>,
    /// The elements of small integer tensors that are partly known.
    integers: FxHashMap<Value, Dims>,
    symbols: Vec<Source>,
    /// The symbol of each scalar that has served as the length of a list.
    lengths: FxHashMap<Value, Dim>,
    progress: control::Progress,
}

/// Given a builtin, its operands and its result types, may compute the results by other means.
pub(crate) type Workaround =
    fn(&mut Builder, &Op, &[Value], &[TensorType]) -> Result<Option<Values>>;

#[derive(Clone, PartialEq, Eq, Hash)]
enum Computation {
    Builtin(Op, Values),
    List(ListOp, Values),
    Check(Name, [Value; 2]),
    /// An integer tensor whose elements are all numbers or symbols, however it was computed.
    Integers(Box<(TensorType, Dims)>),
}

/// Where a symbol's size can be read at run time.
#[derive(Clone, Copy)]
enum Source {
    Axis(Value, usize),
    Scalar(Value),
}

/// The function so far can be inspected through the builder.
impl Deref for Builder {
    type Target = Function;

    fn deref(&self) -> &Function {
        &self.func
    }
}

impl Default for Builder {
    fn default() -> Self {
        let func = Function::default();
        Self {
            region: func.body,
            func,
            max_values: MAX_VALUES,
            origin: Origin::default(),
            workaround: None,
            computed: IndexMap::default(),
            integers: FxHashMap::default(),
            symbols: Vec::new(),
            lengths: FxHashMap::default(),
            progress: control::Progress::default(),
        }
    }
}

impl Builder {
    /// A builder for the function that takes the place of `old`.
    pub fn replacing(old: &Function) -> Self {
        Self {
            func: Function::replacing(old),
            max_values: MAX_VALUES + GROWTH * old.value_count(),
            computed: IndexMap::with_capacity_and_hasher(old.longest_region(), FxBuildHasher),
            ..Self::default()
        }
    }

    /// Adds an argument to the region that is being built.
    pub fn argument(&mut self, ty: Type) -> Value {
        let value = self.func.add_argument(self.region, ty);
        self.name_open_dims(value);
        value
    }

    pub fn finish(mut self, results: &[Value]) -> Function {
        self.func[self.region].yields = results.into();
        self.func
    }

    /// Whether the ops now being emitted belong to a loop or a branch.
    pub fn is_in_region(&self) -> bool {
        self.region != self.func.body
    }

    pub fn literal(&mut self, constant: Constant) -> Value {
        self.func.add_constant(constant)
    }

    /// Emits a builtin that has one result.
    pub fn emit(&mut self, op: Op, operands: &[Value]) -> Result<Value> {
        Ok(self.emit_all(op, operands)?[0])
    }

    pub fn emit_all(&mut self, op: Op, operands: &[Value]) -> Result<Values> {
        let types = self.infer(&op, operands)?;
        let kind = Kind::Tfl(op.clone());
        let workaround = self.workaround.unwrap_or(|_, _, _, _| Ok(None));

        // Each op that draws numbers or touches state stands for itself.
        if !kind.is_pure() {
            return Ok(match workaround(self, &op, operands, &types)? {
                Some(results) => results,
                None => self.append(kind, operands, types.into_iter().map(Type::Tensor)),
            });
        }

        let key = Computation::Builtin(op.clone(), operands.into());
        if let Some(results) = self.computed.get(&key) {
            return Ok(results.clone());
        }

        // From the cheapest result to the dearest.
        let results = if let Some(constants) = self.fold(&op, operands, &types) {
            constants
                .into_iter()
                .map(|constant| self.literal(constant))
                .collect()
        } else if let Some(results) = self.simplify(&op, operands, &types)? {
            results
        } else if let Some(results) = workaround(self, &op, operands, &types)? {
            results
        } else {
            self.emit_tracking_integers(op, operands, types)?
        };

        self.computed.insert(key, results.clone());
        Ok(results)
    }

    /// Emits a builtin just as it is given: not folded, simplified or shared.
    pub fn emit_verbatim(&mut self, op: Op, operands: &[Value]) -> Result<Values> {
        let types = self.infer(&op, operands)?;
        Ok(self.append(Kind::Tfl(op), operands, types.into_iter().map(Type::Tensor)))
    }

    /// Emits an op whose result types the caller knows.
    pub fn append(
        &mut self,
        kind: Kind,
        operands: &[Value],
        types: impl IntoIterator<Item = Type>,
    ) -> Values {
        let op = self
            .func
            .append(self.region, kind, operands, types, self.origin.clone());
        let results = self.func[op].results.clone();
        for &result in &results {
            self.name_open_dims(result);
        }
        self.progress.ops += 1;
        results
    }

    /// The types that a builtin's results would have.
    pub fn infer(&self, op: &Op, operands: &[Value]) -> Result<ResultTypes> {
        let is_quantized = |&operand: &Value| self[operand].ty.quant_params().is_some();
        ensure!(
            op.is(Class::Measures) || !operands.iter().any(is_quantized),
            "{} cannot take a quantized operand here",
            op.name()
        );
        self.apply_shape_rule(op, operands)
    }

    /// Emits a builtin on quantized tensors. Its results have the elements of `declared`, and the shapes of its rule.
    pub fn emit_quantized(
        &mut self,
        op: Op,
        operands: &[Value],
        declared: &[Type],
    ) -> Result<Values> {
        let inferred = self.apply_shape_rule(&op, operands)?;
        ensure!(
            inferred.len() == declared.len(),
            "{} has {} results, not {}",
            op.name(),
            inferred.len(),
            declared.len()
        );

        let types = declared
            .iter()
            .zip(inferred)
            .map(|(declared, inferred)| declared.with_shape(inferred.shape));
        let types: Vec<Type> = types.collect();
        let kind = self.builtin_kind(op, operands, types.iter());
        let Kind::Quantized(_) = kind else {
            bail!("a quantized operator has lost its quantized operands")
        };
        Ok(self.append(kind, operands, types))
    }

    /// Emits a builtin that only moves the elements of `data`, whether or not those are quantized.
    pub fn emit_moving(&mut self, op: Op, operands: &[Value], data: Value) -> Result<Value> {
        match self[data].ty.clone() {
            ty @ Type::Quantized(..) => Ok(self.emit_quantized(op, operands, &[ty])?[0]),
            _ => self.emit(op, operands),
        }
    }

    fn apply_shape_rule(&self, op: &Op, operands: &[Value]) -> Result<ResultTypes> {
        ensure!(
            self.value_count() <= self.max_values,
            "the model grows beyond the limit of {} tensors",
            self.max_values
        );
        for &operand in operands {
            self.ty(operand)?;
        }
        op.infer(&KnownOperands {
            b: self,
            op,
            values: operands,
        })
        .or_refuse()
        .map_err(|error| {
            let types: Vec<_> = operands
                .iter()
                .map(|&operand| self[operand].ty.to_string())
                .collect();
            error.within(format_args!("{}({})", op.name(), types.join(", ")))
        })
    }

    fn name_open_dims(&mut self, value: Value) {
        let Some(TensorType {
            shape: Some(dims), ..
        }) = self.func[value].ty.tensor_mut()
        else {
            return;
        };
        for (axis, dim) in dims.iter_mut().enumerate() {
            if *dim == Dim::Unknown {
                *dim = Dim::Symbol(self.symbols.len() as u32);
                self.symbols.push(Source::Axis(value, axis));
            }
        }
    }

    /// The dimension that has the size in an `i32` scalar, which must not be negative.
    pub fn name_size(&mut self, size: Value) -> Dim {
        if let Some(&[dim @ (Dim::Known(_) | Dim::Symbol(_))]) = self.integers(size).as_deref() {
            return dim;
        }
        let dim = Dim::Symbol(self.symbols.len() as u32);
        self.symbols.push(Source::Scalar(size));
        self.integers.insert(size, smallvec![dim]);
        dim
    }

    /// Gives a result the dimensions that its maker knows it to have, where the shape rule could not tell.
    pub fn assume_dims(&mut self, value: Value, dims: &[Dim]) {
        if let Some(ty) = self.func[value].ty.tensor_mut() {
            ty.shape = Some(dims.into());
        }
    }

    /// The first tensor that had an open dimension.
    pub fn source_of(&self, dim: Dim) -> Option<Value> {
        let Dim::Symbol(symbol) = dim else {
            return None;
        };
        if let Source::Axis(value, _) = self.symbols[symbol as usize] {
            Some(value)
        } else {
            None
        }
    }

    /// The type of a value that must be a tensor.
    pub fn ty(&self, value: Value) -> Result<&TensorType> {
        match self[value].ty.tensor() {
            Some(tensor) => Ok(tensor),
            None => bail!("an operand is {}, but must be a tensor", self[value].ty),
        }
    }

    pub fn dtype(&self, value: Value) -> Result<DType> {
        Ok(self.ty(value)?.dtype)
    }

    /// The dimensions of a tensor whose rank must be known.
    pub fn dims(&self, value: Value) -> Result<Dims> {
        self.ty(value)?
            .shape
            .clone()
            .ok_or_else(|| Error::new("the rank of an operand is not known"))
    }

    pub fn rank(&self, value: Value) -> Result<usize> {
        Ok(self.dims(value)?.len())
    }

    /// The elements of an integer tensor that is a constant.
    pub fn constant_integers(&self, value: Value) -> Option<Vec<i64>> {
        self.constant(value)?.integers()
    }

    /// The number that fills a constant which has only one value.
    pub fn splat_value(&self, value: Value) -> Option<f64> {
        self.constant(value)?.splat_value()
    }

    /// What is known of each element of a short integer tensor.
    pub fn integers(&self, value: Value) -> Option<Dims> {
        let ty = self[value].ty.tensor()?;
        let count = ty.element_count().known()?;
        if !ty.dtype.is_integer() || count > integers::MAX_TRACKED {
            return None;
        }
        Some(
            match (self.constant_integers(value), self.integers.get(&value)) {
                (Some(values), _) => values.into_iter().map(Dim::Known).collect(),
                (None, Some(known)) => known.clone(),
                (None, None) => smallvec![Dim::Unknown; count as usize],
            },
        )
    }
}

struct KnownOperands<'a> {
    b: &'a Builder,
    op: &'a Op,
    values: &'a [Value],
}

impl Operands for KnownOperands<'_> {
    fn count(&self) -> usize {
        self.values.len()
    }

    fn tensor_type(&self, index: usize) -> Option<TensorType> {
        if self.b.is_absent(self.op, self.values, index) {
            return None;
        }
        self.b[self.values[index]].ty.tensor().cloned()
    }

    fn integers(&self, index: usize) -> Option<Dims> {
        match self.b.constant_integers(self.values[index]) {
            Some(integers) => Some(integers.into_iter().map(Dim::Known).collect()),
            None => self.b.integers(self.values[index]),
        }
    }
}
