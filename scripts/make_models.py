"""Make the samples in models/ anew. Needs requirements-tensorflow.txt."""

from pathlib import Path

import numpy as np
from samples import Arrays, Encoding, tf, trace, v1, write_graph, write_saved_model

MODELS = Path(__file__).resolve().parent.parent / "models"
RANDOM = np.random.default_rng(0)


def floats(*shape: int) -> np.ndarray:
    return RANDOM.standard_normal(shape).astype(np.float32)


def dead_value() -> None:
    def model(x: tf.Tensor, n: tf.Tensor) -> Arrays:
        def step(i: tf.Tensor, h: tf.Tensor, dead: tf.Tensor) -> tuple[tf.Tensor, ...]:
            return i + 1, tf.tanh(h) + x, tf.sin(dead) + h

        return {"y": tf.while_loop(lambda i, h, dead: i < n, step, (0, x, x))[1]}

    graph = trace(model, [tf.TensorSpec([3], name="x"), tf.TensorSpec([], tf.int32, "n")], Encoding.FUNCTIONAL)
    write_graph(MODELS / "dead_value/model.pb", graph, ["y"], [{"x": floats(3), "n": np.int32(n)} for n in (4, 0)])


def map_rows() -> None:
    def model(x: tf.Tensor) -> Arrays:
        return {"y": tf.map_fn(lambda row: row - tf.reduce_max(row), x)}

    graph = trace(model, [tf.TensorSpec([None, 3], name="x")], Encoding.FUNCTIONAL)
    graph = v1.graph_util.extract_sub_graph(graph, ["y"])  # map_fn leaves an unused constant.
    write_graph(MODELS / "map_rows/model.pb", graph, ["y"], [{"x": floats(n, 3)} for n in (5, 1)])


def collatz_frames() -> None:
    def model(start: tf.Tensor) -> Arrays:
        def step(k: tf.Tensor, steps: tf.Tensor) -> tuple[tf.Tensor, ...]:
            return tf.cond(k % 2 > 0, lambda: 3 * k + 1, lambda: k // 2), steps + 1

        return {"steps": tf.while_loop(lambda k, steps: k > 1, step, (start, 0))[1]}

    graph = trace(model, [tf.TensorSpec([], tf.int32, "start")], Encoding.TF1)
    write_graph(MODELS / "collatz_frames/model.pbtxt", graph, ["steps"], [{"start": np.int32(k)} for k in (27, 1)])


def running_average() -> None:
    module = tf.Module()
    module.average = tf.Variable([1.0, -1.0], name="average")

    def serve(samples: tf.Tensor) -> Arrays:
        def step(i: tf.Tensor) -> list[tf.Tensor]:
            module.average.assign(0.75 * module.average + 0.25 * samples[i])
            return [i + 1]

        tf.while_loop(lambda i: i < tf.shape(samples)[0], step, [0])
        return {"average": module.average.read_value()}

    signature = tf.function(serve, [tf.TensorSpec([None, 2], name="samples")], autograph=False)
    runs = [{"samples": floats(n, 2)} for n in (4, 1, 3)]
    write_saved_model(MODELS / "running_average", lambda path: tf.saved_model.save(module, path, signature), runs)


def lstm() -> None:
    """The weights are random: the model shows the conversion, and recognises nothing."""
    keras = tf.keras
    keras.utils.set_random_seed(0)
    frames = keras.Input([None, 8], name="frames")
    scores = keras.layers.Dense(3, "softmax")(keras.layers.LSTM(16)(frames))
    model = keras.Model(frames, {"scores": scores})
    runs = [{"frames": floats(*shape, 8)} for shape in ((1, 20), (3, 5))]
    write_saved_model(MODELS / "lstm", lambda path: model.export(path, verbose=False), runs)


if __name__ == "__main__":
    for make in (dead_value, map_rows, collatz_frames, running_average, lstm):
        make()
