"""What the working size does to accuracy and time, and how alike a photo and its small copy are."""

import argparse
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

import featfw
from featfw.features.table import Features
from featfw.images.decode import load_pixels
from featfw.samples.folders.data_set import read_data_set
from featfw.samples.table import Samples
from measure import print_heading, print_machine, print_row, sample_files

PRESETS = ("paper-mpeg7", "accurate")


def sizes(train, camera):
    print_heading("`--max-side`", *(f"CV of `{name}`" for name in PRESETS), "ms per camera JPEG")
    jpegs = [file for file in camera if file.lower().endswith(".jpg")]
    for side in (128, 192, 256, 384, 0):
        models = [
            featfw.ImageClassifier(name, max_side=side).fit(train.sources, train.labels)
            for name in PRESETS
        ]
        start = time.perf_counter()
        featfw.Extractor(max_side=side, n_jobs=1).transform(jpegs)
        taken = 1000 * (time.perf_counter() - start) / len(jpegs)
        print_row(side, *(f"{m.model_.cv_accuracy:.1%}" for m in models), f"{taken:.0f}")


def small_copies(train, sets, scratch):
    print_heading(
        "Photos and copies",
        "Preset",
        "Distance to the copy, of that to another photo",
        "Same label",
    )
    for name in PRESETS:
        classifier = featfw.ImageClassifier(name).fit(train.sources, train.labels)
        model = classifier.model_
        for title, (files, side) in sets.items():
            copies = [scratch / f"{number}.jpg" for number in range(len(files))]
            for file, copy in zip(files, copies, strict=True):
                picture = Image.fromarray(load_pixels(file))
                picture.thumbnail((side, side), Image.Resampling.LANCZOS)
                picture.save(copy, quality=90)
            first, second = (fused_features(model, paths) for paths in (files, copies))
            own = np.linalg.norm(first - second, axis=1)
            other = np.linalg.norm(first - np.roll(second, len(files) // 2, axis=0), axis=1)
            same = np.sum(classifier.predict(files) == classifier.predict(copies))
            print_row(
                title, f"`{name}`", f"{own.mean() / other.mean():.2f}", f"{same} of {len(files)}"
            )


def fused_features(model, paths):
    features = Features(samples := Samples.of(paths), model.max_side, featfw.Runtime())
    features.fill(model.descriptors)
    blocks = [features.block(descriptor, samples).values for descriptor in model.descriptors]
    scaled = [featfw.Block(s.transform(b)) for s, b in zip(model.scalers, blocks, strict=True)]
    return model.fusion.fuse(scaled)[0].values


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a split folder of photos over 384 pixels")
    parser.add_argument("camera", type=Path, help="a folder of camera photos")
    options = parser.parse_args()
    dataset, large = read_data_set(options.data), sample_files(options.camera, 20)
    print_machine()
    sizes(dataset.training, large)
    print()
    photos = {
        "Camera photos, 640 px": (large, 640),
        "Test photos, 320 px": (dataset.test.sources, 320),
    }
    with tempfile.TemporaryDirectory() as folder:
        small_copies(dataset.training, photos, Path(folder))
