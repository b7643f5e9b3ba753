"""Writes a Keras model as a SavedModel that computes what `predict` does."""

from collections.abc import Sequence
from typing import Any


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
    archive.add_endpoint("serve", lambda *args: model(*args, training=False), _keras_3_arguments(model))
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
