"""The two commands, for an installation made by pip."""

import signal
import sys
from collections.abc import Callable

from . import _judges, _native


def _run(main: Callable[[list[str]], int]) -> int:
    # Python would see Ctrl-C only after the command had ended.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return main(sys.argv)


def tflconv() -> int:
    return _run(lambda arguments: _native.tflconv_main(arguments, _judges))


def tflrun() -> int:
    return _run(_native.tflrun_main)
