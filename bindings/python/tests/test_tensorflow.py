import numpy as np
import pytest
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
