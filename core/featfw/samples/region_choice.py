"""The options that say where regions come from."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict

from featfw.interfaces.kinds import Segmenter
from featfw.support.errors import UsageError
from featfw.support.text import command_line


class RegionOptions(TypedDict, total=False):
    """The keyword arguments that make a command work on regions. Give one of the first four.

    Attributes:
        masks: A folder with a label image for each picture.
        boxes: A COCO file, a folder of Pascal VOC or YOLO files, or a table.
        tiles: The side of square tiles, or `"SIZE/STEP"`.
        segmenter: A segmenter or its spec, such as `"threshold"`.
        pieces: Whether each connected piece of a mask's or a segmenter's region stands alone.
    """

    masks: str | Path | None
    boxes: str | Path | None
    tiles: int | str | None
    segmenter: str | Segmenter | None
    pieces: bool


@dataclass(frozen=True)
class RegionChoice:
    """`RegionOptions` that have been checked. It is false if pictures are taken whole."""

    masks: str | Path | None = None
    boxes: str | Path | None = None
    tiles: int | str | None = None
    segmenter: str | Segmenter | None = None
    pieces: bool = False

    def __post_init__(self) -> None:
        given = [name for name, value in self.options.items() if value is not None]
        if len(sources := [name for name in given if name != "pieces"]) > 1:
            raise UsageError(f"Give --{sources[0]} or --{sources[1]}, not both.")
        if self.pieces and not (self.masks or self.segmenter):
            raise UsageError("--pieces divides the regions of --masks or --segmenter. Give one.")
        if self.tiles is not None:
            _size_and_step(self.tiles)

    @classmethod
    def taken_from(cls, options: Mapping[str, Any]) -> tuple[RegionChoice, dict[str, Any]]:
        """Return the choice that some keyword arguments make, and the other arguments."""
        others = dict(options)
        names = RegionOptions.__optional_keys__ & options.keys()
        return cls(**{name: others.pop(name) for name in names}), others

    def __bool__(self) -> bool:
        return any(value is not None for value in self.options.values())

    @property
    def options(self) -> dict[str, Any]:
        """Its options as they are typed. Those that were not given are None."""
        segmenter = self.segmenter.spec if isinstance(self.segmenter, Segmenter) else self.segmenter
        return vars(self) | {"segmenter": segmenter, "pieces": self.pieces or None}

    @property
    def grid(self) -> tuple[int, int]:
        """The side of a tile, and the step from one to the next."""
        return _size_and_step(self.tiles)

    @property
    def words(self) -> str:
        """Such as "--tiles 128" or "--masks DIR", without the user's paths. A model keeps this."""
        places = {"masks": self.masks and "DIR", "boxes": self.boxes and "PATH"}
        return command_line([], self.options | places).removeprefix("featfw").strip()

    @property
    def files(self) -> list[str | Path | None]:
        """What it reads, which no output may replace."""
        return [self.masks, self.boxes]


def _size_and_step(tiles: int | str | None) -> tuple[int, int]:
    found = re.fullmatch(r"\s*([1-9]\d{0,8})(?:\s*/\s*([1-9]\d{0,8}))?\s*", str(tiles))
    if not found:
        raise UsageError(f"--tiles is SIZE or SIZE/STEP in pixels, such as 128/64; not {tiles!r}.")
    return int(found[1]), int(found[2] or found[1])
