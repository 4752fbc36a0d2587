"""Letting descriptors learn from a library that keeps growing.

Whenever a codebook changes, every photo has to be described again. So it is learned from the oldest
16, 32, 64... photos, as many as the library has, and changes only when the library has doubled or
one of those photos has changed.
"""

import os
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from featfw.features.codebooks import learn
from featfw.features.describer import Describer
from featfw.support.runtime import Runtime

_FEW = 16


def learn_from_library(describer: Describer, paths: Sequence[str], runtime: Runtime) -> None:
    """Teach the descriptors that have yet to learn."""
    if unfitted := tuple(d for d in describer.descriptors if not d.fitted):
        count = len(paths) if len(paths) < _FEW else 2 ** (len(paths).bit_length() - 1)
        oldest = sorted(paths, key=_age)[:count]
        learn(replace(describer, descriptors=unfitted), oldest, replace(runtime, seed=0))


def _age(path: str) -> tuple[float, int]:
    """Files of one age are shuffled by their names, so that every folder has its share."""
    with suppress(OSError):
        return os.stat(path).st_mtime_ns, zlib.crc32(os.fsencode(os.path.basename(path)))  # noqa: PTH116, PTH119
    return float("inf"), 0
