"""The interface of `tf.lite.TFLiteConverter`."""

from __future__ import annotations

import enum
import pathlib
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from . import _keras, _tensorflow
from ._convert import Mode, Path, Sample, Shapes, convert


class Optimize(enum.Enum):
    """Each of these turns quantization on. TensorFlow's own members are accepted too."""

    DEFAULT = "DEFAULT"
    OPTIMIZE_FOR_SIZE = "OPTIMIZE_FOR_SIZE"
    OPTIMIZE_FOR_LATENCY = "OPTIMIZE_FOR_LATENCY"


class OpsSet(enum.Enum):
    """A file has only builtins, so SELECT_TF_OPS changes nothing. TensorFlow's own members are accepted too."""

    TFLITE_BUILTINS = "TFLITE_BUILTINS"
    TFLITE_BUILTINS_INT8 = "TFLITE_BUILTINS_INT8"
    SELECT_TF_OPS = "SELECT_TF_OPS"
    EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8 = (
        "EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8"
    )


@dataclass
class TargetSpec:
    """What the device can run. Types are TensorFlow's or NumPy's."""

    supported_ops: Iterable[enum.Enum] | None = field(default_factory=lambda: {OpsSet.TFLITE_BUILTINS})
    supported_types: Iterable[Any] | None = field(default_factory=set)


@dataclass
class RepresentativeDataset:
    """Wraps a function that yields calibration samples. The bare function does as well."""

    input_gen: Callable[[], Iterable[Any]]


class TFLiteConverter:
    """Converts a model, as `tf.lite.TFLiteConverter` does. Make one with a `from_` method.

    Attributes:
        optimizations: `[Optimize.DEFAULT]` quantizes: to float16 if `target_spec.supported_types` has that
            type, else to int8 if there is a `representative_dataset`, and else only the weights.
        representative_dataset: A function that yields samples, each a list of inputs, a dictionary of them,
            or a signature's key and a dictionary.
        target_spec: See `TargetSpec`.
        inference_input_type: float32, or int8 or uint8 for a model that is quantized to int8.
        inference_output_type: The same for the outputs.

    TensorFlow's experimental switches may be set, and have no effect.
    """

    def __init__(self, source: Path | Callable[[str], object], **options: Any) -> None:
        """`source` is a model's path, or a function that writes one to the path that it is given."""
        self._source = source
        self._options = options
        self.optimizations: Iterable[enum.Enum] | None = set()
        self.representative_dataset: RepresentativeDataset | Callable[[], Iterable[Any]] | None = None
        self.target_spec = TargetSpec()
        self.inference_input_type: Any = np.float32
        self.inference_output_type: Any = np.float32

    @classmethod
    def from_saved_model(
        cls, saved_model_dir: Path, signature_keys: Iterable[str] | None = None, tags: Iterable[str] | None = None
    ) -> TFLiteConverter:
        """All signatures are converted, unless some are named."""
        return cls(saved_model_dir, signatures=signature_keys or (), tags=tags or ())

    @classmethod
    def from_frozen_graph(
        cls,
        graph_def_file: Path,
        input_arrays: Iterable[str],
        output_arrays: Iterable[str],
        input_shapes: Shapes | None = None,
    ) -> TFLiteConverter:
        """The GraphDef may be binary or text."""
        return cls(graph_def_file, inputs=input_arrays, outputs=output_arrays, input_shapes=input_shapes)

    @classmethod
    def from_keras_model(cls, model: Any) -> TFLiteConverter:
        """Takes a built model of Keras 2 or 3, and needs TensorFlow. The file computes what `predict` does."""
        return cls(lambda folder: _keras.save(model, folder), signatures=[_tensorflow.DEFAULT_KEY])

    @classmethod
    def from_keras_model_file(
        cls,
        model_file: Path,
        input_arrays: Iterable[str] | None = None,
        input_shapes: Shapes | None = None,
        output_arrays: Iterable[str] | None = None,
        custom_objects: Mapping[str, Any] | None = None,
    ) -> TFLiteConverter:
        """Takes a .keras or .h5 file, and needs Keras and TensorFlow."""
        converter = cls.from_keras_model(_keras.load(model_file, custom_objects))
        converter._options.update(inputs=input_arrays or (), outputs=output_arrays or (), input_shapes=input_shapes)
        return converter

    @classmethod
    def from_session(cls, sess: Any, input_tensors: Sequence[Any], output_tensors: Sequence[Any]) -> TFLiteConverter:
        """Takes a TF1 session, whose variables become constants with their present values."""
        graph = _tensorflow.frozen_graph(sess, output_tensors)
        inputs = [tensor.name.removesuffix(":0") for tensor in input_tensors]
        outputs = [tensor.name.removesuffix(":0") for tensor in output_tensors]
        # A shape that `set_shape` gave a tensor is not in the graph.
        shapes = {
            name: tensor.shape.as_list() for name, tensor in zip(inputs, input_tensors, strict=True) if tensor.shape
        }
        return cls(
            lambda path: pathlib.Path(path).write_bytes(graph), inputs=inputs, outputs=outputs, input_shapes=shapes
        )

    @classmethod
    def from_concrete_functions(cls, funcs: Sequence[Any], trackable_obj: Any = None) -> TFLiteConverter:
        """Needs TensorFlow. A single function becomes `serving_default`, and several keep their names."""
        signatures = _tensorflow.signatures_of(funcs)
        return cls(lambda folder: _tensorflow.save_functions(signatures, trackable_obj, folder))

    def convert(self) -> bytes:
        """Return the .tflite file.

        Raises:
            ConverterError: The model cannot be converted.
            ValueError: The attributes ask for what is not supported.
        """
        options = self._options | self._quantization()
        if not callable(self._source):
            return convert(self._source, **options)

        with tempfile.TemporaryDirectory(prefix="tflconv") as folder:
            path = str(pathlib.Path(folder, "model"))
            self._source(path)
            return convert(path, **options)

    def _quantization(self) -> dict[str, Any]:
        for name in ("inference_type", "quantized_input_stats", "default_ranges_stats", "post_training_quantize"):
            if getattr(self, name, None):
                raise ValueError(f"{name} is not supported: set optimizations and representative_dataset")

        types = {
            "input_type": _type_name(self.inference_input_type),
            "output_type": _type_name(self.inference_output_type),
        }
        has_integer_io = set(types.values()) != {"float32"}
        mode = self._mode(has_integer_io)
        if has_integer_io and mode != "int8":
            raise ValueError("the inference types must be float32, unless the model is quantized to int8")
        integer_only = self._ops() == {OpsSet.TFLITE_BUILTINS_INT8}
        return {"quantize": mode, "calibration": self._samples() if mode else (), "integer_only": integer_only, **types}

    def _ops(self) -> set[enum.Enum]:
        return _members(OpsSet, self.target_spec.supported_ops) - {OpsSet.SELECT_TF_OPS}

    def _mode(self, has_integer_io: bool) -> Mode | None:
        optimizations = _members(Optimize, self.optimizations)
        ops = self._ops()
        types = {_type_name(dtype) for dtype in self.target_spec.supported_types or ()}
        if unknown := types - {"float32", "float16", "int8"}:
            raise ValueError(f"supported_types may have float32, float16 and int8, but not {sorted(unknown)}")

        if ops == {OpsSet.TFLITE_BUILTINS_INT8}:
            return "int8"
        if OpsSet.EXPERIMENTAL_TFLITE_BUILTINS_ACTIVATIONS_INT16_WEIGHTS_INT8 in ops:
            return "int16"
        if not optimizations:
            return None
        if "float16" in types and "int8" not in types:
            return "float16"
        if self.representative_dataset or has_integer_io or "int8" in types:
            return "int8"
        return "dynamic"

    def _samples(self) -> Iterator[Sample]:
        generate: Any = getattr(self.representative_dataset, "input_gen", self.representative_dataset)
        if not generate:
            return

        for sample in generate():
            has_key = isinstance(sample, tuple) and len(sample) == 2 and isinstance(sample[1], dict)
            yield sample[1] if has_key else sample


def _type_name(dtype: Any) -> str:
    return "float32" if dtype is None else np.dtype(getattr(dtype, "as_numpy_dtype", dtype)).name


def _members(ours: type[enum.Enum], given: Iterable[enum.Enum] | None) -> set[enum.Enum]:
    names = {getattr(member, "name", str(member)) for member in given or ()}
    if unknown := names - set(ours.__members__):
        raise ValueError(f"{', '.join(sorted(unknown))} is not supported; there is {', '.join(ours.__members__)}")
    return {ours[name] for name in names}
