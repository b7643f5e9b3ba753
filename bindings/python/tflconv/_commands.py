"""The two commands, for an installation made by pip."""

import contextlib
import os
import signal
import sys
from collections.abc import Callable

from . import _judges, _keras, _native


def _run(main: Callable[[list[str]], int]) -> int:
    # Python would see Ctrl-C only after the command had ended.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return main(sys.argv)


def _export_keras(file: str, folder: str) -> None:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    # Standard output may be where the converted file goes.
    with contextlib.redirect_stdout(sys.stderr):
        _keras.save(_keras.load(file), folder)


def tflconv() -> int:
    return _run(lambda arguments: _native.tflconv_main(arguments, _judges, _export_keras))


def tflrun() -> int:
    return _run(_native.tflrun_main)
