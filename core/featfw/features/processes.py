"""Worker processes, which gather batches without sharing an interpreter lock.

They are plain subprocesses that exchange pickles over pipes. Unlike those of `multiprocessing`,
they do not run the user's script again, and they end by themselves when this process is killed.
They only ever save time: whatever goes wrong in one, the batch is gathered here instead.
"""

import os
import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from featfw.features.gather import Gathered, Gatherer, Order
from featfw.features.store import Store
from featfw.support.threads import serial_blas

# The import path comes first, because it is needed to find featfw.
_PROGRAM = (
    "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); "
    "from featfw.features.processes import serve; serve()"
)


class WorkerProcesses:
    """Starts workers in the background. Each takes batches from the moment that it is ready.

    A `rehearsal` is an order that each meets first, and whose result is dropped.
    """

    def __init__(
        self, gatherer: Gatherer, count: int, *, cache: bool = False, rehearsal: Order | None = None
    ) -> None:
        self._idle: SimpleQueue[subprocess.Popen[bytes]] = SimpleQueue()
        self._workers: list[subprocess.Popen[bytes]] = []
        with suppress(Exception):  # Not every plugin can be pickled, nor every Python started.
            greeting = pickle.dumps(sys.path) + pickle.dumps((gatherer, cache, rehearsal))
            for _ in range(0 if getattr(sys, "frozen", False) else count):
                self._workers.append(worker := _start_worker())
                arguments = worker, greeting, gatherer.describer.keys
                threading.Thread(target=self._greet, args=arguments, daemon=True).start()

    def gather(self, order: Order) -> Gathered | None:
        """Have an idle worker meet an order of paths. Return None if there is none, or it fails."""
        try:
            worker = self._idle.get_nowait()
        except Empty:
            return None
        paths = order._replace(sources=list(map(os.fspath, order.sources)))  # type: ignore[arg-type]
        gathered: Gathered | None = _ask(worker, pickle.dumps((os.getcwd(), paths)))  # noqa: PTH109
        if gathered is not None:
            self._idle.put(worker)
        return gathered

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
    except OSError, ValueError, EOFError, pickle.UnpicklingError:
        return None


def serve() -> None:
    """Be a worker: take a gatherer, reply with its keys, and then meet orders until input ends."""
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a plugin prints must not get among the replies.
    gatherer, cache, rehearsal = pickle.load(sys.stdin.buffer)
    gatherer.describer.import_libraries()
    store, reply = Store() if cache else None, gatherer.describer.keys
    with serial_blas:
        if rehearsal:
            gatherer.gather(rehearsal, None)
        while True:
            pickle.dump(reply, replies)
            replies.flush()
            folder, order = pickle.load(sys.stdin.buffer)
            os.chdir(folder)
            reply = gatherer.gather(order, store)
