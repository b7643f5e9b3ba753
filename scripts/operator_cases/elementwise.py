"""Arithmetic, special functions, comparisons, casts, bits, activations and their gradients."""

from typing import Any

import numpy as np
import tensorflow as tf

from .table import (
    INF,
    NAN,
    Case,
    all_but,
    bools,
    complexes,
    const,
    each,
    f16,
    f32,
    fixed,
    floats,
    generator,
    i32,
    i64,
    ints,
    node,
    op,
    positives,
    program,
    strings,
)

HALVES = f32([-2.5, -1.5, -0.5, 0, 0.5, 1.5, 2.5, 2.7, -7.2, 6.5])
SPECIALS = f32([0, -1.5, INF, -INF, NAN, 3e38])
DIVIDENDS, DIVISORS = [7, -7, 7, -7, 0, 6, -6], [2, 2, -2, -2, 3, 3, 3]
WIDE = i64([2**62 + 12345, -(2**62) - 54321, 2**40 + 1, -5, 0, 2**53 + 1, -(2**33)])
WORDS = i32([0, -1, 2**31 - 1, -(2**31), 0x12345678, -77, 5])
ZEROS = f32([0, 0, 2, 0.5]), f32([0, 3, 0.25, 1.5])
DIVISIONS = "Div FloorDiv FloorMod TruncateDiv TruncateMod"
ORDERINGS = "Less LessEqual Greater GreaterEqual"


def select_in_loop(x: Any) -> Any:
    def step(i: Any, state: Any) -> Any:
        return i + 1, node("Select", x[:, 0] > tf.cast(i, tf.float32), tf.tanh(state), state)

    return tf.while_loop(lambda i, _: i < 3, step, (0, x))[1]


def doubles(name: str, *operands: Any) -> Case:
    """The very bits of an op on a few doubles. All NaNs count as one."""

    def build(*inputs: Any) -> Any:
        y = node(name, *inputs)
        return (
            y if y.dtype == tf.bool else tf.where(tf.math.is_nan(y), tf.constant(1, tf.int64), tf.bitcast(y, tf.int64))
        )

    return program(name, build, *(fixed(np.asarray(x, np.float64)) for x in operands))


def spread(count: int) -> Any:
    return generator.standard_normal(count) * 2.0 ** generator.randint(-30, 30, count)


# Ties, cancellation, overflow, underflow, and all that is no ordinary number.
HARD_LEFT = [1, 1 + 2**-52, 1, 3, 1e308, 1e-300, 0, -0.0, -0.0, INF, INF, NAN, 2, 7, -2.5, 2**53]
HARD_RIGHT = [2**-53, 2**-53, -(2**-54) - 2**-99, -3, 1e308, 1e-300, 0, 0, -0.0, INF, -2, 1, 0, 0.1, -INF, 1]
HARD_SINGLES = [0.5, -0.5, 1.5, 2.5, -0.0, 0, 2**52 - 0.5, -(2**60), 49, 2, 1e-300, -7, INF, -INF, NAN, 1 - 2**-53]
ON_DOUBLES = "AddV2 Sub Mul RealDiv"

CASES = [
    # Arithmetic
    *each("Abs Neg Sign Floor Ceil Round Rint Square", HALVES),
    *each("Abs Neg Sign Square", ints(6)),
    op("Sign", SPECIALS),
    *each("Maximum Minimum", SPECIALS[:, None], SPECIALS),
    *each("Maximum Minimum", f32([NAN, 1]), f32([[0, NAN], [2, 3]])),
    *each("Maximum Minimum", SPECIALS, const(f32([1, NAN, 1, 1, 1, INF]))),
    *each("Maximum Minimum", SPECIALS, const(f32([[1], [2]]))),
    *each("Maximum Minimum", SPECIALS, const(f32(1))),
    *each("Maximum Minimum", SPECIALS, const(f32([[[1]]]))),
    *each("Maximum Minimum", f32(NAN), const(f32([1]))),
    *each("Maximum Minimum", f32([[NAN], [1], [2]]), f32([[0], [NAN], [3]])),
    *each("Maximum Minimum", f32(NAN), f32(1)),
    *each("Maximum Minimum", f32([1]), f32([NAN])),
    *each("Abs Neg Sign Square", i64([-(2**31) - 5, 0, 7])),
    *each("Sqrt Rsqrt Reciprocal Inv Log Log1p", positives(2, 3)),
    *each("Exp Expm1 Sin Cos", floats(2, 3)),
    *each("Neg Square Exp Log Sqrt Reciprocal Sign", complexes(4)),
    *each("Add AddV2 Sub Mul Div RealDiv Maximum Minimum SquaredDifference", floats(2, 1, 3), positives(4, 1)),
    *each("AddV2 Sub Mul Maximum Minimum SquaredDifference", ints(2, 3), ints(3)),
    *each("AddV2 Sub Mul Maximum Minimum SquaredDifference", i64([2**31, -3]), i64([5, 2**30])),
    *each("AddV2 Sub Mul", ints(6, low=0, high=256, dtype=np.uint8), ints(6, low=0, high=256, dtype=np.uint8)),
    *each("AddV2 Mul", ints(6, low=-128, high=128, dtype=np.int8), ints(6, low=-128, high=128, dtype=np.int8)),
    *each("AddV2 Sub Mul RealDiv", complexes(2, 3), complexes(3)),
    *all_but(each("AddV2 Mul RealDiv", f16(floats(4)), f16(positives(4))), tolerance=1e-3),
    *each("AddV2 Mul Maximum", floats(2, 2, 1, 1, 2, 2, 2), floats(2, 2, 2, 2, 1)),
    op("AddV2", np.zeros(17), np.zeros(17)).but(refusal="--narrow-float64"),
    op("AddN", (floats(2, 3), floats(2, 3), floats(2, 3))),
    op("AddN", (WIDE, i64(DIVISORS))),
    op("AccumulateNV2", (floats(2, 3), floats(2, 3)), shape=[2, 3]),
    *each(f"{DIVISIONS} Mod", i32(DIVIDENDS), i32(DIVISORS)),
    *each(DIVISIONS, WIDE, i64([3, 7, -(2**33), 2, 9, -3, 2**20])),
    *each("FloorDiv FloorMod TruncateDiv TruncateMod Mod", f32(DIVIDENDS) * 1.25, f32(DIVISORS)),
    op("FloorDiv", i32([1, 2]), i32([1, 0])).but(fails=True),
    op("Pow", positives(2, 3), floats(3)),
    op("Pow", f32([-2, -2, 0, 3]), f32([3, 2, 0, -1])),
    op("Pow", i32([2, -3, 0, 5]), i32([10, 3, 0, 1])),
    op("Pow", i64([2, -3, -1, 7]), i64([40, 21, 101, 0])),
    op("ClipByValue", floats(2, 3), -0.5, 1.0),
    op("ClipByValue", ints(5), ints(5, high=0), ints(5, low=0)),
    *each("DivNoNan Xdivy Xlogy Xlog1py", *ZEROS),
    op("DivNoNan", f32([2, -INF]), f32([0, 0])),
    op("MulNoNan", f32([INF, NAN, 2]), f32([0, 0, 3])),
    # Special functions
    *each("Tan Asin Acos Atanh", floats(8, low=-0.98, high=0.98)),
    *each("Atan Sinh Cosh Asinh Erf Erfc", f32([-30, -3, -0.7, -1e-4, 0, 0.3, 1.5, 4, 20])),
    op("Acosh", f32([1, 1.001, 2.5, 3e4, 1e20])),
    op("Atan2", f32([[1], [-1], [0]]), f32([2, -2, 0])),
    *each("Lgamma Digamma", f32([-2.3, -0.5, 0.01, 0.5, 1, 2.5, 7, 300])),
    # Comparisons and logic
    *each(f"Equal NotEqual {ORDERINGS}", f32([[1], [2], [NAN]]), f32([1, 2, 3])),
    *each(f"Equal NotEqual {ORDERINGS}", i64([2**40, 2**40 + 1, -1]), i64(2**40)),
    *each("Equal Less", ints(6, low=0, high=3, dtype=np.uint8), ints(6, low=0, high=3, dtype=np.uint8)),
    *each("Equal NotEqual", strings(["a", "bc", ""]), strings("bc")),
    *each("Equal NotEqual", np.array([1 + 2j, 1 + 3j], np.complex64), np.array([1 + 2j, 1 + 2j], np.complex64)),
    *each("Equal NotEqual", fixed(ints(2)), fixed(ints(3)), incompatible_shape_error=False),
    *each("Equal LogicalAnd LogicalOr", np.array([[False], [True]]), np.array([False, True])),
    op("LogicalNot", bools(2, 3)),
    op("ApproximateEqual", f32([1, 1, 1]), f32([1.000001, 1.01, 2])),
    op("ApproximateEqual", f32([1, 1, 1]), f32([1.000001, 1.01, 2]), tolerance=0.1),
    *each("IsNan IsInf IsFinite", SPECIALS),
    op("Select", bools(2, 3), floats(2, 3), floats(2, 3)),
    op("Select", np.array([True, False, True]), ints(3, 3), ints(3, 3)),
    op("Select", np.array(False), floats(2, 3), floats(2, 3)),
    program("Select", select_in_loop, f32([[0.5, 1], [-1, 2], [2.5, 3]])),
    op("SelectV2", np.array([[True], [False]]), floats(3), floats()),
    op("SelectV2", bools(7), WIDE, i64(DIVISORS)),
    # Casts and bits
    *[
        op("Cast", HALVES, DstT=to)
        for to in (tf.int32, tf.int64, tf.int8, tf.bool, tf.float16, tf.float64, tf.complex64)
    ],
    *[op("Cast", WORDS, DstT=to) for to in (tf.float32, tf.int64, tf.uint8, tf.int16, tf.uint32, tf.bool)],
    *[op("Cast", x, DstT=tf.float32) for x in (bools(4), WIDE, complexes(3), f16(HALVES))],
    op("Cast", WIDE, DstT=tf.int32),
    op("Cast", f32([1.0009]), DstT=tf.float16, Truncate=True).but(refusal="Truncate"),
    program("Cast", lambda x: tf.cast(tf.cast(x, tf.bfloat16), tf.float32), f32([1.003, 1.006, -300.7])),
    *[op("Bitcast", floats(3), type=to) for to in (tf.int32, tf.uint8, tf.float32)],
    op("Bitcast", fixed(ints(3, 2)), type=tf.int64),
    *[
        case
        for x in (WORDS, WIDE, WORDS.astype(np.uint8), WORDS.astype(np.int16), WORDS.astype(np.uint32))
        for case in (
            *each("BitwiseAnd BitwiseOr BitwiseXor", x, np.roll(x, 2)),
            *each("LeftShift RightShift", x, np.array([0, 1, 3, 7, 31, 63, 100], x.dtype)),
            op("Invert", x),
        )
    ],
    *[op("PopulationCount", x) for x in (WORDS, WORDS.astype(np.uint8), WIDE)],
    # Activations and losses
    *each("Relu Relu6 LeakyRelu Elu Selu Sigmoid Tanh Softplus Softsign", HALVES),
    *each("Relu Relu6", ints(8)),
    op("LeakyRelu", HALVES, alpha=1.5),
    *each("Softmax LogSoftmax", floats(2, 3, 4) * 20),
    *each("BiasAdd BiasAddV1", floats(2, 3, 4), floats(4)),
    *[op("BiasAdd", floats(*shape), floats(3), data_format="NCHW") for shape in ((2, 3, 3), (1, 3, 2, 3))],
    op("SoftmaxCrossEntropyWithLogits", floats(3, 3), f32([[0, 1, 0], [0.2, 0.3, 0.5], [1, 0, 0]])),
    op("SparseSoftmaxCrossEntropyWithLogits", floats(3, 3), i32([2, 0, 2])),
    op("SparseSoftmaxCrossEntropyWithLogits", floats(2, 4), i64([3, 1])),
    op("SparseSoftmaxCrossEntropyWithLogits", floats(2, 4), i32([4, 1])).but(fails=True),
    # Gradients
    *each("SigmoidGrad TanhGrad SqrtGrad RsqrtGrad ReciprocalGrad InvGrad", positives(5), floats(5)),
    *each("ReluGrad Relu6Grad LeakyReluGrad EluGrad SeluGrad SoftplusGrad SoftsignGrad", floats(10), HALVES),
    op("LeakyReluGrad", floats(10), HALVES, alpha=0.7),
    *[op("BiasAddGrad", floats(2, 3, 2, 4), data_format=layout) for layout in ("NHWC", "NCHW")],
    op("BroadcastGradientArgs", [2, 1, 4], [3, 1]),
    op("BroadcastGradientArgs", fixed(i32([2, 1, 4])), fixed(i32([3, 1]))),
    op("ConcatOffset", 1, (fixed(i32([2, 3])), fixed(i32([2, 5])), fixed(i32([2, 1])))),
    op("ConcatOffset", -2, (const(i32([2, 3])), const(i32([4, 3])))),
    op("ConcatOffset", 2, (fixed(i32([2, 3])), fixed(i32([2, 5])))).but(fails=True),
]
CASES += [
    *[
        doubles(name, spread(16), spread(16))
        for name in f"{ON_DOUBLES} FloorDiv Maximum Minimum SquaredDifference".split()
    ],
    *[doubles(name, HARD_LEFT, HARD_RIGHT) for name in f"{ON_DOUBLES} Less GreaterEqual Equal NotEqual".split()],
    *[doubles(name, HARD_SINGLES) for name in ["Neg", "Abs", "Floor", "Ceil", "Round", "Sqrt", "Square"]],
    doubles("Sqrt", abs(spread(16))),
    doubles("RealDiv", np.arange(16), 3),
    op("Sign", spread(20)),
    op("Atan2", spread(20), spread(20)),
]
