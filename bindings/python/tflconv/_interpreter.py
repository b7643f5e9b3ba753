"""The interface of LiteRT's `Interpreter`."""

from __future__ import annotations

import operator
import pathlib
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array, holds_strings, numpy_type, pack, unpack
from ._convert import Path


class _Tensor:
    """An input or an output, and its contents once it is allocated. Signatures of one subgraph share it."""

    def __init__(self, info: _native._TensorInfo) -> None:
        self.info = info
        self.key = info["key"]
        self.dtype = numpy_type(info["dtype"])
        self.holds_strings = holds_strings(self.dtype)
        self.shape = tuple(info["shape"])
        self.array: Array | None = None

    def resize(self, shape: Iterable[int]) -> None:
        if (shape := tuple(shape)) != self.shape:
            self.shape, self.array = shape, None

    def allocate(self) -> Array:
        if self.array is None:
            self.array = np.full(self.shape, b"", object) if self.holds_strings else np.zeros(self.shape, self.dtype)
        return self.array

    def contents(self) -> Array:
        if self.array is None:
            raise ValueError(f"tensor {self.key!r} has no memory: call allocate_tensors() first")
        return self.array

    def store(self, array: Array) -> None:
        self.shape, self.array = array.shape, array

    def accept(self, value: ArrayLike, key: str) -> Array:
        array = np.asarray(value)
        # NumPy has several types for strings, and any of them will do.
        fits = holds_strings(array.dtype) if self.holds_strings else array.dtype == self.dtype
        if not fits:
            raise ValueError(f"input {key!r} is {array.dtype}, but the model expects {self.dtype.name}")
        return array

    def details(self) -> dict[str, Any]:
        return _details(self.info, self.shape, self.dtype.type)


def _details(info: _native._TensorInfo, shape: Sequence[int], dtype: type) -> dict[str, Any]:
    scales, zero_points = info["scales"], info["zero_points"]
    return {
        "name": info["name"],
        "index": info["index"],
        "shape": np.array(shape, np.int32),
        "shape_signature": np.array(info["shape_signature"], np.int32),
        "dtype": dtype,
        "quantization": (scales[0], zero_points[0]) if len(scales) == len(zero_points) == 1 else (0.0, 0),
        "quantization_parameters": {
            "scales": np.array(scales, np.float32),
            "zero_points": np.array(zero_points, np.int32),
            "quantized_dimension": info["axis"],
        },
        "sparsity_parameters": {},
    }


# What LiteRT gives for the types that NumPy lacks.
_STAND_INS: dict[str, type] = {"resource": np.object_, "variant": np.object_, "i4": np.int8}


class SignatureRunner:
    """Runs one signature: call it with the inputs by name. `Interpreter.get_signature_runner` makes it."""

    def __init__(
        self, session: _native.Session, position: int, inputs: dict[str, _Tensor], outputs: dict[str, _Tensor]
    ) -> None:
        self._session = session
        self._position = position
        self._inputs = inputs
        self._outputs = outputs

    def __call__(self, /, **inputs: ArrayLike) -> dict[str, Array]:
        """Return the outputs by name. The inputs are resized to the arrays that are given."""
        if inputs.keys() != self._inputs.keys():
            raise ValueError(f"the signature takes {list(self._inputs)}, but was given {list(inputs)}")
        arrays = [tensor.accept(inputs[key], key) for key, tensor in self._inputs.items()]
        results = self._run(arrays)

        # The tensors keep copies for `get_tensor`, since the caller may change the arrays.
        for tensor, array in zip([*self._inputs.values(), *self._outputs.values()], arrays + results, strict=True):
            tensor.store(unpack(pack(array)) if tensor.holds_strings else array.copy())
        return dict(zip(self._outputs, results, strict=True))

    def get_input_details(self) -> dict[str, dict[str, Any]]:
        """By name, what `Interpreter.get_input_details` lists."""
        return {key: tensor.details() for key, tensor in self._inputs.items()}

    def get_output_details(self) -> dict[str, dict[str, Any]]:
        """By name, what `Interpreter.get_output_details` lists."""
        return {key: tensor.details() for key, tensor in self._outputs.items()}

    def _run(self, arrays: list[Array]) -> list[Array]:
        return [unpack(result) for result in self._session.run(self._position, [pack(array) for array in arrays])]


class Interpreter:
    """Runs a .tflite file, with the everyday methods of LiteRT's class of this name.

    Only inputs, outputs and constants can be read. Other threads go on while a model runs, but each needs an
    interpreter of its own. Ctrl-C stops a run.
    """

    def __init__(
        self,
        model_path: Path | None = None,
        model_content: bytes | bytearray | memoryview | None = None,
        experimental_delegates: Sequence[Any] | None = None,
        num_threads: int | None = None,
    ) -> None:
        """Load and check a file, given its path or its contents. There are no delegates."""
        if experimental_delegates:
            raise ValueError("this interpreter has no delegates")

        if model_path is not None and model_content is None:
            try:
                # Not mapped: scripts often write the file anew while an old interpreter is still about.
                model_content = pathlib.Path(model_path).read_bytes()
            except OSError as error:
                raise ValueError(f"cannot read {model_path}: {error.strerror}") from error
        elif model_path is not None or model_content is None:
            raise ValueError("give either model_path or model_content")

        self._session = _native.Session(bytes(model_content), max(num_threads or 1, 1))
        self._signatures = self._session.signatures()
        self._tensors: dict[tuple[int, int], _Tensor] = {}
        self._runners = [
            SignatureRunner(self._session, position, self._share(inputs), self._share(outputs))
            for position, (_, inputs, outputs) in enumerate(self._signatures)
        ]

        self._main = self._runners[self._session.primary()]
        self._inputs = list(self._main._inputs.values())
        self._outputs = list(self._main._outputs.values())

    def get_input_details(self) -> list[dict[str, Any]]:
        """The name, index, shape, type and quantization of each input."""
        return [tensor.details() for tensor in self._inputs]

    def get_output_details(self) -> list[dict[str, Any]]:
        """The same for each output. A shape that depends on the data is right only after `invoke`."""
        return [tensor.details() for tensor in self._outputs]

    def num_subgraphs(self) -> int:
        """The number of subgraphs: signatures, loops and branches have their own."""
        return self._session.subgraph_count()

    def get_tensor_details(self, subgraph_index: int = 0) -> list[dict[str, Any]]:
        """The same for every tensor of a subgraph. Those between the operators have their declared shapes."""
        if not 0 <= subgraph_index < self.num_subgraphs():
            raise ValueError(f"there is no subgraph {subgraph_index}; the model has {self.num_subgraphs()}")

        details = []
        for info in self._session.tensors(subgraph_index):
            known = self._tensors.get((subgraph_index, info["index"]))
            dtype = _STAND_INS.get(info["dtype"]) or numpy_type(info["dtype"]).type
            details.append(_details(info, known.shape if known else info["shape"], dtype))
        return details

    def resize_tensor_input(self, input_index: int, tensor_size: Iterable[int], strict: bool = False) -> None:
        """Give an input a new shape; then call `allocate_tensors`. With `strict`, only open sizes may change."""
        tensor = self._input(input_index)
        shape = tuple(operator.index(size) for size in tensor_size)
        if not all(0 <= size < 2**31 for size in shape):
            raise ValueError(f"{shape} is not a shape")

        declared = tensor.info["shape_signature"]
        fits = len(shape) == len(declared) and all(a in (-1, b) for a, b in zip(declared, shape, strict=True))
        if strict and not fits:
            raise RuntimeError(f"input {tensor.key!r} is declared as {declared}, and cannot become {list(shape)}")
        tensor.resize(shape)

    def allocate_tensors(self) -> None:
        """Give the inputs and outputs their memory, and the outputs their shapes."""
        shapes = self._session.output_shapes(self._main._position, [tensor.shape for tensor in self._inputs])
        for tensor, shape in zip(self._outputs, shapes, strict=True):
            tensor.resize(shape)
        for tensor in self._inputs + self._outputs:
            tensor.allocate()

    def set_tensor(self, tensor_index: int, value: ArrayLike) -> None:
        """Copy `value` to an input, whose type and shape it must have."""
        tensor = self._input(tensor_index)
        array = tensor.accept(value, tensor.key)
        if array.shape != tensor.shape:
            raise ValueError(
                f"input {tensor.key!r} has the shape {tensor.shape}, not {array.shape}: "
                "call resize_tensor_input() and allocate_tensors() first"
            )
        tensor.contents()[...] = array

    def get_tensor(self, tensor_index: int, subgraph_index: int = 0) -> Array:
        """A copy of a constant, or of an input or an output as `invoke` or a signature's runner left it."""
        if min(tensor_index, subgraph_index) >= 0 and (stored := self._session.constant(subgraph_index, tensor_index)):
            return unpack(stored)
        return self._tensor(tensor_index, subgraph_index).contents().copy()

    def tensor(self, tensor_index: int) -> Callable[[], Array]:
        """A function that gives the present array of an input or an output, without a copy."""
        return self._tensor(tensor_index).contents

    def invoke(self) -> None:
        """Compute the outputs from the inputs."""
        if any(tensor.array is None for tensor in self._inputs + self._outputs):
            raise RuntimeError("the tensors have no memory: call allocate_tensors() first")
        results = self._main._run([tensor.contents() for tensor in self._inputs])
        for tensor, array in zip(self._outputs, results, strict=True):
            tensor.store(array)

    def reset_all_variables(self) -> None:
        """Put variables, tables, recurrent state and seeded random numbers back to their start."""
        self._session.reset()

    def get_signature_list(self) -> dict[str, dict[str, list[str]]]:
        """The names of the inputs and outputs of each signature."""
        return {
            key: {"inputs": sorted(info["key"] for info in inputs), "outputs": sorted(info["key"] for info in outputs)}
            for key, inputs, outputs in self._signatures
        }

    def get_signature_runner(self, signature_key: str | None = None) -> SignatureRunner:
        """The runner of a signature: by default `serving_default`, or the only one. Runners share variables."""
        keys = [key for key, _, _ in self._signatures]
        key = signature_key or (keys[0] if len(keys) == 1 else "serving_default")
        if key not in keys:
            raise ValueError(f"there is no signature {key!r}; the model has {keys}")
        return self._runners[keys.index(key)]

    def _share(self, infos: list[_native._TensorInfo]) -> dict[str, _Tensor]:
        tensors = {}
        for info in infos:
            place = (info["subgraph"], info["index"])
            tensors[info["key"]] = self._tensors.setdefault(place, _Tensor(info))
        return tensors

    def _tensor(self, index: int, subgraph: int = 0) -> _Tensor:
        if (subgraph, index) not in self._tensors:
            known = sorted(other for place, other in self._tensors if place == subgraph)
            raise ValueError(f"tensor {index} is no input or output; those are {known}")
        return self._tensors[subgraph, index]

    def _input(self, index: int) -> _Tensor:
        if (tensor := self._tensor(index)) not in self._inputs:
            raise ValueError(f"tensor {index} is an output")
        return tensor
