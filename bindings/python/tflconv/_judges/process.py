"""Keeps a judge in a process of its own, so that its crash is a verdict and its endless loop can be stopped."""

import importlib
import multiprocessing
import os
import signal
import weakref
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

from .._arrays import Packed, pack, unpack
from .runtime import Runtime, Subject

# Importing a framework and loading a model get this much on top of the limit for a run.
_SECONDS_TO_LOAD = 300
# Waiting for longer overflows the system's timer.
_MAX_SECONDS = 2_000_000


class JudgeError(Exception):
    """Why a judge gave no results."""


class Process:
    """A model that is loaded in a runtime. The process ends with this object."""

    def __init__(self, runtime: Runtime[Subject], subject: Subject, timeout: float) -> None:
        # A fork would inherit the locks of this process's threads.
        context = multiprocessing.get_context("spawn")
        self._connection, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, runtime, subject), daemon=True)
        self._process.start()
        theirs.close()
        self._stop = weakref.finalize(self, _stop, self._process)

        self._timeout = timeout
        self.name = runtime.name
        version = self._answer(timeout + _SECONDS_TO_LOAD)
        self.name = f"{runtime.name} {version}"

    def run(self, key: str, inputs: dict[str, Packed]) -> list[tuple[str, Packed]]:
        if not self._stop.alive:
            raise JudgeError(f"{self.name} ended in an earlier run")

        try:
            self._connection.send((key, inputs))
        except OSError:
            raise self._crash() from None
        return list(self._answer(self._timeout).items())

    def _answer(self, seconds: float) -> Any:
        if not self._connection.poll(min(seconds, _MAX_SECONDS)):
            self._stop()
            raise JudgeError(f"{self.name} gave no answer in {seconds:g} s")

        try:
            answer = self._connection.recv()
        except (EOFError, OSError):
            raise self._crash() from None
        if isinstance(answer, JudgeError):
            raise answer
        return answer

    def _crash(self) -> JudgeError:
        self._stop()
        return JudgeError(f"{self.name} crashed with exit code {self._process.exitcode}")


def _stop(process: BaseProcess) -> None:
    process.kill()
    process.join()


def _serve(connection: Connection, runtime: Runtime[Subject], subject: Subject) -> None:
    """Answers with the runtime's version, and then with the outputs of each run that is asked for."""
    # Python would see Ctrl-C only after a run had ended.
    signal.signal(signal.SIGINT, signal.SIG_DFL)

    # The runtimes log from C++, past sys.stderr. What matters comes as an exception.
    nowhere = os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)

    try:
        model = runtime.load(subject)
        connection.send(importlib.import_module(runtime.package).__version__)
    except Exception as error:  # noqa: BLE001 (each runtime has classes of its own)
        connection.send(_summary(error))
        return

    # This ends with an EOFError when the command does.
    while True:
        key, inputs = connection.recv()
        try:
            outputs = model.run(key, {name: unpack(packed) for name, packed in inputs.items()})
            connection.send({name: pack(array) for name, array in outputs.items()})
        except Exception as error:  # noqa: BLE001 (each runtime has classes of its own)
            connection.send(_summary(error))


def _summary(error: Exception) -> JudgeError:
    """One printable line. TensorFlow wraps the cause in tracebacks, whose lines are indented."""
    lines = [line for line in str(error).splitlines() if line and not line[0].isspace()]
    causes = [line for line in lines if not line.endswith(":")] or [type(error).__name__]
    text = " ".join(causes)[:400].rstrip(".")
    return JudgeError("".join(character if character.isprintable() else " " for character in text))
