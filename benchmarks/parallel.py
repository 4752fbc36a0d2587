"""How well extraction uses several cores."""

from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import featfw
from measure import best_times, print_row, print_target, standard_jpegs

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
