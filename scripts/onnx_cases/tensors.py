"""Ops that compute on, move and index the elements of tensors."""

from collections.abc import Iterator

import numpy as np
import onnx

from .table import Case, Const, flags, floats, integers, op, program, weights

END = np.iinfo(np.int64).max
SPECIAL = np.array([np.nan, np.inf, -np.inf, 0, 1], np.float32)


def cases() -> Iterator[Case]:
    for family in (arithmetic, activations, reductions, shapes, slices, indexing, matrices, signals, random):
        yield from family()


def arithmetic() -> Iterator[Case]:
    for name in [
        "Abs",
        "Ceil",
        "Floor",
        "Round",
        "Neg",
        "Sign",
        "Exp",
        "Erf",
        "Sin",
        "Cos",
        "Tan",
        "Atan",
        "Sinh",
        "Cosh",
        "Asinh",
        "Identity",
    ]:
        yield op(name, floats(2, 3, low=-1.4, high=1.4))
    for name in ("Asin", "Acos", "Atanh"):
        yield op(name, floats(2, 3, low=-0.9, high=0.9))
    for name in ("Reciprocal", "Sqrt", "Log", "Acosh"):
        yield op(name, floats(2, 3, low=1.1, high=9))
    for name in ["Add", "Sub", "Mul", "Div", "Max", "Min", "Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual"]:
        yield op(name, floats(2, 1, 3), floats(4, 3))
        yield op(name, integers(2, 3) * 2**33, integers(1, 3, low=1))
    for name in ("Sum", "Mean"):
        yield op(name, floats(2, 3), floats(3), floats(2, 1))
    for name in ("And", "Or", "Xor"):
        yield op(name, flags(2, 4), flags(4))
    for name in ("BitwiseAnd", "BitwiseOr", "BitwiseXor"):
        yield op(name, integers(2, 3, dtype=np.int32), integers(3, dtype=np.int32))

    yield op("BitwiseNot", integers(4, dtype=np.int32))
    for direction in ("LEFT", "RIGHT"):
        yield op("BitShift", np.array([201, 7, 90], np.uint8), np.array([1, 3, 7], np.uint8), direction=direction)
    yield op("Not", flags(5))
    yield op("Where", flags(2, 1), floats(3), 1.5)
    yield op("Mod", integers(2, 5), [3, -3, 4, -4, 5])
    yield op("Mod", floats(2, 2), [0.7, -0.7], fmod=1)
    yield op("Pow", floats(2, 3, low=0.1), floats(3))
    yield op("Pow", floats(2, 3), 3)
    yield op("Pow", integers(2, 3, low=1, dtype=np.int32), [2.0, 3.0, 0.5])
    yield op("Clip", floats(2, 5), -1.0, 0.5)
    yield op("Clip", floats(2, 5), None, np.float32(0.5))
    yield op("Clip", floats(2, 5), min=-0.5, opset=10)
    yield op("Sign", SPECIAL)
    yield op("IsNaN", SPECIAL)
    yield op("IsInf", SPECIAL)
    yield op("IsInf", SPECIAL, detect_negative=0)
    for to in (onnx.TensorProto.INT64, onnx.TensorProto.BOOL, onnx.TensorProto.FLOAT16):
        yield op("Cast", floats(2, 3) * 5, to=to).but(tolerance=1e-3)
    yield op("Cast", np.array([True, False]), to=onnx.TensorProto.FLOAT16)
    yield op("CastLike", integers(2, 3), floats(1))
    yield op("Cast", floats(2), to=onnx.TensorProto.FLOAT8E4M3FN).but(refusal="8-bit floats", expected=[0])


def activations() -> Iterator[Case]:
    plain = "Relu Sigmoid Tanh HardSwish Softplus Softsign Mish Gelu LeakyRelu Elu Selu Celu HardSigmoid Shrink"
    for name in plain.split():
        yield op(name, floats(2, 5) * 2)
    for name in ("LeakyRelu", "Elu", "Selu", "Celu", "HardSigmoid", "ThresholdedRelu"):
        yield op(name, floats(2, 5), alpha=0.6)
    for name in ("Softmax", "LogSoftmax", "Hardmax"):
        yield op(name, floats(2, 3, 4), axis=1)
        yield op(name, floats(2, 3, 4), opset=11)

    x = floats(6)
    yield op("Swish", x, alpha=2.0, opset=24).but(expected=[x / (1 + np.exp(-2 * x))])
    yield op("Gelu", floats(6), approximate="tanh")
    yield op("Shrink", floats(6), bias=0.2, lambd=1.0)
    yield op("PRelu", floats(2, 3, 4), weights(3, 1))
    yield op("PRelu", floats(2, 3), floats(3))
    yield op("Dropout", floats(2, 3), 0.5, outputs=2)
    yield op("Dropout", floats(2, 3), 0.5, True).but(refusal="training", expected=[0])


def reductions() -> Iterator[Case]:
    for name in ["Sum", "Mean", "Prod", "Max", "Min", "L1", "L2", "SumSquare", "LogSum", "LogSumExp"]:
        yield op(f"Reduce{name}", floats(2, 3, 4, low=0.1), [0, -1], keepdims=0)
        yield op(f"Reduce{name}", floats(2, 3, low=0.1))
    yield op("ReduceMean", floats(2, 3, 4), axes=[1], opset=13)
    yield op("ReduceL1", floats(2, 3), noop_with_empty_axes=1)
    yield op("ReduceLogSumExp", floats(2, 3) + 200, [1])
    yield op("ReduceMax", flags(3, 2), [1])
    for name in ("ArgMax", "ArgMin"):
        yield op(name, np.round(floats(3, 6)), axis=1, select_last_index=1)
        yield op(name, np.round(floats(6, 3)), keepdims=0)
    yield op("CumSum", floats(2, 4), 1, exclusive=1, reverse=1)
    yield op("TopK", np.round(floats(5, 3)), [3], axis=0, outputs=2)
    yield op("TopK", integers(2, 5), np.array([2]), largest=0, outputs=2)


def shapes() -> Iterator[Case]:
    yield op("Shape", floats(2, 3, 4))
    yield op("Shape", floats(2, 3, 4), start=-2, end=9)
    yield op("Size", floats(2, 3, 4))
    yield op("Reshape", floats(2, 3, 4), [0, -1, 2])
    yield op("Reshape", floats(2, 3, 4), np.array([4, 0, -1]))
    yield op("Reshape", floats(2, 3), [4, -1]).but(fails=True)
    for axis in (0, -1, 3):
        yield op("Flatten", floats(2, 3, 4), axis=axis)
    yield op("Squeeze", floats(1, 3, 1), [-1])
    yield op("Squeeze", floats(2, 3), [0]).but(fails=True)
    yield op("Unsqueeze", floats(2, 3), axes=[3, 0], opset=11)
    yield op("Transpose", floats(2, 3, 4))
    yield op("Concat", floats(2, 3), floats(2, 1), axis=-1)
    yield op("Expand", floats(3, 1), [2, 1, 4])
    yield op("Expand", floats(3, 1), np.array([1, 4]))
    yield op("Tile", floats(2, 3), np.array([2, 1]))
    yield op("ConstantOfShape", np.array([2, 3]), value=onnx.numpy_helper.from_array(np.array([7])))
    yield op("Constant", value_floats=[1.0, 2.0])
    for bounds in ([1, 9, 3], [9, 1, -2], [5, 2, 1], [2**40, 2**40 + 3, 1]):
        yield op("Range", *np.array(bounds))
    yield op("Range", np.float32(0.5), 2.0, 0.4)
    for mode in ("DCR", "CRD"):
        yield op("DepthToSpace", floats(1, 8, 2, 3), blocksize=2, mode=mode)
    yield op("SpaceToDepth", floats(1, 3, 2, 4), blocksize=2)
    yield op("ReverseSequence", floats(4, 3, 2), np.array([1, 4, 2]))


def slices() -> Iterator[Case]:
    yield op("Slice", floats(4, 5), [1, -3], [END, -1])
    yield op("Slice", floats(4, 5), [-1], [-END], [1], [-2])
    yield op("Slice", floats(4, 5), [-9], [-END], [0], [-1])
    yield op("Slice", floats(4, 5), np.array([1, 4]), np.array([2**40, -(2**40)]), [0, 1], np.array([2, -1]))
    yield op("Slice", floats(4, 5), starts=[3], ends=[1], axes=[1], opset=9)
    yield op("Split", floats(2, 7), axis=1, num_outputs=3, outputs=3)
    yield op("Split", floats(6, 2), outputs=2, opset=13)
    yield op("Split", floats(2, 5), np.array([1, 4]), axis=-1, outputs=2)
    for mode in ("constant", "reflect", "edge", "wrap"):
        yield op("Pad", floats(3, 4), [1, 2, 0, 1], mode=mode)
        yield op("Pad", floats(2, 3, 4), np.array([2, 1]), None, [-1], mode=mode)
    yield op("Pad", floats(3, 4), np.array([-1, 2, 1, -2]), 7.0)
    yield op("Pad", floats(3, 4), pads=[0, -1, -1, 2], value=1.5, opset=10)
    yield op("CenterCropPad", floats(6, 3), np.array([3, 6]))


def indexing() -> Iterator[Case]:
    yield op("Gather", floats(3, 4), integers(2, 3, low=-4, high=4), axis=1)
    yield op("Gather", floats(3, 4), -1)
    for index in (3, -4, 2**32):
        yield op("Gather", floats(3, 4), np.int64(index)).but(fails=True)
    yield op("GatherElements", floats(3, 4), integers(2, 5, low=-4, high=4), axis=1)
    yield op("GatherElements", floats(3, 4), np.array([[4]]), axis=1).but(fails=True)
    yield op("GatherND", floats(3, 3, 2), integers(4, 2, low=-3, high=3)).keeping(x1=[-1])
    yield op("GatherND", floats(2, 3, 2), integers(2, 4, 1, low=0, high=3), batch_dims=1).keeping(x1=[-1])
    yield op("Compress", floats(3, 4), np.array([True, False, True]), axis=1)
    yield op("Compress", floats(2, 3), flags(5))
    yield op("NonZero", np.round(floats(3, 3) / 2))
    yield op("OneHot", integers(2, 3, low=-5, high=5), 4, [0.5, 2.0], axis=1)

    places = np.array([[1, -1], [0, 2]])
    yield op("Scatter", floats(2, 4), places, floats(2, 2), axis=1, opset=10)
    for reduction in ("none", "add", "max", "min"):
        yield op("ScatterElements", floats(3, 2), places, floats(2, 2), reduction=reduction)
        yield op("ScatterND", floats(3, 4, 2), places, floats(2, 2), reduction=reduction).keeping(x1=[-1])
    box = np.stack(np.meshgrid([1, 2], [0, 1, 2], indexing="ij"), -1)
    yield op("ScatterND", floats(3, 4, 2), Const(box), floats(2, 3, 2))
    yield op("ScatterND", floats(3, 4, 2), Const(box[:, ::-1]), floats(2, 3, 2))
    for mode, starts in (("linear", [0, 2]), ("circular", [3, 1])):
        yield op("TensorScatter", floats(2, 4, 3), floats(2, 2, 3), np.array(starts), mode=mode, opset=24)


def matrices() -> Iterator[Case]:
    yield op("MatMul", floats(2, 1, 3, 4), floats(2, 4, 2))
    yield op("MatMul", floats(2, 3, 4), weights(4, 2))
    yield op("MatMul", floats(4), floats(2, 4, 3))
    yield op("MatMul", floats(3, 4), weights(4))
    yield op("Gemm", floats(4, 3), weights(2, 4), weights(2), transA=1, transB=1, alpha=0.5, beta=2.0)
    yield op("Gemm", floats(3, 4), floats(4, 2))
    yield op("Einsum", floats(2, 3, 4), floats(2, 4, 2), equation="bij,bjk->bki")
    yield op("Einsum", floats(3, 4), floats(4, 2), equation="kj, ja")
    yield op("Trilu", floats(2, 3, 4), np.int64(1))
    yield op("Trilu", floats(3, 4), upper=0)
    yield op("EyeLike", floats(3, 4), k=1)


def signals() -> Iterator[Case]:
    for name in ("HannWindow", "HammingWindow", "BlackmanWindow"):
        yield op(name, np.int64(7))
        yield op(name, 6, periodic=0)
    for length in (8, 6):
        yield op("DFT", floats(2, length, 1), onesided=1, opset=17).keeping(x0=[1, 2])
        yield op("DFT", floats(2, length, 2), inverse=1).keeping(x0=[1, 2])
        yield op("STFT", floats(2, 20, 1), 3, weights(length), opset=17).keeping(x0=[2]).but(tolerance=1e-4)
    yield op("DFT", floats(2, 5, 3, 2), 4, 1).keeping(x0=[3])


def random() -> Iterator[Case]:
    """Only the ends of their ranges can be compared."""
    yield op("RandomNormal", shape=[2, 3], mean=2.0, scale=1e-7, opset=21)
    yield op("RandomNormalLike", floats(2, 3), mean=2.0, scale=1e-7, opset=21)
    yield op("RandomUniform", shape=[2, 3], low=2.0, high=2.000001, opset=21)
    yield op("RandomUniformLike", floats(2, 3), low=2.0, high=2.000001, seed=1.0, opset=21)
    certain = np.array([0, 1, 1], np.float32)
    yield op("Bernoulli", certain).but(expected=[certain])
    yield op("Multinomial", np.array([[0, 90, 0], [90, 0, 0]], np.float32), sample_size=3, opset=21)

    moments = (
        "n = RandomNormal<shape=[40000], mean=1.0, scale=2.0>() s = Mul(n, n) y0 = ReduceMean(n) y1 = ReduceMean(s)"
    )
    expected = [np.array([1], np.float32), np.array([5], np.float32)]
    yield program("RandomNormal", moments).but(tolerance=0.05, expected=expected)
