"""The ops that jax2tf wrote before it used StableHLO. The cases in jax_cases/ have the many forms of each."""

from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.compiler.xla import xla_data_pb2 as numbers

from .table import Case, all_but, f32, fixed, floats, i32, ints, node, op, program


def scalar_function(function: Callable[..., Any], *dtypes: Any) -> Any:
    return tf.function(function, autograph=False).get_concrete_function(*(tf.TensorSpec([], dtype) for dtype in dtypes))


def applying(name: str, *operands: Any, **attrs: Any) -> Case:
    """As `op`, with attributes that are functions of floats. They are traced in the graph that uses them."""

    def build(*inputs: Any) -> Any:
        traced = {
            key: scalar_function(value, *[tf.float32] * value.__code__.co_argcount) if callable(value) else value
            for key, value in attrs.items()
        }
        return node(name, *inputs, **traced)

    return program(name, build, *operands)


def products() -> list[Case]:
    layout = numbers.ConvolutionDimensionNumbers(
        input_feature_dimension=1,
        input_spatial_dimensions=[2],
        kernel_input_feature_dimension=1,
        kernel_output_feature_dimension=2,
        kernel_spatial_dimensions=[0],
        output_feature_dimension=2,
        output_spatial_dimensions=[1],
    )
    convolution = (fixed(floats(2, 4, 7)), fixed(floats(3, 2, 6)), [2], [[2, 1]], [1], [2], 2)
    pairs = numbers.DotDimensionNumbers(
        lhs_contracting_dimensions=[2],
        rhs_contracting_dimensions=[0],
        lhs_batch_dimensions=[0],
        rhs_batch_dimensions=[1],
    )
    factors = (floats(2, 3, 4), floats(4, 2, 5))

    def product(name: str, operands: Any, dimensions: Any, **attrs: Any) -> Case:
        return applying(name, *operands, dimension_numbers=dimensions.SerializeToString(), precision_config="", **attrs)

    return [
        product("XlaConv", convolution, layout),
        product("XlaConvV2", convolution, layout, preferred_element_type=tf.float32),
        product("XlaDot", factors, pairs),
        product("XlaDotV2", factors, pairs, preferred_element_type=tf.float32),
        op("XlaEinsum", floats(2, 3), floats(4, 3), equation="ab,cb->ac"),
    ]


def moves() -> list[Case]:
    rows = {"index_vector_dim": 1}
    gathered = numbers.GatherDimensionNumbers(offset_dims=[1], collapsed_slice_dims=[0], start_index_map=[0], **rows)
    scattered = numbers.ScatterDimensionNumbers(
        update_window_dims=[1], inserted_window_dims=[0], scatter_dims_to_operand_dims=[0], **rows
    )
    x, ids = floats(4, 3), fixed(i32([[2], [9], [0], [2]]))
    return [
        applying("XlaGather", x, ids, [1, 2], dimension_numbers=gathered.SerializeToString(), indices_are_sorted=False),
        applying(
            "XlaScatter",
            *(x, ids, floats(4, 3)),
            update_computation=lambda a, b: a + b,
            dimension_numbers=scattered.SerializeToString(),
            indices_are_sorted=False,
        ),
        op("XlaPad", x, f32(9), [1, -1], [0, 2], [1, 0]),
        op("XlaSharding", x),
        op("XlaOptimizationBarrier", (x, ints(2))),
        op("XlaReducePrecision", x / 7, exponent_bits=8, mantissa_bits=7),
        op("XlaSort", x),
        op("XlaKeyValueSort", ints(9), floats(9)).but(outputs=1),
        applying("XlaVariadicSort", (x, -x), 0, comparator=lambda a, b, c, d: a > b, is_stable=True),
    ]


def reductions() -> list[Case]:
    x, lowest = floats(4, 6), f32(-np.inf)
    pairs = ((x, -x), (f32(0), lowest))

    def both(total: Any, largest: Any, x: Any, y: Any) -> Any:
        return total + x, tf.maximum(largest, y)

    window = ([2, 3], [2, 2])
    margins = [[0, 0], [1, 1]]
    return [
        applying("XlaReduce", x, 1.0, dimensions_to_reduce=[1], reducer=lambda a, b: a * b),
        applying("XlaVariadicReduce", *pairs, dimensions_to_reduce=[0], reducer=both),
        applying("XlaVariadicReduceV2", *pairs, dimensions_to_reduce=[1], reducer=both),
        applying("XlaReduceWindow", x, 0.0, *window, [1, 1], [1, 1], margins, computation=lambda a, b: a + b),
        applying(
            "XlaSelectAndScatter",
            *(x, *window, margins, floats(2, 3), 0.0),
            select=lambda a, b: a >= b,
            scatter=lambda a, b: a + b,
        ),
    ]


CASES = all_but([*products(), *moves(), *reductions()], xla=True)
