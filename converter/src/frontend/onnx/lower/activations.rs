//! Activations, and the ops that normalise scores along an axis.

use tflconv_schema::{DType, Op};

use super::{Family, Node, one, require_opset_7};
use crate::build::Builder;
use crate::build::formula::*;
use crate::build::recipes::elementary::{selu, softplus, softsign};
use crate::error::{Result, ensure};
use crate::ir::{Constant, Value, Values};

pub(super) const LOWERINGS: Family = &[
    (&["Relu"], recipe!(rectify(x))),
    (&["Sigmoid"], builtin!(Op::Logistic)),
    (&["Tanh"], builtin!(Op::Tanh)),
    (&["HardSwish"], builtin!(Op::HardSwish)),
    (&["Softplus"], formula!(|x| softplus(x))),
    (&["Softsign"], formula!(|x| softsign(x))),
    (&["Mish"], |node, b| {
        let [x] = node.inputs()?;
        one(b.compute(x * tanh(softplus(x))))
    }),
    (&["Swish"], |node, b| {
        let [x] = node.inputs()?;
        one(b.compute(x * logistic(x * node.attr_or("alpha", 1.0f32)?)))
    }),
    (&["Gelu"], |node, b| {
        let approximate = node.choice("approximate", &[("none", false), ("tanh", true)])?;
        b.emit_all(Op::Gelu { approximate }, node.operands)
    }),
    (&["LeakyRelu"], |node, b| {
        b.emit_all(
            Op::LeakyRelu {
                alpha: node.attr_or("alpha", 0.01)?,
            },
            node.operands,
        )
    }),
    (&["PRelu"], parametric_relu),
    (&["Elu"], |node, b| {
        let [x] = node.inputs()?;
        one(elu(b, x, node.attr_or("alpha", 1.0)?))
    }),
    (&["Selu"], |node, b| {
        let [x] = node.inputs()?;
        let scale: f32 = node.attr_or("gamma", 1.050_701)?;
        one(selu(
            b,
            x,
            node.attr_or("alpha", 1.673_263_2)?,
            scale.into(),
        ))
    }),
    (&["Celu"], |node, b| {
        let [x] = node.inputs()?;
        let alpha: f32 = node.attr_or("alpha", 1.0)?;
        one(b.compute(relu(x) + minimum((exp(x / alpha) - 1) * alpha, 0)))
    }),
    (&["HardSigmoid"], |node, b| {
        let [x] = node.inputs()?;
        one(b.compute(hard_sigmoid(
            x,
            node.attr_or("alpha", 0.2)?,
            node.attr_or("beta", 0.5)?,
        )))
    }),
    (&["ThresholdedRelu"], |node, b| {
        let [x] = node.inputs()?;
        one(b.compute(select(greater(x, node.attr_or("alpha", 1.0f32)?), x, 0)))
    }),
    (&["Shrink"], shrink),
    (&["Softmax"], |node, b| {
        along_axis(node, b, |b, x| b.emit(Op::Softmax { beta: 1.0 }, &[x]))
    }),
    (&["LogSoftmax"], |node, b| {
        along_axis(node, b, |b, x| b.emit(Op::LogSoftmax, &[x]))
    }),
    (&["Hardmax"], |node, b| along_axis(node, b, hardmax)),
    (&["Dropout"], dropout),
];

fn rectify(b: &mut Builder, x: Value) -> Result<Value> {
    if b.dtype(x)?.is_integer() {
        b.maximum(x, 0)
    } else {
        b.emit(Op::Relu, &[x])
    }
}

pub(super) fn elu(b: &mut Builder, x: Value, alpha: f32) -> Result<Value> {
    if alpha == 1.0 {
        b.emit(Op::Elu, &[x])
    } else {
        selu(b, x, alpha, 1.0)
    }
}

pub(super) fn hard_sigmoid(x: Value, alpha: f32, beta: f32) -> Formula {
    clamp(x * alpha + beta, 0, 1)
}

fn parametric_relu(node: &Node, b: &mut Builder) -> Result<Values> {
    let [x, slopes] = node.inputs()?;
    if b.constant(slopes).is_none_or(|slopes| slopes.count() != 1) {
        require_opset_7(node)?;
    }
    ensure!(
        b.rank(slopes)? <= b.rank(x)?.max(1),
        "the slopes have more axes than the input"
    );

    let is_float = b.dtype(x)? == DType::F32;
    one(match b.splat_value(slopes) {
        Some(alpha) if is_float => b.emit(
            Op::LeakyRelu {
                alpha: alpha as f32,
            },
            &[x],
        ),
        None if is_float && b.constant(slopes).is_some() => b.emit(Op::Prelu, &[x, slopes]),
        _ => b.compute(select(less(x, 0), x * slopes, x)),
    })
}

fn shrink(node: &Node, b: &mut Builder) -> Result<Values> {
    let [input] = node.inputs()?;
    let threshold: f32 = node.attr_or("lambd", 0.5)?;
    let bias: f32 = node.attr_or("bias", 0.0)?;

    let x = b.cast(input, DType::F32)?;
    let shrunk = select(
        less(x, -threshold),
        x + bias,
        select(greater(x, threshold), x - bias, 0),
    );
    one(b.compute(cast(shrunk, b.dtype(input)?)))
}

/// Applies what works on the last axis. Before opset 13, all axes from `axis` on count as one.
fn along_axis(
    node: &Node,
    b: &mut Builder,
    apply: fn(&mut Builder, Value) -> Result<Value>,
) -> Result<Values> {
    let [x] = node.inputs()?;
    let merges_axes = node.opset()? < 13;
    let axis = b.axis(x, node.attr_or("axis", if merges_axes { 1 } else { -1 })?)?;
    let dims = b.dims(x)?;
    let last = dims.len() - 1;

    if merges_axes && axis != last {
        let rows = b.reshape_groups(x, [&dims[..axis], &dims[axis..]])?;
        let rows = apply(b, rows)?;
        return one(b.reshape_to(rows, &dims));
    }
    let moved = b.move_axis(x, axis, last)?;
    let moved = apply(b, moved)?;
    one(b.move_axis(moved, last, axis))
}

fn hardmax(b: &mut Builder, x: Value) -> Result<Value> {
    let last = b.int(-1);
    let best = b.emit(
        Op::ArgMax {
            index_type: DType::I32,
        },
        &[x, last],
    )?;
    let best = b.expand_dims(best, -1)?;
    let positions = b.positions(x, -1)?;
    b.compute(cast(equal(positions, best), b.dtype(x)?))
}

fn dropout(node: &Node, b: &mut Builder) -> Result<Values> {
    require_opset_7(node)?;
    node.ignore(&["ratio", "seed"]);
    let ([x], [ratio, is_training]) = node.inputs_and_options()?;

    let is_zero = |value: Option<Value>| value.and_then(|value| b.splat_value(value)) == Some(0.0);
    ensure!(
        is_training.is_none() || is_zero(is_training) || is_zero(ratio),
        "training is not supported; export the model in evaluation mode"
    );

    // The mask has the type of the input before opset 10.
    let mask_type = if node.opset()? < 10 {
        b.dtype(x)?
    } else {
        DType::Bool
    };
    let kept = b.literal(Constant::from_integers(mask_type, &[], [1]));
    let shape = b.shape(x)?;
    Ok([x, b.emit(Op::Fill, &[shape, kept])?].into_iter().collect())
}
