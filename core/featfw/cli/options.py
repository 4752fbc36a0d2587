"""The arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from featfw.cli.console import progress_bar
from featfw.support.defaults import DEFAULT_PRESET
from featfw.support.runtime import Runtime


def _pipeline(metavar: str, help: str) -> Any:
    return Option(metavar=metavar, help=help, rich_help_panel="Pipeline")


def _running(*names: str, metavar: str | None = None, help: str) -> Any:
    return Option(*names, metavar=metavar, help=help, rich_help_panel="Running")


DATA_HELP = "A folder per class, or train/ and test/ that hold those."

Data = Annotated[
    Path | None, Argument(metavar="DATA", help=f"{DATA_HELP} Without it, a synthetic demo.")
]
Images = Annotated[
    list[str], Argument(metavar="IMAGES...", help="Image files, and folders of them.")
]

Preset = Annotated[str | None, _pipeline("NAME", f"A named pipeline; by default {DEFAULT_PRESET}.")]
Descriptors = Annotated[str | None, _pipeline("SPECS", "Such as csd:bins=256,cld,ehd.")]
Scaler = Annotated[str | None, _pipeline("SPEC", "Such as zscore, or one for each descriptor.")]
Fusion = Annotated[str | None, _pipeline("SPEC", "Such as concat, balanced or late.")]
Classifier = Annotated[str | None, _pipeline("SPEC", "Such as svm-rbf or svm-rbf:c=8:gamma=0.002.")]
MAX_SIDE = _pipeline("N", "Reduce larger photos to this many pixels; 0 keeps them all.")
MaxSide = Annotated[int, MAX_SIDE]
Registry = Annotated[Path | None, _pipeline("FILE", "A TOML file of your own plugins and presets.")]

Test = Annotated[Path | None, Option(metavar="DIR", help="Test on this folder of classes.")]
ClassDepth = Annotated[
    int | None, Option(metavar="N", help="The classes are the folders this many levels down.")
]
Noise = Annotated[float, Option(metavar="SHARE", help="Also test with salt-and-pepper noise.")]
Blur = Annotated[float, Option(metavar="PIXELS", help="Also test with a Gaussian blur.")]
Report = Annotated[Path | None, Option(metavar="FILE.html", help="Write a self-contained report.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]

Jobs = Annotated[int | None, _running(metavar="N", help="Threads; by default one for each core.")]
Seed = Annotated[int, _running(metavar="N", help="Decides splits, folds, samples and noise.")]
NoCache = Annotated[bool, _running("--no-cache", help="Neither read nor write the feature cache.")]
Strict = Annotated[bool, _running("--strict", help="Stop at an unreadable image.")]
Scheduler = Annotated[str | None, _running(metavar="ADDRESS", help="Extract on this Dask cluster.")]


def runtime(
    jobs: int | None, no_cache: bool, strict: bool, scheduler: str | None, seed: int = 0
) -> Runtime:
    """Gather the options of the "Running" panel."""
    return Runtime(
        jobs=jobs,
        seed=seed,
        cache=not no_cache,
        strict=strict,
        scheduler=scheduler,
        progress=progress_bar,
    )
