"""`featfw predict`."""

import logging
import os
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import Unpack

from featfw.features.texts import text_descriptor
from featfw.images.decode import ImageLike
from featfw.images.region import Region, Source
from featfw.images.rendering import Bands, Range, Rendering
from featfw.interfaces.plugin import located_files
from featfw.learning.model import Model
from featfw.learning.model_file import READY_MODEL, load_model
from featfw.learning.named_classes import NamedClasses
from featfw.learning.pipeline import Pipeline
from featfw.learning.prediction import Prediction, stream_predictions
from featfw.learning.weights import Places
from featfw.output.checks import CSV, HTML, check_outputs
from featfw.output.class_order import given_order
from featfw.output.csv_tables import write_predictions
from featfw.output.sorting import Sorter
from featfw.regions.marking import marked
from featfw.registry.choosing import DescriptorSpecs
from featfw.registry.lookup import RegistryPath
from featfw.samples.folders.walk import (
    AnyInputs,
    expand_sources,
    listed_inputs,
    listed_sources,
    paths_among,
    source_names,
)
from featfw.samples.region_choice import RegionChoice, RegionOptions
from featfw.samples.table import Samples
from featfw.support.atomic import atomic_write
from featfw.support.defaults import TEXT_PRESET
from featfw.support.errors import UsageError
from featfw.support.runtime import Runtime
from featfw.support.text import counted, listed

log = logging.getLogger("featfw")

_Batches = Generator[list[Prediction]]


class Predictions(Iterator[Prediction]):
    """A prediction for each of `paths`, in order."""

    def __init__(self, paths: list[str], classes: Sequence[object], batches: _Batches) -> None:
        self.paths, self.classes, self._batches = paths, classes, batches
        self._predictions = chain.from_iterable(batches)

    def __next__(self) -> Prediction:
        return next(self._predictions)

    def close(self) -> None:
        """Stop the work that runs ahead."""
        self._batches.close()


def predict(
    images: AnyInputs,
    model: str | Path | None = None,
    *,
    weights: Places = None,
    classes: str | Sequence[str] | None = None,
    descriptors: DescriptorSpecs | None = None,
    output: str | Path | None = None,
    all_classes: bool = False,
    report: str | Path | None = None,
    sort_into: str | Path | None = None,
    min_probability: float = 0,
    bands: Bands = None,
    range: Range = None,
    registry: RegistryPath = None,
    runtime: Runtime | None = None,
    **regions: Unpack[RegionOptions],
) -> Predictions:
    """Yield a prediction for each image, and for each one below each folder, in that order.

    Each is made when it is asked for. With `output`, `report` or `sort_into`, all are made at once.

    Args:
        model: A model file; None means the ready indoor/outdoor model.
        weights: Where the files of the model's networks are, if they have moved.
        classes: Names to label by, in place of a model.
        descriptors: The descriptor that compares those names with the photos.
        output: A CSV file to write.
        all_classes: Whether to give every class's probability.
        report: An HTML contact sheet to write.
        sort_into: A folder to link or copy each photo into, under its label or under `unsure`.
        min_probability: A photo whose label is less probable is unsure, as an unfamiliar one is.
        bands: With `range`, how the 8-bit picture is made, in place of the model's own way.
        regions: `masks`, `boxes`, `tiles`, `segmenter` and `pieces`, to label each region.
    """
    choice, rendering = RegionChoice(**regions), Rendering.of(bands, range)
    if sort_into and choice:
        raise UsageError("--sort-into files whole photos, and not regions. Use --output.")
    runtime, inputs = runtime or Runtime(), listed_sources(images)
    if sort_into or report:
        listed_inputs(inputs)  # These need files.
    if not 0 <= min_probability <= 1:
        raise UsageError(f"--min-probability is from 0 to 1, such as 0.8; not {min_probability:g}.")
    found = expand_sources(inputs)
    labeller = _labeller(model, weights, classes, descriptors, rendering, registry, runtime)
    if isinstance(labeller, Model):
        labeller.check_is_given_regions(bool(choice))
    read = [model or READY_MODEL, *located_files(labeller.descriptors), *paths_among(inputs)]
    check_outputs([(output, CSV), (report, HTML)], [registry, *choice.files, *read])
    sorter = Sorter(sort_into, labeller.classes, min_probability) if sort_into else None
    sources = sorter.unsorted(found) if sorter else [s for _, each in found for s in each]
    paths = source_names(sources)
    if sorter and (left_out := sum(len(each) for _, each in found) - len(paths)):
        log.info("Passing over %s that %s holds already.", counted(left_out, "photo"), sort_into)
    samples = marked(Samples.of(sources), choice, labeller.rendering, registry, runtime)
    if choice:
        paths = [samples.name(row) for row, _ in enumerate(samples.sources)]
    # They may be read later, when the program is in another folder.
    anchored = _anchored(samples.sources)
    batches = stream_predictions(labeller, anchored, paths, runtime, all_classes=all_classes)
    if not (output or report or sorter):
        return Predictions(paths, labeller.classes, batches)

    made: list[list[Prediction]] = []
    with closing(batches):
        for batch in batches:
            made.append(batch)
            if sorter:
                sorter.place_all(batch)
    predictions = [prediction for batch in made for prediction in batch]
    if sorter and sorter.tally:
        outcomes = listed([f"{count:,} {outcome}" for outcome, count in sorter.tally.items()])
        log.info(
            "Sorted %s into %s: %s.", counted(sorter.tally.total(), "photo"), sort_into, outcomes
        )
    if output:
        with atomic_write(output) as file:
            write_predictions(
                file,
                predictions,
                paths,
                labeller.classes,
                all_classes=all_classes,
                of_regions=bool(choice),
                table=output,
            )
    if report:
        from featfw.output.report.contact_sheet import write_contact_sheet

        write_contact_sheet(
            report,
            predictions,
            samples,
            labeller.classes,
            min_probability,
            labeller.rendering,
            runtime,
        )
    return Predictions(paths, labeller.classes, (batch for batch in made))


def _anchored(sources: Sequence[Source]) -> list[Source]:
    """Return the sources with absolute paths."""
    here = f"{Path.cwd()}{os.sep}"

    def absolute(image: ImageLike) -> ImageLike:
        is_relative = isinstance(image, str) and not os.path.isabs(image)  # noqa: PTH117 (no Path object per image)
        return here + str(image) if is_relative else image

    for source in sources:
        if isinstance(source, Region) and not source.index:
            source.picture.source = absolute(source.source)
    return [source if isinstance(source, Region) else absolute(source) for source in sources]


def _labeller(
    model: str | Path | None,
    weights: Places,
    classes: str | Sequence[str] | None,
    descriptors: DescriptorSpecs | None,
    rendering: Rendering,
    registry: RegistryPath,
    runtime: Runtime,
) -> Model | NamedClasses:
    if classes is None:
        if descriptors:
            raise UsageError(
                "A model has its own descriptors. Leave out --descriptors, or give --classes. "
                "If a network's file has moved, give its place with --weights."
            )
        return load_model(model, registry, weights).reading(rendering)
    if model or weights:
        raise UsageError(
            "--classes labels without a model. Leave out --model and --weights; "
            "--descriptors NAME:folder=PATH names a local copy of a network."
        )
    names, preset = given_order(classes), None if descriptors else TEXT_PRESET
    pipeline = Pipeline.choose(preset, descriptors=descriptors, registry=registry)
    return NamedClasses.of(text_descriptor(pipeline.descriptors), names, rendering, runtime)
