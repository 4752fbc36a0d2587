"""The pipelines that a comparison asks for."""

import math
from collections.abc import Sequence
from itertools import combinations as subsets_of
from itertools import product
from typing import Any

from featfw.learning.pipeline import Pipeline
from featfw.registry.choosing import DescriptorSpecs, choose_descriptors
from featfw.registry.lookup import Registry
from featfw.registry.sweeps import all_swept, swept
from featfw.support.defaults import DEFAULT_PRESET
from featfw.support.errors import UsageError

MAX_ROWS = 255
DEFAULT_PRESETS = "paper-mpeg7-fast,paper-mpeg7,fast,accurate"


def candidate_pipelines(
    *,
    descriptors: DescriptorSpecs | None = None,
    combinations: bool = False,
    scalers: str | Sequence[str] | None = None,
    presets: str | Sequence[str] | None = None,
    fusion: str | None = None,
    classifier: Any = None,
    classifiers: Any = None,
    **shared: Any,
) -> list[Pipeline]:
    """Return each descriptor or subset, and each preset, with each scaler, fusion and classifier.

    The `shared` arguments go to `Pipeline.choose` for every row.
    """
    if descriptors is None and combinations:
        raise UsageError("--combinations needs --descriptors, as in --descriptors csd,cld,ehd.")
    if classifier is not None and classifiers:
        raise UsageError("Give --classifier or --classifiers, not both.")
    families = swept(descriptors, MAX_ROWS)
    usual = DEFAULT_PRESET if classifiers else DEFAULT_PRESETS
    named = all_swept(presets or (usual if descriptors is None else None), MAX_ROWS)
    others = [
        all_swept(each, MAX_ROWS) or [None] for each in (scalers, fusion, classifiers or classifier)
    ]
    counts = list(map(len, families))
    subsets = math.prod(count + 1 for count in counts) - 1 if combinations else sum(counts)
    if (rows := (subsets + len(named)) * math.prod(map(len, others))) > MAX_ROWS:
        found = f"{subsets:,} subsets, {rows:,} rows in all" if combinations else f"{rows:,} rows"
        raise UsageError(f"That is {found}; the limit is {MAX_ROWS}. Name fewer descriptors.")
    if descriptors is not None:  # A mistake in the list is easier to explain than one in a row.
        choose_descriptors(
            [each for family in families for each in family], Registry(shared.get("registry"))
        )
    sizes = range(1, len(families) + 1) if combinations else [1]
    starts: list[dict[str, Any]] = [
        {"descriptors": subset}
        for size in sizes
        for chosen in subsets_of(families, size)
        for subset in product(*chosen)
    ]
    pipelines = [
        Pipeline.choose(**start, scaler=scaler, fusion=fused, classifier=learner, **shared)
        for start in [*starts, *({"preset": name} for name in named)]
        for scaler, fused, learner in product(*others)
    ]
    return list({pipeline.label: pipeline for pipeline in pipelines}.values())
