"""ONNX Runtime as the judge of a source. A model that was cut also needs the package `onnx`."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .runtime import Arrays, Runtime, Signature, Source


class _Model:
    def __init__(self, source: Source) -> None:
        self._signature = source.signatures[0]
        self._session = _session(source.path)
        self._part = None

        inputs = {info.name for info in self._session.get_inputs()}
        outputs = {info.name for info in self._session.get_outputs()}
        if inputs != set(self._signature.inputs) or not outputs.issuperset(self._signature.outputs):
            self._part = _cut(source.path, self._signature)

    def run(self, key: str, inputs: Arrays) -> Arrays:
        if self._part is not None:
            # A model need not declare the types of its inner tensors, so they are those of the first arrays fed.
            _declare_inputs(self._part, inputs)
            self._session = _session(self._part.SerializeToString())
            self._part = None

        results = self._session.run(self._signature.outputs, {name: _fed(array) for name, array in inputs.items()})
        return {name: np.asarray(result) for name, result in zip(self._signature.outputs, results, strict=True)}


def _session(model: str | bytes) -> Any:
    import onnxruntime

    # Its fusions may approximate, and the model as it was written is the standard.
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def _fed(array: Any) -> Any:
    """ONNX Runtime takes strings as text."""
    if array.dtype.kind not in "OS":
        return array
    return np.array([text.decode() for text in array.flat], object).reshape(array.shape)


def _cut(path: str, signature: Signature) -> Any:
    """The nodes between the signature's inputs and its outputs, as a model without inputs."""
    import onnx

    model = onnx.load(path, format="protobuf")
    graph = model.graph
    fed = set(signature.inputs)

    # Nodes are in order, so one walk from the end finds all that is needed.
    needed = set(signature.outputs)
    for position in reversed(range(len(graph.node))):
        node = graph.node[position]
        node.output[:] = [f"{name};replaced" if name in fed else name for name in node.output]
        if needed.intersection(node.output):
            needed.update(name for name in _reads(node) if name)
        else:
            del graph.node[position]

    for position in reversed(range(len(graph.initializer))):
        if graph.initializer[position].name in fed:
            del graph.initializer[position]

    del graph.input[:], graph.output[:], graph.value_info[:]
    graph.output.extend(map(onnx.helper.make_empty_tensor_value_info, signature.outputs))

    # Before version 4, each initializer had to be listed as an input.
    model.ir_version = max(model.ir_version, 4)
    return model


def _reads(node: Any) -> Iterator[str]:
    """The tensors that a node reads, in its bodies and branches too."""
    yield from node.input
    for attribute in node.attribute:
        yield from (output.name for output in attribute.g.output)
        for inner in attribute.g.node:
            yield from _reads(inner)


def _declare_inputs(model: Any, inputs: Arrays) -> None:
    from onnx import helper

    del model.graph.input[:]
    for name, array in inputs.items():
        element_type = helper.np_dtype_to_tensor_dtype(_fed(array).dtype)
        model.graph.input.append(helper.make_tensor_value_info(name, element_type, None))


RUNTIME = Runtime("ONNX Runtime", "onnxruntime", _Model)
