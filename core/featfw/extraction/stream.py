"""Extraction of many images: in order, in batches, through the cache, on threads or a cluster."""

import math
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from typing import TypeAlias

import numpy as np

from featfw.extraction.cache import FeatureCache, Row, row_key
from featfw.extraction.job import Described, Item, Job
from featfw.images.decode import ImageLike
from featfw.support.errors import UnreadableImageError
from featfw.support.runtime import Runtime
from featfw.support.threads import ordered_map

Backend: TypeAlias = Callable[[Iterable[Item]], list[Item]]

_BATCH = 32
_BATCHES_PER_THREAD = 8


def stream_items(
    job: Job, sources: Sequence[ImageLike], runtime: Runtime, label: str = "Extracting"
) -> Generator[Item, None, None]:
    """Yield a finished item for each source, in order, holding only a few batches at a time."""
    stopped = threading.Event()
    with ExitStack() as stack:
        backend, threads = _backend(job, len(sources), runtime, stack)
        cache = stack.enter_context(closing(FeatureCache())) if runtime.cache else None
        keys = job.keys if cache else []
        size = max(1, min(_BATCH, math.ceil(len(sources) / (threads * _BATCHES_PER_THREAD))))

        def fetch(start: int) -> Iterator[Item]:
            for position in range(start, min(start + size, len(sources))):
                if stopped.is_set():
                    return
                item = job.read(sources[position], position)
                if cache and not item.error:
                    _restore(cache, keys, item)
                yield item

        def run_batch(start: int) -> list[Item]:
            items = backend(fetch(start))
            if cache:
                _store(cache, keys, items)
            return items

        advance = stack.enter_context(runtime.progress(label, len(sources)))
        stack.callback(stopped.set)
        batches = ordered_map(
            run_batch, range(0, len(sources), size), threads if len(sources) > 1 else 1
        )
        for items in stack.enter_context(closing(batches)):
            advance(len(items))
            for item in items:
                if item.error and runtime.strict:
                    raise UnreadableImageError(f"Cannot read {item.name}: {item.error}")
                yield item


def _backend(job: Job, images: int, runtime: Runtime, stack: ExitStack) -> tuple[Backend, int]:
    if runtime.scheduler is None:
        # Counting the cores imports joblib, which a single image need not wait for.
        threads = runtime.threads if images > 1 else 1
        if threads > 1:
            job.import_libraries()
        return lambda items: [job.complete(item) for item in items], threads
    from featfw.extraction.cluster import Cluster

    cluster = stack.enter_context(closing(Cluster(runtime.scheduler, job)))
    return cluster.complete, cluster.batches_in_flight


def _restore(cache: FeatureCache, descriptor_keys: list[bytes], item: Item) -> None:
    keys = [row_key(key, item.digest) for key in descriptor_keys]
    rows = cache.get(keys)
    for index, key in enumerate(keys):
        if row := rows.get(key):
            item.outputs[index] = Described(np.frombuffer(row.values, "<f4"), row.remarks, True)


def _store(cache: FeatureCache, descriptor_keys: list[bytes], items: list[Item]) -> None:
    cache.put(
        {
            row_key(key, item.digest): Row(output.values.astype("<f4").tobytes(), output.remarks)
            for item in items
            for key, output in zip(descriptor_keys, item.outputs, strict=True)
            if output and not output.cached
        }
    )
