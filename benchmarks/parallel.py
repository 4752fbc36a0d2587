"""How well extraction uses several cores."""

import os
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from unittest.mock import patch

import psutil

import featfw
from featfw.features.describer import Describer
from featfw.features.store import Store
from featfw.features.stream import stream_batches
from measure import best_times, distinct_copies, print_row, print_target, standard_jpegs

LONG_JOB = 40_000
PAPER = "csd,cld,htd,ehd"


def cores(options):
    files = standard_jpegs(options.data, 2000, options.scratch)
    jobs = ("paper-mpeg7", 2000, 9), ("paper-mpeg7", LONG_JOB, 1), ("accurate", 400, 9)
    for preset, count, rounds in jobs:
        descriptors = featfw.Pipeline.choose(preset).descriptors
        extractor = featfw.Extractor(descriptors).fit(files[:20])
        photos = (files * count)[:count]

        def extract(jobs, extractor=extractor, photos=photos):
            extractor.set_params(n_jobs=jobs).transform(photos)

        one, two = best_times((extract, [1]), (extract, [2]), rounds=rounds)
        work = f"Two cores against one, `{preset}`, {count:,} photos"
        print_target(work, one / two, "×", least=1.85, detail=f"{one:.2f} s; {two:.2f} s")
    # Two virtual cores may be one real one. Processes that share nothing show what they can give.
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        one, two = best_times(
            (lambda halves: list(pool.map(extract_alone, halves)), [[files]]),
            (lambda halves: list(pool.map(extract_alone, halves)), [[files[::2], files[1::2]]]),
            rounds=9,
        )
    print_row("For comparison, two unrelated processes", f"{one / two:.2f}×", "", "", "")


def extract_alone(files):
    featfw.Extractor(PAPER, n_jobs=1).transform(files)


def serial_share(options):
    """Once worker processes run, only this process and the cache's writer are serial.

    So their share of all the processor time is an upper bound, on any number of cores. The first
    half of the job is left out, since a part of it runs on threads while the workers start.
    """
    files = standard_jpegs(options.data, 2000, options.scratch)
    paths = sorted(map(str, distinct_copies(files, LONG_JOB, options.scratch / "long").glob("*/*")))
    with patch.dict(os.environ, FEATFW_CACHE_DIR=str(options.scratch / "long-cache")):
        for cache in (False, True):
            own, everyone = processor_times(paths, cache)
            writing = writing_time(files) if cache else 0
            work = f"The serial share of `paper-mpeg7`, {'with the' if cache else 'no'} cache"
            detail = (
                f"{1e6 * own:.0f} µs here and {1e6 * writing:.0f} writing, of {1e6 * everyone:.0f}"
            )
            print_target(work, 100 * (own + writing) / everyone, "%", most=6, detail=detail)


def processor_times(paths, cache):
    """Return the seconds for each photo of this process, and of it together with its children."""

    def now():
        children = sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())
        return done, time.process_time(), time.process_time() + children

    describer = Describer(featfw.Pipeline.choose(descriptors=PAPER).descriptors, 256)
    done, first = 0, None
    for batch in stream_batches(describer, paths, featfw.Runtime(cache=cache)):
        done += len(batch)
        if done > len(paths) / 2 and first is None:
            first = now()
        if done == len(paths):
            photos, own, everyone = (b - a for a, b in zip(first, now(), strict=True))
    return own / photos, everyone / photos


def writing_time(files):
    """Return the seconds for each photo that go into writing to the cache."""
    seconds, put = [], Store.put

    def timed_put(store, tables):
        start = time.perf_counter()
        put(store, tables)
        seconds.append(time.perf_counter() - start)

    with patch.object(Store, "put", timed_put):
        featfw.Extractor(PAPER, n_jobs=1, cache=True).transform(files)
    return sum(seconds) / len(files)
