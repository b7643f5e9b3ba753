"""Loads Keras files, and writes a Keras model as a SavedModel that computes what `predict` does."""

import importlib
import importlib.util
import json
import pathlib
import zipfile
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Any

from ._native import ConverterError
from ._tensorflow import flat_outputs


def is_file(path: str | PathLike[str]) -> bool:
    file = pathlib.Path(path)
    return file.suffix.lower() in (".keras", ".h5", ".hdf5") and file.is_file()


def load(path: str | PathLike[str], custom_objects: Mapping[str, Any] | None = None) -> Any:
    for needed in ("keras", "tensorflow"):
        if not importlib.util.find_spec(needed):
            raise ConverterError(f"{path}: a Keras file needs the package {needed}, which is not installed")

    # Keras, h5py and zipfile have errors of many kinds for a file that they cannot read.
    try:
        version, config = _description(path)
        # Keras runs such code as it loads, and not every release can be told not to.
        if _has_bytecode(json.loads(config)):
            raise ValueError(
                "a Lambda layer holds Python code. If you trust the file, load it in Keras and use "
                "tflconv.TFLiteConverter.from_keras_model"
            )

        # Keras 3 reads only some of the files of Keras 2.
        is_old = not version.startswith("3") and importlib.util.find_spec("tf_keras")
        keras = importlib.import_module("tf_keras" if is_old else "keras")
        return keras.models.load_model(str(path), custom_objects=custom_objects, compile=False)
    except Exception as error:
        raise ConverterError(f"{path}: cannot load the Keras model: {error}") from error


def _description(path: str | PathLike[str]) -> tuple[str, str | bytes]:
    """The version of Keras that wrote the file, and the model as JSON."""
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return json.loads(archive.read("metadata.json"))["keras_version"], archive.read("config.json")

    with importlib.import_module("h5py").File(path, "r") as file:
        if "model_config" not in file.attrs:
            raise ValueError("the file has only weights, and not the model that they belong to")
        version = file.attrs.get("keras_version", "")
        return version.decode() if isinstance(version, bytes) else version, file.attrs["model_config"]


def _has_bytecode(config: Any) -> bool:
    if isinstance(config, list):
        return any(map(_has_bytecode, config))
    if not isinstance(config, dict):
        return False
    kinds = (config.get("function_type"), config.get("output_shape_type"))
    return "lambda" in kinds or config.get("class_name") == "__lambda__" or _has_bytecode(list(config.values()))


def save(model: Any, folder: str) -> None:
    if hasattr(model, "save_spec"):
        _save_keras_2(model, folder)
    elif hasattr(model, "export"):
        _save_keras_3(model, folder)
    else:
        raise ValueError(f"expected a Keras model, not {type(model).__name__}")


def _save_keras_3(model: Any, folder: str) -> None:
    import keras

    if not model.built:
        raise ValueError("the model is not built: give it an Input, or call it once")

    # `model.export` opens the batch, and leaves `training` to each layer's default, which for augmentation is true.
    archive = keras.export.ExportArchive()
    archive.track(model)
    archive.add_endpoint("serve", lambda *args: flat_outputs(model(*args, training=False)), _keras_3_arguments(model))
    archive.write_out(folder, verbose=False)


def _keras_3_arguments(model: Any) -> list[Any]:
    import keras
    import tensorflow as tf

    def declared(tensor: Any) -> Any:
        return tf.TensorSpec(tensor.shape, tensor.dtype, tensor.name)

    if getattr(model, "inputs", None):
        inputs = model.inputs[0] if isinstance(model, keras.Sequential) else model.input
        return [keras.tree.map_structure(declared, inputs)]

    # A subclass declares nothing. It knows the shapes of its first call, whose batch binds only a stateful layer.
    config = model.get_build_config()
    if not config:
        raise ValueError("Keras has no record of the shapes of the model's inputs: call its build(input_shape)")
    shapes = [config["input_shape"]] if "input_shape" in config else list(config["shapes_dict"].values())
    keeps_batch = _is_stateful(model)

    def observed(shape: Sequence[int | None]) -> Any:
        return tf.TensorSpec(shape if keeps_batch or not shape else [None, *shape[1:]], model.input_dtype)

    return [keras.tree.map_shape_structure(observed, shape) for shape in shapes]


def _is_stateful(model: Any) -> bool:
    return any(getattr(layer, "stateful", False) for layer in model._flatten_layers())


def _save_keras_2(model: Any, folder: str) -> None:
    import tensorflow as tf

    # Keras's own signature is right, except that it opens the batch.
    has_fixed_batch = any(tensor.shape.rank and tensor.shape[0] is not None for tensor in model.inputs or ())
    if not has_fixed_batch and not _is_stateful(model):
        model.save(folder, save_format="tf", include_optimizer=False)
        return

    def serve(*args: Any, **kwargs: Any) -> dict[str, Any]:
        outputs = model(*args, **kwargs, training=False)
        if not model.output_names and isinstance(outputs, dict):
            return outputs
        tensors = tf.nest.flatten(outputs)
        names = model.output_names or [f"output_{number + 1}" for number in range(len(tensors))]
        return dict(zip(names, tensors, strict=True))

    args, kwargs = model.save_spec(dynamic_batch=False)
    signature = tf.function(serve).get_concrete_function(*args, **kwargs)
    model.save(folder, save_format="tf", include_optimizer=False, signatures=signature)
