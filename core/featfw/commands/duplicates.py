"""`featfw duplicates`."""

from pathlib import Path

from featfw.output.csv_tables import write_duplicates
from featfw.output.overwrites import protect_inputs
from featfw.output.targets import check_table_and_report
from featfw.samples.folders.walk import Inputs, list_images
from featfw.search.duplicates import Duplicates, find_duplicates
from featfw.support.atomic import atomic_write
from featfw.support.interrupts import keeping_interrupts
from featfw.support.runtime import Runtime


@keeping_interrupts()
def duplicates(
    images: Inputs,
    *,
    output: str | Path | None = None,
    report: str | Path | None = None,
    runtime: Runtime | None = None,
) -> Duplicates:
    """Find the groups of copies among files and folders. No photo is changed, moved or deleted.

    `output` names a CSV file to write, and `report` an HTML page.
    """
    runtime = runtime or Runtime()
    check_table_and_report(output, report)
    paths = list_images(images)
    protect_inputs([output, report], paths, None)
    found = find_duplicates(paths, runtime)
    if output:
        with atomic_write(output) as file:
            write_duplicates(file, found, output)
    if report:
        from featfw.output.report.duplicates import write_duplicates_report

        write_duplicates_report(report, found, runtime)
    return found
