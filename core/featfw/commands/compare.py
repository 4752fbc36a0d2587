"""`featfw compare`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Unpack

from featfw.commands.find_regions import labelled_samples
from featfw.commands.result_files import ResultFiles
from featfw.evaluation.candidates import candidate_pipelines
from featfw.evaluation.experiments import run_experiment
from featfw.evaluation.results import Comparison, Protocol
from featfw.evaluation.search_results import SearchComparison
from featfw.evaluation.search_task import compare_searches
from featfw.features.damage import Degradation, DegraderSpecs
from featfw.images.rendering import Bands, Range
from featfw.output.ranking import chosen_columns
from featfw.registry.choosing import DescriptorSpecs
from featfw.registry.lookup import RegistryPath
from featfw.samples.source import DataSource, ReadingOptions
from featfw.support.defaults import DEFAULT_MAX_SIDE
from featfw.support.errors import UsageError
from featfw.support.runtime import Runtime

_SEARCH_PRESETS = "paper-mpeg7,fast,search"


def compare(
    data: str | Path | None = None,
    *,
    descriptors: DescriptorSpecs | None = None,
    combinations: bool = False,
    scalers: str | Sequence[str] | None = None,
    presets: str | Sequence[str] | None = None,
    fusion: str | None = None,
    classifier: Any = None,
    classifiers: Any = None,
    task: str = "classify",
    rerank: bool = False,
    max_side: int = DEFAULT_MAX_SIDE,
    bands: Bands = None,
    range: Range = None,
    registry: RegistryPath = None,
    test: str | Path | None = None,
    folds: int | None = None,
    repeats: int = 1,
    degradation: Degradation | None = None,
    degrade: DegraderSpecs = None,
    predictions: str | Path | None = None,
    report: str | Path | None = None,
    output: str | Path | None = None,
    columns: str | Sequence[str] | None = None,
    runtime: Runtime | None = None,
    **reading: Unpack[ReadingOptions],
) -> Any:
    """Test many pipelines on the same photos, and return a `Comparison` or a `SearchComparison`.

    There is a row for each descriptor (with `combinations`, each non-empty subset) and for each
    preset, with each of `scalers` and `classifiers`. `fusion` and `classifier` apply to every row.
    `a|b` in a spec gives a row for each value, and a classifier may be one of scikit-learn's.

    Args:
        task: "classify" ranks the rows by cross-validation. "search" lets each photo query the
            others, with `rerank` if that is set, and ranks them by mean average precision.
        output: A CSV, Markdown or LaTeX file for the ranking.
        columns: The names of the columns that it has, such as `"pipeline,map"`.
        predictions: Where to write the first row's. The other arguments are those of `run`.
    """
    runtime = runtime or Runtime()
    choices: dict[str, Any] = {
        "descriptors": descriptors,
        "combinations": combinations,
        "scalers": scalers,
        "presets": presets,
        "fusion": fusion,
        "classifier": classifier,
        "classifiers": classifiers,
        "max_side": max_side,
        "bands": bands,
        "range": range,
        "registry": registry,
    }
    searches = _is_search(
        task, rerank, scalers or classifiers or classifier is not None, test or folds or predictions
    )
    if searches and descriptors is None and presets is None:
        choices["presets"] = _SEARCH_PRESETS
    pipelines = candidate_pipelines(**choices)
    source = DataSource.of(
        data,
        test,
        every_part=searches or bool(folds),
        keep_other_cells=bool(predictions),
        **reading,
    )
    protocol = Protocol.of(degradation, degrade, registry, folds, repeats)
    files = ResultFiles(report, predictions, output, chosen_columns(columns, searches))
    files.check([data, test, *source.regions.files, registry])
    typed = {name: _as_typed(value) for name, value in choices.items()}
    typed |= pipelines[0].rendering.options
    comparison: Comparison | SearchComparison
    with source.opened(runtime) as pictures:
        samples = labelled_samples(pictures, source, pipelines[0], runtime)
        if searches:
            comparison = compare_searches(samples, source, pipelines, protocol, rerank, runtime)
        else:
            comparison = Comparison(run_experiment(samples, source, pipelines, protocol, runtime))
        files.write(comparison, "compare", typed)
    return comparison


def _is_search(task: str, rerank: bool, trains: object, splits: object) -> bool:
    if task not in ("classify", "search"):
        raise UsageError(f"--task is classify or search, not '{task}'.")
    if task == "classify" and rerank:
        raise UsageError("--rerank orders the results of a search. Add --task search.")
    if task == "search" and trains:
        raise UsageError("A search uses no scaler and no classifier. Leave those out.")
    if task == "search" and splits:
        raise UsageError(
            "In a search every photo is a query. Leave out --test, --folds and --predictions."
        )
    return task == "search"


def _as_typed(value: Any) -> Any:
    """Return a list of specs, plugins and estimators as the text that a report shows."""
    if isinstance(value, list | tuple):
        return ",".join(str(getattr(item, "spec", item)) for item in value)
    return getattr(value, "spec", value)
