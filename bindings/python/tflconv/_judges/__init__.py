"""Finds the runtimes that judge for `tflconv verify`. The extension module calls `for_source` and `for_file`.

Each gives a judge, or the reason why there is none. To judge another kind of source, write a `Runtime` for it and
add that to `_FRAMEWORKS`.
"""

from collections.abc import Sequence

from . import litert, onnx, tensorflow
from .process import JudgeError, Process
from .runtime import Signature, Source

_FRAMEWORKS = {runtime.name: runtime for runtime in (tensorflow.RUNTIME, onnx.RUNTIME)}


def for_source(
    name: str,
    path: str,
    tags: Sequence[str],
    checkpoint: str | None,
    signatures: Sequence[tuple[str, list[str], list[str]]],
    timeout: float,
) -> Process | str:
    source = Source(path, tags, checkpoint, [Signature(*signature) for signature in signatures])

    framework = _FRAMEWORKS[name]
    if not framework.is_installed():
        return f"{name} is not installed"

    # That says nothing against the file: tflconv reads graphs that today's frameworks do not.
    try:
        return Process(framework, source, timeout)
    except JudgeError as error:
        return f"{name} cannot load the source: {error}"


def for_file(path: str, timeout: float) -> Process | str:
    if not litert.RUNTIME.is_installed():
        return "LiteRT (ai-edge-litert) is not installed"

    try:
        return Process(litert.RUNTIME, path, timeout)
    except JudgeError as error:
        raise JudgeError(f"LiteRT cannot load it: {error}") from None
