"""The hooks through which every package, featfw's own included, offers plugins and presets."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

import pluggy

PROJECT = "featfw"

hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


@dataclass(frozen=True)
class Lazy:
    """A plugin class that is imported only when it is chosen.

    Attributes:
        target: `package.module:Class`, or `file.py:Class` within `folder`.
        summary: One line for `featfw plugins list`.
        length: A descriptor's length with its default parameters, for the same list.
    """

    target: str
    summary: str = ""
    length: int | None = None
    folder: Path = Path()


@dataclass(frozen=True, kw_only=True)
class Preset:
    """A named pipeline, in specs. `scalers` overrides `scaler` for the descriptors it names."""

    descriptors: str
    scaler: str = "zscore"
    scalers: Mapping[str, str] = field(default_factory=dict)
    fusion: str = "concat"
    classifier: str = "svm-rbf"
    summary: str = ""


type Offers = Mapping[str, type | Lazy]


@hookspec
def featfw_descriptors() -> Offers | None:
    """Return descriptor classes by name."""


@hookspec
def featfw_scalers() -> Offers | None:
    """Return scaler classes by name."""


@hookspec
def featfw_fusions() -> Offers | None:
    """Return fusion classes by name."""


@hookspec
def featfw_classifiers() -> Offers | None:
    """Return classifier classes by name."""


@hookspec
def featfw_copy_detectors() -> Offers | None:
    """Return copy detector classes by name."""


@hookspec
def featfw_segmenters() -> Offers | None:
    """Return segmenter classes by name."""


@hookspec
def featfw_degradations() -> Offers | None:
    """Return degrader classes by name."""


@hookspec
def featfw_presets() -> Mapping[str, Preset] | None:
    """Return presets by name."""


KINDS = {
    name: name.removeprefix(f"{PROJECT}_").removesuffix("s").replace("_", "-")
    for name in list(globals())
    if name.startswith(f"{PROJECT}_")
}
"""The kind that each hook above offers, such as `copy-detector` for `featfw_copy_detectors`."""
