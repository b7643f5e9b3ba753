"""Ops on quantized tensors, and the groups of nodes that quantizers write."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import onnx

from .table import Case, Const, floats, integers, op, program, weights

INT4, UINT4 = (onnx.helper.tensor_dtype_to_np_dtype(code) for code in (onnx.TensorProto.INT4, onnx.TensorProto.UINT4))


def cases() -> Iterator[Case]:
    for family in (conversions, products, pairs, dynamic):
        yield from family()


def signed(*shape: int) -> Any:
    return integers(*shape, low=-127, high=128, dtype=np.int8)


def unsigned(*shape: int) -> Any:
    return integers(*shape, low=0, high=256, dtype=np.uint8)


def scales(*shape: int) -> Const:
    return Const(floats(*shape, low=0.002, high=0.004))


def u8(zero: int) -> Const:
    return Const(np.uint8(zero))


def i8(zero: int) -> Const:
    return Const(np.int8(zero))


def conversions() -> Iterator[Case]:
    ties = np.array([-300, -2.5, -1.5, 0.5, 1.5, 2.5, 300], np.float32)
    yield op("QuantizeLinear", ties, 1.0, i8(3))
    yield op("QuantizeLinear", floats(2, 3), 0.01)
    yield op("QuantizeLinear", floats(2, 3), 1e-4, output_dtype=onnx.TensorProto.INT16)
    yield op("QuantizeLinear", floats(2, 3, 2, low=-0.3, high=0.3), scales(3), Const(unsigned(3)))
    yield op("QuantizeLinear", floats(2, 5, low=-0.3, high=0.3), scales(2, 3), Const(signed(2, 3)), block_size=2)
    yield op("DynamicQuantizeLinear", floats(3, 4), outputs=3)
    yield op("DynamicQuantizeLinear", floats(5, low=1), outputs=3)
    yield op("DynamicQuantizeLinear", np.zeros(3, np.float32), outputs=3)

    yield op("DequantizeLinear", unsigned(2, 3), 0.1, u8(100))
    yield op("DequantizeLinear", integers(4, dtype=np.int32), 0.5)
    yield op("DequantizeLinear", signed(2, 3), scales(2), Const(signed(2)), axis=-2)
    yield op("DequantizeLinear", unsigned(5, 2), scales(2, 2), Const(unsigned(2, 2)), axis=0, block_size=3)

    text = "w = DequantizeLinear<axis = 1, block_size = 2>(q, s, z) y = Add(x, w)"
    for dtype, low in ((INT4, -8), (UINT4, 0), (np.uint8, 100)):
        stored, zero = (Const(integers(3, size, 3, low=low, high=low + 16, dtype=dtype)) for size in (5, 3))
        yield program("DequantizeLinear", text, x=floats(3, 5, 3), q=stored, s=scales(3, 3, 3), z=zero)
    stored = Const(integers(3, 5, low=0, high=16, dtype=UINT4))
    yield program("DequantizeLinear", "w = DequantizeLinear(q, s) y = Add(x, w)", x=floats(3, 5), q=stored, s=scales(5))


def products() -> Iterator[Case]:
    # The sums of these are beyond the whole numbers that floats hold.
    large = integers(2, 1500, low=200, high=256, dtype=np.uint8)
    yield op("MatMulInteger", large, Const(large.T.copy()))
    yield op("MatMulInteger", unsigned(2, 3, 4), Const(unsigned(4, 5)), u8(7), Const(unsigned(5)))
    yield op("ConvInteger", unsigned(1, 4, 5, 5), Const(unsigned(6, 2, 3, 3)), u8(90), u8(120), group=2, pads=[1] * 4)

    yield op("QLinearMatMul", unsigned(2, 4), 0.01, u8(120), Const(unsigned(4, 3)), 0.02, u8(130), 0.05, u8(110))
    kernel = (Const(signed(3, 2, 3, 3)), scales(3), Const(np.zeros(3, np.int8)))
    bias = Const(integers(3, low=-900, high=900, dtype=np.int32))
    yield op("QLinearConv", signed(1, 2, 4, 4), 0.01, i8(5), *kernel, 0.03, i8(-9), bias, pads=[1] * 4)
    factors = (unsigned(2, 4), Const(unsigned(4, 3)))
    yield op("com.microsoft.MatMulIntegerToFloat", *factors, 0.01, scales(3), u8(3), Const(unsigned(3)), weights(3))


def pairs() -> Iterator[Case]:
    text = """
        a = QuantizeLinear(x, xs, xz) b = DequantizeLinear(a, xs, xz) w = DequantizeLinear<axis = 0>(q, ws)
        c = Conv<pads = [1, 1, 1, 1]>(b, w) d = QuantizeLinear(c, ys, yz) y = DequantizeLinear(d, ys, yz)
    """
    operands = {"xs": 0.016, "xz": u8(128), "q": Const(signed(4, 3, 3, 3)), "ws": scales(4), "ys": 0.03, "yz": i8(-7)}
    yield program("QuantizeLinear", text, 23, x=floats(1, 3, 4, 4), **operands).but(tolerance=0.031)

    # This is no pair: the two have other scales.
    text = "a = QuantizeLinear(x, s, z) y = DequantizeLinear(a, t, z)"
    yield program("QuantizeLinear", text, x=floats(2, 3), s=0.02, t=0.03, z=u8(99))


def dynamic() -> Iterator[Case]:
    """Each runtime rounds the activations in its own way."""
    text = """
        q, s, z = DynamicQuantizeLinear(x) sums = {}(q, w, z, wz) f = Cast<to = 1>(sums) t = Mul(s, ws) y = Mul(f, t)
    """
    matrix = Const(signed(32, 20) // 2)
    kernel = Const(unsigned(16, 4, 3, 3))
    zeros = Const(np.zeros(20, np.int8))
    gates = (Const(signed(2, 3, 8) // 2), Const(signed(2, 2, 8) // 2), weights(2, 16), None, None, None, None)
    levels = (scales(2, 8), Const(np.zeros((2, 8), np.int8)), scales(2), Const(np.zeros(2, np.int8)))
    for case in (
        program("MatMulInteger", text.format("MatMulInteger"), x=floats(2, 32), w=matrix, wz=zeros, ws=scales(20)),
        program("ConvInteger", text.format("ConvInteger"), x=floats(1, 4, 4, 4), w=kernel, wz=u8(120), ws=0.002),
        op("com.microsoft.DynamicQuantizeMatMul", floats(2, 32), matrix, 0.003, i8(0), weights(20)),
        op(
            "com.microsoft.DynamicQuantizeLSTM",
            *(floats(4, 2, 3), *gates, *levels),
            outputs=3,
            hidden_size=2,
            direction="bidirectional",
        ),
    ):
        yield case.but(tolerance=0.03)
