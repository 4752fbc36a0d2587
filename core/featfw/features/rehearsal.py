"""Compiling on several cores, the first time that some descriptors run on a machine.

Numba compiles one kernel at a time. So while this process works through the first descriptors,
helper processes run the later ones, on a picture of noise. Each kernel lands in the disk cache,
where this process finds it. Nobody waits for a helper, or uses its values.
"""

import math
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from contextvars import ContextVar
from functools import cache

import numpy as np

from featfw.features.describer import Describer
from featfw.features.gather import Gatherer, Order
from featfw.features.processes import WorkerProcesses
from featfw.support.kernel_files import kernel_folders
from featfw.support.kernels import on_compilation
from featfw.support.runtime import Runtime

_MOST_PROCESSES = 4
_SHAPE = 192, 256, 3

_is_helped = ContextVar("is_helped", default=False)


@contextmanager
def compiling_with_help(
    describer: Describer, runtime: Runtime, *, ahead: bool = False
) -> Iterator[None]:
    """If this thread has to compile within the block, have helpers compile until it ends.

    With `ahead`, they start at once if nothing was ever compiled. An inner block starts no more.
    """

    @cache
    def start_helpers() -> None:
        # A helper would load its own copy of a network's weights.
        plain = [d for d in describer.descriptors if d.fitted and not d.identity()]
        count = min(len(plain), runtime.threads, Runtime().threads, _MOST_PROCESSES)
        noise = np.random.default_rng(0).integers(256, size=_SHAPE, dtype=np.uint8)
        order = Order([noise], ["noise"], [b""], keep_features=False)
        for number in range(1, count):
            # A helper that has finished its share works backwards, to meet this process.
            first = math.ceil(number * len(plain) / count)
            share = Describer((*plain[first:], *plain[first - 1 : 0 : -1]), describer.max_side)
            gatherer = Gatherer(share, share.columns, digests=False, answers=None)
            stack.enter_context(closing(WorkerProcesses(gatherer, 1, rehearsal=order)))

    with ExitStack() as stack:
        if not _is_helped.get():
            stack.callback(_is_helped.reset, _is_helped.set(True))
            stack.enter_context(on_compilation(start_helpers))
            if ahead and not any(folder.exists() for folder in kernel_folders()):
                start_helpers()
        yield
