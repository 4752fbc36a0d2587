"""`featfw similar`, and the object that answers one query after another."""

from collections.abc import Sequence
from numbers import Integral
from pathlib import Path
from typing import Unpack

from featfw.commands.choosing import Describing, chosen_pipeline, used_files
from featfw.images.decode import ImageLike
from featfw.learning.pipeline import Pipeline
from featfw.output.checks import CSV, HTML, check_outputs
from featfw.output.csv_tables import write_searches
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
from featfw.search.similar.measure import SearchDescriptors
from featfw.search.similar.searcher import Searcher, Searches
from featfw.search.similar.teaching import learn_from_library
from featfw.support.atomic import atomic_write
from featfw.support.defaults import DEFAULT_TOP, SEARCH_PRESET, TEXT_PRESET
from featfw.support.errors import UsageError
from featfw.support.runtime import Runtime


class Library:
    """The photos in some files and folders, described once and then searched any number of times.

    Unless `runtime` says otherwise it uses the feature cache, so only new photos are described.
    With `rerank`, a query's first results are put in order again, by diffusion among them.

    Attributes:
        skipped: The files that could not be read.
    """

    def __init__(
        self,
        images: Inputs,
        *,
        rerank: bool = False,
        runtime: Runtime | None = None,
        **describing: Unpack[Describing],
    ) -> None:
        runtime, paths = runtime or Runtime(cache=True), list_images(images)
        self._searcher = _searcher(
            paths, chosen_pipeline(SEARCH_PRESET, describing)[0], rerank, runtime
        )
        self.skipped = self._searcher.index.skipped

    def __len__(self) -> int:
        return len(self._searcher.index.paths)

    def similar(self, photo: ImageLike, top: int = DEFAULT_TOP) -> list[Match]:
        """Return the `top` photos that are most like this one, nearest first, without itself."""
        return self._searcher.by_photos([photo], _checked(top), alone=True)[0].matches

    def matching(self, text: str, top: int = DEFAULT_TOP) -> list[Match]:
        """Return the `top` photos that these words fit best. It needs `preset="text"`."""
        return self._searcher.by_texts([text], _checked(top))[0].matches


def similar(
    photos: AnyInputs = (),
    *,
    within: Inputs,
    text: str | Sequence[str] = (),
    top: int = DEFAULT_TOP,
    rerank: bool = False,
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
    paths = list_images(searched := listed_inputs(within))
    pipeline, _ = chosen_pipeline(TEXT_PRESET if texts else SEARCH_PRESET, describing)
    read = [*used_files(pipeline, describing.get("model")), *paths_among(given), *searched]
    check_outputs([(output, CSV), (report, HTML)], read)
    searcher = _searcher(paths, pipeline, rerank, runtime)
    searches = [*searcher.by_texts(texts, top), *searcher.by_photos(queries, top)]
    found = Searches(searches, len(searcher.index.paths), searcher.skipped)
    if output:
        with atomic_write(output) as file:
            write_searches(file, found, output)
    if report:
        from featfw.output.report.similar import write_similar_report

        write_similar_report(report, found, runtime, pipeline.rendering)
    return found


def _checked(top: int) -> int:
    if not isinstance(top, Integral) or int(top) < 1:
        raise UsageError(f"top must be a number of photos from 1 up, not {top!r}.")
    return int(top)


def _searcher(paths: list[str], pipeline: Pipeline, rerank: bool, runtime: Runtime) -> Searcher:
    searched_by = SearchDescriptors.of(pipeline.describer, pipeline.fusion)
    learn_from_library(searched_by.describer, paths, runtime)
    return Searcher(paths, searched_by, runtime, rerank)
