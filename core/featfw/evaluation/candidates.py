"""The pipelines that a comparison asks for."""

from collections.abc import Sequence
from itertools import combinations as subsets_of

from featfw.images.rendering import Bands, Range
from featfw.learning.pipeline import Pipeline
from featfw.registry.choosing import DescriptorSpecs, choose_descriptors
from featfw.registry.lookup import Registry, RegistryPath
from featfw.registry.specs import split_specs
from featfw.support.defaults import DEFAULT_PRESET
from featfw.support.errors import UsageError

MAX_ROWS = 255
DEFAULT_PRESETS = "paper-mpeg7-fast,paper-mpeg7,fast,accurate"


def candidate_pipelines(
    descriptors: DescriptorSpecs | None,
    combinations: bool,
    scalers: str | Sequence[str] | None,
    presets: str | Sequence[str] | None,
    fusion: str | None,
    classifier: str | None,
    classifiers: str | Sequence[str] | None,
    max_side: int,
    bands: Bands,
    range: Range,
    registry: RegistryPath,
) -> list[Pipeline]:
    """Return each descriptor or subset, and each preset, with each scaler and classifier."""
    if descriptors is None and combinations:
        raise UsageError("--combinations needs --descriptors, as in --descriptors csd,cld,ehd.")
    chosen = () if descriptors is None else choose_descriptors(descriptors, Registry(registry))
    named = _listed(presets) or _listed(
        None if chosen else DEFAULT_PRESET if classifiers else DEFAULT_PRESETS
    )
    scalings: list[str | None] = [*_listed(scalers)] or [None]
    if classifier and classifiers:
        raise UsageError("Give --classifier or --classifiers, not both.")
    learners: list[str | None] = [*_listed(classifiers)] or [classifier]
    subsets = 2 ** len(chosen) - 1 if combinations else len(chosen)
    if (rows := (subsets + len(named)) * len(scalings) * len(learners)) > MAX_ROWS:
        counts = f"{subsets:,} subsets, {rows:,} rows in all" if combinations else f"{rows:,} rows"
        raise UsageError(f"That is {counts}; the limit is {MAX_ROWS}. Name fewer descriptors.")
    sizes = [size for size, _ in enumerate(chosen, 1)] if combinations else [1]
    starts = [(None, subset) for size in sizes for subset in subsets_of(chosen, size)]
    pipelines = [
        Pipeline.choose(
            preset,
            descriptors=subset,
            scaler=scaler,
            fusion=fusion,
            classifier=learner,
            max_side=max_side,
            bands=bands,
            range=range,
            registry=registry,
        )
        for preset, subset in [*starts, *((name, None) for name in named)]
        for scaler in scalings
        for learner in learners
    ]
    return list({pipeline.label: pipeline for pipeline in pipelines}.values())


def _listed(specs: str | Sequence[str] | None) -> list[str]:
    texts = [specs] if isinstance(specs, str) else specs or ()
    return [spec for text in texts for spec in split_specs(text)]
