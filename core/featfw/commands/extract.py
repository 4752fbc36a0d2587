"""`featfw extract`."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple, Unpack

import numpy as np

from featfw.commands.choosing import Describing, chosen_pipeline, used_files
from featfw.commands.find_regions import listed_pictures
from featfw.features.codebooks import learn
from featfw.features.describe import feature_names
from featfw.features.extraction import extract_batches
from featfw.features.table import skip
from featfw.images.rendering import Bands, Range
from featfw.learning.pipeline import Pipeline
from featfw.learning.vectors import learn_scaling, vector_names, vectors
from featfw.learning.weights import Places
from featfw.output.checks import check_outputs
from featfw.output.class_order import extended_order, given_order, respelled
from featfw.output.feature_files import FeatureRow, Header, format_of, legend_path
from featfw.regions.marking import marked
from featfw.registry.choosing import DescriptorSpecs
from featfw.registry.lookup import RegistryPath
from featfw.samples.folders.inputs import split_classes
from featfw.samples.folders.walk import AnyInputs, listed_sources, paths_among
from featfw.samples.region_choice import RegionChoice, RegionOptions
from featfw.samples.table import LeftOut, Samples
from featfw.samples.tables.label_table import Columns
from featfw.support.atomic import expand_home
from featfw.support.errors import UsageError
from featfw.support.runtime import Runtime

log = logging.getLogger("featfw")


class Extraction(NamedTuple):
    """How many images or regions and how many features were written, and which files were not."""

    images: int
    dimensions: int
    skipped: list[LeftOut]


def extract(
    images: AnyInputs,
    descriptors: DescriptorSpecs | None = None,
    *,
    output: str | Path,
    preset: str | None = None,
    model: str | Path | None = None,
    weights: Places = None,
    scaled: bool = False,
    classes: str | Sequence[str] | None = None,
    class_depth: int | None = None,
    image_folder: str | Path | None = None,
    path_column: str | None = None,
    label_column: str | None = None,
    max_side: int | None = None,
    bands: Bands = None,
    range: Range = None,
    registry: RegistryPath = None,
    runtime: Runtime | None = None,
    **regions: Unpack[RegionOptions],
) -> Extraction:
    """Write the features of images and folders, or of one table, to a file for other tools.

    A `model` file gives the learned state and the working size, and without `descriptors` it
    gives the descriptors too. Without one, whatever learns does so from the photos, apart from any
    test part. If `scaled`, the values are those that a classifier would see.

    ARFF and LIBSVM number the classes. The order is that of `classes`, or else the model's, or else
    that of the whole split that the folders belong to, so that separate files agree.

    With `masks`, `boxes`, `tiles` or `segmenter`, there is a row for each region.
    """
    target, runtime, given = expand_home(output), runtime or Runtime(), listed_sources(images)
    inputs, choice = paths_among(given), RegionChoice(**regions)
    file_format = format_of(target)
    if classes is not None and not file_format.numbers_classes:
        raise UsageError(f"{output} will hold class names and not numbers. Leave out --classes.")
    outputs = [target, legend_path(target)] if file_format.has_legend else [target]
    if model and descriptors and scaled:
        raise UsageError("The model scales only its own pipeline. Leave out --descriptors.")
    pipeline, loaded = chosen_pipeline(
        None,
        Describing(
            preset=preset,
            descriptors=descriptors,
            model=model,
            weights=weights,
            max_side=max_side,
            bands=bands,
            range=range,
            registry=registry,
        ),
    )
    columns = Columns(image_folder, path_column, label_column)
    pictures = listed_pictures(given, class_depth, columns, choice)
    paths = [pictures.name(row) for row, _ in enumerate(pictures.sources)]
    check_outputs(
        ((path, [path.suffix.lower()]) for path in outputs),
        [*used_files(pipeline, model), *choice.files, *inputs, *paths],
    )
    samples = marked(pictures, choice, pipeline.rendering, registry, runtime, columns)
    labels = np.array([*samples.classes, ""], object)[samples.labels].tolist()

    if not file_format.numbers_classes:
        order = samples.classes
    elif classes is not None:
        order = given_order(classes, labels)
    elif loaded:
        order = extended_order([str(name) for name in loaded.classes], labels)
    else:
        order = extended_order(split_classes(inputs, labels), labels)
    if loaded is None:
        pipeline = _learned(pipeline, samples.training or samples, scaled, runtime)
    names = vector_names(pipeline) if scaled else feature_names(pipeline.descriptors)
    skipped: dict[str, LeftOut] = {}
    written = 0

    with closing(extract_batches(pipeline.describer, samples.sources, runtime)) as batches:

        def rows() -> Iterator[FeatureRow]:
            nonlocal written
            spelled = iter(respelled(labels, order))
            for batch in batches:
                matrix = vectors(pipeline, batch.values) if scaled else np.hstack(batch.values)
                for row, (record, values) in enumerate(zip(batch.records, matrix, strict=True)):
                    path, label = record.name, next(spelled)
                    if row not in batch.errors:
                        written += 1
                        yield FeatureRow(path, label, values, record.box)
                    elif path not in skipped:
                        skipped[path] = skip(path, str(batch.errors[row]))
            if not written:
                raise UsageError(f"No image could be read, so {output} was not written.")

        file_format.write(target, Header(names, order, paths, bool(choice)), rows())
    return Extraction(written, len(names), [*samples.left_out, *skipped.values()])


def _learned(pipeline: Pipeline, samples: Samples, scaled: bool, runtime: Runtime) -> Pipeline:
    if scaled or any(descriptor.learns for descriptor in pipeline.descriptors):
        log.warning(
            "These values are learned from these photos, so those of another extraction will not "
            "compare with them. To share what is learned, train a model and give it as --model."
        )
    if scaled:
        return learn_scaling(pipeline, samples, runtime)
    learn(pipeline.describer, samples.sources, runtime)
    return pipeline
