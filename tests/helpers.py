"""Images, data and checks that several test modules use."""

import csv
import io
import json
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import featfw
from featfw.learning.fit import fit_blocks, fit_scaler
from featfw.registry.lookup import Registry
from featfw.samples.demo import draw_scenes
from featfw.samples.splits import assign_folds
from featfw.samples.table import Samples
from featfw_plugins.descriptors.covariance.channels import advance_row, channel_sources

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
FIXTURES = ROOT / "tests" / "fixtures"
FEATFW = [sys.executable, "-m", "featfw"]
PIP_INSTALL = [
    sys.executable,
    "-m",
    "pip",
    "install",
    "--no-deps",
    "--no-build-isolation",
    "--no-index",
]

has_deep_extra = bool(find_spec("onnxruntime"))
needs_deep_extra = pytest.mark.skipif(not has_deep_extra, reason="the deep extra is not installed")


def oracle(module):
    """Return a peer that featfw is compared with, or skip the test."""
    return pytest.importorskip(module, reason="needs `pip install --group oracles`")


def noise(height=64, width=64, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (height, width, 3), dtype=np.uint8)


def as_color(grey):
    return np.asarray(grey, np.uint8)[..., None].repeat(3, axis=2)


def grating(wavelength, degrees, side=256, amplitude=100):
    """A sine wave that travels at this angle, anticlockwise from the right."""
    y, x = np.indices((side, side))
    distance = x * np.cos(np.radians(degrees)) - y * np.sin(np.radians(degrees))
    return as_color(np.rint(128 + amplitude * np.sin(2 * np.pi * distance / wavelength)))


def drawings(per_class=2, seed=0):
    return [np.asarray(picture) for _, picture in draw_scenes(seed, per_class)]


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    picture = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    picture.save(path, **options)
    return path


def fill(root, *folders, count=3):
    """Put tiny photos in each folder. A later call gives its folders the same ones again."""
    for number, folder in enumerate(folders):
        for index in range(count):
            save(root / folder / f"{index}.png", noise(8, 8, seed=100 * number + index))
    return root


def read_csv(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def create(interface, spec):
    return Registry().create(interface, spec)


def learned(spec, seed=0):
    descriptor = create(featfw.Descriptor, spec)
    descriptor.learn(map(featfw.Image, drawings()), seed)
    return descriptor


def named_values(pixels, spec):
    names = create(featfw.Descriptor, spec).names()
    return dict(zip(names, featfw.describe(pixels, spec), strict=True))


def blobs(counts=(60, 60, 60), separation=2.5, seed=0, dimensions=6):
    random = np.random.default_rng(seed)
    labels = random.permutation(np.repeat(np.arange(len(counts)), counts))
    features = (
        random.normal(size=(len(labels), dimensions)) + separation * np.eye(dimensions)[labels]
    )
    return features.astype(np.float32), labels


def training_set(features, labels):
    folds = np.argsort(np.argsort(labels, kind="stable")) % 5
    return featfw.TrainingSet(featfw.Block(features), labels, folds)


def trained(spec, features, labels):
    classifier = create(featfw.Classifier, spec)
    classifier.fit(training_set(features, labels))
    return classifier


def model_of(features, labels, seed=0, **parts):
    """Train everything after the descriptors, on one matrix of features or on a list of them."""
    blocks = features if isinstance(features, list) else [features]
    specs = [f"cld:y={index + 1}" for index in range(len(blocks))]
    pipeline = featfw.Pipeline.choose(descriptors=specs, **parts)
    samples = Samples.of([""] * len(labels), np.unique(labels).tolist(), labels)
    scaled = [
        fit_scaler(s, featfw.Block(b), seed) for s, b in zip(pipeline.scalers, blocks, strict=True)
    ]
    folds = assign_folds(samples, seed)
    return fit_blocks(pipeline, scaled, samples, folds, featfw.Runtime(seed=seed)).model


def assert_conforms(source, key, spec):
    """At least 99.9% of the values equal the reference's, and none is off by more than 1."""
    if source == "synthetic":
        listing, folder = FIXTURES / "mpeg7" / "expected.jsonl", FIXTURES / "mpeg7"
    elif SHARED.is_dir():
        listing, folder = SHARED / "mpeg7" / "photos.jsonl", SHARED / "data"
    else:
        pytest.skip("the reference photos are not beside this checkout, in ../shared")
    rows = [row for row in map(json.loads, listing.read_text().splitlines()) if key in row]
    errors = np.concatenate([featfw.describe(folder / r["image"], spec) - r[key] for r in rows])
    assert abs(errors).max() <= 1
    assert np.mean(errors == 0) >= 0.999


every_classifier = pytest.mark.parametrize(
    "classifier", [entry.name for entry in Registry().entries if entry.kind == "classifier"]
)
both_sources = pytest.mark.parametrize("source", ["synthetic", "photos"])


def every_color():
    """Yield all 256³ colours as 3×N planes, one level of red at a time."""
    green, blue = np.indices((256, 256)).reshape(2, -1)
    for red in range(256):
        planes = np.array([np.full_like(green, red), green, blue], np.uint8)
        planes.flags.writeable = False
        yield planes


def hue_numerator(planes):
    red, green, blue = rgb = planes.astype(np.int32)
    largest, spread = rgb.max(axis=0), np.ptp(rgb, axis=0)
    numerator = np.select(
        [red == largest, green == largest],
        [green - blue, 2 * spread + blue - red],
        4 * spread + red - green,
    )
    return largest, spread, numerator + 6 * spread * (numerator < 0)


def assert_scales_like(spec, reference):
    (train, _), (test, _) = blobs(seed=0), blobs(seed=1)
    train[:, 0] = 0.1
    scaler = create(featfw.Scaler, spec)
    scaler.fit(train)
    scaled = scaler.transform(test)
    assert not scaled[:, 0].any()
    assert np.allclose(scaled[:, 1:], reference.fit(train).transform(test)[:, 1:], atol=1e-5)


def assert_margins_like(spec, svc, counts):
    """Each class's score is its worst margin in scikit-learn's own one-vs-one SVM."""
    (train, labels), (test, _) = blobs(counts), blobs(counts, seed=1)
    train, test = abs(train), abs(test)
    svc.set_params(class_weight="balanced", decision_function_shape="ovo")
    duels = svc.fit(train, labels).decision_function(test).reshape(len(test), -1)
    margins = np.full((len(test), len(counts), len(counts)), np.inf)
    first, second = np.triu_indices(len(counts), 1)
    margins[:, first, second] = -duels if len(counts) == 2 else duels
    margins[:, second, first] = -margins[:, first, second]
    assert np.allclose(trained(spec, train, labels).scores(test), margins.min(axis=2), atol=0.02)


def untimed(result):
    timings = ("seconds", "ms_per_image", "p_value", "ties_with_best")
    return {key: value for key, value in result.items() if key not in timings}


def write_registry(folder, body, name="mine"):
    """Write a one-value descriptor whose `describe` has this body, and return its registry file."""
    source = f"""
import os, time
import numpy as np
import featfw

class Mine(featfw.Descriptor):
    def names(self):
        return ["value"]

    def describe(self, image):
        {body}
"""
    (folder / "mine.py").write_text(source)
    (folder / "mine.toml").write_text(f'[descriptors]\n{name} = "mine.py:Mine"\n')
    return folder / "mine.toml"


def channel_stack(pixels, as_printed=False):
    """Return all the covariance channels, channels × 256 × 256."""
    sources, row = channel_sources(featfw.Image(pixels), 256, as_printed), np.empty((20, 256), "f4")
    return np.stack([advance_row(sources, y, row) or row.copy() for y in range(256)], axis=1)


def varied_images():
    """Drawings, noise, faint noise and odd shapes, for comparing a descriptor with its oracle."""
    return [*drawings(1), noise(256, 256), noise(97, 131) // 40, noise(150, 33, 1), noise(9, 12, 2)]
