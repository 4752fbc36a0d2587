"""How well extraction uses several cores."""

import os
import time

import featfw
from measure import best_times, distinct_copies, print_target, standard_jpegs

LONG_JOB = 40_000


def cores(options):
    files = standard_jpegs(options.data, 2000, options.scratch)
    for preset, count, rounds in (
        ("paper-mpeg7", 2000, 9),
        ("paper-mpeg7", LONG_JOB, 2),
        ("accurate", 400, 9),
    ):
        descriptors = featfw.Pipeline.choose(preset).descriptors
        extractor = featfw.Extractor(descriptors).fit(files[:20])
        photos = (files * count)[:count]

        def extract(jobs, extractor=extractor, photos=photos):
            extractor.set_params(n_jobs=jobs).transform(photos)

        one, two = best_times((extract, [1]), (extract, [2]), rounds=rounds)
        work = f"Two cores against one, `{preset}`, {count:,} photos"
        print_target(work, one / two, "×", least=1.85, detail=f"{one:.2f} s; {two:.2f} s")


def serial_share(options):
    """Once worker processes run, whatever is serial happens in this process.

    So its share of all the processor time is an upper bound, on any number of cores. The first
    half of the job is left out, since a part of it runs on threads while the workers start.
    """
    files = standard_jpegs(options.data, 2000, options.scratch)
    folder = distinct_copies(files, LONG_JOB, options.scratch / "long")
    paths = sorted(map(str, folder.glob("*/*")))
    os.environ["FEATFW_CACHE_DIR"] = str(options.scratch / "long-cache")
    for cache in (False, True):
        own, everyone = processor_times(paths, cache)
        work = f"The serial share of extracting `paper-mpeg7`, {'with' if cache else 'no'} cache"
        detail = f"{1e6 * own:.0f} of {1e6 * everyone:.0f} µs a photo"
        print_target(work, 100 * own / everyone, "%", most=6, detail=detail)
    del os.environ["FEATFW_CACHE_DIR"]


def processor_times(paths, cache):
    """Return the seconds for each photo of this process, and of it together with its children."""
    import psutil

    from featfw.features.describer import Describer
    from featfw.features.stream import stream_batches

    def now():
        children = sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())
        return done, time.process_time(), time.process_time() + children

    describer = Describer(featfw.Pipeline.choose("paper-mpeg7").descriptors, 256)
    done, first = 0, None
    for batch in stream_batches(describer, paths, featfw.Runtime(cache=cache)):
        done += len(batch)
        if done > len(paths) / 2 and first is None:
            first = now()
        if done == len(paths):
            photos, own, everyone = (b - a for a, b in zip(first, now(), strict=True))
    return own / photos, everyone / photos
