"""Time each command, through the CLI and Python, on collections that nothing was tuned to."""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path

from PIL import Image

from featfw.images.decode import load_pixels
from measure import (
    FEATFW,
    distinct_copies,
    print_heading,
    print_machine,
    print_row,
    sample_files,
    usage,
)
from size import distinct_photos

# The command's words, and the same as a call in Python. DATA is the collection, and ONE its first.
COMMANDS = {
    "predict": (
        "predict DATA --sort-into OUT/sorted --report OUT/a.html",
        "predict(DATA, sort_into=OUT / 'sorted', report=OUT / 'a.html', runtime=runtime)",
    ),
    "duplicates": (
        "duplicates DATA --output OUT/a.csv",
        "duplicates(DATA, output=OUT / 'a.csv', runtime=runtime)",
    ),
    "similar": ("similar ONE --in DATA", "similar(ONE, within=DATA, runtime=runtime)"),
    "inspect": (
        "inspect ONE --output OUT/a.html",
        "inspect(ONE, output=OUT / 'a.html', runtime=runtime)",
    ),
    "extract": (
        "extract DATA --preset fast --scaled --output OUT/a.npz",
        "extract(DATA, preset='fast', scaled=True, output=OUT / 'a.npz', runtime=runtime)",
    ),
    "run": ("run DATA --folds 5", "run(DATA, folds=5, runtime=runtime)"),
    "train": (
        "train DATA --output OUT/a.featfw",
        "train(DATA, output=OUT / 'a.featfw', runtime=runtime)",
    ),
    "evaluate": (
        "evaluate DATA --model OUT/a.featfw",
        "evaluate(DATA, OUT / 'a.featfw', runtime=runtime)",
    ),
}
# It makes the call twice, each time with the cache that it is given, and reports the second.
_CALLING = """
import shutil, sys, time
from pathlib import Path
import featfw

DATA, ONE, OUT = map(Path, sys.argv[2:])
runtime = featfw.Runtime(cache=True)
for _ in range(2):
    shutil.rmtree(OUT / "sorted", ignore_errors=True)
    start = time.perf_counter()
    eval("featfw." + sys.argv[1])
(OUT / "seconds").write_text(str(time.perf_counter() - start))
"""


def collections(options, scratch):
    """Yield a name, a folder, and the commands to try on it."""
    files, looking = sample_files(options.data, 1000), ["predict", "duplicates", "similar"]
    learning = ["run", "train", "evaluate"]
    if "small" in options.only:
        yield "1 photo", distinct_copies(files, 1, scratch / "1"), [*looking, "inspect"]
        fifty = distinct_copies(files[::20], 50, scratch / "50")
        yield "50 photos in 2 classes", fifty, [*looking, "extract", *learning]
        yield "50 of 64×64", resized(files[::20], (64, 64), scratch / "tiny"), [*looking, "inspect"]
    if "large" in options.only:
        large = resized(files[::20], (6000, 4000), scratch / "large")
        yield "50 of 24 megapixels", large, [*looking, "inspect"]
    if "classes" in options.only:
        yield "1,000 in 200 classes", distinct_copies(files, 1000, scratch / "c", 200), learning
    if "many" in options.only:
        many = distinct_photos(options.data, 30_000, scratch / "many")
        yield "30,000 photos", many, looking


def resized(files, size, folder):
    folder.mkdir()
    for number, file in enumerate(files):
        Image.fromarray(load_pixels(file)).resize(size).save(folder / f"{number}.jpg", quality=95)
    return folder


def survey(name, folder, command, out):
    words, call = COMMANDS[command]
    one = min(folder.rglob("*.*"))
    places = {"DATA": folder, "ONE": one}
    words = [places.get(word, word.replace("OUT", str(out))) for word in words.split()]
    with tempfile.TemporaryDirectory() as cache:
        shutil.rmtree(out / "sorted", ignore_errors=True)
        empty, full = (usage([*FEATFW, *words], FEATFW_CACHE_DIR=cache) for _ in range(2))
        usage([sys.executable, "-c", _CALLING, call, folder, one, out], FEATFW_CACHE_DIR=cache)
    seconds = empty.seconds, full.seconds, float((out / "seconds").read_text())
    print_row(name, f"`{command}`", *(f"{s:.2f}" for s in seconds), f"{empty.megabytes:.0f}")


if __name__ == "__main__":
    kinds = ["small", "large", "classes", "many"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="class folders with 1,000 photos or more")
    parser.add_argument("--only", nargs="+", choices=kinds, default=kinds)
    options = parser.parse_args()
    print_machine()
    print_heading("Photos", "Command", "Cache empty, s", "Cache full", "In Python", "Peak MB")
    with tempfile.TemporaryDirectory() as scratch:
        (out := Path(scratch) / "out").mkdir()
        for name, folder, commands in collections(options, Path(scratch)):
            for command in commands:
                survey(name, folder, command, out)
