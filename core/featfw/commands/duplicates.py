"""`featfw duplicates`."""

from pathlib import Path

from featfw.images.rendering import Bands, Range, Rendering
from featfw.interfaces.copies import CopyDetector
from featfw.output.checks import CSV, HTML, check_outputs
from featfw.output.csv_tables import write_duplicates
from featfw.registry.lookup import Registry, RegistryPath
from featfw.samples.folders.walk import Inputs, list_images
from featfw.search.duplicates import Duplicates, find_duplicates
from featfw.support.atomic import atomic_write
from featfw.support.defaults import DEFAULT_COPIES
from featfw.support.runtime import Runtime


def duplicates(
    images: Inputs,
    *,
    copies: str = DEFAULT_COPIES,
    bands: Bands = None,
    range: Range = None,
    registry: RegistryPath = None,
    output: str | Path | None = None,
    report: str | Path | None = None,
    runtime: Runtime | None = None,
) -> Duplicates:
    """Find the groups of copies among files and folders. No photo is changed, moved or deleted.

    `copies` names a copy detector, `output` a CSV file to write, and `report` an HTML page.
    """
    runtime, rendering = runtime or Runtime(), Rendering.of(bands, range)
    detector = Registry(registry).create(CopyDetector, copies).for_duplicates()
    paths = list_images(images)
    check_outputs([(output, CSV), (report, HTML)], [registry, *paths])
    found = find_duplicates(paths, detector, runtime, rendering)
    if output:
        with atomic_write(output) as file:
            write_duplicates(file, found, output)
    if report:
        from featfw.output.report.duplicates import write_duplicates_report

        write_duplicates_report(report, found, runtime, rendering)
    return found
