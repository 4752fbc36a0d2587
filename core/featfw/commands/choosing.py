"""The descriptors of a command that needs no classifier: a preset's, a model's, or those named."""

from dataclasses import replace
from pathlib import Path
from typing import TypedDict

from featfw.features.describe import require_fitted
from featfw.images.rendering import Bands, Range, Rendering
from featfw.interfaces.plugin import located_files
from featfw.learning.model import Model
from featfw.learning.model_file import load_model
from featfw.learning.pipeline import Pipeline
from featfw.learning.weights import Places
from featfw.registry.choosing import DescriptorSpecs
from featfw.registry.lookup import RegistryPath
from featfw.support.atomic import AnyPath
from featfw.support.defaults import DEFAULT_MAX_SIDE
from featfw.support.errors import UsageError


class Describing(TypedDict, total=False):
    """What photos are described by. Without any of the first three, a command has its preset."""

    preset: str | None
    descriptors: DescriptorSpecs | None
    model: str | Path | None
    weights: Places
    max_side: int | None
    bands: Bands
    range: Range
    registry: RegistryPath


def chosen_pipeline(
    default_preset: str | None, options: Describing
) -> tuple[Pipeline, Model | None]:
    """Return the pipeline, and the model if it is a model's.

    Descriptors that are named beside a preset or a model take the place of its own.
    """
    if unknown := options.keys() - Describing.__optional_keys__:
        raise TypeError(f"unexpected keyword argument '{min(unknown)}'")
    preset, specs = options.get("preset"), options.get("descriptors")
    file, weights = options.get("model"), options.get("weights")
    max_side, registry = options.get("max_side"), options.get("registry")
    rendering = Rendering.of(options.get("bands"), options.get("range"))
    if not file:
        if weights:
            raise UsageError("--weights says where a model's network is. Give --model too.")
        if not (specs or (preset := preset or default_preset)):
            raise UsageError("Name at least one descriptor, or a --preset, or a --model.")
        side = DEFAULT_MAX_SIDE if max_side is None else max_side
        pipeline = Pipeline.choose(preset, descriptors=specs, max_side=side, registry=registry)
        return replace(pipeline, rendering=rendering), None

    if preset:
        raise UsageError("The model has its own pipeline. Leave out --preset.")
    model = load_model(file, registry, weights).reading(rendering)
    if max_side not in (None, model.max_side):
        raise UsageError(f"The model's working size is {model.max_side}. Leave out --max-side.")
    pipeline = replace(model.pipeline, registry=registry)
    if not specs:
        return pipeline, model
    named = Pipeline.choose(descriptors=specs, max_side=model.max_side, registry=registry)
    trained = {descriptor.spec: descriptor for descriptor in model.descriptors}
    chosen = tuple(trained.get(descriptor.spec, descriptor) for descriptor in named.descriptors)
    require_fitted(chosen, f"The model has only {', '.join(trained)}.")
    return replace(named, descriptors=chosen, rendering=model.rendering), model


def used_files(pipeline: Pipeline, model: str | Path | None = None) -> list[AnyPath | None]:
    """Return the files that a pipeline comes from, which no output may replace."""
    return [model, pipeline.registry, *located_files(pipeline.descriptors)]
