"""Where photos are decoded and described: on threads, in worker processes, or on a cluster."""

import pickle
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from pathlib import PurePath
from typing import cast

from featfw.features.batch import Batch
from featfw.features.describer import Describer
from featfw.features.record import Record, SharedPicture
from featfw.images.region import Source, picture_of
from featfw.support.arrays import Array
from featfw.support.runtime import Runtime
from featfw.support.threads import serial_blas

# Threads take turns wherever Python itself runs, which leaves cores idle if there are so many. A
# process takes a second to start, which so many photos make up for, and about 150 MB.
_LEAST_PROCESSES, _MOST_PROCESSES, _LEAST_PHOTOS = 4, 16, 10_000
# A larger file spends its time in a decoder, which runs without the interpreter lock.
_SMALL_FILE_BYTES = 10**6
_FILES_LOOKED_AT = 100

_last_picture: tuple[Hashable, SharedPicture] | None = None


class BackEnd:
    """Describes photos on the thread that asks. Other back ends pass them on, and wait."""

    def __init__(self, describer: Describer, runtime: Runtime) -> None:
        self.describer, self._runtime = describer, runtime

    @property
    def threads(self) -> int:
        """How many threads keep it busy."""
        return self._runtime.threads

    def describe(self, records: list[Record], wanted: Array) -> Batch:
        """Return the values in those rows and columns that `wanted` marks."""
        return self.describer.describe(records, wanted)

    def close(self) -> None:
        """Give up whatever it holds."""


class Processes(BackEnd):
    """Describes photos in joblib's worker processes, which are sent the files' bytes."""

    def __init__(self, describer: Describer, runtime: Runtime) -> None:
        super().__init__(describer, runtime)
        self._count, self._pickled = _process_count(runtime), pickle.dumps(describer)

    @property
    def threads(self) -> int:
        return 2 * self._count

    def describe(self, records: list[Record], wanted: Array) -> Batch:
        from joblib import Parallel, delayed

        workers = Parallel(self._count, backend="loky", max_nbytes=None)
        (batch,) = workers([delayed(describe_elsewhere)(self._pickled, records, wanted)])
        return replace(cast(Batch, batch), records=records)


def choose_back_end(describer: Describer, sources: Sequence[Source], runtime: Runtime) -> BackEnd:
    """Return the back end for a whole job."""
    if runtime.scheduler is not None and describer.descriptors:
        from featfw.features.cluster import Cluster

        return Cluster(describer, runtime)
    if len(sources) >= _LEAST_PHOTOS and _gains_from_processes(describer, sources, runtime):
        return Processes(describer, runtime)
    return BackEnd(describer, runtime)


def describe_elsewhere(describer: bytes, records: list[Record], wanted: Array) -> Batch:
    """Describe photos in a worker. The batch has no records, as the caller has them already."""
    share_last_picture(describer, records)
    with serial_blas:
        return replace(unpickled(describer).describe(records, wanted), records=[])


def share_last_picture(describer: bytes, records: list[Record]) -> None:
    """Let regions use the picture that this worker's last batch ended with, if it is theirs."""
    global _last_picture
    last = _last_picture
    for record in records:
        if record.shared and record.region:
            key = describer, record.digest, record.region.picture.digest
            if last and last[0] == key:
                record.shared = last[1]
            last = key, record.shared
    _last_picture = last if records[-1].shared else None


@lru_cache(maxsize=4)
def unpickled(describer: bytes) -> Describer:
    """Return a describer, which a worker keeps from one batch to the next."""
    return cast(Describer, pickle.loads(describer))


def _gains_from_processes(
    describer: Describer, sources: Sequence[Source], runtime: Runtime
) -> bool:
    # A worker imports each plugin anew, without what a program may have set in its module. And it
    # would load its own copy of a network's weights.
    plugins = chain(describer.descriptors, *describer.damages)
    can_move = all(plugin.is_built_in and not plugin.identity() for plugin in plugins)
    sample = map(Record.of, sources[:: max(1, len(sources) // _FILES_LOOKED_AT)])
    return (
        can_move
        and _process_count(runtime) >= _LEAST_PROCESSES
        and all(isinstance(picture_of(source), str | PurePath) for source in sources)
        and all(record.size < _SMALL_FILE_BYTES for record in sample)
    )


def _process_count(runtime: Runtime) -> int:
    return min(runtime.threads, Runtime().threads, _MOST_PROCESSES)
