"""Write a sample: a folder with a model, and inN.npz and outN.npz for each of TensorFlow's runs of it."""

import os
import shutil
from collections.abc import Callable, Sequence
from enum import Enum
from pathlib import Path
from typing import Any

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")

import numpy as np
import tensorflow as tf
from google.protobuf import text_format
from tensorflow.core.framework.graph_pb2 import GraphDef
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2

v1 = tf.compat.v1
Arrays = dict[str, Any]


class Encoding(Enum):
    """How a GraphDef expresses control flow."""

    FUNCTIONAL = "functional"
    LOWERED = "lowered"
    TF1 = "tf1"


def trace(function: Callable[..., Arrays], specs: Sequence[tf.TensorSpec], encoding: Encoding) -> GraphDef:
    """A graph with a placeholder for each spec, and a node for each key that `function` returns."""

    def named(*inputs: tf.Tensor) -> list[tf.Tensor]:
        return [tf.identity(value, name) for name, value in function(*inputs).items()]

    if encoding is Encoding.LOWERED:
        traced = tf.function(named, autograph=False).get_concrete_function(*specs)
        return convert_variables_to_constants_v2(traced, lower_control_flow=True).graph.as_graph_def()

    if encoding is Encoding.TF1:
        v1.disable_control_flow_v2()
    try:
        with tf.Graph().as_default() as graph:
            named(*(v1.placeholder(spec.dtype, spec.shape, spec.name) for spec in specs))
    finally:
        v1.enable_control_flow_v2()
    return graph.as_graph_def()


def write_graph(file: Path, graph: GraphDef, outputs: Sequence[str], runs: Sequence[Arrays]) -> None:
    shutil.rmtree(file.parent, ignore_errors=True)
    file.parent.mkdir(parents=True)
    is_text = file.suffix == ".pbtxt"
    file.write_bytes(text_format.MessageToBytes(graph) if is_text else graph.SerializeToString(deterministic=True))

    as_written = v1.ConfigProto(graph_options={"rewrite_options": {"disable_meta_optimizer": True}})
    with tf.Graph().as_default(), v1.Session(config=as_written) as session:
        tf.import_graph_def(graph, name="")
        fetches = {name: f"{name}:0" for name in outputs}
        write_runs(file.parent, runs, lambda run: session.run(fetches, {f"{k}:0": x for k, x in run.items()}))


def write_saved_model(folder: Path, save: Callable[[str], Any], runs: Sequence[Arrays]) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    save(str(folder))
    (folder / "fingerprint.pb").unlink()
    model = tf.saved_model.load(str(folder))
    write_runs(folder, runs, lambda run: model.signatures["serving_default"](**run))


def write_runs(folder: Path, runs: Sequence[Arrays], model: Callable[[Arrays], Arrays]) -> None:
    for index, inputs in enumerate(runs):
        np.savez(folder / f"in{index}.npz", **inputs)
        np.savez(folder / f"out{index}.npz", **model(inputs))
