"""Extraction on an existing Dask cluster, whose workers run the same `Describer` as threads do."""

import pickle
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import cast

from featfw.features.batch import Batch
from featfw.features.describer import Describer, Photo
from featfw.support.environment import whole_number
from featfw.support.errors import FeatfwError, UnreadableImageError, UsageError, one_line
from featfw.support.threads import serial_blas

WAIT_SECONDS = 10

# An adaptive cluster starts without workers, and grows by the amount of work that is waiting.
_ASSUMED_THREADS = 16

_SAME_SETUP = "Workers need the same versions of featfw, the plugins, NumPy and Pillow as here."
_SAME_FILES = "Workers need the photos at the same absolute paths as here."


class Cluster:
    """A connection to a scheduler whose workers show with each batch that they run our code."""

    def __init__(self, address: str, describer: Describer) -> None:
        if find_spec("distributed") is None:
            raise UsageError(
                "--scheduler needs Dask. In a clone of featfw: "
                'pip install --prefer-binary ".[dask]". '
                'From its git URL: pip install --prefer-binary "featfw[dask] @ git+URL"'
            )
        from distributed import Client

        self._address = address
        self._wait = whole_number("FEATFW_SCHEDULER_WAIT", WAIT_SECONDS)
        self._describer, self._keys = describer, describer.keys
        self._pickled = pickle.dumps(describer)
        try:
            self._client = Client(address, timeout=self._wait, set_as_default=False)
        except Exception as error:
            raise UsageError(_why_unreachable(address, error)) from error
        try:
            threads = sum(self._client.nthreads().values())
            self.batches_in_flight = 2 * (threads or _ASSUMED_THREADS)
        except BaseException:
            self.close()
            raise

    def describe(self, photos: Sequence[Photo]) -> Batch:
        """Have a worker describe a batch. Files go by their path, which the worker reads."""
        if not photos:
            return self._describer.describe(photos)
        return self._run(
            [
                p._replace(name=str(Path(p.name).absolute()), content=b"") if p.is_file else p
                for p in photos
            ]
        )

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

    def _run(self, photos: list[Photo]) -> Batch:
        # As bytes, so that the scheduler needs no plugins and Dask does not search the photos.
        task = pickle.dumps(partial(_describe, self._pickled, self._keys, pickle.dumps(photos)))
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


@lru_cache(maxsize=4)
def _unpickled(describer: bytes) -> Describer:
    return cast(Describer, pickle.loads(describer))


def _describe(pickled: bytes, expected_keys: list[bytes], photos: bytes) -> Batch:
    """Describe a batch on a worker, if it would compute what the client would."""
    from distributed import get_worker

    worker = get_worker().address
    try:
        describer = _unpickled(pickled)
        keys = describer.keys
    except Exception as error:
        raise UsageError(f"On the worker {worker}: {one_line(error)} {_SAME_SETUP}") from error
    if keys != expected_keys:
        raise UsageError(f"The worker {worker} runs other code. {_SAME_SETUP} Restart them.")
    with serial_blas:
        return describer.describe([_read(describer, p, worker) for p in pickle.loads(photos)])


def _read(describer: Describer, photo: Photo, worker: str) -> Photo:
    if not photo.is_file:
        return photo
    try:
        local = describer.read(photo.name, photo.name, digest=True)
        if local.digest != photo.digest:
            raise UnreadableImageError("its content differs there")
    except UnreadableImageError as error:
        raise UsageError(
            f"The worker {worker} cannot read {photo.name} ({error}). {_SAME_FILES}"
        ) from error
    return photo._replace(content=local.content)
