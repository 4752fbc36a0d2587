"""How well the ready model does, how well its recipe travels, and where it fails."""

import argparse
import io
from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image, ImageFilter
from sklearn.base import clone

import featfw
from measure import print_heading, print_row

SETS = ("sun-inout", "places-inout")
SUN8_INDOOR = ("aquarium", "kitchen", "laundromat")


def photos(data, name, part):
    paths = sorted((data / name / part).glob("*/*"))
    labels = [path.parent.name for path in paths]
    if name == "sun8":
        labels = ["indoor" if label in SUN8_INDOOR else "outdoor" for label in labels]
    return paths, np.array(labels)


def as_jpeg(picture, quality):
    file = io.BytesIO()
    picture.save(file, "JPEG", quality=quality)
    return Image.open(file)


CHANGES = {
    "None": lambda p: p,
    "Enlarged to 1024×768": lambda p: as_jpeg(p.resize((1024, 768)), 90),
    "Reduced to 128×96": lambda p: as_jpeg(p.resize((128, 96)), 75),
    "Reduced to 64×64": lambda p: p.resize((64, 64)),
    "JPEG quality 15": lambda p: as_jpeg(p, 15),
    "Blurred, σ = 1.5": lambda p: p.filter(ImageFilter.GaussianBlur(1.5)),
    "Sharpened": lambda p: p.filter(ImageFilter.SHARPEN),
    "Grey": lambda p: p.convert("L"),
    "On its side": lambda p: p.rotate(90),
}


def transfer(ready, data):
    print_heading("Trained on", *(f"Tested on `{name}`" for name in (*SETS, "sun8")))
    models = {"Both: the ready model": ready}
    models |= {f"`{name}` alone": clone(ready).fit(*photos(data, name, "train")) for name in SETS}
    for title, model in models.items():
        # The two SUN sets share photos, so only a model without sun-inout may be tested on sun8.
        tests = (*SETS, "sun8") if "places" in title else SETS
        cells = [f"{model.score(*photos(data, name, 'test')):.1%}" for name in tests]
        print_row(title, *cells, *["–"] * (3 - len(cells)))


def robustness(ready, data):
    print_heading("Change", "Accuracy", "Labelled indoor")
    paths, labels = photos(data, "sun-inout", "test")
    for title, change in CHANGES.items():
        parts = np.array_split(paths, 10)
        predicted = np.concatenate(
            [ready.predict(change(Image.open(p)) for p in part) for part in parts]
        )
        print_row(
            title, f"{np.mean(predicted == labels):.1%}", f"{np.mean(predicted == 'indoor'):.1%}"
        )


def weakest_scenes(ready, data):
    paths, labels = photos(data, "places-inout", "test")
    probabilities, hits = ready.predict_proba(paths), defaultdict(list)
    right = ready.classes_[probabilities.argmax(axis=1)] == labels
    for path, hit in zip(paths, right, strict=True):
        hits[f"{path.name.partition('__')[0]} ({path.parent.name})"].append(hit)
    worst = sorted(hits, key=lambda scene: np.mean(hits[scene]))[:8]
    print("Weakest:", ", ".join(f"{scene} {np.mean(hits[scene]):.0%}" for scene in worst))
    confidence = probabilities.max(axis=1)
    sure = confidence >= 0.9
    print(f"Mean probability {confidence.mean():.1%}.", end=" ")
    print(f"{sure.mean():.0%} reach 90%, and {right[sure].mean():.1%} of those are right.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the three measuring sets")
    folder = parser.parse_args().data
    for section in (transfer, robustness, weakest_scenes):
        section(featfw.load(), folder)
        print()
