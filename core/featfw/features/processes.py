"""Worker processes, which describe batches without sharing an interpreter lock.

They are plain subprocesses that exchange pickles over pipes. Unlike those of `multiprocessing`,
they do not run the user's script again, and they end by themselves when this process is killed.
They only ever save time: whatever goes wrong in one, the batch is described here instead.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from featfw.features.batch import Batch
from featfw.features.describer import Describer, Photo
from featfw.support.threads import serial_blas

# The import path comes first, because it is needed to find featfw.
_PROGRAM = (
    "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); "
    "from featfw.features.processes import serve; serve()"
)


class WorkerProcesses:
    """Starts workers in the background. Each takes batches from the moment that it is ready."""

    def __init__(self, describer: Describer, count: int) -> None:
        self._idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()
        self._workers: list[subprocess.Popen[bytes]] = []
        with suppress(Exception):  # Not every plugin can be pickled, nor every Python started.
            greeting = pickle.dumps(sys.path) + pickle.dumps(describer)
            for _ in range(0 if getattr(sys, "frozen", False) else count):
                self._workers.append(worker := _start_worker())
                arguments = worker, greeting, describer.keys
                threading.Thread(target=self._greet, args=arguments, daemon=True).start()

    def describe(self, photos: Sequence[Photo]) -> Batch | None:
        """Return the batch from an idle worker, or None if there is none or it fails."""
        try:
            worker = self._idle.get_nowait()
        except Empty:
            return None
        batch: Batch | None = _ask(worker, pickle.dumps(photos))
        if batch is not None:
            self._idle.put(worker)
        return batch

    def close(self) -> None:
        """End the workers."""
        for worker in self._workers:
            worker.kill()
        for worker in self._workers:
            with suppress(OSError), worker:  # This closes its pipes, and waits for it.
                pass

    def _greet(self, worker: subprocess.Popen[bytes], greeting: bytes, keys: list[bytes]) -> None:
        if _ask(worker, greeting) == keys:  # It runs the same code on the same state.
            self._idle.put(worker)


def _start_worker() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _PROGRAM],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
    )


def _ask(worker: subprocess.Popen[bytes], message: bytes) -> Any:
    assert worker.stdin
    assert worker.stdout
    try:
        worker.stdin.write(message)
        worker.stdin.flush()
        return pickle.load(worker.stdout)
    except (OSError, ValueError, EOFError, pickle.UnpicklingError):
        return None


def serve() -> None:
    """Be a worker: take a describer, answer with its keys, and then describe until input ends."""
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a plugin prints must not get among the answers.
    describer: Describer = pickle.load(sys.stdin.buffer)
    describer.import_libraries()
    answer: object = describer.keys
    with serial_blas:
        while True:
            pickle.dump(answer, answers)
            answers.flush()
            answer = describer.describe(pickle.load(sys.stdin.buffer))
