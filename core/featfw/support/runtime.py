"""How a job runs and how long it takes, as opposed to what it computes."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass

from featfw.support.errors import UsageError

type Advance = Callable[[int], None]
type Progress = Callable[[str, int | None], AbstractContextManager[Advance]]

MAX_SEED = 2**32 - 1


@contextmanager
def _silent(_label: str, _total: int | None) -> Iterator[Advance]:
    yield lambda _: None


@dataclass(frozen=True, kw_only=True)
class Runtime:
    """Settings that the commands share.

    Attributes:
        jobs: Threads to use. `None` or -1 means every core, -2 all but one, and so on.
        seed: Decides splits, folds, samples and noise.
        cache: Whether features are read from and written to the feature cache.
        strict: Whether an unreadable image stops the job; otherwise it is skipped and named.
        scheduler: The address of a Dask scheduler to extract on.
        progress: Given a label and a total, opens a context whose value counts finished steps.
    """

    jobs: int | None = None
    seed: int = 0
    cache: bool = False
    strict: bool = False
    scheduler: str | None = None
    progress: Progress = _silent

    def __post_init__(self) -> None:
        if self.jobs == 0:
            raise UsageError("jobs cannot be 0. Give a number of threads, or -1 for every core.")
        if not 0 <= self.seed <= MAX_SEED:
            raise UsageError(f"The seed must be from 0 to {MAX_SEED}, not {self.seed}.")

    @property
    def threads(self) -> int:
        """The number of threads that `jobs` stands for."""
        jobs = self.jobs or -1
        if jobs > 0:
            return jobs
        # joblib knows about CPU affinity and containers' quotas, but it is slow to import.
        from joblib import cpu_count

        return max(1, int(cpu_count()) + 1 + jobs)


class Stopwatch:
    """Adds up the seconds that are spent in each stage."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        """Count the block's time under `name`."""
        start = time.perf_counter()
        yield
        self.seconds[name] = self.seconds.get(name, 0) + time.perf_counter() - start
