"""The layers of networks."""

import itertools
from collections.abc import Iterator

import numpy as np

from .table import Case, Const, flags, floats, integers, op, weights


def cases() -> Iterator[Case]:
    for family in (convolutions, pools, norms, recurrent, attention, resizing, sampling, detection, losses):
        yield from family()


def convolutions() -> Iterator[Case]:
    yield op("Conv", floats(2, 3, 7), weights(4, 3, 3), weights(4), pads=[2, 0], dilations=[2])
    yield op("Conv", floats(1, 4, 5, 6), weights(6, 2, 3, 2), group=2, strides=[2, 1], pads=[1, 0, 1, 1])
    yield op("Conv", floats(1, 3, 5, 5), weights(6, 1, 3, 3), weights(6), group=3, pads=[1, 1, 1, 1])
    yield op("Conv", floats(1, 2, 3, 4, 4), weights(2, 1, 2, 2, 3), weights(2), group=2)
    yield op("Conv", floats(1, 2, 5), floats(3, 2, 2)).keeping(x1=[0, 1, 2])
    for mode in ("SAME_UPPER", "SAME_LOWER", "VALID"):
        yield op("Conv", floats(1, 2, 6, 7), weights(3, 2, 3, 4), auto_pad=mode, strides=[2, 3])
        yield op("ConvTranspose", floats(1, 2, 3, 2), weights(2, 3, 3, 4), auto_pad=mode, strides=[2, 3])

    yield op("ConvTranspose", floats(2, 2, 4), weights(2, 3, 4), weights(3), strides=[2], pads=[1, 1])
    yield op("ConvTranspose", floats(1, 2, 4), weights(2, 3, 5), weights(3), strides=[2], pads=[0, 3])
    yield op(
        "ConvTranspose", floats(1, 2, 3, 3), weights(2, 1, 2, 3), weights(1), strides=[2, 3], output_padding=[1, 2]
    )
    yield op("ConvTranspose", floats(1, 4, 3, 4), weights(4, 3, 3, 2), group=2, strides=[2, 1], dilations=[1, 2])
    yield op("ConvTranspose", floats(1, 3, 5), weights(3, 1, 3), group=3, strides=[2], pads=[1, 1], output_padding=[1])
    yield op("ConvTranspose", floats(1, 2, 6), weights(2, 2, 3), pads=[4, 0])
    yield op("ConvTranspose", floats(1, 1, 3, 3), weights(1, 2, 3, 3), strides=[3, 2], output_shape=[8, 8])
    yield op("ConvTranspose", floats(1, 2, 2, 2, 2), weights(2, 1, 2, 2, 2), strides=[2, 1, 2], dilations=[1, 1, 2])


def pools() -> Iterator[Case]:
    for name in ("MaxPool", "AveragePool", "LpPool"):
        yield op(name, floats(1, 2, 6, 7), kernel_shape=[3, 2], strides=[2, 2], pads=[1, 0, 1, 1])
        yield op(name, floats(2, 2, 8), kernel_shape=[3], strides=[2], ceil_mode=1)
        yield op(name, floats(1, 2, 7), kernel_shape=[2], strides=[2], pads=[1, 1], ceil_mode=1)
        yield op(name, floats(1, 1, 5, 6), kernel_shape=[2, 2], dilations=[2, 1])
        yield op(name, floats(1, 1, 5, 6), kernel_shape=[2, 3], strides=[2, 2], auto_pad="SAME_LOWER")
        yield op(name, floats(1, 2, 3, 4, 4), kernel_shape=[2, 2, 2], auto_pad="SAME_UPPER")
        yield op(f"Global{name}", floats(2, 3, 4, 2), opset=21)
    yield op(
        "AveragePool", floats(1, 2, 6), kernel_shape=[3], strides=[2], pads=[1, 1], ceil_mode=1, count_include_pad=1
    )
    yield op("MaxPool", floats(2, 2, 4, 5), kernel_shape=[2, 2], strides=[2, 2], pads=[1, 0, 0, 1], outputs=2)


def norms() -> Iterator[Case]:
    statistics = [weights(3), weights(3), weights(3), Const(floats(3, low=0.5))]
    yield op("BatchNormalization", floats(2, 3, 4), *statistics, epsilon=0.01)
    yield op("BatchNormalization", floats(4, 3), *statistics, training_mode=1, outputs=3)
    yield op("InstanceNormalization", floats(2, 3, 4, 2), weights(3), weights(3))
    yield op("GroupNormalization", floats(2, 6, 3), weights(6), weights(6), num_groups=2)
    yield op("LayerNormalization", floats(2, 3, 4), weights(3, 4), weights(4), axis=1, outputs=3)
    yield op("RMSNormalization", floats(2, 3, 4), weights(4))
    yield op("MeanVarianceNormalization", floats(2, 3, 2, 2))
    yield op("LpNormalization", floats(2, 3), p=1, axis=0, opset=21)
    yield op("LpNormalization", floats(2, 3) * np.array([[0], [1]], np.float32), opset=21)
    yield op("LRN", floats(1, 5, 2, 2), size=3, alpha=0.5, bias=2.0)


def recurrent() -> Iterator[Case]:
    lengths = np.array([4, 0, 2], np.int32)
    for (name, gates), direction in itertools.product(
        {"RNN": 1, "GRU": 3, "LSTM": 4}.items(), ("forward", "reverse", "bidirectional")
    ):
        count = 2 if direction == "bidirectional" else 1
        states = [floats(count, 3, 2) for _ in range(2 if name == "LSTM" else 1)]
        operands = [floats(4, 3, 3), weights(count, gates * 2, 3), weights(count, gates * 2, 2)]
        options = {"hidden_size": 2, "direction": direction, "outputs": 1 + len(states)}

        yield op(name, *operands, **options)  # type: ignore[arg-type]
        yield op(name, *operands, weights(count, gates * 4), lengths, *states, clip=0.8, **options)  # type: ignore[arg-type]

    gru = [floats(3, 2, 3), weights(1, 6, 3), weights(1, 6, 2), weights(1, 12)]
    yield op("GRU", *gru, hidden_size=2, linear_before_reset=1, outputs=2)
    yield op(
        "GRU",
        *gru,
        hidden_size=2,
        activations=["HardSigmoid", "LeakyRelu"],
        activation_alpha=[0.3, 0.1],
        activation_beta=[0.4],
    )

    lstm = [floats(3, 2, 3), weights(1, 8, 3), weights(1, 8, 2), weights(1, 16)]
    yield op("LSTM", *lstm, None, None, floats(1, 2, 2), weights(1, 6), hidden_size=2, outputs=3)
    yield op("LSTM", *lstm, hidden_size=2, input_forget=1)
    yield op(
        "LSTM",
        *lstm,
        hidden_size=2,
        activations=["Softsign", "Elu", "ScaledTanh"],
        activation_alpha=[0.5, 2.0],
        activation_beta=[0.7],
    )
    yield op("LSTM", *lstm, np.array([3, 4], np.int32), hidden_size=2).but(fails=True)

    x, kernel, recurrence = floats(2, 3, 4), weights(1, 2, 4), weights(1, 2, 2)
    rows = [np.zeros((2, 2), np.float32)]
    for step in range(3):
        rows.append(np.tanh(x[:, step] @ kernel.array[0].T + rows[-1] @ recurrence.array[0].T))
    expected = [np.stack(rows[1:], 1)[:, :, None], rows[-1][:, None]]
    yield op("RNN", x, kernel, recurrence, hidden_size=2, layout=1, outputs=2).but(expected=expected)


def attention() -> Iterator[Case]:
    heads = {"x0": [1], "x1": [1], "x2": [1], "x4": [1], "x5": [1]}
    query, key, value = floats(2, 4, 3, 2), floats(2, 2, 3, 2), floats(2, 2, 3, 3)
    yield op("Attention", query, key, value, is_causal=1).keeping(**heads)
    yield op("Attention", query, key, value, flags(3, 3) | np.eye(3, dtype=bool), scale=0.3).keeping(**heads)
    yield op("Attention", query, key, value, floats(3, 3), softcap=0.7).keeping(**heads)
    for mode in range(4):
        past = [floats(3, 5), floats(2, 2, 2, 2), floats(2, 2, 2, 3)]
        yield op(
            "Attention", query, key, value, *past, is_causal=0, softcap=1.5, qk_matmul_output_mode=mode, outputs=4
        ).keeping(**heads)
    yield op("Attention", query, key, value, None, *past[1:], is_causal=1, outputs=3).keeping(**heads)
    yield op("Attention", floats(2, 3, 4), floats(2, 5, 4), floats(2, 5, 6), q_num_heads=2, kv_num_heads=2)
    yield op("Attention", query, key, value, None, None, None, np.array([1, 3]), opset=24).keeping(**heads)

    positions = integers(2, 3, low=0, high=5)
    yield op("RotaryEmbedding", floats(2, 2, 3, 4), weights(5, 2), weights(5, 2), positions).keeping(x0=[3])
    waves = [floats(2, 3, 2), floats(2, 3, 2)]
    yield op("RotaryEmbedding", floats(2, 3, 12), *waves, num_heads=2, interleaved=1, rotary_embedding_dim=4).keeping(
        x0=[2]
    )


def resizing() -> Iterator[Case]:
    mappings = ("half_pixel", "pytorch_half_pixel", "half_pixel_symmetric", "align_corners", "asymmetric")
    for mode, mapping in itertools.product(("nearest", "linear", "cubic"), mappings):
        options = {"mode": mode, "coordinate_transformation_mode": mapping}
        yield op("Resize", floats(1, 2, 3, 4), None, [1.0, 1.0, 2.0, 3.0], **options)  # type: ignore[arg-type]
        yield op("Resize", floats(1, 1, 5, 4), None, [1.0, 1.0, 0.7, 1.6], **options)  # type: ignore[arg-type]
        yield op("Resize", floats(1, 1, 5, 4), None, None, np.array([1, 1, 3, 7]), **options)  # type: ignore[arg-type]
    for rounding in ("round_prefer_ceil", "floor", "ceil"):
        yield op("Resize", floats(1, 2, 4), None, [1.0, 1.0, 2.0], nearest_mode=rounding)
        yield op(
            "Resize",
            floats(1, 2, 4),
            None,
            [1.0, 1.0, 2.0],
            nearest_mode=rounding,
            coordinate_transformation_mode="asymmetric",
        )

    yield op("Resize", floats(1, 2, 5), None, [1.0, 1.0, 3.0], mode="linear")
    yield op(
        "Resize", floats(1, 1, 4, 4), None, [1.0, 1.0, 1.5, 2.0], mode="cubic", exclude_outside=1, cubic_coeff_a=-0.5
    )
    for mode in ("linear", "cubic"):
        yield op("Resize", floats(1, 1, 8, 7), None, [1.0, 1.0, 0.4, 0.6], mode=mode, antialias=1)
    yield op("Resize", floats(1, 1, 4, 6), None, None, [3, 3], axes=[2, 3], keep_aspect_ratio_policy="not_larger")
    region = [0.0, 0.0, 0.2, -0.3, 1.0, 1.0, 1.4, 0.8]
    yield op(
        "Resize",
        floats(1, 1, 4, 4),
        region,
        None,
        [1, 1, 3, 3],
        mode="linear",
        coordinate_transformation_mode="tf_crop_and_resize",
        extrapolation_value=9.0,
    ).keeping(x0=[0, 1])
    yield op("Resize", floats(1, 1, 5, 4), [1.0, 1.0, 0.6, 1.5], opset=10)
    yield op("Upsample", floats(1, 2, 2, 3), scales=[1.0, 1.0, 2.0, 2.0], mode="linear", opset=7)


def sampling() -> Iterator[Case]:
    for mode, outside, aligns in itertools.product(
        ("linear", "nearest", "cubic"), ("zeros", "border", "reflection"), (0, 1)
    ):
        grid = floats(2, 3, 2, 2, low=-1.6, high=1.6)
        yield op("GridSample", floats(2, 2, 4, 5), grid, mode=mode, padding_mode=outside, align_corners=aligns).but(
            tolerance=1e-4
        )
    yield op("GridSample", floats(1, 2, 3, 3, 4), floats(1, 2, 2, 2, 3, low=-1, high=1))
    yield op("AffineGrid", floats(2, 2, 3), np.array([2, 1, 3, 4]))
    yield op("AffineGrid", floats(1, 3, 4), [1, 1, 2, 3, 2], align_corners=1)


def detection() -> Iterator[Case]:
    corners = floats(2, 6, 2, low=0, high=1)
    boxes = np.concatenate([corners, corners + 1], -1)
    yield op("NonMaxSuppression", boxes, floats(2, 2, 6), [3], [0.4], [-0.5])
    yield op("NonMaxSuppression", boxes, floats(2, 1, 6), np.array([2**40]), [0.5], center_point_box=1)


def losses() -> Iterator[Case]:
    labels = integers(3, 2, low=0, high=4)
    for reduction in ("mean", "sum", "none"):
        yield op("NegativeLogLikelihoodLoss", floats(3, 4, 2), labels, weights(4), reduction=reduction, ignore_index=1)
    yield op("SoftmaxCrossEntropyLoss", floats(3, 4, 2), labels, outputs=2)
