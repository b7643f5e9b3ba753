import enum
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pytest
import tflconv
from tflconv import Interpreter, OpsSet, Optimize, TFLiteConverter


def test_a_saved_model_converts_alike_in_every_way(models, lstm, tmp_path):
    assert TFLiteConverter.from_saved_model(str(models / "lstm")).convert() == lstm
    scripts, file = Path(sysconfig.get_path("scripts")), tmp_path / "lstm.tflite"
    subprocess.run([scripts / "tflconv", models / "lstm", "-o", file], check=True)
    assert file.read_bytes() == lstm
    assert subprocess.check_output([scripts / "tflrun", file, "-i", models / "lstm/in0.npz"]).startswith(b"scores")
    assert subprocess.call([scripts / "tflrun", tmp_path / "nowhere"]) == 1


def test_a_frozen_graph_takes_names_and_shapes(models):
    converter = TFLiteConverter.from_frozen_graph(models / "map_rows/model.pb", ["x"], ["y"], {"x": [2, 3]})
    (details,) = Interpreter(model_content=converter.convert()).get_input_details()
    assert (details["name"], list(details["shape_signature"])) == ("x", [2, 3])


def test_a_streamed_model_answers_as_the_whole_one(models, lstm):
    frames = np.random.default_rng(0).normal(size=(1, 6, 8)).astype(np.float32)
    whole = Interpreter(model_content=lstm).get_signature_runner("serving_default")(frames=frames)
    file = tflconv.convert(models / "lstm", stream={"frames": 1}, chunk=2)
    step = Interpreter(model_content=file).get_signature_runner("serving_default")
    results = [step(frames=chunk) for chunk in np.split(frames, 3, axis=1)]
    np.testing.assert_allclose(results[-1]["scores"], whole["scores"], atol=1e-5)


def test_notes_are_logged(models, caplog):
    tflconv.convert(models / "map_rows/model.pb")
    assert '"y"' in caplog.text


def test_refusals_are_exceptions(models):
    with pytest.raises(tflconv.ConverterError, match="serving_default"):
        tflconv.convert(models / "lstm", signatures="predict")
    with pytest.raises(ValueError, match="float16"):
        tflconv.convert(models / "lstm", quantize="int3")
    with pytest.raises(ValueError, match="oldest_runtime"):
        tflconv.convert(models / "lstm", oldest_runtime="1.2")


def test_the_error_is_bounded(models):
    sample = np.load(models / "lstm/in0.npz")
    scores = np.load(models / "lstm/out0.npz")["scores"]
    for options in ({"quantize": "int4", "max_error": 1e-4}, {"quantize": "int16", "keep_float": "*"}):
        file = tflconv.convert(models / "lstm", calibration=[sample], **options)
        found = Interpreter(model_content=file).get_signature_runner()(**sample)["scores"]
        np.testing.assert_allclose(found, scores, atol=1e-4)

    with pytest.raises(tflconv.ConverterError, match="8-bit integers"):
        tflconv.convert(models / "lstm", quantize="int8", calibration=[sample], integer_only=True, max_error=1e-6)


@pytest.mark.parametrize(
    "attributes",
    [
        {"inference_input_type": np.int8},
        {"quantized_input_stats": {"frames": (0, 1)}},
        {"optimizations": list(enum.Enum("Optimize", "EXPERIMENTAL_SPARSITY"))},
        {"target_spec": tflconv.TargetSpec(supported_types=[np.int16])},
    ],
)
def test_what_cannot_be_honoured_is_refused(models, attributes):
    converter = TFLiteConverter.from_saved_model(models / "lstm")
    vars(converter).update(attributes)
    with pytest.raises(ValueError):
        converter.convert()


@pytest.mark.parametrize(("mode", "types"), [("dynamic", []), ("float16", [np.float16])])
def test_optimizations_choose_how_weights_are_stored(models, lstm, mode, types):
    converter = TFLiteConverter.from_saved_model(models / "lstm")
    converter.optimizations = [Optimize.DEFAULT]
    converter.target_spec.supported_types = types
    assert converter.convert() == tflconv.convert(models / "lstm", quantize=mode) != lstm


@pytest.mark.parametrize("form", [lambda x: [x], lambda x: {"frames": x}, lambda x: ("serve", {"frames": x})])
def test_a_representative_dataset_gives_integer_ends(models, form):
    frames, scores = np.load(models / "lstm/in0.npz")["frames"], np.load(models / "lstm/out0.npz")["scores"]
    converter = TFLiteConverter.from_saved_model(models / "lstm", ["serve"])
    converter.optimizations = [Optimize.DEFAULT]
    converter.representative_dataset = lambda: [form(frames), form(-frames)]
    converter.target_spec.supported_ops = [OpsSet.TFLITE_BUILTINS_INT8]
    converter.inference_input_type, converter.inference_output_type = np.int8, np.uint8
    run = Interpreter(model_content=converter.convert()).get_signature_runner()
    scale, zero = run.get_input_details()["frames"]["quantization"]
    found = run(frames=np.clip(np.round(frames / scale + zero), -128, 127).astype(np.int8))["scores"]
    scale, zero = run.get_output_details()["scores"]["quantization"]
    assert found.dtype == np.uint8
    np.testing.assert_allclose((found.astype(int) - zero) * scale, scores, atol=0.03)
