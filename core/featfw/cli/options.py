"""The arguments and options that several commands take."""

import inspect
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

import featfw
from featfw.cli.console import progress_bar
from featfw.support.defaults import DEFAULT_COPIES, DEFAULT_MAX_SIDE, DEFAULT_PRESET
from featfw.support.runtime import Runtime


def with_groups[Result](command: Callable[..., Result]) -> Callable[..., Result]:
    """Replace each parameter annotated with a function below by that function's own parameters.

    The command is then called with what the function makes of them. A group may hold groups.
    """
    groups, parameters = {}, []
    for name, parameter in inspect.signature(command).parameters.items():
        make = getattr(parameter.annotation, "__metadata__", [None])[0]
        members = [parameter]
        if inspect.isfunction(make):
            make = with_groups(make)
            members = list(inspect.signature(make).parameters.values())
            groups[name] = make, [member.name for member in members]
        parameters += [member.replace(kind=member.KEYWORD_ONLY) for member in members]

    @wraps(command)
    def call(**given: Any) -> Result:
        for name, (make, members) in groups.items():
            given[name] = make(**{member: given.pop(member) for member in members})
        return command(**given)

    call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    call.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return call


def flag(name: str, help: str, **settings: Any) -> Any:
    """Return an option that takes no value, so that the help shows none."""
    return Option(name, metavar="", help=help, **settings)


def _pipeline(metavar: str, help: str) -> Any:
    return Option(metavar=metavar, help=help, rich_help_panel="Pipeline")


def _running(*names: str, metavar: str = "", help: str) -> Any:
    return Option(*names, metavar=metavar, help=help, rich_help_panel="Running")


def _data(*names: str, metavar: str, help: str) -> Any:
    return Option(*names, metavar=metavar, help=help, rich_help_panel="Data")


def _regions(metavar: str, help: str) -> Any:
    return Option(metavar=metavar, help=help, rich_help_panel="Regions")


_DATA_HELP = "A folder per class, train/ and test/ that hold those, or a CSV of paths and labels."

Data = Annotated[Path, Argument(metavar="DATA", help=_DATA_HELP)]
DataOrDemo = Annotated[
    Path | None, Argument(metavar="DATA", help=f"{_DATA_HELP} Without it, a synthetic demo.")
]
Images = Annotated[list[str], Argument(metavar="IMAGES", help="Image files, and folders of them.")]
Model = Annotated[
    Path | None,
    Option("--model", metavar="MODEL", help="By default, the ready indoor/outdoor model."),
]
Weights = Annotated[
    list[Path] | None,
    Option(metavar="PATH", help="Where the file or folder of the model's network now is."),
]
Table = Annotated[Path | None, Option("--output", metavar="FILE.csv", help="Write CSV here.")]
Report = Annotated[Path | None, Option(metavar="FILE.html", help="Write a self-contained report.")]
Rerank = Annotated[bool, flag("--rerank", help="Order the first results again, by diffusion.")]
Json = Annotated[bool, flag("--json", help="Print JSON.")]

Descriptors = Annotated[str | None, _pipeline("SPECS", "Such as csd:bins=256,cld,ehd.")]
Fusion = Annotated[str | None, _pipeline("SPEC", "Such as concat, balanced or late.")]
Classifier = Annotated[str | None, _pipeline("SPEC", "Such as svm-rbf or svm-rbf:c=8:gamma=0.002.")]
_MAX_SIDE = _pipeline("N", "Reduce larger photos to this many pixels; 0 keeps them all.")
MaxSide = Annotated[int, _MAX_SIDE]
Registry = Annotated[Path | None, _pipeline("FILE", "A TOML file of your own plugins and presets.")]


def _choose_rendering(
    bands: Annotated[
        str | None, _pipeline("N|R/G/B", "Make the 8-bit picture from these bands, counted from 1.")
    ] = None,
    range: Annotated[
        str | None, _pipeline("LOW/HIGH", "Map these sample values to 0 and 255.")
    ] = None,
) -> dict[str, Any]:
    return dict(locals())


Rendering = Annotated[dict[str, Any], _choose_rendering]


def _choose_regions(
    masks: Annotated[Path | None, _regions("DIR", "A label image for each picture.")] = None,
    boxes: Annotated[
        Path | None,
        _regions("PATH", "COCO JSON, a folder of Pascal VOC or YOLO files, or a table."),
    ] = None,
    tiles: Annotated[str | None, _regions("SIZE[/STEP]", "A grid of square tiles.")] = None,
    segmenter: Annotated[str | None, _regions("SPEC", "Such as threshold or grabcut.")] = None,
    pieces: Annotated[
        bool, flag("--pieces", "Each connected piece is a region.", rich_help_panel="Regions")
    ] = False,
) -> dict[str, Any]:
    return dict(locals())


def _choose_pipeline(
    *,
    preset: Annotated[
        str | None, _pipeline("NAME", f"A named pipeline; by default {DEFAULT_PRESET}.")
    ] = None,
    descriptors: Descriptors = None,
    scaler: Annotated[
        str | None, _pipeline("SPEC", "Such as zscore, or one for each descriptor.")
    ] = None,
    fusion: Fusion = None,
    classifier: Classifier = None,
    max_side: MaxSide = DEFAULT_MAX_SIDE,
    rendering: Rendering,
    registry: Registry = None,
) -> "featfw.Pipeline":  # noqa: UP037 (reading the signature must not import NumPy)
    return featfw.Pipeline.choose(**_with_rendering(locals()))


def _with_rendering(options: dict[str, Any]) -> dict[str, Any]:
    return dict(options.pop("rendering") | options)


def _choose_describing(
    *,
    preset: Annotated[str | None, _pipeline("NAME", "Use this preset's descriptors.")] = None,
    descriptors: Descriptors = None,
    model: Annotated[
        Path | None,
        Option(
            "--model",
            metavar="MODEL",
            help="Use this model's descriptors, with what they learned.",
            rich_help_panel="Pipeline",
        ),
    ] = None,
    weights: Weights = None,
    max_side: Annotated[int | None, _MAX_SIDE] = None,
    rendering: Rendering,
    registry: Registry = None,
) -> dict[str, Any]:
    return _with_rendering(locals())


def _choose_listing(
    class_depth: Annotated[
        int | None, _data(metavar="N", help="The classes are the folders this many levels down.")
    ] = None,
    image_folder: Annotated[
        Path | None, _data("--images", metavar="DIR", help="A table's paths start from here.")
    ] = None,
    path_column: Annotated[
        str | None, _data(metavar="NAME", help="A table's column of photos.")
    ] = None,
    label_column: Annotated[
        str | None, _data(metavar="NAME", help="A table's column of labels.")
    ] = None,
) -> dict[str, Any]:
    return dict(locals())


def _choose_grouping(
    group_column: Annotated[
        str | None,
        _data(metavar="NAME", help="A table's column, such as site, that no split divides."),
    ] = None,
    copies: Annotated[
        str, _data(metavar="NAME", help="The copy detector: near, or bytes for identical files.")
    ] = DEFAULT_COPIES,
) -> dict[str, Any]:
    return dict(locals())


def _choose_splits(
    test: Annotated[
        Path | None, Option(metavar="DATA", help="Test on this folder or table.")
    ] = None,
    folds: Annotated[int | None, Option(metavar="K", help="Test every photo, in K folds.")] = None,
    repeats: Annotated[int, Option(metavar="N", help="Do so N times, with other folds.")] = 1,
) -> dict[str, Any]:
    return dict(locals())


def _choose_damage(
    noise: Annotated[
        float, Option(metavar="SHARE", help="Also test with salt-and-pepper noise.")
    ] = 0,
    blur: Annotated[float, Option(metavar="PIXELS", help="Also test with a Gaussian blur.")] = 0,
) -> "featfw.Degradation":  # noqa: UP037 (reading the signature must not import NumPy)
    return featfw.Degradation(noise, blur)


def _choose_runtime(
    jobs: Annotated[
        int | None, _running(metavar="N", help="Threads; by default one for each core.")
    ] = None,
    no_cache: Annotated[
        bool, _running("--no-cache", help="Neither read nor write the feature cache.")
    ] = False,
    strict: Annotated[bool, _running("--strict", help="Stop at an unreadable image.")] = False,
    scheduler: Annotated[
        str | None, _running(metavar="ADDRESS", help="Extract on this Dask cluster.")
    ] = None,
) -> Runtime:
    return Runtime(
        jobs=jobs, cache=not no_cache, strict=strict, scheduler=scheduler, progress=progress_bar
    )


Pipeline = Annotated["featfw.Pipeline", _choose_pipeline]
Describing = Annotated[dict[str, Any], _choose_describing]
Listing = Annotated[dict[str, Any], _choose_listing]
Grouping = Annotated[dict[str, Any], _choose_grouping]
Regions = Annotated[dict[str, Any], _choose_regions]
Splits = Annotated[dict[str, Any], _choose_splits]
Damage = Annotated["featfw.Degradation", _choose_damage]
Running = Annotated[Runtime, _choose_runtime]


def _choose_seed(
    *,
    seed: Annotated[
        int, _running(metavar="N", help="Decides splits, folds, samples and noise.")
    ] = 0,
    runtime: Running,
) -> Runtime:
    return replace(runtime, seed=seed)


Seeded = Annotated[Runtime, _choose_seed]


def _choose_testing(
    *,
    listing: Listing,
    grouping: Grouping,
    regions: Regions,
    degradation: Damage,
    degrade: Annotated[
        str | None,
        Option(
            metavar="SPECS",
            help="Also test with each of these, such as 'jpeg:quality=50|10,rotate'.",
        ),
    ] = None,
    predictions: Annotated[
        Path | None,
        Option(metavar="FILE.csv", help="Write each tested photo, least believable first."),
    ] = None,
    report: Report = None,
    runtime: Seeded,
) -> dict[str, Any]:
    files = {"predictions": predictions, "report": report}
    return (
        listing
        | grouping
        | regions
        | files
        | {"degradation": degradation, "degrade": degrade, "runtime": runtime}
    )


Testing = Annotated[dict[str, Any], _choose_testing]
