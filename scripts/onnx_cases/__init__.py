"""The cases of ONNX ops that record_onnx.py records. `table` has the notation."""

FAMILIES = ("tensors", "layers", "programs", "layouts", "fused", "quantized")
