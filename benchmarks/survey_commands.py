"""Time each command, through the CLI and Python, on collections that nothing was tuned to."""

import argparse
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

# Each command's words, and the arguments of its function. ONE is the first picture of DATA.
COMMANDS = {
    "predict": (
        "DATA --output OUT/a.csv --report OUT/a.html",
        "DATA, output=OUT / 'a.csv', report=OUT / 'a.html'",
    ),
    "duplicates": ("DATA --output OUT/a.csv", "DATA, output=OUT / 'a.csv'"),
    "similar": ("ONE --in DATA", "ONE, within=DATA"),
    "inspect": ("ONE --output OUT/a.html", "ONE, output=OUT / 'a.html'"),
    "extract": (
        "DATA --preset paper-mpeg7 --output OUT/a.npz",
        "DATA, preset='paper-mpeg7', output=OUT / 'a.npz'",
    ),
    "run": ("DATA", "DATA"),
    "compare": ("DATA --descriptors csd,cld,ehd", "DATA, descriptors='csd,cld,ehd'"),
    "train": ("DATA --output OUT/a.featfw", "DATA, output=OUT / 'a.featfw'"),
    "evaluate": ("DATA --model OUT/a.featfw", "DATA, OUT / 'a.featfw'"),
}
FOR_ONE = "predict", "duplicates", "similar", "inspect", "extract"
WITHOUT_REGIONS = "duplicates", "similar"
# It reports the time of a call. A short one is made again, so that no loading of code counts.
_CALLING = """
import sys, time
from pathlib import Path
import featfw

DATA, ONE, OUT = map(Path, sys.argv[2:])
runtime = featfw.Runtime(cache=True)
for _ in range(2):
    start = time.perf_counter()
    eval("featfw." + sys.argv[1])
    if (seconds := time.perf_counter() - start) > 30:
        break
(OUT / "seconds").write_text(str(seconds))
"""


def collections(options):
    """Yield a name, a folder, the commands to try on it, and the side of its tiles."""
    files, keep = sample_files(options.data, 1000), options.keep
    if "small" in options.only:
        yield "1", distinct_copies(files, 1, keep / "1"), FOR_ONE, 100
        others = [command for command in COMMANDS if command != "inspect"]
        yield "50", distinct_copies(files[::20], 50, keep / "50"), others, 100
    if "large" in options.only:
        large = resized(files[::20], (6000, 4000), keep / "large")
        yield "50 of 24 megapixels", large, FOR_ONE, 2000
    if "classes" in options.only:
        classes = distinct_copies(files, 1000, keep / "classes", 200)
        yield "1,000 in 200 classes", classes, ["run", "train", "evaluate"], 160
    if "many" in options.only:
        yield "30,000", distinct_photos(options.data, 30_000, keep / "many"), COMMANDS, 160


def resized(files, size, folder):
    folder.mkdir(exist_ok=True)
    for number, file in enumerate(files):
        Image.fromarray(load_pixels(file)).resize(size).save(folder / f"{number}.jpg", quality=95)
    return folder


def survey(folder, command, tiles, out):
    """Return the seconds with the cache empty, full, and full in Python; and the peak memory."""
    words, arguments = COMMANDS[command]
    if tiles:
        words, arguments = f"{words} --tiles {tiles}", f"{arguments}, tiles={tiles}"
    one = min(folder.rglob("*.*"))
    places = {"DATA": folder, "ONE": one}
    words = [places.get(word, word.replace("OUT", str(out))) for word in words.split()]
    call = f"{command}({arguments}, runtime=runtime)"
    with tempfile.TemporaryDirectory() as cache:
        empty, full = (usage([*FEATFW, command, *words], FEATFW_CACHE_DIR=cache) for _ in range(2))
        usage([sys.executable, "-c", _CALLING, call, folder, one, out], FEATFW_CACHE_DIR=cache)
    seconds = empty.seconds, full.seconds, float((out / "seconds").read_text())
    return *(f"{each:.{(each < 10) + (each < 1)}f}" for each in seconds), f"{empty.megabytes:,.0f}"


if __name__ == "__main__":
    kinds = ["small", "large", "classes", "many"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="class folders with 1,000 photos or more")
    parser.add_argument("--only", nargs="+", choices=kinds, default=kinds)
    parser.add_argument("--commands", nargs="+", choices=COMMANDS, default=COMMANDS)
    parser.add_argument("--samples", choices=("photos", "tiles"), help="by default, both")
    parser.add_argument("--keep", type=Path, help="keep generated photos here, for the next time")
    options = parser.parse_args()
    print_machine()
    print_heading("Pictures", "Command", "Cache empty", "Cache full", "In Python", "Peak MB")
    with tempfile.TemporaryDirectory() as scratch:
        (out := Path(scratch) / "out").mkdir()
        options.keep = options.keep or Path(scratch)
        for name, folder, commands, side in collections(options):
            for tiles in {"photos": [0], "tiles": [side]}.get(options.samples, [0, side]):
                for command in commands:
                    if command in options.commands and not (tiles and command in WITHOUT_REGIONS):
                        label = f"`{command}{f' --tiles {tiles}' if tiles else ''}`"
                        print_row(name, label, *survey(folder, command, tiles, out))
