import os
import subprocess
import sys
import time

import numpy as np
import pytest
import tflconv
from tflconv._arrays import pack
from tflconv._judges.process import JudgeError, Process
from tflconv._judges.runtime import Runtime


def verify(*arguments, hidden=()):
    """The exit code and all that was printed, as if the packages in `hidden` were not installed."""
    program = f"import sys, tflconv._commands as c; sys.modules.update(dict.fromkeys({hidden})); sys.exit(c.tflconv())"
    command = [sys.executable, "-c", program, "verify", *arguments]
    done = subprocess.run(command, check=False, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    return done.returncode, done.stdout


def saved(folder, file):
    (folder / "model.tflite").write_bytes(file)
    return folder / "model.tflite"


def test_missing_judges_are_named(models, lstm, tmp_path):
    code, printed = verify(models / "lstm", saved(tmp_path, lstm), hidden=("tensorflow", "ai_edge_litert"))
    assert code == 0, printed
    assert "as a plain conversion: TensorFlow is not installed" in printed
    assert "The file runs in tflconv's interpreter: LiteRT (ai-edge-litert) is not installed" in printed


def test_litert_runs_a_file_with_quantized_ends(models, tmp_path):
    pytest.importorskip("ai_edge_litert")
    inputs = models / "lstm/in0.npz"
    ends = {"input_type": "int8", "output_type": "uint8"}
    file = saved(tmp_path, tflconv.convert(models / "lstm", quantize="int8", calibration=[np.load(inputs)], **ends))
    code, printed = verify(models / "lstm", file, "-i", inputs, "--atol=0.03", hidden=("tensorflow",))
    assert code == 0 and "The file runs in LiteRT" in printed and "how LiteRT runs" not in printed, printed


@pytest.mark.parametrize("model", ["running_average", "collatz_frames/model.pbtxt"])
def test_tensorflow_runs_the_source(models, tmp_path, model):
    pytest.importorskip("tensorflow")
    inputs = (models / model.split("/")[0]) / "in0.npz"
    code, printed = verify(models / model, saved(tmp_path, tflconv.convert(models / model)), "-i", inputs, "-i", inputs)
    assert code == 0 and "results agree with TensorFlow" in printed, printed


def test_tensorflow_finds_a_file_of_other_weights(tmp_path):
    tf = pytest.importorskip("tensorflow")
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        gain = tf.Variable(1.0)
        tf.identity(tf.compat.v1.placeholder(tf.float32, [2], "x") * gain, "y")
        saver = tf.compat.v1.train.Saver()
        for value, name in [(1.0, "old"), (5.0, "new")]:
            session.run(gain.assign(value))
            saver.save(session, str(tmp_path / name))

    file = saved(tmp_path, tflconv.convert(tmp_path / "old.meta", outputs=["y"]))
    code, printed = verify(tmp_path / "old.meta", file, "--checkpoint", tmp_path)
    assert code == 1 and "4 of 4 results differ from TensorFlow" in printed, printed


class Misbehaving:
    def __init__(self, _):
        pass

    def run(self, key, inputs):
        if key == "raise":
            raise ValueError("Graph error:\n  File a.py, line 3\nthe cause")
        if key == "crash":
            os._exit(7)
        if key == "hang":
            time.sleep(600)
        return inputs


@pytest.mark.parametrize(("key", "words"), [("crash", "crashed with exit code 7"), ("hang", "no answer in 2 s")])
def test_a_judge_that_misbehaves_gives_an_error(key, words):
    judge, inputs = Process(Runtime("Mock", "numpy", Misbehaving), None, 2), {"x": pack(np.float32([1]))}
    with pytest.raises(JudgeError, match="^the cause$"):
        judge.run("raise", inputs)
    assert dict(judge.run("echo", inputs)) == inputs

    with pytest.raises(JudgeError, match=words):
        judge.run(key, inputs)
    with pytest.raises(JudgeError, match="earlier run"):
        judge.run("echo", inputs)
