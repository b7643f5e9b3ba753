//! Reductions with any function: by a builtin where there is one, and otherwise by a loop.

use smallvec::smallvec;
use tflconv_schema::{DType, Dim, Op};

use super::combiner::Combiner;
use super::{Family, axes, other_axes};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::operands::as_rows;
use crate::error::{Result, ensure};
use crate::ir::{Lambda, Value, Values};

pub(super) const LOWERINGS: Family = &[(&["reduce"], |node, b| {
    let reduction = Reduction::new(b, node.operands, node.attr("computation")?)?;
    let axes = axes(node, "dimensions", b.rank(reduction.inputs[0])?)?;

    let counted_axis = node.optional::<i64>("second_counts_along")?;
    if let [axis] = axes[..]
        && counted_axis == Some(axis as i64)
        && let Some(results) = reduction.search(b, axis)?
    {
        return Ok(results);
    }
    reduction.over(b, &reduction.inputs, &axes)
})];

pub(super) struct Reduction {
    pub inputs: Values,
    /// A scalar for each input.
    pub inits: Values,
    pub combiner: Combiner,
}

impl Reduction {
    /// The operands are the inputs, and then their initial values.
    pub fn new(b: &Builder, operands: &[Value], lambda: &Lambda) -> Result<Self> {
        let (inputs, inits) = operands.split_at(operands.len() / 2);
        ensure!(
            !inputs.is_empty() && inputs.len() == inits.len(),
            "it needs an initial value for each input"
        );
        for (&input, &init) in inputs.iter().zip(inits) {
            let fits = b.ty(input)?.may_have_shape_of(b.ty(inputs[0])?) && b.rank(init)? == 0;
            ensure!(
                fits,
                "its inputs need one shape, and scalars for initial values"
            );
        }

        Ok(Self {
            inputs: inputs.into(),
            inits: inits.into(),
            combiner: Combiner::new(b, lambda, &[inits, inputs].concat(), inputs.len())?,
        })
    }

    /// Whether the first initial value leaves any element as it is.
    pub fn starts_neutral(&self, b: &Builder) -> bool {
        let (Some(init), Ok(dtype)) = (b.splat_value(self.inits[0]), b.dtype(self.inits[0])) else {
            return false;
        };
        let [lowest, highest] = range(dtype);

        match self.combiner.as_builtin() {
            Some(Op::ADD | Op::LogicalOr) => init == 0.0,
            Some(Op::MUL | Op::LogicalAnd) => init == 1.0,
            Some(Op::Maximum) => init == lowest,
            Some(Op::Minimum) => init == highest,
            _ => false,
        }
    }

    /// Reduces tensors that stand for the inputs.
    pub fn over(&self, b: &mut Builder, inputs: &[Value], axes: &[usize]) -> Result<Values> {
        let keep_dims = false;
        let op = match self.combiner.as_builtin() {
            Some(Op::ADD) => Op::Sum { keep_dims },
            Some(Op::MUL) => Op::ReduceProd { keep_dims },
            Some(Op::Maximum) => Op::ReduceMax { keep_dims },
            Some(Op::Minimum) => Op::ReduceMin { keep_dims },
            Some(Op::LogicalAnd) => Op::ReduceAll { keep_dims },
            Some(Op::LogicalOr) => Op::ReduceAny { keep_dims },
            _ => return self.in_turn(b, inputs, axes),
        };

        let dims = b.dims(inputs[0])?;
        let kept: Vec<Dim> = other_axes(dims.len(), axes)
            .into_iter()
            .map(|axis| dims[axis])
            .collect();
        let reduced = if axes.iter().any(|&axis| dims[axis] == Dim::Known(0)) {
            return Ok(smallvec![b.broadcast_to(self.inits[0], &kept)?]);
        } else if axes.iter().all(|&axis| dims[axis] == Dim::Known(1)) {
            b.reshape_to(inputs[0], &kept)?
        } else {
            b.reduce(
                op,
                inputs[0],
                &axes.iter().map(|&axis| axis as i64).collect::<Vec<_>>(),
            )?
        };

        if self.starts_neutral(b) {
            return Ok(smallvec![reduced]);
        }
        self.combiner.apply(b, &[self.inits[0], reduced])
    }

    /// A loop that takes in one element for each result at a time.
    fn in_turn(&self, b: &mut Builder, inputs: &[Value], axes: &[usize]) -> Result<Values> {
        let order = [axes, &other_axes(b.rank(inputs[0])?, axes)].concat();
        let mut rows = Values::new();
        let mut state: Values = smallvec![b.int(0)];
        for (&input, &init) in inputs.iter().zip(&self.inits) {
            let arranged = b.transpose(input, &order)?;
            rows.push(as_rows(b, arranged, axes.len())?);
            state.push(b.broadcast_to(init, &b.dims(rows[0])?[1..])?);
        }

        let count = b.size_on(rows[0], 0)?;
        let step = |b: &mut Builder, state: &[Value]| {
            let mut arguments = Values::from(&state[1..]);
            for &rows in &rows {
                arguments.push(b.gather(rows, state[0], 0)?);
            }
            let mut next = self.combiner.apply(b, &arguments)?;
            next.insert(0, b.add(state[0], 1)?);
            Ok(next)
        };
        Ok(b.while_loop(&state, |b, state| b.less(state[0], count), step)?[1..].into())
    }

    /// `argmax` and `argmin` reduce the values together with their positions, which are the second input.
    fn search(&self, b: &mut Builder, axis: usize) -> Result<Option<Values>> {
        let &[x, positions] = &self.inputs[..] else {
            return Ok(None);
        };
        let Some(is_largest) = self.picks_largest()? else {
            return Ok(None);
        };

        // The initial value must not win, except as position 0.
        let init = b.splat_value(self.inits[0]).unwrap_or(f64::NAN);
        let dtype = b.dtype(x)?;
        let [lowest, highest] = range(dtype);
        let never_wins = init == if is_largest { lowest } else { highest };
        if !never_wins || b.splat_value(self.inits[1]) != Some(0.0) {
            return Ok(None);
        }

        let (index_type, keep_dims) = (DType::I32, false);
        let (search, reduction) = if is_largest {
            (Op::ArgMax { index_type }, Op::ReduceMax { keep_dims })
        } else {
            (Op::ArgMin { index_type }, Op::ReduceMin { keep_dims })
        };
        // In JAX, a NaN beats every number, even an infinite one.
        let contenders = match dtype {
            DType::F16 | DType::Bf16 | DType::F32 => {
                let x = b.cast(x, DType::F32)?;
                let largest = f64::from(f32::MAX);
                b.compute(if is_largest {
                    select(equal(x, x), minimum(x, largest), highest)
                } else {
                    select(equal(x, x), maximum(x, -largest), lowest)
                })?
            }
            _ => x,
        };
        let axis = b.int(axis as i64);
        let position = b.emit(search, &[contenders, axis])?;
        Ok(Some(smallvec![
            b.emit(reduction, &[x, axis])?,
            b.cast(position, b.dtype(positions)?)?
        ]))
    }

    /// Whether the function keeps the larger or the smaller value, if it is that of JAX's `argmax` or `argmin`.
    fn picks_largest(&self) -> Result<Option<bool>> {
        let mut scratch = Builder::default();
        let arguments = self.combiner.new_arguments(&mut scratch);
        let found = self.combiner.apply(&mut scratch, &arguments)?;
        let [x, i, y, j] = [arguments[0], arguments[1], arguments[2], arguments[3]];

        for (is_largest, beats) in [(true, greater(x, y)), (false, less(x, y))] {
            let keeps_value = beats | not_equal(x, x);
            let keeps_position = &keeps_value | (equal(x, y) & less(i, j));
            let value = scratch.compute(select(keeps_value, x, y))?;
            let position = scratch.compute(select(keeps_position, i, j))?;
            if found[..] == [value, position] {
                return Ok(Some(is_largest));
            }
        }
        Ok(None)
    }
}

/// The lowest and the highest value of a type.
fn range(dtype: DType) -> [f64; 2] {
    let count = 256f64.powi(dtype.size().unwrap_or(0) as i32);
    match dtype {
        DType::Bool => [0.0, 1.0],
        _ if dtype.is_unsigned() => [0.0, count - 1.0],
        _ if dtype.is_integer() => [-count / 2.0, count / 2.0 - 1.0],
        _ => [f64::NEG_INFINITY, f64::INFINITY],
    }
}
