"""Print the speed targets that are set against earlier releases.

Each release needs an environment of its own. The releases take turns, so that they share any noise.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from measure import (
    best_usages,
    distinct_copies,
    print_heading,
    print_machine,
    print_target,
    sample_files,
    standard_jpegs,
    usage,
)
from size import distinct_photos
from whole_commands import FIVE, PAPER

# It does the work once for each line that it reads, and prints the time that this took.
_WORKER = """
import logging, sys, time
import numpy as np, featfw
from PIL import Image

logging.disable(logging.WARNING)
work, clock, *files = sys.argv[1:]
ready, clock = featfw.load().set_params(n_jobs=1), getattr(time, clock)
pixels = [np.asarray(Image.open(file).convert("RGB")) for file in files[:64]]
for _ in sys.stdin:
    start = clock()
    eval(work)
    print(clock() - start, flush=True)
"""


def in_turns(options, work, files, rounds, clock="process_time"):
    """Return the least time that this release and 0.2.0 take for a Python expression."""
    workers = [
        subprocess.Popen(
            [python, "-c", _WORKER, work, clock, *files],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        for python in (sys.executable, options.second)
    ]

    def timed(worker):
        print(file=worker.stdin, flush=True)
        return float(worker.stdout.readline())

    times = [list(map(timed, workers)) for _ in range(rounds)]
    for worker in workers:
        worker.communicate()
    return np.min(times, axis=0)


def with_a_full_cache(options, words, rounds):
    """Return the least seconds of this release and of 0.2.0, after a first run of each."""
    caches = {sys.executable: options.keep / "cache", options.second: options.keep / "cache-0.2.0"}
    runs = [
        [
            usage([python, "-m", "featfw", *words], FEATFW_CACHE_DIR=cache).seconds
            for python, cache in caches.items()
        ]
        for _ in range(1 + rounds)
    ]
    return np.min(runs[1:], axis=0)


def print_share(work, times, most, unit="s"):
    new, old = times
    print_target(
        work, new / old, " of the time", most=most, detail=f"{new:.3g} {unit}; {old:.3g} {unit}"
    )


def mpeg7(options):
    files = standard_jpegs(options.data / "sun-inout", 64, options.keep)
    seconds = in_turns(options, f"[featfw.describe(each, '{FIVE}') for each in pixels]", files, 100)
    print_share("The five MPEG-7 descriptors, against 0.2.0", 1000 * seconds / len(files), 1, "ms")


def main_job(options):
    words = "-m", "featfw", "run", options.data / "sun-inout", "--descriptors", PAPER
    near, exact, old = best_usages(
        [sys.executable, *words],
        [sys.executable, *words, "--copies", "bytes"],
        [options.first, *words],
        rounds=7,
    )
    print_share(f"`run --descriptors {PAPER}`, against 0.1.0", (near.seconds, old.seconds), 1)
    print_share("The same with `--copies bytes`", (exact.seconds, old.seconds), 1)


def second_run(options):
    photos = distinct_copies(sample_files(options.data / "sun8", 32), 32, options.keep / "32")
    seconds = with_a_full_cache(options, ["run", photos], 7)
    print_share("`run` on 32 photos, again, against 0.2.0", seconds, 0.5)


def ready_model(options):
    files = standard_jpegs(options.data / "sun-inout", 200, options.keep)
    times = 1000 * in_turns(options, "ready.predict(files)", files, 10) / len(files)
    print_share("`predict` with the ready model, against 0.2.0", times, round(1 / 1.5, 2), "ms")


def svm_approx(options):
    work = (
        "featfw.ImageClassifier('paper-mpeg7', classifier='svm-approx')"
        ".fit(files, np.arange(len(files)) * 50 // len(files))"
    )
    seconds = in_turns(options, work, sample_files(options.data / "sun8", 1500), 2, "perf_counter")
    print_share("`svm-approx` with 50 classes, against 0.2.0", seconds, 0.5)


def duplicates(options):
    photos = distinct_photos(options.data / "sun8", 30_000, options.keep / "many")
    seconds = with_a_full_cache(options, ["duplicates", photos], 2)
    print_share("`duplicates` on 30,000 photos, again, against 0.2.0", seconds, 0.5)


def first_runs(options):
    photos = distinct_photos(options.data / "sun8", 3000, options.keep / "3000")
    for command, output in (("duplicates", "a.csv"), ("train", "a.featfw")):
        words = "-m", "featfw", command, photos, "--output", options.keep / output
        new, old = best_usages([sys.executable, *words], [options.second, *words], rounds=2)
        work = f"A first `{command}` of 3,000 photos, against 0.2.0"
        print_share(work, (new.seconds, old.seconds), 1.1)


if __name__ == "__main__":
    parts = mpeg7, main_job, second_run, ready_model, svm_approx, duplicates, first_runs
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds sun-inout and sun8")
    parser.add_argument("first", help="the Python of an environment with featfw 0.1.0")
    parser.add_argument("second", help="the Python of one with featfw 0.2.0")
    parser.add_argument("--only", nargs="+", choices=[part.__name__ for part in parts])
    parser.add_argument("--keep", type=Path, help="keep photos and caches here, for the next time")
    options = parser.parse_args()
    print_machine()
    print_heading("Work", "Measured", "Target", "Met", "Detail")
    with tempfile.TemporaryDirectory() as scratch:
        options.keep = options.keep or Path(scratch)
        for part in parts:
            if not options.only or part.__name__ in options.only:
                part(options)
