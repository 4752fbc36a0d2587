"""What `compare --task search` returns."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from featfw.evaluation.results import Protocol, files_to_json
from featfw.evaluation.retrieval import RetrievalScores
from featfw.learning.pipeline import Pipeline
from featfw.samples.source import DataSource
from featfw.samples.table import LeftOut, Samples
from featfw.support.arrays import Array
from featfw.support.text import command_line, valid_unicode


@dataclass(frozen=True)
class SearchSetting:
    """What all the pipelines of one comparison share. `queries` are rows of the `library`."""

    source: DataSource
    protocol: Protocol
    library: Samples
    queries: Array
    rerank: bool
    skipped: list[LeftOut]
    seed: int

    def command(self, options: dict[str, Any]) -> str:
        """Return the command that repeats the comparison, given the options of its pipelines."""
        own = {"task": "search", "rerank": self.rerank, **self.source.options}
        shared = own | self.protocol.options | {"seed": self.seed}
        return command_line(["compare", self.source.name], options | shared)


class WorstQuery(NamedTuple):
    """A query's row in the library, its average precision, and the rows of its first results."""

    row: int
    average_precision: float
    results: list[int]


@dataclass(frozen=True)
class SearchResult:
    """How well one pipeline's descriptors search.

    Attributes:
        scores: The figures, such as `scores["map"]`.
        degradations: The same for degraded queries in the clean library, by the damage's spec.
    """

    setting: SearchSetting
    pipeline: Pipeline
    scores: RetrievalScores
    degradations: dict[str, RetrievalScores]
    worst: list[WorstQuery]
    ms_per_image: float

    @property
    def dimensions(self) -> int:
        """The number of features."""
        return sum(descriptor.length for descriptor in self.pipeline.descriptors)

    def to_json(self) -> dict[str, Any]:
        """Return one row of what `featfw compare --task search --json` prints."""
        name = self.setting.library.name
        return {
            "pipeline": self.pipeline.to_json(),
            "dimensions": self.dimensions,
            **self.scores.to_json(),
            "degradations": [
                {"spec": s, **each.to_json()} for s, each in self.degradations.items()
            ],
            "worst_queries": [
                {"path": valid_unicode(name(row)), "average_precision": precision}
                for row, precision, _ in self.worst
            ],
            "ms_per_image": self.ms_per_image,
        }


@dataclass(frozen=True)
class SearchComparison:
    """Results in one library, best first by mean average precision."""

    rows: list[SearchResult]

    def to_json(self) -> dict[str, Any]:
        """Return what `featfw compare --task search --json` prints."""
        setting = self.rows[0].setting
        return {
            "task": "search",
            "rows": [row.to_json() for row in self.rows],
            "rerank": setting.rerank,
            "n_library": len(setting.library),
            "n_queries": len(setting.queries),
            "copies": setting.source.copies_sought,
            "seed": setting.seed,
            "skipped": files_to_json(setting.skipped),
        }
