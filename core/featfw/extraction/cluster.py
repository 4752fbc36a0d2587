"""Extraction on an existing Dask cluster, whose workers run the same `Job` as local threads."""

import logging
import pickle
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

from featfw.extraction.job import Item, Job
from featfw.support.environment import whole_number
from featfw.support.errors import FeatfwError, UsageError, one_line
from featfw.support.threads import serial_blas

WAIT_SECONDS = 10

_SAME_SETUP = "Workers need the same versions of featfw, the plugins, NumPy and Pillow as here."
_SAME_FILES = "Workers need the photos at the same absolute paths as here."


class Cluster:
    """A connection to a scheduler whose workers have all shown that they can run `job`."""

    def __init__(self, address: str, job: Job) -> None:
        if find_spec("distributed") is None:
            raise UsageError('--scheduler needs Dask. In featfw\'s folder: pip install ".[dask]"')
        from distributed import Client

        logging.getLogger("distributed").setLevel(logging.CRITICAL)  # Errors are raised as well.
        self._address = address
        self._wait = whole_number("FEATFW_SCHEDULER_WAIT", WAIT_SECONDS)
        # `replace` drops the cached keys, so that each worker has to arrive at its own.
        self._recipe = pickle.dumps(replace(job))
        try:
            self._client = Client(address, timeout=self._wait, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UsageError(
                f"No Dask scheduler answers at {address}. Start one with `dask scheduler`, "
                "and give its address as tcp://HOST:8786."
            ) from error
        try:
            self._check_workers(job)
            self.batches_in_flight = 2 * sum(self._client.nthreads().values())
        except BaseException:
            self.close()
            raise

    def complete(self, items: Iterable[Item]) -> list[Item]:
        """Finish a batch. Files go by path, and only if the cache lacks some of their outputs."""
        batch = [replace(i, content=None) if isinstance(i.content, bytes) else i for i in items]
        pending = [(item, str(Path(item.name).absolute())) for item in batch if item.pending]
        finished = iter(self._run(pending) if pending else ())
        return [next(finished) if item.pending else item for item in batch]

    def close(self) -> None:
        """Disconnect, which cancels whatever is still queued."""
        self._client.close()

    def _check_workers(self, job: Job) -> None:
        self._await_workers()
        for worker, found in self._client.run(find_spec, "featfw").items():
            if found is None:
                raise UsageError(f"The worker {worker} does not have featfw. {_SAME_SETUP}")
        for worker, keys in self._client.run(_keys, self._recipe, on_error="return").items():
            if isinstance(keys, BaseException):
                raise UsageError(f"On the worker {worker}: {one_line(keys)} {_SAME_SETUP}")
            if keys != job.keys:
                raise UsageError(
                    f"The worker {worker} runs other code. {_SAME_SETUP} Restart them."
                )

    def _await_workers(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=self._wait)
        except TimeoutError as error:
            raise UsageError(
                f"The scheduler has no workers. Start some with `dask worker {self._address}`."
            ) from error

    def _run(self, pending: list[tuple[Item, str]]) -> list[Item]:
        try:
            # As bytes, so that the scheduler needs no plugins and Dask does not search the items.
            future = self._client.submit(_complete, self._recipe, pickle.dumps(pending), pure=False)
            while True:
                try:
                    return list(future.result(timeout=self._wait))
                except TimeoutError:
                    self._await_workers()
        except FeatfwError:
            raise
        except Exception as error:
            raise FeatfwError(
                f"The cluster at {self._address} failed: {one_line(error)}. See its logs."
            ) from error


@lru_cache(maxsize=4)
def _job(recipe: bytes) -> Job:
    job: Job = pickle.loads(recipe)
    return job


def _keys(recipe: bytes) -> list[bytes]:
    return _job(recipe).keys


def _complete(recipe: bytes, pending: bytes) -> list[Item]:
    from distributed import get_worker

    job, items = _job(recipe), []
    with serial_blas:
        for item, path in pickle.loads(pending):
            if item.content is None:
                local = job.read(path)
                if local.digest != item.digest:
                    raise UsageError(
                        f"The worker {get_worker().address} cannot read {path} "
                        f"({local.error or 'its content differs there'}). {_SAME_FILES}"
                    )
                item.content = local.content
            items.append(job.complete(item))
    return items
