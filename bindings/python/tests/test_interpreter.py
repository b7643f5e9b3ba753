import multiprocessing
import signal
import threading

import numpy as np
import pytest
import tflconv
from numpy.testing import assert_allclose, assert_array_equal
from tflconv import Interpreter


def placeholder_graph(folder, dtype, op="Identity"):
    path = folder / "echo.pbtxt"
    path.write_text(f"""
        node {{ name: "x" op: "Placeholder" attr {{ key: "dtype" value {{ type: {dtype} }} }}
                attr {{ key: "shape" value {{ shape {{ dim {{ size: -1 }} }} }} }} }}
        node {{ name: "y" op: "{op}" input: "x" }}""")
    return tflconv.convert(path, outputs=["y"])


def test_tensors_by_index_give_tensorflows_results(models, lstm):
    interpreter = Interpreter(model_content=lstm)
    (source,), (result,) = interpreter.get_input_details(), interpreter.get_output_details()
    for run in (0, 1):
        frames, scores = (
            np.load(models / f"lstm/in{run}.npz")["frames"],
            np.load(models / f"lstm/out{run}.npz")["scores"],
        )
        interpreter.resize_tensor_input(source["index"], frames.shape, strict=True)
        interpreter.allocate_tensors()
        assert tuple(interpreter.get_output_details()[0]["shape"]) == scores.shape
        interpreter.tensor(source["index"])()[...] = frames
        interpreter.invoke()
        assert_allclose(interpreter.get_tensor(result["index"]), scores, atol=1e-5)


def test_details_and_results_are_those_of_litert(models, lstm):
    litert = pytest.importorskip("ai_edge_litert.interpreter")
    frames, seen = np.load(models / "lstm/in1.npz")["frames"], []
    for interpreter in (litert.Interpreter(model_content=lstm), Interpreter(model_content=lstm)):
        index = interpreter.get_input_details()[0]["index"]
        interpreter.resize_tensor_input(index, frames.shape)
        interpreter.allocate_tensors()
        interpreter.set_tensor(index, frames)
        interpreter.invoke()
        details = interpreter.get_input_details() + interpreter.get_output_details()
        for entry in details:
            entry["quantization_parameters"].pop("block_size", None)
        seen.append((details, interpreter.get_signature_list(), interpreter.get_tensor(details[1]["index"])))
    np.testing.assert_equal(seen[1][:2], seen[0][:2])
    assert_allclose(seen[1][2], seen[0][2], atol=1e-5)


def test_variables_last_until_they_are_reset(models, tmp_path):
    file = tmp_path / "average.tflite"
    file.write_bytes(tflconv.convert(models / "running_average"))
    interpreter = Interpreter(file)
    for _ in range(2):
        for run in range(3):
            found = interpreter.get_signature_runner()(**np.load(models / f"running_average/in{run}.npz"))
            assert_allclose(found["average"], np.load(models / f"running_average/out{run}.npz")["average"], atol=1e-6)
        interpreter.reset_all_variables()


@pytest.mark.parametrize(
    ("dtype", "given", "expected"),
    [
        ("DT_STRING", np.array(["é", ""]), np.array(["é".encode(), b""], object)),
        ("DT_BOOL", np.array([True, False]), None),
        ("DT_INT64", np.arange(6)[::-2], None),
        ("DT_COMPLEX64", np.array([1 + 2j], np.complex64), None),
        ("DT_FLOAT", np.zeros(0, np.float32), None),
    ],
)
def test_arrays_cross_unchanged(tmp_path, dtype, given, expected):
    found = Interpreter(model_content=placeholder_graph(tmp_path, dtype)).get_signature_runner()(x=given)["y"]
    assert_array_equal(found, given if expected is None else expected, strict=True)
    assert found.flags.writeable


def test_mistakes_are_exceptions_and_leave_the_interpreter_usable(lstm):
    interpreter, frames = Interpreter(model_content=lstm), np.zeros((1, 1, 8), np.float32)
    run = interpreter.get_signature_runner()
    with pytest.raises(RuntimeError, match="allocate_tensors"):
        interpreter.invoke()
    interpreter.allocate_tensors()
    for kind, words, mistake in [
        (ValueError, "TFL3", lambda: Interpreter(model_content=b"not a model")),
        (ValueError, "damaged", lambda: Interpreter(model_content=lstm[:500])),
        (ValueError, "cannot read", lambda: Interpreter("nowhere.tflite")),
        (ValueError, "expects float32", lambda: interpreter.set_tensor(0, frames.astype(float))),
        (ValueError, "resize_tensor_input", lambda: interpreter.set_tensor(0, frames[0])),
        (ValueError, "no input or output", lambda: interpreter.get_tensor(10**6)),
        (RuntimeError, "declared as", lambda: interpreter.resize_tensor_input(0, [1, 1, 9], strict=True)),
        (ValueError, "serving_default", lambda: interpreter.get_signature_runner("predict")),
        (ValueError, "frames", lambda: run(x=frames)),
        (RuntimeError, "7", lambda: run(frames=frames[..., :7])),
    ]:
        with pytest.raises(kind, match=words):
            mistake()
    assert run(frames=frames)["scores"].sum() == pytest.approx(1)


def test_other_threads_go_on_while_a_model_runs(models):
    interpreter = Interpreter(model_content=tflconv.convert(models / "dead_value/model.pb"))
    inputs = {"x": np.ones(3, np.float32), "n": np.int32(100_000)}
    seen = threading.Event()

    def keep_running():
        for _ in range(1000):
            if not seen.is_set():
                interpreter.get_signature_runner()(**inputs)

    thread = threading.Thread(target=keep_running)
    thread.start()
    # The interpreter can be found busy only if this thread runs in the middle of an invocation.
    while thread.is_alive() and not seen.is_set():
        try:
            interpreter.reset_all_variables()
        except RuntimeError:
            seen.set()
    thread.join()
    assert seen.is_set()


def test_tensors_by_index_show_what_a_runner_left(models, lstm):
    frames, scores = np.load(models / "lstm/in1.npz")["frames"], np.load(models / "lstm/out1.npz")["scores"]
    for key in Interpreter(model_content=lstm).get_signature_list():
        interpreter, given = Interpreter(model_content=lstm), frames.copy()
        interpreter.allocate_tensors()
        returned = interpreter.get_signature_runner(key)(frames=given)["scores"]
        given[...] = returned[...] = 0

        (source,), (result,) = interpreter.get_input_details(), interpreter.get_output_details()
        assert_array_equal(interpreter.get_tensor(source["index"]), frames)
        assert_allclose(interpreter.get_tensor(result["index"]), scores, atol=1e-5)
        interpreter.invoke()
        assert_allclose(interpreter.get_tensor(result["index"]), scores, atol=1e-5)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="there is no fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_can_use_and_drop_a_threaded_interpreter(tmp_path):
    graph = tmp_path / "square.pbtxt"
    graph.write_text("""
        node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }
               attr { key: "shape" value { shape { dim { size: 256 } dim { size: 256 } } } } }
        node { name: "y" op: "MatMul" input: ["x", "x"] }""")
    file, x = tflconv.convert(graph, outputs=["y"]), np.ones((256, 256), np.float32)
    runners = [Interpreter(model_content=file, num_threads=2).get_signature_runner() for _ in range(2)]

    def use_one_and_drop_all():
        for _ in range(2):
            assert_array_equal(runners[0](x=x)["y"], 256 * x)
        runners.clear()

    for run in runners:
        run(x=x)
    child = multiprocessing.get_context("fork").Process(target=use_one_and_drop_all, daemon=True)
    child.start()
    child.join(30)
    assert child.exitcode == 0
    use_one_and_drop_all()


def test_ctrl_c_stops_a_run_and_leaves_the_interpreter_usable(models):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job starts with it ignored.
    run = Interpreter(model_content=tflconv.convert(models / "dead_value/model.pb")).get_signature_runner()
    x = np.ones(3, np.float32)
    (expected,) = run(x=x, n=np.int32(3)).values()
    threading.Timer(0.1, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        run(x=x, n=np.int32(2**31 - 1))
    (kept,) = run(x=x, n=np.int32(3)).values()
    assert_array_equal(kept, expected)


def test_an_input_takes_another_rank(tmp_path):
    interpreter = Interpreter(model_content=placeholder_graph(tmp_path, "DT_FLOAT", "Neg"))
    x = np.arange(6, dtype=np.float32).reshape(2, 3)
    interpreter.resize_tensor_input(0, x.shape)
    interpreter.allocate_tensors()
    interpreter.set_tensor(0, x)
    interpreter.invoke()
    assert_array_equal(interpreter.get_tensor(interpreter.get_output_details()[0]["index"]), -x, strict=True)


def test_every_tensor_is_described_and_constants_are_read(tmp_path):
    graph = tmp_path / "scale.pbtxt"
    graph.write_text("""
        node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
        node { name: "w" op: "Const" attr { key: "dtype" value { type: DT_FLOAT } } attr { key: "value" value {
               tensor { dtype: DT_FLOAT tensor_shape { dim { size: 2 } } float_val: [2, 3] } } } }
        node { name: "y" op: "Mul" input: ["x", "w"] }""")
    file = tflconv.convert(graph, outputs=["y"], input_shapes={"x": [2]}, metadata={"labels": b"one two"})
    assert b"one two" in file

    interpreter = Interpreter(model_content=file)
    details = interpreter.get_tensor_details()
    assert [(entry["index"], list(entry["shape"]), entry["dtype"]) for entry in details] == [
        (index, [2], np.float32) for index in range(3)
    ]
    (weights,) = (entry for entry in details if entry["name"] not in ("x", "y"))
    assert_array_equal(interpreter.get_tensor(weights["index"]), [2, 3])
