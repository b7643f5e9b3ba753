//! Follows matrices through a loop's body, as long as each is an affine function of a few others.

use rustc_hash::FxHashMap;
use tflconv_schema::{Activation, DType, Op};

use crate::ir::{Function, OpData, OpId, Value};

/// For each column of a `[batch, columns]` value: a factor for each column of the sources, and then a bias.
pub(super) type Affine = Vec<Vec<f64>>;

/// The rows and columns of a fixed `f32` matrix.
pub(super) fn matrix_sizes(func: &Function, value: Value) -> Option<[usize; 2]> {
    let ty = func[value].ty.tensor()?;
    if ty.dtype != DType::F32 {
        return None;
    }
    ty.sizes()?[..].try_into().ok()
}

/// All results of `ops` that are affine in `sources`, which must be matrices with equally many rows.
pub(super) fn trace(
    func: &Function,
    ops: &[OpId],
    sources: [Value; 2],
) -> Option<FxHashMap<Value, Affine>> {
    let [batch, first_width] = matrix_sizes(func, sources[0])?;
    let width_of = |value: Value| match matrix_sizes(func, value)? {
        [rows, columns] if rows == batch => Some(columns),
        _ => None,
    };
    let total = first_width + width_of(sources[1])?;

    let unit = |one: usize| (0..=total).map(|index| f64::from(index == one)).collect();
    let mut known = FxHashMap::<Value, Affine>::default();
    known.insert(sources[0], (0..first_width).map(unit).collect());
    known.insert(sources[1], (first_width..total).map(unit).collect());

    for &op in ops {
        let op = &func[op];
        // A result with fewer rows was cut on the other axis.
        let widths: Option<Vec<usize>> = op.results.iter().map(|&y| width_of(y)).collect();
        if let Some(widths) = widths
            && let Some(mut columns) = follow(func, op, &known)
        {
            for (&result, width) in op.results.iter().zip(widths) {
                known.insert(result, columns.drain(..width).collect());
            }
        }
    }
    Some(known)
}

/// The columns of all results of `op`, if it is affine in `known` values. Its results must have their rows.
fn follow(func: &Function, op: &OpData, known: &FxHashMap<Value, Affine>) -> Option<Affine> {
    let [_, width] = matrix_sizes(func, *op.results.first()?)?;
    // A term that is broadcast has too few columns to be added one by one.
    let whole = |value: &Value| match known.get(value) {
        Some(columns) if columns.len() == width => Some(columns),
        _ => None,
    };

    match (op.kind.as_tfl()?, &op.operands[..]) {
        (
            Op::FullyConnected {
                activation: Activation::None,
                ..
            },
            [x, weights, bias @ ..],
        ) => {
            let product = multiply(known.get(x)?, &func.constant(*weights)?.floats()?);
            match bias.first() {
                Some(&bias) => with_bias(func, product, bias),
                None => Some(product),
            }
        }
        (&Op::ADD, [x, y]) => match (whole(x), whole(y)) {
            (Some(x), Some(y)) => Some(add(x, y)),
            (Some(x), None) => with_bias(func, x.clone(), *y),
            (None, Some(y)) => with_bias(func, y.clone(), *x),
            (None, None) => None,
        },
        (
            Op::Concatenation {
                axis: 1 | -1,
                activation: Activation::None,
            },
            parts,
        ) => {
            let mut columns = Affine::new();
            for part in parts {
                columns.extend_from_slice(known.get(part)?);
            }
            Some(columns)
        }
        (Op::Split { .. }, [_, x]) | (Op::SplitV { .. }, [x, ..]) => known.get(x).cloned(),
        (Op::Slice, [x, begin, _]) => {
            let first = usize::try_from(func.constant(*begin)?.integers()?[1]).ok()?;
            Some(known.get(x)?.get(first..first + width)?.to_vec())
        }
        _ => None,
    }
}

/// `columns + bias`, if that is a constant scalar or vector.
fn with_bias(func: &Function, mut columns: Affine, bias: Value) -> Option<Affine> {
    let bias = func.constant(bias)?;
    if bias.shape().len() > 1 {
        return None;
    }

    for (column, bias) in columns.iter_mut().zip(bias.floats()?.iter().cycle()) {
        *column.last_mut()? += bias;
    }
    Some(columns)
}

fn add(x: &Affine, y: &Affine) -> Affine {
    let sum = |(x, y): (&Vec<f64>, &Vec<f64>)| x.iter().zip(y).map(|(x, y)| x + y).collect();
    x.iter().zip(y).map(sum).collect()
}

/// `weights` has a row for each new column, with a factor for each of `columns`.
fn multiply(columns: &Affine, weights: &[f64]) -> Affine {
    // Most columns are those of a source, and have a single term.
    let mut terms = Vec::new();
    for (source, column) in columns.iter().enumerate() {
        for (place, &factor) in column.iter().enumerate() {
            if factor != 0.0 {
                terms.push((source, place, factor));
            }
        }
    }

    let mut product = Affine::new();
    for row in weights.chunks(columns.len()) {
        let mut sum = vec![0.0; columns[0].len()];
        for &(source, place, factor) in &terms {
            sum[place] += row[source] * factor;
        }
        product.push(sum);
    }
    product
}
