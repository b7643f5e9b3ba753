"""Convolutions, pooling, normalization, recurrent cells, decoding and quantization."""

from typing import Any

import numpy as np
import tensorflow as tf

from .table import all_but, const, each, f16, f32, fixed, floats, i32, i64, ints, node, op, positives, program

ONES, ONES_3D = [1] * 4, [1] * 5
WINDOWS: list[dict[str, Any]] = [
    {"strides": ONES, "padding": "VALID"},
    {"strides": [1, 2, 2, 1], "padding": "SAME"},
    {"strides": ONES, "padding": "EXPLICIT", "explicit_paddings": [0, 0, 1, 0, 1, 2, 0, 0]},
]
DILATED: dict[str, Any] = {"strides": ONES, "padding": "SAME", "dilations": [1, 2, 1, 1]}
CHANNELS_FIRST: dict[str, Any] = {"strides": [1, 1, 2, 2], "padding": "SAME", "data_format": "NCHW"}
# The rows and columns that each of WINDOWS leaves of 4 by 5, under a filter of 2 by 3.
RESULTS = [(3, 3), (2, 3), (4, 6)]
PADDINGS = ("VALID", "SAME")
NORMS = "FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3"
ROUNDERS = "QuantizeAndDequantizeV2 QuantizeAndDequantizeV4"


def image(channels: int = 2) -> Any:
    return floats(1, 4, 5, channels)


def weights(*shape: int) -> Any:
    return const(floats(*shape))


def statistics() -> list[Any]:
    return [floats(3), floats(3), floats(3), positives(3)]


def lstm(*steps: int) -> list[Any]:
    """The input, the two states, the weights, the three peepholes and the bias."""
    vectors = [weights(size) for size in (2, 2, 2, 8)]
    return [floats(*steps, 2, 3), floats(2, 2) * 3, floats(2, 2), weights(5, 8), *vectors]


def dequantize(dtype: Any, **attrs: Any) -> Any:
    return lambda x, low, high: node("Dequantize", tf.bitcast(x, dtype), low, high, **attrs)


CASES = [
    # Convolutions
    *[op("Conv2D", image(), weights(2, 3, 2, 3), **window) for window in (*WINDOWS, DILATED)],
    op("Conv2D", image(), fixed(floats(2, 3, 2, 3)), strides=[1, 1, 2, 1], padding="SAME"),
    op("Conv2D", fixed(image(4)), weights(2, 2, 2, 6), **WINDOWS[0]),
    op("Conv2D", fixed(image()), weights(2, 2, 1, 4), **WINDOWS[0]),
    op("Conv2D", floats(1, 2, 4, 5), weights(2, 3, 2, 3), **CHANNELS_FIRST).but(xla=True),
    *[op("DepthwiseConv2dNative", image(), weights(2, 3, 2, 2), **window) for window in WINDOWS],
    op("DepthwiseConv2dNative", image(), weights(2, 3, 2, 1), **DILATED).but(xla=True),
    op("DepthwiseConv2dNative", floats(1, 2, 4, 5), weights(2, 3, 2, 2), **CHANNELS_FIRST).but(xla=True),
    *[
        op("Conv3D", floats(1, 3, 3, 4, 2), weights(2, 1, 2, 2, 2), strides=[1, 2, 1, 2, 1], padding=x)
        for x in PADDINGS
    ],
    op(
        "Conv3D",
        floats(1, 4, 2, 3, 1),
        weights(2, 1, 2, 1, 2),
        strides=ONES_3D,
        padding="SAME",
        dilations=[1, 2, 1, 1, 1],
    ).but(xla=True),
    op(
        "Conv3D",
        fixed(floats(1, 4, 2, 2, 3)),
        weights(2, 1, 2, 2, 2),
        strides=ONES_3D,
        padding="VALID",
        data_format="NCDHW",
    ).but(xla=True),
    *[
        case
        for window, size in zip(WINDOWS, RESULTS, strict=True)
        for case in (
            op("Conv2DBackpropInput", [1, 4, 5, 2], weights(2, 3, 2, 3), floats(1, *size, 3), **window),
            op("DepthwiseConv2dNativeBackpropInput", [1, 4, 5, 2], weights(2, 3, 2, 2), floats(1, *size, 4), **window),
            op("Conv2DBackpropFilter", image(), [2, 3, 2, 3], floats(1, *size, 3), **window),
        )
    ],
    op("Conv2DBackpropInput", fixed(i32([1, 4, 5, 2])), weights(2, 3, 2, 3), floats(1, 2, 3, 3), **WINDOWS[1]),
    op("Conv2DBackpropInput", [4, 5], weights(2, 3, 2, 3), floats(1, 3, 3, 3), **WINDOWS[0]),
    op("Conv2DBackpropInput", [1, 4, 5, 2], weights(2, 3, 2, 3), image(3), **DILATED).but(xla=True),
    op("Conv2DBackpropInput", [1, 2, 4, 5], weights(2, 3, 2, 3), floats(1, 3, 2, 3), **CHANNELS_FIRST).but(xla=True),
    op("Conv2DBackpropFilter", image(), [2, 3, 2, 3], image(3), **DILATED).but(xla=True),
    op(
        "Conv3DBackpropInputV2",
        [1, 3, 2, 4, 2],
        weights(2, 1, 3, 2, 2),
        floats(1, 2, 2, 2, 2),
        strides=[1, 2, 1, 2, 1],
        padding="SAME",
    ),
    op(
        "Conv3DBackpropInputV2",
        [1, 3, 2, 3, 1],
        weights(2, 1, 2, 1, 2),
        floats(1, 2, 2, 2, 2),
        strides=ONES_3D,
        padding="VALID",
    ),
    # Pooling and patches
    *[op("MaxPool", image(), ksize=[1, 2, 3, 1], **window) for window in WINDOWS],
    *[op("AvgPool", image(), ksize=[1, 2, 3, 1], **window) for window in WINDOWS[:2]],
    *all_but(each("MaxPool AvgPool", floats(1, 2, 4, 5), ksize=[1, 1, 2, 3], **CHANNELS_FIRST), xla=True),
    op("MaxPool", ints(1, 3, 3, 1, low=0, high=256, dtype=np.uint8), ksize=[1, 2, 2, 1], **WINDOWS[0]),
    op("MaxPool", ints(1, 4, 5, 1), ksize=[1, 2, 3, 1], **WINDOWS[2]),
    op("MaxPool", ints(1, 4, 5, 2, dtype=np.int64) - 2**40, ksize=[1, 2, 3, 1], **WINDOWS[1]),
    op("MaxPoolWithArgmax", ints(1, 3, 3, 2), ksize=[1, 2, 2, 1], **WINDOWS[1]),
    op("MaxPoolV2", image(), [1, 3, 2, 1], [1, 2, 1, 1], padding="SAME"),
    *[
        case
        for x in PADDINGS
        for case in each(
            "MaxPool3D AvgPool3D", floats(2, 3, 3, 4, 1), ksize=[1, 2, 2, 3, 1], strides=[1, 2, 1, 2, 1], padding=x
        )
    ],
    op("MaxPoolWithArgmax", floats(2, 4, 5, 2), ksize=[1, 2, 3, 1], **WINDOWS[1]),
    op(
        "MaxPoolWithArgmax",
        f32(ints(2, 3, 3, 1, low=0, high=2)),
        ksize=[1, 2, 2, 1],
        include_batch_in_index=True,
        **WINDOWS[0],
    ),
    *[
        op("Dilation2D", image(), weights(2, 2, 2), strides=[1, 1, 2, 1], rates=[1, 2, 1, 1], padding=x)
        for x in PADDINGS
    ],
    *[
        op("ExtractImagePatches", image(), ksizes=[1, 2, 2, 1], strides=[1, 1, 2, 1], rates=[1, 2, 1, 1], padding=x)
        for x in PADDINGS
    ],
    *[
        op("ExtractVolumePatches", ints(1, 3, 2, 3, 2), ksizes=[1, 2, 1, 2, 1], strides=[1, 2, 1, 1, 1], padding=x)
        for x in PADDINGS
    ],
    op("SpaceToDepth", floats(1, 2, 4, 3), block_size=2),
    op("DepthToSpace", ints(1, 1, 2, 8), block_size=2),
    op("SpaceToDepth", floats(1, 3, 2, 4), block_size=2, data_format="NCHW").but(xla=True),
    op("DepthToSpace", floats(1, 8, 1, 2), block_size=2, data_format="NCHW").but(xla=True),
    op("SpaceToBatch", image(), [[0, 2], [1, 0]], block_size=2),
    op("BatchToSpace", floats(4, 2, 2, 1), [[0, 1], [1, 0]], block_size=2),
    op("SpaceToBatchND", image(), [2, 3], fixed(i64([[0, 0], [1, 0]]))),
    op("SpaceToBatchND", floats(2, 5, 2), [3], [[1, 0]]),
    op("BatchToSpaceND", floats(6, 2, 2, 1), [2, 3], fixed(i32([[1, 0], [0, 2]]))),
    op("BatchToSpaceND", floats(6, 2, 2), [3], [[1, 0]]),
    # Normalization. The sixth output is scratch space.
    *all_but(each(NORMS, floats(2, 2, 2, 3), *statistics(), is_training=False, epsilon=0.01), outputs=3),
    *all_but(each(NORMS, floats(2, 2, 2, 3), *statistics()), outputs=5),
    op("FusedBatchNormV3", floats(2, 3, 2, 2), *statistics(), exponential_avg_factor=0.25, data_format="NCHW").but(
        outputs=5
    ),
    op("FusedBatchNormV3", f16(floats(1, 2, 2, 3)), *statistics(), is_training=False).but(outputs=1, tolerance=2e-3),
    *[
        op(
            "BatchNormWithGlobalNormalization",
            floats(1, 2, 2, 3),
            floats(3),
            positives(3),
            floats(3),
            floats(3),
            variance_epsilon=0.01,
            scale_after_normalization=x,
        )
        for x in (False, True)
    ],
    op("LRN", floats(1, 1, 2, 8)),
    op("LRN", floats(1, 1, 2, 5), depth_radius=1, bias=2.0, alpha=0.3, beta=0.75),
    # Cells and decoding
    op("LSTMBlockCell", *lstm()),
    op("LSTMBlockCell", *lstm(), forget_bias=0.5, cell_clip=-1.0, use_peephole=True),
    *each("BlockLSTM BlockLSTMV2", i64(3), *lstm(3)),
    *each("BlockLSTM BlockLSTMV2", const(i64(3)), *lstm(3), cell_clip=0.5, use_peephole=True),
    # Past the length, only the cell state and the output are defined.
    program("BlockLSTM", lambda *x: node("BlockLSTM", *x)[1::5], i64(2), *lstm(3)),
    op("GRUBlockCell", floats(2, 3), floats(2, 2), weights(5, 4), weights(5, 2), weights(4), weights(2)),
    op("CTCGreedyDecoder", floats(6, 2, 3), i32([6, 4])),
    op("CTCGreedyDecoder", floats(6, 3, 3), i32([5, 0, 6]), merge_repeated=True, blank_index=0),
    op("CTCGreedyDecoder", floats(3, 1, 3), i32([3]), blank_index=3).but(fails=True),
    # Quantization
    op("FakeQuantWithMinMaxArgs", floats(12) * 4, min=-5.0, max=6.0),
    op("FakeQuantWithMinMaxArgs", floats(12) * 4),
    op("FakeQuantWithMinMaxArgs", floats(12), min=-0.9, max=1.3, num_bits=4, narrow_range=True),
    op("FakeQuantWithMinMaxArgs", floats(12), min=0.5, max=1.7),
    op("FakeQuantWithMinMaxVars", floats(12), -1.1, 1.5),
    op("FakeQuantWithMinMaxVars", floats(12), f32(-1.7), f32(-0.2), num_bits=3),
    op("FakeQuantWithMinMaxVarsPerChannel", floats(4, 3), f32([-1, 0, -0.3]), f32([1.2, 0, 1.9]), narrow_range=True),
    op("QuantizeAndDequantize", floats(12)),
    op(
        "QuantizeAndDequantize",
        f32([-2, -0.5, 0.5, 1.5, 2.5, 9]),
        num_bits=3,
        range_given=True,
        input_min=-4.0,
        input_max=3.0,
    ),
    *each(ROUNDERS, floats(12), 0.0, 0.0),
    *each(ROUNDERS, positives(12), f32(0), f32(2), range_given=True, signed_input=False, num_bits=4),
    *each(
        ROUNDERS,
        f32([-2.5, -0.5, 0.5, 1.5, 9]),
        -3.0,
        3.0,
        range_given=True,
        num_bits=3,
        narrow_range=True,
        round_mode="HALF_UP",
    ),
    *each(ROUNDERS, floats(2, 3, 2), [0.0] * 3, [0.0] * 3, axis=1),
    op("QuantizeAndDequantizeV3", floats(12), f32(-1), f32(1.5), 5),
    op("QuantizeAndDequantizeV3", floats(2, 4), f32([-1, -2]), f32([1.5, 0.5]), 4, axis=0, narrow_range=True),
    *[
        program(
            "Dequantize", dequantize(quantized, mode=mode), ints(6, low=0, high=256).astype(plain), f32(-1.3), f32(2)
        )
        for plain, quantized in ((np.uint8, tf.quint8), (np.int8, tf.qint8))
        for mode in ("MIN_COMBINED", "MIN_FIRST", "SCALED")
    ],
    program(
        "Dequantize",
        dequantize(tf.qint8, mode="SCALED", axis=1, narrow_range=True),
        ints(3, 2, dtype=np.int8),
        f32([-3, -1]),
        f32([1, 2]),
    ),
]
