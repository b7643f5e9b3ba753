"""Writes TensorFlow's concrete functions as a SavedModel."""

from collections.abc import Sequence
from typing import Any

DEFAULT_KEY = "serving_default"


def signatures_of(functions: Sequence[Any]) -> dict[str, Any]:
    if not isinstance(functions, Sequence) or not functions or not all(hasattr(f, "graph") for f in functions):
        raise ValueError("expected a list of concrete functions: call get_concrete_function on each tf.function")
    if len(functions) == 1:
        return {DEFAULT_KEY: functions[0]}

    signatures = {function.graph.name: function for function in functions}
    if len(signatures) < len(functions):
        raise ValueError("the functions must have different names, as those become the keys of the signatures")
    return signatures


def save_functions(signatures: dict[str, Any], owner: Any, folder: str) -> None:
    import tensorflow as tf

    # Whatever the functions capture must be reachable from the root, whether or not they have an owner.
    root = tf.Module()
    root.owner = owner
    root.captured = [variable for function in signatures.values() for variable in function.variables]
    tf.saved_model.save(root, folder, signatures)
