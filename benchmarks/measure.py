"""Clocks, whole commands and table rows, for every benchmark."""

import os
import platform
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from featfw.images.decode import load_pixels
from featfw.samples.folders.walk import find_images

FEATFW = [sys.executable, "-m", "featfw"]

# pip compiles the modules that it installs. A checkout must not compile them at every start.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

# A child inherits its parent's peak memory, so a small process in between does the measuring.
_WATCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 1024))
sys.exit(bool(status))
"""


class Usage(NamedTuple):
    seconds: float
    megabytes: float


def print_machine():
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(": ")[2] for line in lines if line.startswith("model name")]
    processor = names[0] if names else platform.processor()
    print(f"{processor}, {os.cpu_count()} cores, Python {platform.python_version()}\n")


def print_row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_heading(*cells):
    print_row(*cells)
    print("|" + "---|" * len(cells))


def print_target(work, value, unit, *, most=None, least=None, detail=""):
    target = f"≤ {most:g}" if least is None else f"≥ {least:g}"
    met = value <= most if least is None else value >= least
    figure = f"{value:.0f}" if value >= 100 else f"{value:.3g}"
    print_row(work, f"{figure}{unit}", target, "yes" if met else "**no**", detail)


def best_times(*works, rounds=5):
    """Return the least time per item of each (function, items), taking turns to share any noise."""
    best = [np.inf] * len(works)
    for _ in range(rounds):
        for index, (function, items) in enumerate(works):
            start = time.perf_counter()
            for item in items:
                function(item)
            best[index] = min(best[index], (time.perf_counter() - start) / len(items))
    return best


def usage(words, **environment):
    """Run a command, with an empty feature cache unless FEATFW_CACHE_DIR is given."""
    with tempfile.TemporaryDirectory() as cache:
        variables = os.environ | {"FEATFW_CACHE_DIR": cache} | environment
        command = [sys.executable, "-c", _WATCHER, *map(str, words)]
        done = subprocess.run(command, env=variables, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"{words} failed:\n{done.stderr}")
    return Usage(*map(float, done.stdout.split()))


def best_usages(*commands, rounds=3):
    """Return the quickest run of each command, taking turns."""
    runs = [[usage(command) for command in commands] for _ in range(rounds)]
    return [min(column) for column in zip(*runs, strict=True)]


def sample_files(folder, count):
    """Return up to `count` readable images, spread evenly over a folder."""
    paths, readable = find_images(folder), []
    for path in paths[:: max(1, len(paths) // count)]:
        try:
            load_pixels(path, 64)
        except OSError:
            continue
        readable.append(path)
    return readable[:count]


def standard_jpegs(folder, count, scratch):
    """Return 256×256 JPEG files: the folder's own if they are that, or else resized copies."""
    files = []
    for number, path in enumerate(sample_files(folder, count)):
        with Image.open(path) as picture:
            standard = (picture.format, picture.size) == ("JPEG", (256, 256))
        files.append(path if standard else scratch / f"{number}.jpg")
        if not standard:
            Image.fromarray(load_pixels(path, 512)).resize((256, 256)).save(files[-1], quality=90)
    return files


def distinct_copies(files, count, folder, classes=2):
    """Fill class folders with copies that differ in a trailing tag, so that no cache helps."""
    for number in range(count):
        source = Path(files[number % len(files)])
        target = (
            folder
            / f"class{number % len(files) * classes // len(files)}"
            / f"{number}{source.suffix}"
        )
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(source.read_bytes() + b"\0\0\0\x10free" + number.to_bytes(8))
    return folder
