"""The regions that a command works on, and `find_regions`, which gives them to a program."""

from typing import Unpack, cast

from featfw.images.decode import ImageLike
from featfw.images.region import Region
from featfw.images.rendering import Bands, Range, Rendering
from featfw.learning.pipeline import Pipeline
from featfw.regions.marking import labelled, marked
from featfw.registry.lookup import RegistryPath
from featfw.samples.folders.inputs import read_inputs
from featfw.samples.folders.walk import AnyInputs, listed_sources, paths_among
from featfw.samples.region_choice import RegionChoice, RegionOptions
from featfw.samples.source import DataSource
from featfw.samples.table import Samples
from featfw.samples.tables.label_table import Columns, read_label_table
from featfw.samples.tables.sheet import is_table
from featfw.support.errors import UsageError
from featfw.support.runtime import Runtime


def find_regions(
    images: AnyInputs,
    *,
    bands: Bands = None,
    range: Range = None,
    registry: RegistryPath = None,
    runtime: Runtime | None = None,
    **options: Unpack[RegionOptions],
) -> list[Region]:
    """Return the regions of some images and folders, or of one table's, to give to an estimator.

    Each has its box's class as its `label`, or else its picture's. The keywords are the commands'.
    """
    if not (choice := RegionChoice(**options)):
        raise UsageError("Give masks, boxes, tiles or a segmenter.")
    pictures = listed_pictures(listed_sources(images), None, Columns(), choice)
    found = marked(pictures, choice, Rendering.of(bands, range), registry, runtime or Runtime())
    return cast(list[Region], found.sources)


def listed_pictures(
    inputs: list[ImageLike], class_depth: int | None, columns: Columns, choice: RegionChoice
) -> Samples:
    """Return the pictures of one table, or of files and folders, with what labels they have."""
    paths = paths_among(inputs)
    if len(paths) == len(inputs) == 1 and is_table(paths[0]):
        return read_label_table(paths[0], columns, labelled=False, boxed=bool(choice.boxes))
    has_stray_options = any(columns) and not is_table(choice.boxes)
    if has_stray_options or any(path.suffix.lower() in (".csv", ".tsv") for path in paths):
        raise UsageError("Give either one table, with its options, or image files and folders.")
    return read_inputs(inputs, class_depth, choice.masks)


def labelled_samples(
    pictures: Samples, source: DataSource, pipeline: Pipeline, runtime: Runtime
) -> Samples:
    """Return the labelled regions of some pictures, or the pictures if no regions are chosen."""
    choice, registry = source.regions, pipeline.registry
    return labelled(marked(pictures, choice, pipeline.rendering, registry, runtime, source.columns))
