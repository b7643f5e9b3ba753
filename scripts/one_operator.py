"""Writes a .tflite file of one operator with LiteRT's own schema, as other converters would."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema


@dataclass
class Tensor:
    dtype: str
    shape: Sequence[int]
    scales: Any = None
    zero: int = 0
    axis: int = 0
    data: np.ndarray | None = None
    is_state: bool = False
    sparsity: Any = None
    # With this many elements to a scale, the scales are a tensor of their own.
    block: int = 0


@dataclass
class Case:
    """Without an operator, it gives its last operand. A custom operator has bytes for options."""

    name: str
    operator: str | None
    operands: Sequence[Tensor | None]
    result: Tensor
    options: Any = None
    intermediates: Sequence[Tensor] = ()
    more_results: Sequence[Tensor] = ()
    # The subgraphs from 1 on.
    callees: Sequence["Case"] = ()


def options(name: str, /, **fields: Any) -> Any:
    return getattr(schema, f"{name}OptionsT")(**fields)


def integers(*values: Any) -> Tensor:
    return Tensor("int32", np.shape(values), data=np.array(values, np.int32))


def file(case: Case) -> bytes:
    model = schema.ModelT(version=3, operatorCodes=[], buffers=[schema.BufferT()])
    model.subgraphs = [_subgraph(part, model) for part in (case, *case.callees)]
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def _subgraph(case: Case, model: Any) -> Any:
    graph = schema.SubGraphT(tensors=[], inputs=[], operators=[])

    def add(tensor: Tensor | None, may_be_input: bool = False) -> int:
        if tensor is None:
            return -1
        scales_index = add(Tensor("float16", tensor.scales.shape, data=tensor.scales)) if tensor.block else -1
        index, dtype = len(graph.tensors), getattr(schema.TensorType, tensor.dtype.upper())
        made = schema.TensorT(name=f"t{index}", type=dtype, shape=list(tensor.shape), isVariable=tensor.is_state)
        made.sparsity = tensor.sparsity

        if tensor.block:
            made.quantization = schema.QuantizationParametersT(
                detailsType=schema.QuantizationDetails.BlockwiseQuantization,
                details=schema.BlockwiseQuantizationT(scales=scales_index, zeroPoints=-1, blockSize=tensor.block),
            )
        elif tensor.scales is not None:
            scales = np.atleast_1d(tensor.scales).tolist()
            made.quantization = schema.QuantizationParametersT(
                scale=scales, zeroPoint=[tensor.zero] * len(scales), quantizedDimension=tensor.axis
            )
        if tensor.data is not None:
            made.buffer = len(model.buffers)
            model.buffers.append(schema.BufferT(data=np.frombuffer(tensor.data.tobytes(), np.uint8)))
        elif may_be_input and not tensor.is_state:
            graph.inputs.append(index)
        graph.tensors.append(made)
        return index

    inputs = [add(tensor, True) for tensor in case.operands]
    if case.operator is None:
        graph.outputs = inputs[-1:]
        return graph

    graph.outputs = [add(tensor) for tensor in (case.result, *case.more_results)]
    operator = schema.OperatorT(opcodeIndex=len(model.operatorCodes), inputs=inputs, outputs=graph.outputs)
    operator.intermediates = [add(tensor) for tensor in case.intermediates]
    graph.operators.append(operator)

    kind, is_custom = type(case.options).__name__[:-1], isinstance(case.options, bytes)
    if is_custom:
        operator.customOptions = list(case.options)
    elif hasattr(schema.BuiltinOptions2, kind):
        operator.builtinOptions2Type, operator.builtinOptions2 = getattr(schema.BuiltinOptions2, kind), case.options
    elif case.options:
        operator.builtinOptionsType, operator.builtinOptions = getattr(schema.BuiltinOptions, kind), case.options

    code = getattr(schema.BuiltinOperator, "CUSTOM" if is_custom else case.operator)
    entry = schema.OperatorCodeT(builtinCode=code, deprecatedBuiltinCode=min(code, 127))
    entry.customCode = case.operator if is_custom else None
    model.operatorCodes.append(entry)
    return graph
