"""Every entry of registry.toml, through the public testing kit."""

from importlib.util import find_spec

import pytest

import featfw
from featfw.registry.lookup import BUILT_IN, Registry
from featfw.samples.demo import draw_scenes
from featfw.testing import parametrize_with_laws
from helpers import create

ENTRIES = [
    entry
    for entry in Registry().entries
    if entry.package == BUILT_IN and (entry.name not in ("dinov2", "deep") or find_spec("torch"))
]
PLUGINS = [entry.name for entry in ENTRIES if entry.kind != "preset"]
VARIANTS = [
    "csd:bins=32",
    "scd:coefficients=256",
    "cld:y=64:c=1",
    "htd:fit=crop",
    "sigma:region=foreground:color=paper",
    "lbp:uniform=true:grid=3:scales=3",
    "balanced:weights=3/1/0",
]


@parametrize_with_laws(PLUGINS + VARIANTS)
def test_law(law):
    law.check(examples=4 if law.plugin == "dinov2" or "foreground" in law.plugin else 15)


@pytest.mark.parametrize(
    "entry", [e for e in ENTRIES if e.kind == "descriptor"], ids=lambda e: e.name
)
def test_the_registry_gives_the_true_length(entry):
    assert entry.offer.length == create(featfw.Descriptor, entry.name).length


@pytest.mark.parametrize("preset", [entry.name for entry in ENTRIES if entry.kind == "preset"])
def test_each_preset_labels_drawings_that_it_never_saw(preset):
    # The network is slow, and needs few examples. Guessing passes under twice in a thousand tries.
    count, least = (10, 17) if preset == "deep" else (80, 99)
    (labels, pictures), (truth, unseen) = (zip(*draw_scenes(s, count), strict=True) for s in (1, 2))
    predicted = featfw.ImageClassifier(preset).fit(pictures, labels).predict(unseen)
    assert sum(predicted == truth) >= least
