"""The speed targets that are set against 0.1.0, which `--previous` names the Python of."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from measure import best_usages, print_row, print_target, standard_jpegs, usage
from whole_commands import FIVE, PAPER

RUN = ["run", "--descriptors", PAPER]

# It learns from the photos that it is given, and then prints the least time for one of them.
_DESCRIBING = """
import sys, time
import numpy as np, featfw
from PIL import Image
from threadpoolctl import threadpool_limits

pixels = [np.asarray(Image.open(file).convert("RGB")) for file in sys.argv[2:]]
pipeline = featfw.Pipeline.choose(**eval(sys.argv[1]))
descriptors, times = featfw.Extractor(pipeline.descriptors).fit(pixels).descriptors_, []
with threadpool_limits(1):
    for _ in range(9):
        start = time.perf_counter()
        for image in pixels:
            featfw.describe(image, descriptors)
        times.append((time.perf_counter() - start) / len(pixels))
print(min(times))
"""


def previous(options):
    if not options.previous:
        print_row("Against 0.1.0", "not measured", "", "", "Give --previous")
        return
    pythons = sys.executable, options.previous
    files = standard_jpegs(options.data, 40, options.scratch)
    for work, choice, least in (
        ("The five MPEG-7 descriptors", {"descriptors": FIVE}, 1),
        ("The descriptors of `accurate`", {"preset": "accurate"}, 1.5),
    ):
        rounds = [[describing(python, choice, files) for python in pythons] for _ in range(3)]
        new, old = 1000 * np.min(rounds, axis=0)
        detail = f"{new:.2f} ms; {old:.2f} ms"
        print_target(f"{work}, against 0.1.0", old / new, "×", least=least, detail=detail)

    new, old = ([python, "-m", "featfw", *RUN] for python in pythons)
    near, exact, before = best_usages(
        [*new, options.data],
        [*new, options.data, "--copies", "bytes"],
        [*old, options.data],
        rounds=5,
    )
    print_share("`run` with the MPEG-7 preset", near, before, 1)
    print_share("The same with `--copies bytes`", exact, before, 1)
    for work, words, most in (
        ("The README's first run", RUN, 0.6),
        ("A first `run` on photos", [*RUN, options.data], 1),
        ("A first `predict` of one photo", ["predict", files[0]], 1),
    ):
        rounds = [[first_run(python, words) for python in pythons] for _ in range(3)]
        print_share(work, *map(min, zip(*rounds, strict=True)), most)


def describing(python, choice, files):
    return float(subprocess.check_output([python, "-c", _DESCRIBING, repr(choice), *files]))


def first_run(python, words):
    with tempfile.TemporaryDirectory() as kernels:
        return usage([python, "-m", "featfw", *words], NUMBA_CACHE_DIR=str(Path(kernels) / "new"))


def print_share(work, new, old, most):
    detail = f"{new.seconds:.1f} s; {old.seconds:.1f} s"
    print_target(work, new.seconds / old.seconds, " of 0.1.0", most=most, detail=detail)
