"""Every entry of registry.toml, through the public testing kit."""

import pytest

import featfw
from featfw.registry.lookup import BUILT_IN, Registry
from featfw.samples.demo import draw_scenes
from featfw.testing import parametrize_with_laws
from helpers import create, has_deep_extra

NEURAL = ("dinov2", "siglip", "deep", "text")
# `onnx` needs a file, so its own tests check its laws.
LEFT_OUT = ("onnx",) if has_deep_extra else ("onnx", *NEURAL)
ENTRIES = [e for e in Registry().entries if e.package == BUILT_IN and e.name not in LEFT_OUT]
PLUGINS = [entry.name for entry in ENTRIES if entry.kind != "preset"]
VARIANTS = [
    "csd:bins=32",
    "scd:coefficients=256",
    "cld:y=64:c=1",
    "htd:fit=crop",
    "sigma:region=foreground:color=paper",
    "lbp:uniform=true:grid=3:scales=3",
    "hog:size=40:cell=7:sqrt=true:norm=l1-sqrt",
    "haralick:mean=true:levels=7:distances=2/9",
    "color-histogram:space=lab:grid=3:bins=3",
    "color-moments:space=hsv:grid=2",
    "color-moments:space=opponent",
    "string-cuts:closing=0.07",
    "intensity:bands=1/1",
    "balanced:weights=3/1/0",
]


@parametrize_with_laws(PLUGINS + VARIANTS)
def test_law(law):
    law.check(examples=3 if law.plugin in NEURAL or "foreground" in law.plugin else 15)


@pytest.mark.parametrize(
    "entry", [e for e in ENTRIES if e.kind == "descriptor"], ids=lambda e: e.name
)
def test_the_registry_gives_the_true_length(entry):
    assert entry.offer.length == create(featfw.Descriptor, entry.name).length


@pytest.mark.parametrize("preset", [entry.name for entry in ENTRIES if entry.kind == "preset"])
@pytest.mark.slow
def test_each_preset_labels_drawings_that_it_never_saw(preset):
    # Networks are slow, and need few examples. Guessing passes under twice in a thousand tries.
    count, least = {"deep": (40, 54), "text": (10, 17)}.get(preset, (80, 99))
    (labels, pictures), (truth, unseen) = (zip(*draw_scenes(s, count), strict=True) for s in (1, 2))
    predicted = featfw.ImageClassifier(preset).fit(pictures, labels).predict(unseen)
    assert sum(predicted == truth) >= least
