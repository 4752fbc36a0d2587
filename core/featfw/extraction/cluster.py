"""Extraction on an existing Dask cluster, whose workers run the same `Job` as local threads."""

import logging
import pickle
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import lru_cache, partial
from importlib.util import find_spec
from pathlib import Path

from featfw.extraction.job import Item, Job
from featfw.support.environment import whole_number
from featfw.support.errors import FeatfwError, UsageError, one_line
from featfw.support.threads import serial_blas

WAIT_SECONDS = 10

# An adaptive cluster starts without workers, and grows by the amount of work that is waiting.
_ASSUMED_THREADS = 16

_SAME_SETUP = "Workers need the same versions of featfw, the plugins, NumPy and Pillow as here."
_SAME_FILES = "Workers need the photos at the same absolute paths as here."


class Cluster:
    """A connection to a scheduler whose workers show with each batch that they can run `job`."""

    def __init__(self, address: str, job: Job) -> None:
        if find_spec("distributed") is None:
            raise UsageError(
                '--scheduler needs Dask. In featfw\'s folder: pip install --prefer-binary ".[dask]"'
            )
        from distributed import Client

        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # Errors are raised as well.
        self._address = address
        self._wait = whole_number("FEATFW_SCHEDULER_WAIT", WAIT_SECONDS)
        self._keys = job.keys
        # `replace` drops the cached keys, so that each worker has to arrive at its own.
        self._recipe = pickle.dumps(replace(job))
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

    def complete(self, items: Iterable[Item]) -> list[Item]:
        """Finish a batch. Files go by path, and only if the cache lacks some of their outputs."""
        batch = [replace(i, content=None) if i.is_path or not i.pending else i for i in items]
        pending = [(item, str(Path(item.name).absolute())) for item in batch if item.pending]
        finished = iter(self._run(pending) if pending else ())
        return [next(finished) if item.pending else item for item in batch]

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

    def _run(self, pending: list[tuple[Item, str]]) -> list[Item]:
        # As bytes, so that the scheduler needs no plugins and Dask does not search the items.
        task = pickle.dumps(partial(_complete, self._recipe, self._keys, pickle.dumps(pending)))
        try:
            future = self._client.submit(_task_runner(), task, pure=False)
            while True:
                try:
                    return list(future.result(timeout=1))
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
def _job(recipe: bytes) -> Job:
    job: Job = pickle.loads(recipe)
    return job


def _checked_job(recipe: bytes, expected_keys: list[bytes], worker: str) -> Job:
    """Return the job, if this worker would compute what the client would."""
    try:
        job = _job(recipe)
        keys = job.keys
    except Exception as error:
        raise UsageError(f"On the worker {worker}: {one_line(error)} {_SAME_SETUP}") from error
    if keys != expected_keys:
        raise UsageError(f"The worker {worker} runs other code. {_SAME_SETUP} Restart them.")
    return job


def _complete(recipe: bytes, expected_keys: list[bytes], pending: bytes) -> list[Item]:
    from distributed import get_worker

    worker = get_worker().address
    job, items = _checked_job(recipe, expected_keys, worker), []
    with serial_blas:
        for item, path in pickle.loads(pending):
            if item.content is None:
                local = job.read(path)
                if local.digest != item.digest:
                    raise UsageError(
                        f"The worker {worker} cannot read {path} "
                        f"({local.error or 'its content differs there'}). {_SAME_FILES}"
                    )
                item.content = local.content
            items.append(job.complete(item))
    return items
