"""ONNX Runtime's fused ops."""

from collections.abc import Iterator

from .table import Case, floats, op, program, weights


def cases() -> Iterator[Case]:
    yield op("com.microsoft.Gelu", floats(2, 5))
    yield op("com.microsoft.BiasGelu", floats(2, 5), weights(5))
    yield op("com.microsoft.FastGelu", floats(2, 5))
    yield op("com.microsoft.FastGelu", floats(2, 5), weights(5))
    yield op("com.microsoft.QuickGelu", floats(2, 5))
    yield op("com.microsoft.QuickGelu", floats(2, 5), alpha=1.0)

    product = "com.microsoft.FusedMatMul"
    yield op(product, floats(2, 3, 4), floats(2, 5, 4), transB=1, alpha=0.25)
    yield op(product, floats(2, 4, 3), weights(4, 5), transA=1)
    yield op(product, floats(4), floats(5, 4), transA=1, transB=1)
    yield op(product, floats(2, 2, 2), floats(2, 2, 2), transBatchA=1).but(refusal="transBatchA")

    convolution = ("com.microsoft.FusedConv", floats(1, 2, 4, 4), weights(3, 2, 3, 3), weights(3))
    yield op(*convolution, floats(1, 3, 2, 2), activation="Relu")
    for activation in ("Tanh", "Sigmoid"):
        yield op(*convolution, activation=activation, pads=[1, 1, 1, 1])
    for activation, parameters in {"LeakyRelu": [0.2], "Clip": [-0.5, 1.0], "HardSigmoid": [0.3, 0.4]}.items():
        yield op(*convolution, activation=activation, activation_params=parameters)

    yield op("SimplifiedLayerNormalization", floats(2, 3, 4), weights(4), axis=-1, epsilon=0.01, opset=17)
    operands = {"x": floats(2, 3, 4), "skip": floats(2, 3, 4), "scale": weights(4), "bias": weights(4)}
    for name, rest in {"SkipLayerNormalization": "scale, bias", "SkipSimplifiedLayerNormalization": "bias"}.items():
        name = f"com.microsoft.{name}"
        yield op(name, floats(2, 3, 4), floats(3, 4), weights(4))
        yield program(name, f'y0, "", "", y1 = {name}<epsilon=0.01>(x, skip, scale, {rest})', 23, **operands)
