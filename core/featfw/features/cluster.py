"""Extraction on an existing Dask cluster, whose workers run the same `Describer` as threads do."""

import pickle
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path
from typing import cast

from featfw.features.back_ends import BackEnd, describe_elsewhere, share_last_picture, unpickled
from featfw.features.batch import Batch
from featfw.features.describer import Describer
from featfw.features.record import Record, SharedPicture
from featfw.images.region import Region
from featfw.support.arrays import Array
from featfw.support.environment import whole_number
from featfw.support.errors import (
    FeatfwError,
    UnreadableImageError,
    UsageError,
    missing_extra,
    one_line,
)
from featfw.support.runtime import Runtime

WAIT_SECONDS = 10

# An adaptive cluster starts without workers, and grows by the amount of work that is waiting.
_ASSUMED_THREADS = 16

_SAME_SETUP = "Workers need the same versions of featfw, the plugins, NumPy and Pillow as here."
_SAME_FILES = "Workers need the photos at the same absolute paths as here."


class Cluster(BackEnd):
    """A connection to a scheduler whose workers show with each batch that they run our code."""

    def __init__(self, describer: Describer, runtime: Runtime) -> None:
        super().__init__(describer, runtime)
        if find_spec("distributed") is None:
            raise missing_extra("--scheduler needs Dask", "dask")
        from distributed import Client

        self._address = address = str(runtime.scheduler)
        self._wait = whole_number("FEATFW_SCHEDULER_WAIT", WAIT_SECONDS)
        self._keys, self._pickled = describer.keys, pickle.dumps(describer)
        try:
            self._client = Client(address, timeout=self._wait, set_as_default=False)
        except Exception as error:
            raise UsageError(_why_unreachable(address, error)) from error

    @property
    def threads(self) -> int:
        return 2 * (sum(self._client.nthreads().values()) or _ASSUMED_THREADS)

    def describe(self, records: list[Record], wanted: Array) -> Batch:
        # As bytes, so that the scheduler needs no plugins and Dask does not search the photos.
        sent = list(_to_send(records))
        task = pickle.dumps(partial(_describe, self._pickled, self._keys, sent, wanted))
        return replace(self._run(task), records=records)

    def close(self) -> None:
        """Disconnect, which cancels whatever is still queued."""
        self._client.close()

    def _await_workers(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=self._wait)
        except TimeoutError as error:
            raise UsageError(
                f"The scheduler has no workers. Start some with `dask worker {self._address}`, "
                "or give them more seconds to start in FEATFW_SCHEDULER_WAIT."
            ) from error

    def _run(self, task: bytes) -> Batch:
        try:
            future = self._client.submit(_task_runner(), task, pure=False)
            while True:
                try:
                    return cast(Batch, future.result(timeout=1))
                except TimeoutError:
                    self._await_workers()
        except FeatfwError:
            raise
        except ImportError as error:
            raise UsageError(f"{error} {_SAME_SETUP}") from error
        except Exception as error:
            raise FeatfwError(
                f"The cluster at {self._address} failed: {one_line(error)}. See its logs."
            ) from error


def _why_unreachable(address: str, error: Exception) -> str:
    if address.startswith(("tls://", "wss://")):
        return (
            f"Cannot connect securely to {address}. Check that it is running, and that Dask's "
            "settings distributed.comm.tls.ca-file, .client.cert and .client.key name your "
            f"certificates ({one_line(error.__cause__ or error)})."
        )
    return (
        f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, "
        "and give its address as tcp://HOST:8786."
    )


def _task_runner() -> Callable[[bytes], object]:
    """Return a function that even a worker without featfw can load, and so report the lack.

    Dask sends a nested function whole, but a module's function only by its name.
    """

    def run_featfw_task(task: bytes) -> object:
        from distributed import get_worker

        try:
            function = pickle.loads(task)
        except Exception as error:
            worker = get_worker().address
            raise ImportError(f"The worker {worker} cannot load featfw: {error}.") from None
        return function()

    return run_featfw_task


def _to_send(records: list[Record]) -> Iterator[Record]:
    for shared, run in groupby(records, lambda record: record.shared):
        if shared is None:
            yield from map(_whole_to_send, run)
            continue
        whole, marked = _whole_to_send(shared.whole), copy(shared.marked)
        marked.source = whole.source
        picture = SharedPicture(whole, marked)
        for record in run:
            region = Region(marked, cast(Region, record.region).index)
            yield replace(whole, region=region, shared=picture)


def _whole_to_send(record: Record) -> Record:
    """A file goes by its path, which the worker reads, and anything else by its content."""
    if record.path is not None:
        path = str(Path(record.path).absolute())
        return Record(path, path, path, known_digest=record.digest)
    return replace(record, source=b"")


def _describe(
    pickled: bytes, expected_keys: list[bytes], records: list[Record], wanted: Array
) -> Batch:
    """Describe a batch on a worker, if it would compute what the client would."""
    from distributed import get_worker

    worker = get_worker().address
    try:
        keys = unpickled(pickled).keys
    except Exception as error:
        raise UsageError(f"On the worker {worker}: {one_line(error)} {_SAME_SETUP}") from error
    if keys != expected_keys:
        raise UsageError(f"The worker {worker} runs other code. {_SAME_SETUP} Restart them.")
    share_last_picture(pickled, records)
    for record in records:
        if record.path is not None:
            _read(record, worker)
    return describe_elsewhere(pickled, records, wanted)


def _read(record: Record, worker: str) -> None:
    expected = record.digest
    try:
        record.read(max_side=0)
        if record.digest != expected:
            raise UnreadableImageError("its content differs there")
    except UnreadableImageError as error:
        raise UsageError(
            f"The worker {worker} cannot read {record.name} ({error}). {_SAME_FILES}"
        ) from error
