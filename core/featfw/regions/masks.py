"""A folder of label images."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from featfw.features.record import Record
from featfw.images.geometry import Header, turned_array
from featfw.images.regions import Regions
from featfw.regions.finder import Marks, NoRegionsError
from featfw.regions.label_image import read_label_image
from featfw.regions.matching import is_named_like_a_mask, match
from featfw.samples.folders.walk import find_images
from featfw.support.errors import UnreadableImageError, UsageError
from featfw.support.text import listed


class Masks:
    """Gives each picture the regions of its label image.

    Attributes:
        is_mask: For each of the paths that it was given, whether that is a mask and no picture.
    """

    needs_most = True

    def __init__(self, place: Path, paths: Sequence[str], pieces: bool) -> None:
        if not place.exists():
            raise UsageError(f"There is no folder of masks at {place}.")
        self._place, self._pieces = place, pieces
        self.remedy = (
            f"Each picture needs one label image of its size in {place.absolute()}, with its path "
            "or its stem, such as 001.png or 001_mask.png for 001.jpg."
        )
        files = find_images(place) if place.is_dir() else [str(place)]
        real = list(map(os.path.realpath, paths))
        self._files = _masks_among(files, place, set(real))
        masks = set(map(os.path.realpath, self._files))
        self.is_mask = np.array([path in masks for path in real], bool)
        pictures = np.compress(~self.is_mask, np.array(paths, object)).tolist()
        if place.is_dir():
            self._fitting = match(pictures, [os.path.relpath(f, place) for f in self._files])
        elif len(pictures) == 1:
            self._fitting = [[0]]
        else:
            raise UsageError(f"{place} is one mask. For several pictures, give a folder of masks.")

    def marks(self, row: int, picture: Record, header: Header) -> Marks:
        file = self._file_for(row)
        try:
            labels, note = read_label_image(file)
        except UnreadableImageError as error:
            raise NoRegionsError(f"its mask {file} cannot be used: {error}") from error
        size = labels.shape[::-1]
        if size != header.upright_size:
            if size != header.size:
                sizes = ("{}×{}".format(*each) for each in (size, header.upright_size))
                raise NoRegionsError("its mask {} is {}, and it is {}".format(file, *sizes))
            labels = turned_array(labels, header.turn)
        if not (regions := Regions.of_labels(labels, pieces=self._pieces)):
            raise NoRegionsError(f"its mask {file} is all background")
        return Marks(regions, notes=[note] if note else [])

    def _file_for(self, row: int) -> str:
        files = [self._files[position] for position in self._fitting[row]]
        if not files:
            raise NoRegionsError(f"it has no mask in {self._place}")
        if len(set(files)) > 1:
            raise NoRegionsError(f"{listed(files, most=4)} could each be its mask")
        if len(files) > 1:
            raise NoRegionsError(f"{files[0]} could be its mask, or that of another picture")
        return files[0]


def _masks_among(files: list[str], place: Path, pictures: set[str]) -> list[str]:
    """Return the masks in a folder. If it holds the pictures too, their names must tell."""
    real = list(map(os.path.realpath, files))
    if not place.is_dir() or not pictures <= set(real):
        return files
    stems = Counter(Path(file).with_suffix("") for file in files)

    def is_mask(file: str) -> bool:
        is_png_of_a_pair = file.lower().endswith(".png") and stems[Path(file).with_suffix("")] > 1
        return is_png_of_a_pair or is_named_like_a_mask(os.path.relpath(file, place))

    return [f for f, path in zip(files, real, strict=True) if path not in pictures or is_mask(f)]
