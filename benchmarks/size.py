"""Memory, time and the size of the model, for many photos, many classes and many threads."""

import json
import os
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image

import featfw
import large_training
from featfw.images.decode import load_pixels
from featfw.samples.folders.data_set import read_data_set
from measure import FEATFW, print_target, sample_files, usage

SIDE = 256


def distinct_photos(data, count, folder):
    """Fill class folders with different crops, turns and tones of the training photos."""
    if folder.exists():
        return folder
    samples, random = read_data_set(data, testing=False), np.random.default_rng(0)
    for row, source in enumerate(samples.sources):
        picture = Image.fromarray(load_pixels(source, SIDE))
        (target := folder / samples.classes[samples.labels[row]]).mkdir(parents=True, exist_ok=True)
        for number in range(row, count, len(samples)):
            share = random.uniform(0.55, 0.95, 2)
            corner = random.uniform(0, 1 - share)
            box = np.tile(picture.size, 2) * np.r_[corner, corner + share]
            crop = picture.resize((SIDE, SIDE), Image.Resampling.BILINEAR, tuple(box))
            crop = crop.transpose(Image.Transpose.FLIP_LEFT_RIGHT) if number % 2 else crop
            tones = np.outer(random.uniform(0.85, 1.15, 3), np.arange(256)).clip(0, 255)
            crop.point(tones.astype(int).ravel().tolist()).save(target / f"{number}.jpg")
    return folder


def train(options, folder, *words):
    """Return what `featfw train` used, and the size of its model in MB."""
    model = options.scratch / "size.featfw"
    return usage([*FEATFW, "train", folder, *words, "--output", model]), model.stat().st_size / 1e6


def photos(options):
    tested, seconds = read_data_set(options.data).test, []
    for count, most in ((10_000, 1000), (100_000, 2500)):
        used, size = train(
            options, distinct_photos(options.data, count, options.keep / f"p{count}")
        )
        detail = f"{used.seconds:.0f} s"
        if len(tested):
            predicted = featfw.load(options.scratch / "size.featfw").predict(tested.sources)
            detail += f"; {np.mean(predicted == np.take(tested.classes, tested.labels)):.1%} right"
        print_target(f"`train`, {count:,} photos", used.megabytes, " MB", most=most, detail=detail)
        print_target("Its model", size, " MB", most=20)
        seconds.append(used.seconds)
    print_target("The time of 100,000 against 10,000", seconds[1] / seconds[0], "×", most=11)


def classes(options):
    folder = options.scratch / "classes"
    for number, file in enumerate(sample_files(options.data, 1000)):
        (target := folder / f"c{number // 5}").mkdir(parents=True, exist_ok=True)
        (target / f"{number}.jpg").symlink_to(Path(file).resolve())
    for name, words in (("The default", []), ("`svm-linear`", ["--classifier", "svm-linear"])):
        used, size = train(options, folder, *words)
        work, detail = f"{name}, 200 classes of 5 photos", f"{used.seconds:.0f} s"
        print_target(work, used.megabytes, " MB", most=1500, detail=detail)
        print_target("Its model", size, " MB", most=60)
    result = options.scratch / "result.json"
    used = usage([sys.executable, large_training.__file__, "svm-rbf", 10_000, result, 500, 8])
    work = "`svm-rbf`, 500 classes of 20 vectors, 8 jobs"
    detail = f"{json.loads(result.read_text())[1]:.1%} right"
    print_target(work, used.megabytes, " MB", most=2000, detail=detail)
    print_target("Its time", used.seconds, " s", most=120)


def many_jobs(options):
    folder = distinct_photos(options.data, 3000, options.keep / "p3000")
    for preset in ("paper-mpeg7", "accurate"):
        used, _ = train(options, folder, "--preset", preset, "--jobs", 32)
        print_target(f"`{preset}` on 3,000 photos, 32 jobs", used.megabytes, " MB", most=1500)
    (tiffs := options.scratch / "tiffs").mkdir()
    Image.fromarray(load_pixels(sample_files(folder, 1)[0])).resize((6000, 4000)).save(
        tiffs / "0.tif"
    )
    for number in range(1, 96):
        os.link(tiffs / "0.tif", tiffs / f"{number}.tif")
    words = "--descriptors", "cld", "--jobs", 32, "--no-cache", "--output", tiffs / "a.npz"
    used = usage([*FEATFW, "extract", tiffs, *words])
    print_target("Extracting 24-megapixel TIFFs, 32 jobs", used.megabytes, " MB", most=1500)


def duplicates(options):
    """The photos are crops of a few thousand scenes, so nearly every one has copies."""
    used = []
    for count in (10_000, 100_000):
        folder = distinct_photos(options.data, count, options.keep / f"p{count}")
        used.append(usage([*FEATFW, "duplicates", folder, "--output", options.scratch / "d.csv"]))
    few, many = used
    print_target("`duplicates`, 100,000 photos", many.megabytes, " MB", most=2000)
    detail = f"{few.seconds:.0f} s; {many.seconds:.0f} s"
    print_target("Its time against 10,000", many.seconds / few.seconds, "×", most=12, detail=detail)


def second_predict(options):
    second_run(options, "predict")


def second_similar(options):
    """This leaves the cache full, so that the object in Python is quick to build."""
    queries = sample_files(options.data, 40)
    folder = second_run(options, "similar", queries[0], "--in")
    os.environ["FEATFW_CACHE_DIR"] = str(options.keep / "library-cache")
    library, times = featfw.Library(folder), []
    for query in queries:
        start = time.perf_counter()
        library.similar(query)
        times.append(1000 * (time.perf_counter() - start))
    detail = f"nine in ten under {np.quantile(times, 0.9):.0f} ms"
    work = "`Library.similar` among 100,000 photos, from a file"
    print_target(work, np.median(times), " ms", most=50, detail=detail)


def second_run(options, command, *words):
    folder = distinct_photos(options.data, 100_000, options.keep / "p100000")
    cache, output = str(options.keep / "library-cache"), options.scratch / "rows.csv"

    def run(images):
        return usage([*FEATFW, command, *words, images, "--output", output], FEATFW_CACHE_DIR=cache)

    first, again = run(folder), min(run(folder).seconds for _ in range(3))
    detail = f"{again:.1f} s; at first {first.seconds:.0f} s and {first.megabytes:,.0f} MB"
    work = f"A second `{command}` of 100,000 photos, against the first"
    print_target(work, 100 * again / first.seconds, "%", most=5, detail=detail)
    return folder
