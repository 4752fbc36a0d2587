"""The speed targets for whole commands, with the feature cache empty."""

import sys
import time
from functools import cache
from itertools import cycle, repeat

from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import featfw
from featfw.samples.folders.data_set import read_data_set
from featfw.samples.splits import hold_out
from featfw_plugins.classifiers.svm.search import FULL_CS, FULL_GAMMAS
from measure import (
    FEATFW,
    best_usages,
    distinct_copies,
    print_target,
    standard_jpegs,
    usage,
)

PAPER, FIVE = "csd,cld,htd,ehd", "scd,csd,cld,htd,ehd"


@cache
def grid_search_seconds(data):
    samples = read_data_set(data)
    train = (samples if samples.tested.any() else hold_out(samples, seed=0)).training
    features = featfw.Extractor(PAPER).transform(train.sources).astype(float)
    features = StandardScaler().fit_transform(features)
    search = GridSearchCV(SVC(), {"C": FULL_CS, "gamma": FULL_GAMMAS}, cv=5, n_jobs=2)
    start = time.perf_counter()
    search.fit(features, train.labels)
    return time.perf_counter() - start


def in_grid_searches(options, work, words, most, rounds):
    (used,) = best_usages([*FEATFW, *words, options.data, "--jobs", 2], rounds=rounds)
    unit = grid_search_seconds(options.data)
    detail = f"{used.seconds:.1f} s; one grid search {unit:.1f} s"
    print_target(work, used.seconds / unit, " grid searches", most=most, detail=detail)
    return used


def run(options):
    used = in_grid_searches(
        options, f"`run --descriptors {PAPER}`", ["run", "--descriptors", PAPER], 0.2, 4
    )
    print_target("Its peak memory", used.megabytes, " MB", most=600)


def folds(options):
    words = [*FEATFW, "run", options.data, "--descriptors", PAPER]
    five, one = best_usages([*words, "--folds", 5], words, rounds=2)
    detail = f"{five.seconds:.1f} s; {one.seconds:.1f} s"
    print_target(
        "Five folds against one `run`", five.seconds / one.seconds, "×", most=3, detail=detail
    )


def compare(options):
    words = ["compare", "--descriptors", FIVE, "--combinations"]
    in_grid_searches(options, "`compare` over 31 subsets", words, 2, 1)


def sweep(options):
    """Twelve of the 96 single runs are timed, one for each setting, and stand for the rest."""
    settings = [f"csd:bins={n}" for n in (32, 64, 128, 256)]
    settings += [f"cld:y={n}" for n in (3, 6, 10, 15)] + [f"lbp:scales={n}" for n in (1, 2, 3)]
    settings += ["ehd"]
    damages = [f"jpeg:quality={n}" for n in (50, 10)] + [f"rotate:degrees={n}" for n in (15, 45)]
    damages += [f"blur:sigma={n}" for n in (1, 2)] + [f"gaussian-noise:sigma={n}" for n in (5, 20)]

    def seconds(command, specs, degrade):
        words = options.data, "--descriptors", specs, "--degrade", degrade
        return usage([*FEATFW, command, *words]).seconds

    singles = len(damages) * sum(map(seconds, repeat("run"), settings, cycle(damages)))
    whole = seconds("compare", ",".join(settings), ",".join(damages))
    work, detail = "`compare` of 12 settings × 8 degradations", f"{whole:.0f} s; {singles:.0f} s"
    print_target(work, whole / singles, " of 96 runs", most=0.2, detail=detail)


def cache_cost(options):
    words = [
        *FEATFW,
        "extract",
        options.data,
        "--descriptors",
        PAPER,
        "--output",
        options.scratch / "a.npz",
    ]
    empty, without = best_usages(words, [*words, "--no-cache"], rounds=5)
    detail = f"{empty.seconds:.2f} s; {without.seconds:.2f} s"
    print_target(
        "An empty cache against none", empty.seconds / without.seconds, "×", most=1.1, detail=detail
    )


def start_up(options):
    photo = standard_jpegs(options.data, 1, options.scratch)[0]
    for name, words, imports, most in [
        ("`featfw --help`", ["--help"], "typer, rich.console", 3),
        ("`featfw plugins list`", ["plugins", "list"], "typer, rich.console", 3),
        ("`featfw predict` of one photo", ["predict", photo], "sklearn.svm", 1.5),
    ]:
        ours, base = best_usages(
            [*FEATFW, *words], [sys.executable, "-c", f"import {imports}"], rounds=7
        )
        detail = f"{ours.seconds:.2f} s; `import {imports}` {base.seconds:.2f} s"
        print_target(name, ours.seconds / base.seconds, "×", most=most, detail=detail)
    words = [
        *FEATFW,
        "extract",
        photo,
        "--descriptors",
        FIVE,
        "--output",
        options.scratch / "a.npz",
    ]
    first = usage(words, NUMBA_CACHE_DIR=str(options.scratch / "kernels"))
    print_target("A first run, compiling the MPEG-7 set", first.seconds, " s", most=15)


def ten_times(options):
    files = standard_jpegs(options.data, 1000, options.scratch)
    folders = [distinct_copies(files, n, options.scratch / f"{n}") for n in (3000, 30_000)]
    for words, output in ((["extract", "--descriptors", PAPER], "a.npz"), (["predict"], "a.csv")):
        few, many = (
            usage([*FEATFW, *words, f, "--output", options.scratch / output]) for f in folders
        )
        detail = "; ".join(f"{u.seconds:.1f} s and {u.megabytes:.0f} MB" for u in (few, many))
        print_target(
            f"`{words[0]}` of 30,000 against 3,000",
            many.seconds / few.seconds,
            "×",
            most=11,
            detail=detail,
        )
