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
