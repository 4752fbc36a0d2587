"""Checking, before any long work starts, that the outputs can be written and destroy nothing."""

import os
from collections.abc import Iterable, Sequence
from itertools import combinations
from pathlib import Path

from featfw.images.decode import has_image_header
from featfw.images.formats import IMAGE_SUFFIXES
from featfw.samples.folders.walk import file_identity
from featfw.support.atomic import AnyPath, check_writable, expand_home
from featfw.support.errors import UsageError
from featfw.support.streams import is_stream

CSV = (".csv",)
HTML = (".html", ".htm")

MODEL = (".featfw",)
# Models go by many names, such as scenes.model or scenes.v2. These promise another format.
_NOT_A_MODEL = frozenset(
    ".arff .csv .gz .h5 .html .joblib .json .keras .libsvm .mat .npy .npz .onnx .pickle .pkl "  # noqa: SIM905
    ".pmml .pt .pth .py .safetensors .tflite .toml .txt .xml".split()
)


def check_outputs(
    outputs: Iterable[tuple[AnyPath | None, Sequence[str]]], inputs: Iterable[AnyPath | None]
) -> None:
    """Fail if an output has a wrong ending, cannot be written, or is an input or another output.

    Any path that is None is passed over.
    """
    targets = [(expand_home(path), endings) for path, endings in outputs if path]
    for file, endings in targets:
        _spare_photos(file)
        _check_ending(file, endings)
        check_writable(file)
    files = [file for file, _ in targets if not is_stream(file) or file.is_file()]
    for first, second in combinations(files, 2):
        if os.path.realpath(first) == os.path.realpath(second):
            raise UsageError(f"The outputs {first} and {second} are one file. Rename one.")
    existing = {file_identity(file): file for file in files if file.exists()}
    for path in filter(None, inputs if existing else ()):
        if target := existing.get(file_identity(expand_home(path))):
            raise _precious(target, f"is the input {path}")


def _check_ending(file: Path, endings: Sequence[str]) -> None:
    """A name without an ending promises no format, and neither does a stream's."""
    if endings == MODEL:
        wrong = _suffixes(file) & _NOT_A_MODEL
    elif _suffixes(file) & set(MODEL):
        raise _precious(file, "is named like a model")
    elif is_stream(file):
        return
    else:  # The end of a name like noise-0.05 is no ending.
        wrong = {suffix for suffix in _suffixes(file) if suffix[1:2].isalpha()} - set(endings)
    if wrong:
        raise UsageError(
            f"Cannot write {file} in the format {min(wrong)}. End the name in {endings[0]}."
        )


def _spare_photos(file: Path) -> None:
    """After a slip like `--output *`, the output is a photo that is not among the inputs."""
    if _suffixes(file) & IMAGE_SUFFIXES:
        raise _precious(file, "is named like a photo")
    if file.is_file() and has_image_header(str(file)):
        raise _precious(file, "is a photo")


def _suffixes(file: Path) -> set[str]:
    """Return the suffix of a name and, if it is a link, that of the file behind it."""
    return {file.suffix.lower(), Path(os.path.realpath(file)).suffix.lower()}


def _precious(file: Path, reason: str) -> UsageError:
    return UsageError(f"Will not write over {file}, which {reason}. Give another name.")
