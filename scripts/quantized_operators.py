"""Small .tflite files of one quantized operator each, for check_files.py."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from one_operator import Case, Tensor, file, integers, options

RANDOM = np.random.default_rng(0)
RELU, RELU6, TANH, VALID = 1, 3, 4, 1


def real(dtype: str, shape: Sequence[int], reach: float, centre: float = 0.1) -> Tensor:
    """Holds numbers of about `reach`. Only bytes are off centre, by a share of the reach."""
    if dtype == "float32":
        return Tensor(dtype, shape)
    if dtype == "int16":
        return Tensor(dtype, shape, reach / 32768)
    return Tensor(dtype, shape, reach / 128, (dtype == "uint8") * 128 - min(round(128 * centre), 128))


def constant(dtype: str, shape: Sequence[int], scales: Any, limit: int = 127, **rest: Any) -> Tensor:
    data = RANDOM.integers(-limit, limit, shape, endpoint=True) + rest.get("zero", 0)
    return Tensor(dtype, shape, scales, data=(data / limit if dtype == "float32" else data).astype(dtype), **rest)


def products(dtype: str, is_per_channel: bool) -> Iterator[Case]:
    def layer(name: str, operator: str, shapes: list[list[int]], options: Any, axis: int = 0) -> Case:
        x, channels = real(dtype, shapes[0], 1), shapes[1][axis]
        scales = RANDOM.uniform(0.002, 0.004, channels if is_per_channel else 1)
        stored, zero = ("uint8", 127) if dtype == "uint8" else ("int8", 0)
        weights = constant(stored, shapes[1], scales, axis=axis, zero=zero)
        if dtype == "float32":
            bias = constant(dtype, [channels], None)
        else:
            bias = constant("int64" if dtype == "int16" else "int32", [channels], x.scales * scales, 9000)
        if is_per_channel:
            name += " per channel"
        return Case(name, operator, [x, weights, bias], real(dtype, shapes[2], 4), options)

    for rows in (1, 15):
        dense = options("FullyConnected", fusedActivationFunction=RELU * (rows > 1), asymmetricQuantizeInputs=True)
        yield layer(f"{rows} rows", "FULLY_CONNECTED", [[rows, 37], [43, 37], [rows, 43]], dense)

    strided = options("Conv2D", strideW=2, strideH=1, fusedActivationFunction=RELU6)
    yield layer("strided", "CONV_2D", [[2, 6, 7, 3], [10, 3, 3, 3], [2, 6, 4, 10]], strided)
    plain = options("Conv2D", strideW=1, strideH=1, padding=VALID)
    yield layer("pointwise", "CONV_2D", [[1, 5, 5, 16], [24, 1, 1, 16], [1, 5, 5, 24]], plain)
    dilated = options("Conv2D", strideW=1, strideH=1, dilationWFactor=2, dilationHFactor=2)
    yield layer("dilated", "CONV_2D", [[1, 6, 7, 5], [9, 2, 3, 5], [1, 6, 7, 9]], dilated)
    if dtype == "int8":
        yield layer("grouped", "CONV_2D", [[1, 5, 5, 6], [10, 2, 2, 3], [1, 4, 4, 10]], plain)

    if dtype != "float32" or is_per_channel:
        for depth, multiplier, stride in ((19, 1, 1), (40, 1, 2), (3, 2, 1)):
            depthwise = options("DepthwiseConv2D", strideW=stride, strideH=stride, depthMultiplier=multiplier)
            channels = depth * multiplier
            shapes = [[2, 6, 8, depth], [1, 3, 3, channels], [2, 6 // stride, 8 // stride, channels]]
            yield layer(f"{depth} deep", "DEPTHWISE_CONV_2D", shapes, depthwise, axis=3)
    if dtype == "int8":
        shapes = [[1, 3, 4, 5], [6, 3, 3, 5], [1, 6, 8, 6]]
        case = layer("", "TRANSPOSE_CONV", shapes, options("TransposeConv", strideW=2, strideH=2))
        case.operands = [integers(*shapes[2]), case.operands[1], case.operands[0], case.operands[2]]
        yield case


def four_bits() -> Iterator[Case]:
    for name, scales, block in (("by row", [43], 0), ("in blocks", [43, 3], 32)):
        levels = RANDOM.integers(-7, 8, [43 * 96 // 2, 2]) & 15
        packed = (levels[:, 0] | levels[:, 1] << 4).astype(np.uint8)
        steps = (RANDOM.integers(16, 64, scales) / 1024).astype(np.float16)
        weights = Tensor("int4", [43, 96], steps, data=packed, block=block)

        for rows in (1, 15):
            operands = [Tensor("float32", [rows, 96]), weights, constant("float32", [43], None)]
            dense = options("FullyConnected", asymmetricQuantizeInputs=True)
            yield Case(f"4 bits {name}, {rows} rows", "FULLY_CONNECTED", operands, Tensor("float32", [rows, 43]), dense)
        yield Case(f"4 bits {name}", "EMBEDDING_LOOKUP", [Tensor("int32", [5]), weights], Tensor("float32", [5, 96]))


def others(dtype: str) -> Iterator[Case]:
    shape, half = [2, 4, 6, 5], [2, 2, 3, 5]
    x, other, y = real(dtype, shape, 2), real(dtype, [6, 5], 3, -0.2), real(dtype, shape, 4, 0.3)
    signed, positive = real(dtype, shape, 1, 0), real(dtype, shape, 1 if dtype == "int16" else 0.5, 1)

    for operator in ("ADD", "SUB", "MUL"):
        fused = options(operator.title(), fusedActivationFunction=RELU * (operator == "SUB"))
        yield Case("", operator, [x, other], y, fused)
    yield Case("", "MAXIMUM", [x, x], x)
    yield Case("", "RELU", [x], y)
    yield Case("", "RELU6", [x], y)
    yield Case("", "LEAKY_RELU", [x], y, options("LeakyRelu", alpha=0.2))
    yield Case("", "MEAN", [x, integers(1, 2)], real(dtype, [2, 5], 1), options("Reducer"))
    yield Case("", "REDUCE_MAX", [x, integers(1, 2)], real(dtype, [2, 5], 2), options("Reducer"))
    yield Case("", "PAD", [real(dtype, half, 2), integers([0, 0], [1, 1], [0, 3], [0, 0])], x)
    yield Case("", "SELECT_V2", [Tensor("bool", shape), x, x], x)
    yield Case("", "TRANSPOSE", [real(dtype, [5, 6, 4, 2], 2), integers(3, 2, 1, 0)], x)
    yield Case("", "RESIZE_NEAREST_NEIGHBOR", [real(dtype, half, 2), integers(4, 6)], x)
    yield Case("", "RESIZE_BILINEAR", [real(dtype, half, 2), integers(4, 6)], x, options("ResizeBilinear"))
    pool = options("Pool2D", strideW=2, strideH=2, filterWidth=3, filterHeight=3)
    for operator in ("MAX_POOL_2D", "AVERAGE_POOL_2D"):
        yield Case("", operator, [x], real(dtype, half, 2), pool)

    yield Case("", "DEQUANTIZE", [x], real("float32", shape, 1))
    yield Case("from floats", "QUANTIZE", [real("float32", shape, 1)], signed)
    for target in {"int8": ["uint8", "int16"], "uint8": ["int8"], "int16": ["int8", "int16", "int32"]}[dtype]:
        yield Case(f"to {target}", "QUANTIZE", [x], Tensor(target, shape, x.scales * 0.7, 3 * target.endswith("8")))
    if dtype == "int16":
        yield Case("", "BATCH_MATMUL", [x, real(dtype, [5, 5], 1)], y, options("BatchMatMul"))
        return

    yield Case("", "TANH", [x], signed)
    yield Case("", "LOGISTIC", [x], positive)
    yield Case("", "SOFTMAX", [x], positive, options("Softmax", beta=1.0))
    yield Case("", "HARD_SWISH", [x], y)
    yield Case("", "PRELU", [x, other], y)
    yield Case("", "L2_NORMALIZATION", [x], signed, options("L2Norm"))
    yield Case("", "GREATER", [x, x], Tensor("bool", shape))
    yield Case("", "ARG_MAX", [x, integers(3)], Tensor("int32", shape[:3]), options("ArgMax", outputType=2))
    yield Case("", "SUM", [x, integers(1)], real(dtype, [2, 6, 5], 6), options("Reducer"))
    if dtype == "uint8":
        yield Case("", "CONCATENATION", [x, y], real(dtype, [4, 4, 6, 5], 3), options("Concatenation"))
        return

    yield Case("", "SQUARED_DIFFERENCE", [x, other], y)
    yield Case("", "ABS", [x], y)
    yield Case("", "EXP", [x], y)
    yield Case("", "GELU", [x], y, options("Gelu"))
    yield Case("", "RSQRT", [positive], y)
    yield Case("", "LOG_SOFTMAX", [x], Tensor(dtype, shape, 1 / 16, 127))
    yield Case("", "BATCH_MATMUL", [x, real(dtype, [5, 5], 1)], y, options("BatchMatMul"))


def lstm(dtype: str, variant: str) -> Case:
    is_integer = dtype == "int8"
    depth, units = 7, 12
    width = 5 if variant == "projection" else units
    batch = 6 if variant == "time major" else 2
    x, y = real(dtype, [2, 6, depth], 1), real(dtype, [2, 6, width], 1, 0.02)
    hidden = real("int8", [0], 1, 0.02 * (variant != "projection"))

    def bias(count: int) -> Tensor:
        return constant("int32", [count], 1e-4, 5000) if is_integer else constant(dtype, [count], None)

    # The order is the builtin's: weights, peepholes, biases, the projection, the two states, and layer norms.
    operands: list[Tensor | None] = [x]
    operands += [constant("int8", [units, size], 0.007) for size in (depth, width) for _ in range(4)]
    peephole = ("int16", [units], 2e-5, 30000) if is_integer else ("int8", [units], 0.005, 127)
    operands += [constant(*peephole) if variant == "peepholes" else None for _ in range(3)]
    operands += [bias(units) for _ in range(4)]
    operands += [constant("int8", [width, units], 0.004), bias(width)] if variant == "projection" else [None] * 2
    operands += [Tensor(dtype, [batch, width], y.scales, y.zero, is_state=True)]
    cell = Tensor("int16", [batch, units], 2**-11) if is_integer else Tensor(dtype, [batch, units])
    cell.is_state = True
    operands += [cell, None, None, None, None]

    if variant == "coupled":
        operands[1] = operands[5] = operands[12] = None

    fields = {"cellClip": 1.5, "timeMajor": variant == "time major", "asymmetricQuantizeInputs": True}
    chosen = options("UnidirectionalSequenceLSTM", fusedActivationFunction=TANH, **fields)
    intermediates = [Tensor("float32", [0])] * 4 + [hidden] if is_integer else []
    return Case(variant, "UNIDIRECTIONAL_SEQUENCE_LSTM", operands, y, chosen, intermediates)


def svdfs() -> Iterator[Case]:
    chosen = options("SVDF", rank=2, fusedActivationFunction=RELU, asymmetricQuantizeInputs=True)
    x, state, y = real("float32", [2, 9], 1), Tensor("float32", [2, 40], is_state=True), real("float32", [2, 5], 1)
    for dtype, scale in (("float32", None), ("int8", 0.01)):
        weights = [constant(dtype, shape, scale) for shape in ([10, 9], [10, 4])]
        yield Case(f"{dtype} weights", "SVDF", [x, *weights, constant("float32", [5], None), state], y, chosen)

    weights = [constant("int8", [10, 9], 0.01), constant("int16", [10, 4], 0.001, 1000), constant("int32", [5], 1e-6)]
    state = Tensor("int16", [2, 40], 0.001, is_state=True)
    yield Case("", "SVDF", [real("int8", [2, 9], 1), *weights, state], real("int8", [2, 5], 4), chosen)


def cases() -> Iterator[Case]:
    yield from four_bits()
    for dtype in ("int8", "uint8", "int16", "float32"):
        yield from products(dtype, is_per_channel=False)
        if dtype != "uint8":
            yield from products(dtype, is_per_channel=True)
    for dtype in ("int8", "uint8", "int16"):
        yield from others(dtype)
    for variant in ("plain", "time major", "coupled", "peepholes", "projection"):
        yield from (lstm(dtype, variant) for dtype in ("int8", "float32"))
    yield from svdfs()


def write_all(folder: Path) -> list[Path]:
    paths = []
    for case in cases():
        dtype = next(x.dtype for x in case.operands if x and x.data is None and x.dtype != "bool")
        paths.append(folder / f"{f'{case.operator} {dtype} {case.name}'.strip()}.tflite")
        paths[-1].write_bytes(file(case))
    return paths
