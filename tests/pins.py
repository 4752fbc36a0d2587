"""The values and probabilities that released versions gave. fixtures/README.md describes them.

Run as a script, it records the values of each descriptor version that has none yet.
"""

import json
from pathlib import Path

import numpy as np

import featfw
from helpers import has_deep_extra

PINNED = Path(__file__).parent / "fixtures" / "pinned"
IMAGES = sorted(PINNED.glob("images/*.png"))
SPECS = [
    *("scd", "csd", "cld", "htd", "ehd", "sigma", "covariance", "gist", "lbp"),
    *("bof", "spm", "hmax", "fisher", "color-fisher", "dinov2", "siglip"),
    *("dcd", "color-histogram", "color-moments", "correlogram", "hog", "phog", "zernike"),
    *("phash", "haralick", "vlad", "color-histogram:space=hsv:grid=2", "color-moments:space=lab"),
    *("geometry", "intensity", "hu", "fourier", "string-cuts", "region-shape"),
    "dinov2:size=140:precision=int8",
    "siglip:precision=float32",
    "scd:coefficients=256",
    "csd:bins=32",
    "csd:bins=128",
    "csd:bins=256",
    "cld:y=64:c=64",
    "htd:fit=crop",
    "sigma:region=foreground:color=paper",
    "covariance:size=128",
    "lbp:uniform=true:grid=2:scales=3",
]


def can_run(text):
    return has_deep_extra or not any(name in text for name in ("dinov2", "siglip", "onnx"))


def descriptor_of(spec):
    """Return the descriptor; one that learns has the state that a pinned model holds."""
    (descriptor,) = featfw.Pipeline.choose(descriptors=spec).descriptors
    if not descriptor.learns:
        return descriptor
    if spec == "vlad":  # Any codebook will do, so it borrows the words of `bof`.
        descriptor.set_state({"codebook": descriptor_of("bof").codebook[: descriptor.words]})
        return descriptor
    models = json.loads((PINNED / "format-1" / "expected.json").read_text())
    file = next(file for file, facts in models.items() if spec in facts["descriptors"])
    model = featfw.load(PINNED / "format-1" / file).model_
    return next(descriptor for descriptor in model.descriptors if descriptor.spec == spec)


def values_file(descriptor):
    return PINNED / "values" / f"{descriptor.spec.replace(':', ',')}.v{descriptor.version}.npz"


def values_of(descriptor):
    return np.array([featfw.describe(image, descriptor) for image in IMAGES])


if __name__ == "__main__":
    for descriptor in map(descriptor_of, SPECS):
        if not (file := values_file(descriptor)).exists():
            np.savez_compressed(file, values=values_of(descriptor), names=descriptor.names())
            print(f"Wrote {file.name}")
