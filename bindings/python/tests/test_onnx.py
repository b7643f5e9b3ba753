import numpy as np
import pytest
import tflconv
from test_verify import saved, verify

onnx = pytest.importorskip("onnx")


def network(path, weight=2.0):
    """A convolution, and a branch that reads its result from outside."""
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["" : 17]>
        network (float[1,2,H,W] x) => (float[1,3,H,W] y) <float[3,2,1,1] w = {{1, {weight}, 3, 4, 5, 6}}> {{
            mixed = Conv(x, w)
            positive = Relu(mixed)
            yes = Constant<value = bool {{1}}>()
            y = If(yes) <
                then_branch = a () => (float[1,3,H,W] p) {{ p = Tanh(positive) }},
                else_branch = b () => (float[1,3,H,W] q) {{ q = Neg(positive) }}
            >
        }}""")
    onnx.save(model, path)
    return path


def test_channels_come_last(tmp_path):
    file = tflconv.convert(network(tmp_path / "model.onnx"), channels_last=["x", "mixed"], outputs="mixed")
    run = tflconv.Interpreter(model_content=file).get_signature_runner()
    assert run(x=np.float32([[[[1, 10]]]]))["mixed"].tolist() == [[[[21, 43, 65]]]]


@pytest.mark.parametrize(
    ("keywords", "flags"),
    [
        ({}, []),
        ({"outputs": "positive"}, []),
        ({"inputs": "mixed"}, []),
        ({"channels_last": ["x", "y"]}, ["--channels-last=x,y"]),
    ],
)
def test_onnx_runtime_runs_the_source(tmp_path, keywords, flags):
    pytest.importorskip("onnxruntime")
    model = network(tmp_path / "model.onnx")
    code, printed = verify(model, saved(tmp_path, tflconv.convert(model, **keywords)), *flags)
    assert code == 0 and "4 results agree with ONNX Runtime" in printed, printed


def test_onnx_runtime_finds_a_file_of_other_weights(tmp_path):
    pytest.importorskip("onnxruntime")
    file = saved(tmp_path, tflconv.convert(network(tmp_path / "other.onnx", weight=-2.0)))
    code, printed = verify(network(tmp_path / "model.onnx"), file)
    assert code == 1 and "results differ from ONNX Runtime" in printed, printed


def test_a_missing_onnx_runtime_is_named(tmp_path):
    model = network(tmp_path / "model.onnx")
    code, printed = verify(model, saved(tmp_path, tflconv.convert(model)), hidden=("onnxruntime",))
    assert code == 0 and "as a plain conversion: ONNX Runtime is not installed" in printed, printed
