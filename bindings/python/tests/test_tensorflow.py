import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tflconv
from numpy.testing import assert_allclose
from tflconv import Interpreter, TFLiteConverter

tf = pytest.importorskip("tensorflow")


@pytest.mark.parametrize("package", ["keras", "tf_keras"])
def test_a_keras_lstm_keeps_its_open_batch(package):
    keras = pytest.importorskip(package)
    model = keras.Sequential([keras.Input([7, 4], name="x"), keras.layers.LSTM(8), keras.layers.Dense(2)])
    converter = TFLiteConverter.from_keras_model(model)
    # What TensorFlow's converter tells its users to add.
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS, tf.lite.OpsSet.SELECT_TF_OPS]
    converter._experimental_lower_tensor_list_ops = False
    converter.inference_input_type = tf.float32
    run = Interpreter(model_content=converter.convert()).get_signature_runner()
    for batch in (1, 5):
        x = np.random.default_rng(batch).standard_normal((batch, 7, 4), np.float32)
        (found,) = run(x=x).values()
        assert_allclose(found, model(x), atol=1e-5)


@pytest.fixture(params=["keras", "tf_keras"])
def keras(request):
    return pytest.importorskip(request.param)


def converted(model):
    return Interpreter(model_content=TFLiteConverter.from_keras_model(model).convert()).get_signature_runner()


def noise(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


@pytest.mark.parametrize("batch", [None, 2])
def test_augmentation_is_off_and_the_batch_is_as_declared(keras, batch):
    layers = keras.layers
    augment = keras.Sequential([layers.RandomBrightness(0.9), layers.RandomFlip(), layers.Dropout(0.5)])
    model = keras.Sequential([keras.Input([4, 4, 3], batch, name="x"), augment, layers.Dense(2)])
    run, x = converted(model), noise(2, 4, 4, 3)
    (found,) = run(x=x).values()
    assert_allclose(found, model.predict(x, verbose=0), atol=1e-5)
    assert run.get_input_details()["x"]["shape_signature"][0] == (batch or -1)


def test_a_stateful_lstm_goes_on_from_its_state(keras):
    model = keras.Sequential([keras.Input([3, 4], 2, name="x"), keras.layers.LSTM(5, stateful=True)])
    x = noise(2, 3, 4)
    model.predict(x, verbose=0)
    run = converted(model)
    for _ in range(3):
        (found,) = run(x=x).values()
        assert_allclose(found, model.predict(x, verbose=0), atol=1e-5)


@pytest.mark.parametrize("stateful", [False, True])
def test_a_subclass_keeps_the_batch_of_its_first_call_only_for_its_state(keras, stateful):
    class Model(keras.Model):
        def __init__(self):
            super().__init__()
            self.noise, self.rnn = keras.layers.GaussianNoise(1.0), keras.layers.GRU(3, stateful=stateful)

        def build(self, shape):
            self.rnn.build(shape)

        def call(self, x):
            return self.rnn(self.noise(x))

    model, x = Model(), noise(2, 3, 4)
    model(x)
    run = converted(model)
    ((name, details),) = run.get_input_details().items()
    assert list(details["shape_signature"]) == [2 if stateful else -1, 3, 4]
    (found,) = run(**{name: x}).values()
    assert_allclose(found, model.predict(x, verbose=0), atol=1e-5)


@pytest.mark.parametrize("batch", [None, 2])
def test_ends_come_in_the_authors_order(keras, batch):
    inputs = [keras.Input([size], batch, name=name) for size, name in [(1, "speed"), (2, "angle")]]
    joined = keras.layers.Concatenate()(inputs)
    outputs = [keras.layers.Dense(size, name=name)(joined) for size, name in [(1, "yaw"), (2, "pitch"), (3, "roll")]]
    run = converted(keras.Model(inputs, outputs))
    assert list(run.get_input_details()) == ["speed", "angle"]
    assert [details["shape"][1] for details in run.get_output_details().values()] == [1, 2, 3]


def test_concrete_functions_keep_their_names_and_share_variables():
    total = tf.Variable(1.0)

    @tf.function
    def add(x):
        for item in x:
            total.assign_add(item)
        return {"total": total.read_value()}

    @tf.function
    def scale(x):
        return x * total

    functions = [function.get_concrete_function(tf.TensorSpec([None])) for function in (add, scale)]
    interpreter = Interpreter(model_content=TFLiteConverter.from_concrete_functions(functions).convert())
    x = np.array([2, 3], np.float32)
    assert interpreter.get_signature_runner("add")(x=x)["total"] == 6
    assert_allclose(interpreter.get_signature_runner("scale")(x=x)["output_0"], 6 * x)
    with pytest.raises(ValueError, match="get_concrete_function"):
        TFLiteConverter.from_concrete_functions([add])


def runner_of(converter):
    return Interpreter(model_content=converter.convert()).get_signature_runner()


@pytest.mark.parametrize("suffix", [".keras", ".h5"])
def test_a_keras_file_converts(keras, suffix, tmp_path):
    model = keras.Sequential([keras.Input([4], name="x"), keras.layers.Dense(2, "tanh")])
    path, x = tmp_path / f"model{suffix}", noise(3, 4)
    model.save(str(path))
    for file in (tflconv.convert(path), TFLiteConverter.from_keras_model_file(path).convert()):
        interpreter = Interpreter(model_content=file)
        assert list(interpreter.get_signature_list()) == ["serving_default"]
        (found,) = interpreter.get_signature_runner()(x=x).values()
        assert_allclose(found, model(x), atol=1e-5)


@pytest.mark.parametrize("suffix", [".keras", ".h5"])
def test_code_in_a_keras_file_is_not_run(keras, suffix, tmp_path):
    path = tmp_path / f"model{suffix}"
    keras.Sequential([keras.Input([4]), keras.layers.Lambda(lambda x: x + 1)]).save(str(path))
    with pytest.raises(tflconv.ConverterError, match="Lambda layer holds Python code"):
        tflconv.convert(path)

    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(tflconv.ConverterError, match="cannot load"):
        tflconv.convert(path)


def test_the_command_reads_a_keras_file(tmp_path):
    keras = pytest.importorskip("keras")
    model, x = keras.Sequential([keras.Input([4], name="x"), keras.layers.Dense(2)]), noise(3, 4)
    model.save(tmp_path / "model.keras")
    command = [Path(sys.executable).with_name("tflconv"), "--keras_model_file", "model.keras", "-o", "-"]
    file = subprocess.run(command, cwd=tmp_path, check=True, stdout=subprocess.PIPE).stdout
    (found,) = Interpreter(model_content=file).get_signature_runner()(x=x).values()
    assert_allclose(found, model(x), atol=1e-5)


@pytest.mark.parametrize(
    ("outputs", "expected"),
    [
        (lambda x: (x + 1, None, [x + 2, {"a": x + 3}]), {"output_0": 1, "output_1": 2, "output_2": 3}),
        (lambda x: {"y": x + 1, "no": None, "state": (x + 2, x + 3)}, {"y": 1, "state/0": 2, "state/1": 3}),
    ],
)
def test_nested_outputs_are_flattened(outputs, expected):
    function = tf.function(lambda x: outputs(x)).get_concrete_function(tf.TensorSpec([]))
    assert runner_of(TFLiteConverter.from_concrete_functions([function]))(x=np.float32(0)) == expected


def test_a_wrapped_graph_converts():
    with tf.Graph().as_default() as graph:
        tf.multiply(tf.compat.v1.placeholder(tf.float32, [None], "x"), 3.0, name="y")
    whole = tf.compat.v1.wrap_function(lambda: tf.import_graph_def(graph.as_graph_def(), name=""), [])
    scaled = tf.compat.v1.wrap_function(lambda x: x * tf.Variable(3.0), [tf.TensorSpec([None], name="x")])

    for function in (whole.prune("x:0", "y:0"), whole.prune(["x:0"], ["y:0"]), scaled):
        (found,) = runner_of(TFLiteConverter.from_concrete_functions([function]))(x=noise(2)).values()
        assert_allclose(found, 3 * noise(2))


def test_a_session_converts_with_its_present_variables():
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        x, factor = tf.compat.v1.placeholder(tf.float32, [None], "x"), tf.Variable(1.0)
        y = tf.while_loop(lambda i, _: i < 2, lambda i, x: (i + 1, x * factor), (0, x))[1]
        session.run(factor.initializer)
        session.run(factor.assign(3.0))
        converter = TFLiteConverter.from_session(session, [x], [tf.identity(y, "y")])
    assert_allclose(runner_of(converter)(x=noise(2))["y"], 9 * noise(2), rtol=1e-6)
