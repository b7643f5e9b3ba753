"""Writes TensorFlow's concrete functions as a SavedModel, and a session's graph as a GraphDef."""

from collections.abc import Iterator, Mapping, Sequence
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
    tf.saved_model.save(root, folder, {key: _as_signature(function) for key, function in signatures.items()})


def _as_signature(function: Any) -> Any:
    """The function with inputs and outputs that a SavedModel accepts."""
    import tensorflow as tf

    if isinstance(function, tf.compat.v1.wrap_function(lambda: None, []).__class__):
        # What `wrap_function` made takes its placeholders in order, and has no other names than theirs.
        fed = function.inputs[: len(function.inputs) - len(function.captured_inputs)]
        args, kwargs = [tf.TensorSpec(tensor.shape, tensor.dtype, tensor.op.name) for tensor in fed], {}
    elif _is_flat(function.structured_outputs):
        return function
    else:
        args, kwargs = function.structured_input_signature

    wrapper = tf.function(lambda *args, **kwargs: flat_outputs(function(*args, **kwargs)), autograph=False)
    return wrapper.get_concrete_function(*args, **kwargs)


def flat_outputs(outputs: Any) -> Any:
    """Without nesting or None. Outputs under keys are named by their paths, as `state/0`, and others by position."""
    if _is_flat(outputs):
        return outputs
    leaves = dict(_leaves(outputs, ()))
    if isinstance(outputs, Mapping):
        return {"/".join(path): tensor for path, tensor in leaves.items()}
    return list(leaves.values())


def _is_flat(outputs: Any) -> bool:
    children = outputs.values() if isinstance(outputs, Mapping) else outputs
    if not isinstance(outputs, Mapping | list | tuple):
        return True
    return not any(child is None or isinstance(child, Mapping | list | tuple) for child in children)


def _leaves(value: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    if isinstance(value, Mapping):
        # As TensorFlow flattens a dictionary.
        for key in sorted(value):
            yield from _leaves(value[key], (*path, str(key)))
    elif isinstance(value, list | tuple):
        for position, item in enumerate(value):
            yield from _leaves(item, (*path, str(position)))
    elif value is not None:
        yield path, value


def frozen_graph(session: Any, outputs: Sequence[Any]) -> bytes:
    """What the outputs need of the session's graph, with the present values of its variables as constants."""
    import tensorflow as tf

    nodes = [tensor.op.name for tensor in outputs]
    graph = tf.compat.v1.graph_util.convert_variables_to_constants(session, session.graph.as_graph_def(), nodes)
    return bytes(graph.SerializeToString())
