"""`featfw inspect`."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Unpack, cast

import numpy as np

from featfw.commands.choosing import Describing, chosen_pipeline, used_files
from featfw.features.codebooks import learn_from_leaves
from featfw.features.extraction import stop_if_serious, usual_kinds
from featfw.features.inspection import Inspected, inspect_sample
from featfw.features.record import records_of
from featfw.features.table import skip
from featfw.learning.occlusion import weigh_regions
from featfw.output.checks import HTML, check_outputs
from featfw.regions.marking import marked
from featfw.samples.folders.walk import AnyInputs, list_sources, source_names
from featfw.samples.region_choice import RegionChoice, RegionOptions
from featfw.samples.table import Samples
from featfw.support.defaults import EXTRACTOR_PRESET
from featfw.support.errors import UnreadableImageError, UsageError
from featfw.support.runtime import Runtime
from featfw.support.text import counted

log = logging.getLogger("featfw")

MOST_PHOTOS = 24


class Inspecting(Describing, RegionOptions, total=False):
    """What is described, and by what."""


def inspect(
    photos: AnyInputs,
    *,
    output: str | Path,
    runtime: Runtime | None = None,
    **options: Unpack[Inspecting],
) -> list[Inspected]:
    """Write a page that draws each descriptor of each photo or region, and return their values.

    With a `model`, the page also shows which parts decide each label.
    """
    from featfw.output.report.inspection import write_inspection

    runtime, (choice, describing) = runtime or Runtime(), RegionChoice.taken_from(options)
    pipeline, model = chosen_pipeline(EXTRACTOR_PRESET, cast(Describing, describing))
    if model:
        model.check_is_given_regions(bool(choice))
    paths = source_names(sources := list_sources(photos))
    check_outputs(
        [(output, HTML)], [*used_files(pipeline, options.get("model")), *choice.files, *paths]
    )
    # Half of the files may be masks that lie among the pictures.
    if len(paths) > MOST_PHOTOS * (2 if choice.masks else 1):
        raise UsageError(
            f"A page shows at most {MOST_PHOTOS} photos, not {len(paths):,}. Name some."
        )
    samples = marked(Samples.of(sources), choice, pipeline.rendering, pipeline.registry, runtime)
    if len(samples) > MOST_PHOTOS:
        log.info("Drawing %d of the %s.", MOST_PHOTOS, counted(len(samples), "region"))
    rows = np.unique(np.linspace(0, len(samples) - 1, MOST_PHOTOS).round().astype(int))
    learn_from_leaves(pipeline.descriptors, runtime)
    inspected, skipped, is_usual = [], [*samples.left_out], usual_kinds(samples.sources)
    for record in records_of(samples.take(rows).sources):
        try:
            inspected.append(inspect_sample(pipeline.describer, record))
        except UnreadableImageError as error:
            stop_if_serious(error, record, runtime, is_usual)
            skipped.append(skip(record.name, str(error)))
    if not inspected:
        raise UsageError(f"No image could be read, so {output} was not written.")
    uncached = replace(runtime, cache=False)  # The covered pictures never come again.
    largest = (max(each.seen, key=lambda image: image.width) for each in inspected)
    evidence = [weigh_regions(model, image, uncached) for image in largest] if model else []
    write_inspection(output, pipeline, samples, inspected, evidence, skipped, runtime)
    return inspected
