"""`featfw similar`, and the object that answers one query after another."""

from collections.abc import Sequence
from numbers import Integral
from pathlib import Path
from typing import Unpack

from featfw.commands.choosing import Describing, chosen_pipeline
from featfw.images.decode import ImageLike
from featfw.interfaces.plugin import located_files
from featfw.output.csv_tables import write_searches
from featfw.output.overwrites import protect_inputs
from featfw.output.targets import check_table_and_report
from featfw.samples.folders.walk import (
    AnyInputs,
    Inputs,
    list_images,
    list_sources,
    listed_inputs,
    listed_sources,
    paths_among,
)
from featfw.search.similar.index import Match
from featfw.search.similar.recipe import Recipe
from featfw.search.similar.searcher import Searcher, Searches
from featfw.support.atomic import atomic_write
from featfw.support.defaults import DEFAULT_TOP, SEARCH_PRESET, TEXT_PRESET
from featfw.support.errors import UsageError
from featfw.support.interrupts import keeping_interrupts
from featfw.support.runtime import Runtime


class Library:
    """The photos in some files and folders, described once and then searched any number of times.

    Unless `runtime` says otherwise it uses the feature cache, so only new photos are described.

    Attributes:
        skipped: The files that could not be read.
    """

    @keeping_interrupts()
    def __init__(
        self, images: Inputs, *, runtime: Runtime | None = None, **describing: Unpack[Describing]
    ) -> None:
        runtime, paths = runtime or Runtime(cache=True), list_images(images)
        self._searcher = Searcher(paths, _recipe(SEARCH_PRESET, describing, runtime), runtime)
        self.skipped = self._searcher.index.skipped

    def __len__(self) -> int:
        return len(self._searcher.index.paths)

    @keeping_interrupts()
    def similar(self, photo: ImageLike, top: int = DEFAULT_TOP) -> list[Match]:
        """Return the `top` photos that are most like this one, nearest first, without itself."""
        return self._searcher.by_photos([photo], _checked(top), alone=True)[0].matches

    @keeping_interrupts()
    def matching(self, text: str, top: int = DEFAULT_TOP) -> list[Match]:
        """Return the `top` photos that these words fit best. It needs `preset="text"`."""
        return self._searcher.by_texts([text], _checked(top))[0].matches


@keeping_interrupts()
def similar(
    photos: AnyInputs = (),
    *,
    within: Inputs,
    text: str | Sequence[str] = (),
    top: int = DEFAULT_TOP,
    output: str | Path | None = None,
    report: str | Path | None = None,
    runtime: Runtime | None = None,
    **describing: Unpack[Describing],
) -> Searches:
    """Find the photos `within` some files and folders that are most like each photo and each text.

    `output` names a CSV file to write, and `report` an HTML page. The rest is as for `Library`.
    """
    runtime, top = runtime or Runtime(cache=True), _checked(top)
    texts = [text] if isinstance(text, str) else list(text)
    given = listed_sources(photos)
    if report:
        listed_inputs(given)  # It needs files.
    queries = list_sources(given) if given else []
    if not (queries or texts):
        raise UsageError("Give a photo to search for, or --text WORDS.")
    check_table_and_report(output, report)
    paths = list_images(searched := listed_inputs(within))
    recipe = _recipe(TEXT_PRESET if texts else SEARCH_PRESET, describing, runtime)
    read = [
        describing.get("model"),
        *located_files(recipe.describer.descriptors),
        *paths_among(given),
        *searched,
    ]
    protect_inputs([output, report], read, describing.get("registry"))
    searcher = Searcher(paths, recipe, runtime)
    searches = [*searcher.by_texts(texts, top), *searcher.by_photos(queries, top)]
    found = Searches(searches, len(searcher.index.paths), searcher.skipped)
    if output:
        with atomic_write(output) as file:
            write_searches(file, found, output)
    if report:
        from featfw.output.report.similar import write_similar_report

        write_similar_report(report, found, runtime)
    return found


def _checked(top: int) -> int:
    if not isinstance(top, Integral) or int(top) < 1:
        raise UsageError(f"top must be a number of photos from 1 up, not {top!r}.")
    return int(top)


def _recipe(default_preset: str, describing: Describing, runtime: Runtime) -> Recipe:
    pipeline, _ = chosen_pipeline(default_preset, describing)
    return Recipe.of(pipeline.descriptors, pipeline.fusion, pipeline.max_side, runtime)
