"""`featfw inspect`."""

from dataclasses import replace
from pathlib import Path
from typing import Unpack

from featfw.commands.choosing import Describing, chosen_pipeline, used_files
from featfw.features.codebooks import learn_from_leaves
from featfw.features.describer import Describer, Inspected, inspect_photo
from featfw.features.table import skip
from featfw.learning.occlusion import weigh_regions
from featfw.output.checks import HTML, check_outputs
from featfw.samples.folders.walk import AnyInputs, list_sources, source_names
from featfw.support.defaults import EXTRACTOR_PRESET
from featfw.support.errors import UnreadableImageError, UsageError
from featfw.support.runtime import Runtime

MOST_PHOTOS = 24


def inspect(
    photos: AnyInputs,
    *,
    output: str | Path,
    runtime: Runtime | None = None,
    **describing: Unpack[Describing],
) -> list[Inspected]:
    """Write a page that draws each descriptor of each photo, and return their values.

    With a `model`, the page also shows which regions decide each photo's label.
    """
    from featfw.output.report.inspection import write_inspection

    runtime = runtime or Runtime()
    if len(paths := source_names(sources := list_sources(photos))) > MOST_PHOTOS:
        raise UsageError(
            f"A page shows at most {MOST_PHOTOS} photos, not {len(paths):,}. Name some."
        )
    pipeline, model = chosen_pipeline(EXTRACTOR_PRESET, describing)
    check_outputs([(output, HTML)], [*used_files(pipeline, describing.get("model")), *paths])
    learn_from_leaves(pipeline.descriptors, runtime)
    describer, inspected, skipped = Describer(pipeline.descriptors, pipeline.max_side), [], []
    for source, path in zip(sources, paths, strict=True):
        try:
            inspected.append(inspect_photo(describer, source, path))
        except UnreadableImageError as error:
            if runtime.strict:
                raise UnreadableImageError(f"Cannot read {path}: {error}") from error
            skipped.append(skip(path, str(error)))
    if not inspected:
        raise UsageError(f"No image could be read, so {output} was not written.")
    uncached = replace(runtime, cache=False)  # The covered pictures never come again.
    evidence = [weigh_regions(model, p.image.pixels, uncached) for p in inspected] if model else []
    write_inspection(output, pipeline.descriptors, inspected, evidence, skipped, runtime)
    return inspected
