"""Stock LiteRT with its default settings, XNNPACK included, as the judge of a file."""

from .runtime import Arrays, Runtime


class _File:
    def __init__(self, path: str) -> None:
        from ai_edge_litert.interpreter import Interpreter

        self._interpreter = Interpreter(model_path=path)
        self._runners = {
            key: self._interpreter.get_signature_runner(key) for key in self._interpreter.get_signature_list()
        }

    def run(self, key: str, inputs: Arrays) -> Arrays:
        if self._runners:
            return self._runners[key](**inputs)

        # A file of an older converter has no signature, so tensors go by their own names.
        interpreter = self._interpreter
        indices = {details["name"]: details["index"] for details in interpreter.get_input_details()}
        for name, array in inputs.items():
            interpreter.resize_tensor_input(indices[name], array.shape)
        interpreter.allocate_tensors()

        for name, array in inputs.items():
            interpreter.set_tensor(indices[name], array)
        interpreter.invoke()
        return {info["name"]: interpreter.get_tensor(info["index"]) for info in interpreter.get_output_details()}


RUNTIME = Runtime("LiteRT", "ai_edge_litert", _File)
