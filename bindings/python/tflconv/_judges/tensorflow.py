"""TensorFlow as the judge of a source.

The model is loaded by TensorFlow's own means, and nothing is asked of the converter, whose faults are to show.
"""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np

from .runtime import Arrays, Model, Runtime, Signature, Source


def _load(source: Source) -> Model:
    meta, folder = _read(Path(source.path), list(source.tags))

    # A session can cut a graph anywhere, but only TF2's loader runs a signature that has no outputs.
    is_whole = all(_is_whole(signature, meta) for signature in source.signatures)
    if folder and meta.HasField("object_graph_def") and is_whole and not source.checkpoint:
        return _Functions(source, meta, folder)
    return _Session(source, meta, folder)


def _read(path: Path, tags: list[str]) -> tuple[Any, Path | None]:
    """The meta graph, and its folder if it is that of a SavedModel. The kind of file is told by its content."""
    import tensorflow as tf
    from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

    if path.is_dir():
        path = path / "saved_model.pb" if (path / "saved_model.pb").exists() else path / "saved_model.pbtxt"
    content = path.read_bytes()

    graph = tf.compat.v1.GraphDef()
    if _parse(content, graph) and graph.node and graph.node[0].op.isidentifier():
        return tf.compat.v1.MetaGraphDef(graph_def=graph), None

    model = SavedModel()
    if _parse(content, model) and any(meta.graph_def.node for meta in model.meta_graphs):
        for meta in model.meta_graphs:
            if set(meta.meta_info_def.tags) == set(tags or ["serve"]) or (not tags and len(model.meta_graphs) == 1):
                return meta, path.parent
        raise ValueError("no graph has those tags")

    meta = tf.compat.v1.MetaGraphDef()
    if _parse(content, meta) and meta.graph_def.node:
        return meta, None
    raise ValueError("it is not a GraphDef, MetaGraphDef or SavedModel")


def _parse(content: bytes, message: Any) -> bool:
    from google.protobuf import text_format
    from google.protobuf.message import DecodeError

    try:
        # Every binary node has this control code between its name and its op.
        if b"\x12" in content[:4096]:
            message.ParseFromString(content)
        else:
            text_format.Parse(content.decode(json.detect_encoding(content)), message)
    except (DecodeError, text_format.ParseError, UnicodeError):
        return False
    return True


def _is_whole(signature: Signature, meta: Any) -> bool:
    if signature.key not in meta.signature_def:
        return False
    own = meta.signature_def[signature.key]
    return set(signature.inputs) == set(own.inputs) and set(signature.outputs) <= set(own.outputs)


class _Functions:
    """The signatures of a TF2 SavedModel."""

    def __init__(self, source: Source, meta: Any, folder: Path) -> None:
        import tensorflow as tf

        self._root = tf.saved_model.load(str(folder), list(meta.meta_info_def.tags))
        self._outputs = {signature.key: signature.outputs for signature in source.signatures}

    def run(self, key: str, inputs: Arrays) -> Arrays:
        import tensorflow as tf

        results = self._root.signatures[key](**{name: tf.constant(array) for name, array in inputs.items()})
        return {name: np.asarray(results[name]) for name in self._outputs[key]}


class _Session:
    """Any graph, between any of its tensors."""

    def __init__(self, source: Source, meta: Any, folder: Path | None) -> None:
        import tensorflow as tf

        self._session = tf.compat.v1.Session(graph=tf.Graph())
        with self._session.graph.as_default():
            if folder:
                self._load_saved_model(source, meta, folder)
            else:
                self._load_graph(source, meta)

        self._tensors = {}
        for signature in source.signatures:
            own = meta.signature_def[signature.key]
            inputs = {name: self._tensor(name, own.inputs) for name in signature.inputs}
            outputs = {name: self._tensor(name, own.outputs) for name in signature.outputs}
            self._tensors[signature.key] = inputs, outputs

    def run(self, key: str, inputs: Arrays) -> Arrays:
        fed, fetched = self._tensors[key]
        results = self._session.run(fetched, {fed[name]: array for name, array in inputs.items()})
        return {name: np.asarray(result) for name, result in results.items()}

    def _tensor(self, name: str, keys: Any) -> Any:
        if name in keys:
            name = keys[name].name
        return self._session.graph.get_tensor_by_name(name if ":" in name else f"{name}:0")

    def _load_saved_model(self, source: Source, meta: Any, folder: Path) -> None:
        import tensorflow as tf

        tf.compat.v1.saved_model.load(self._session, list(meta.meta_info_def.tags), str(folder), clear_devices=True)
        if source.checkpoint:
            self._restore(meta, _prefix(source.checkpoint))

    def _load_graph(self, source: Source, meta: Any) -> None:
        import tensorflow as tf

        for node in meta.graph_def.node:
            node.device = ""
        tf.import_graph_def(meta.graph_def, name="")

        if source.checkpoint:
            self._restore(meta, _prefix(source.checkpoint))
        elif meta.HasField("saver_def"):
            self._restore(meta, _prefix(str(Path(source.path).with_suffix(""))))

        for op in self._session.graph.get_operations():
            fills_table = op.type.startswith(("InitializeTable", "LookupTableImport"))
            if fills_table and not any(_restore_behind(tensor) for tensor in op.inputs):
                self._session.run(op)

    def _restore(self, meta: Any, prefix: str) -> None:
        import tensorflow as tf

        if meta.HasField("saver_def"):
            self._session.run(meta.saver_def.restore_op_name, {meta.saver_def.filename_tensor_name: prefix})
            return

        # A plain GraphDef may still have the nodes of its saver, which know each variable's key.
        ops = self._session.graph.get_operations()
        restores = {op: _restore_behind(op.inputs[1]) for op in ops if op.type in ("Assign", "AssignVariableOp")}
        restores = {assignment: restore for assignment, restore in restores.items() if restore}
        if restores:
            self._session.run(list(restores), {restore.inputs[0]: prefix for restore in restores.values()})
            return

        reader = tf.train.load_checkpoint(prefix)
        for op in ops:
            if op.type in ("Variable", "VariableV2") and reader.has_tensor(op.name):
                value = reader.get_tensor(op.name)
                self._session.run(tf.raw_ops.Assign(ref=op.outputs[0], value=value, validate_shape=False).op)
            elif op.type == "VarHandleOp" and reader.has_tensor(op.name):
                self._session.run(tf.raw_ops.AssignVariableOp(resource=op.outputs[0], value=reader.get_tensor(op.name)))


def _restore_behind(tensor: Any) -> Any:
    """The op that reads `tensor` from a checkpoint, or None."""
    op = tensor.op
    while op.type == "Identity":
        op = op.inputs[0].op
    return op if op.type.startswith("Restore") else None


def _prefix(checkpoint: str) -> str:
    """What a restore op takes, given a prefix, one of the checkpoint's files, or its folder."""
    import tensorflow as tf

    if Path(checkpoint).is_dir():
        return tf.train.latest_checkpoint(checkpoint) or str(Path(checkpoint) / "variables")

    prefix = re.sub(r"(\.index|\.meta|(\.data)?-\d{5}-of-\d{5})$", "", checkpoint)
    old_shards = f"{prefix}-?????-of-?????"
    is_sharded = not Path(f"{prefix}.index").exists() and tf.io.gfile.glob(old_shards)
    return old_shards if is_sharded else prefix


RUNTIME = Runtime("TensorFlow", "tensorflow", _load)
