"""The gradients of layers, and the fused optimizers."""

from typing import Any

import tensorflow as tf
from tensorflow.python.framework import op_def_registry

from .table import Case, all_but, const, each, f32, fixed, floats, i32, i64, ints, node, program, raw

POOLS: list[dict[str, Any]] = [
    {"ksize": [1, 2, 2, 1], "strides": [1, 2, 2, 1], "padding": "VALID"},
    {"ksize": [1, 3, 2, 1], "strides": [1, 1, 2, 1], "padding": "SAME"},
]
MARGINS: dict[str, Any] = {**POOLS[1], "padding": "EXPLICIT", "explicit_paddings": [0, 0, 1, 0, 1, 1, 0, 0]}
VOLUME: dict[str, Any] = {"ksize": [1, 2, 2, 3, 1], "strides": [1, 1, 2, 2, 1], "padding": "SAME"}
STRIDED: dict[str, Any] = {"strides": [1, 2, 2, 1], "padding": "SAME"}
DILATED: dict[str, Any] = {"strides": [1] * 4, "padding": "VALID", "dilations": [1, 2, 1, 1]}
SETTINGS = {"beta1_power": 0.8, "beta2_power": 0.9, "epsilon": 0.01, "lr_power": -0.6, "l1": 0.9, "l2": 0.3}
OPTIMIZERS = [name for name in dir(raw) if name.startswith(("ResourceApply", "ResourceSparseApply"))]


def backward(name: str, forward: Any, *operands: Any) -> Case:
    """The gradients of a layer's weighted results for all its operands."""

    def build(*inputs: Any) -> Any:
        y = tf.nest.flatten(forward(*inputs))[0]
        weights = tf.reshape(tf.sin(tf.range(tf.size(y), dtype=tf.float32)), tf.shape(y))
        return tf.gradients(y, list(inputs), weights)

    return program(name, build, *operands)


def layer(gradient: str, name: str, *operands: Any, **attrs: Any) -> Case:
    return backward(gradient, lambda *inputs: node(name, *inputs, **attrs), *operands)


def coarse(*shape: int) -> Any:
    """Windows of these have several largest entries."""
    return f32(ints(*shape, low=0, high=3))


def batch_norm(version: str, is_training: bool) -> Case:
    def forward(x: Any, scale: Any, offset: Any) -> Any:
        return node(f"FusedBatchNorm{version}", x, scale, offset, [0.5, -1], [2, 0.25], is_training=is_training)

    return backward(f"FusedBatchNormGrad{version}", forward, floats(2, 2, 3, 2), floats(2), floats(2))


def optimizer(name: str, **attrs: Any) -> Case:
    """The variables after one step. The rows of a sparse step repeat."""
    arguments = op_def_registry.get(name).input_arg
    count = sum(argument.type == tf.resource.as_datatype_enum for argument in arguments)

    def build(start: Any, slots: Any, gradient: Any, indices: Any = None) -> Any:
        # The later slots are larger, so that a mean of squares exceeds the square of a mean.
        values = [start, *(slots * 9**index for index in range(count - 1))]
        handles = [raw.VarHandleOp(dtype=tf.float32, shape=[3, 2], shared_name=f"v{index}") for index in range(count)]
        given = {"grad": gradient, "delta": gradient, "indices": indices, "global_step": tf.constant(2, tf.int64)}
        rest = [given.get(x.name, SETTINGS.get(x.name, 0.2 + index / 16)) for index, x in enumerate(arguments)]

        with tf.control_dependencies([node("AssignVariableOp", *pair) for pair in zip(handles, values, strict=True)]):
            step = node(name, *handles, *rest[count:], **attrs)
        with tf.control_dependencies([step]):
            return [node("ReadVariableOp", handle, dtype=tf.float32) for handle in handles]

    step = [floats(4, 2), i64([2, 0, 2, 2])] if "Sparse" in name else [floats(3, 2)]
    return program(name, build, fixed(floats(3, 2)), fixed(floats(3, 2, low=0.5, high=1)), *step)


def on_references(start: Any, gradient: Any) -> Any:
    weights, velocity = (node("Assign", raw.VariableV2(shape=[3], dtype=tf.float32), start * gain) for gain in (1, 2))
    return node("ApplyMomentum", weights, velocity, 0.1, gradient, 0.9) * 1


CASES = [
    *[layer("MaxPoolGrad", "MaxPool", coarse(2, 4, 5, 2), **pool) for pool in (*POOLS, MARGINS)],
    backward("MaxPoolGradV2", lambda x: raw.MaxPoolV2(input=x, **POOLS[1]), floats(1, 4, 5, 2)),
    *[
        layer("MaxPoolGradWithArgmax", "MaxPoolWithArgmax", floats(2, 4, 5, 2), **POOLS[1], include_batch_in_index=flag)
        for flag in (False, True)
    ],
    *[layer("AvgPoolGrad", "AvgPool", floats(2, 4, 5, 2), **pool) for pool in POOLS],
    *all_but(
        [
            layer(
                f"{name}Grad",
                name,
                floats(1, 2, 4, 5),
                ksize=[1, 1, 3, 2],
                strides=[1, 1, 1, 2],
                padding="SAME",
                data_format="NCHW",
            )
            for name in ("MaxPool", "AvgPool")
        ],
        xla=True,
    ),
    layer("MaxPool3DGrad", "MaxPool3D", floats(2, 3, 3, 4, 2), **VOLUME),
    layer("AvgPool3DGrad", "AvgPool3D", floats(2, 3, 3, 4, 2), **VOLUME),
    *[
        layer(
            "DepthwiseConv2dNativeBackpropFilter",
            "DepthwiseConv2dNative",
            floats(2, 4, 5, depth),
            fixed(floats(2, 3, depth, 2)),
            **window,
        ).but(xla=window is DILATED)
        for depth, window in ((2, STRIDED), (33, STRIDED), (2, DILATED))
    ],
    layer(
        "Conv3DBackpropFilterV2",
        "Conv3D",
        floats(1, 3, 3, 4, 2),
        fixed(floats(2, 1, 2, 2, 3)),
        strides=VOLUME["strides"],
        padding="SAME",
    ),
    *[batch_norm(version, is_training) for version in ("", "V2", "V3") for is_training in (False, True)],
    *each(
        "SparseSegmentSumGrad SparseSegmentMeanGrad SparseSegmentSqrtNGrad",
        floats(3, 2),
        i32([3, 0, 3]),
        i32([0, 0, 2]),
        const(i32(5)),
    ),
    *[optimizer(name) for name in OPTIMIZERS],
    *[optimizer(f"ResourceApply{name}", use_nesterov=True) for name in ("Adam", "Momentum", "KerasMomentum")],
    *[optimizer(f"Resource{name}", multiply_linear_by_lr=True) for name in ("ApplyFtrl", "SparseApplyFtrlV2")],
    optimizer("ResourceApplyAdagradV2", update_slots=False),
    program("ApplyMomentum", on_references, fixed(floats(3)), floats(3)).but(top_level=True),
]
