"""Two photos of a group: how one lies on the other, and their pixels laid side by side."""

import math
from functools import cached_property
from typing import cast

import cv2
import numpy as np

from featfw import Array
from featfw_plugins.copy_detectors.examination.photo import VIEW_SIDE, Photo
from featfw_plugins.copy_detectors.examination.pixels import Size, averaged, grey, size_of, warped
from featfw_plugins.copy_detectors.examination.residual import is_same
from featfw_plugins.copy_detectors.examination.resizing import Resizing, closest_resizing
from featfw_plugins.copy_detectors.examination.sharpness import edge_energies, sharper_by
from featfw_plugins.copy_detectors.near.alignment import align
from featfw_plugins.copy_detectors.near.matching import guess_transforms
from featfw_plugins.copy_detectors.near.verification import is_clean_beside_captions, is_link
from featfw_plugins.copy_detectors.near.warp import IDENTITY, invert

# How far from exact the fitted transform of a resized or cropped copy may be, in any entry.
_MOVE = 0.012
# Scales that are closer than this count as one.
SAME_SCALE = 1.03
# The most that heavy compression alters a mean colour of a sixteenth of the picture, in levels.
_COLOUR_SHIFT = 12
# Pictures that agree this well were made from one exposure, even if a part was painted over.
_ONE_EXPOSURE = 0.85
# Compression moves the pixels by up to this share of its step, as a root mean square.
_MISS_OF_A_STEP = 0.6
# A picture that is to be reduced is decoded with at least so many times the pixels along a side.
_HEADROOM = 2.6


class Pair:
    """Two photos, of which `fine` spends at least as many pixels on a thing as `coarse` does.

    Attributes:
        alignment: What the alignment of their sketches found. It has a score of 0 if that failed.
        transform: It leads from a place in `coarse` to the same in `fine`, in unit coordinates.
        zoom: How many pixels of `fine` span one of `coarse`.
    """

    def __init__(self, first: Photo, second: Photo, alignment: Array) -> None:
        self.alignment = alignment
        transform = self.alignment["transform"] if self.alignment["score"] else IDENTITY
        if abs(transform - IDENTITY).max() <= _MOVE:
            transform = IDENTITY
        area = abs(np.linalg.det(transform[:, :2]))
        zoom = math.sqrt(area * math.prod(second.size) / math.prod(first.size))
        self.covered = dict(zip((first, second), self.alignment["covered"].tolist(), strict=True))
        """The share of each photo that the other shows too."""
        self.is_edge_to_edge = transform is IDENTITY and bool(self.alignment["score"])
        """Whether both show the same part of the scene, the same way up."""
        if zoom >= 1:
            self.coarse, self.fine, self.transform, self.zoom = first, second, transform, zoom
        else:
            self.coarse, self.fine = second, first
            self.transform, self.zoom = invert(transform), 1 / zoom

    def other(self, photo: Photo) -> Photo:
        """Return the photo that is not this one."""
        return self.fine if photo is self.coarse else self.coarse

    @property
    def is_linked(self) -> bool:
        """Whether the sketches show one scene from one place."""
        return bool(is_link(self.alignment))

    @property
    def is_parallel(self) -> bool:
        """Whether their sides are parallel, so that each row of the linear part has a zero."""
        return self.is_linked and bool(abs(self.transform[:, :2]).min(axis=1).max() <= _MOVE)

    @property
    def has_two_times(self) -> bool:
        """Whether the camera data says that they were taken at different moments."""
        cameras = self.coarse.facts.camera, self.fine.facts.camera
        return any(
            all(name in camera for camera in cameras) and cameras[0][name] != cameras[1][name]
            for name in ("DateTimeOriginal", "SubsecTimeOriginal")
        )

    @cached_property
    def is_one_exposure(self) -> bool:
        """Whether one seems to be an edit of the other, rather than another shot."""
        is_alike = (
            is_clean_beside_captions(self.alignment) or self.alignment["score"] >= _ONE_EXPOSURE
        )
        return self.is_parallel and bool(is_alike) and not self.has_two_times

    @cached_property
    def looks_same(self) -> bool:
        """Whether the sketches leave it possible that they are one picture."""
        colours = self.coarse.sketch["colours"], self.fine.sketch["colours"]
        has_same_colours = cv2.absdiff(*colours).max() <= _COLOUR_SHIFT
        return self.is_edge_to_edge and bool(has_same_colours) and not self.has_two_times

    @cached_property
    def is_same(self) -> bool:
        """Whether their first frames differ only by resizing and compression."""
        if not self.looks_same:
            return False
        source, copy = self.fine, self.coarse
        if source.size == copy.size and source.step > copy.step:  # The rougher is tested.
            source, copy = copy, source
        pixels = self.pixels(copy)
        if source.size == copy.size and not copy.step:
            return np.array_equal(self.pixels(source), pixels)
        return is_same(
            self.resizing.applied(self.pixels(source), size_of(pixels)), pixels, copy.step
        )

    @cached_property
    def resizing(self) -> Resizing:
        """How `fine` is best reduced to `coarse`, if they lie edge to edge."""
        return closest_resizing(self.pixels(self.fine), self.pixels(self.coarse))

    @cached_property
    def finest_sharpness(self) -> float:
        """Like `sharpness`, but in the window of `resizing`, at the full size of `coarse`."""
        sharpness = sharper_by(*map(edge_energies, (self.resizing.made, self.resizing.found)))
        sharper = self.fine if sharpness > 0 else self.coarse
        # The ripples of compression are fine edges too.
        return 0 if self.resizing.miss < _MISS_OF_A_STEP * sharper.step else sharpness

    @cached_property
    def sharpness(self) -> float:
        """How much sharper `fine` is than `coarse` at one scale, as a logarithm."""
        coarse, fine = map(edge_energies, self.views(VIEW_SIDE))
        fine, is_inside = self.laid(fine, size_of(coarse))
        return sharper_by(fine * is_inside[..., None], coarse)

    def pixels(self, photo: Photo) -> Array:
        """Return one of the photos, finely enough to show all that `coarse` does."""
        return photo.at_least(_HEADROOM * max(self.coarse.size))

    def views(self, side: float) -> list[Array]:
        """Return `coarse` and `fine` in grey and at one scale, about so long if they allow it."""
        coarse, fine = (grey(photo.at_least(side)) for photo in (self.coarse, self.fine))
        if self.is_edge_to_edge:
            return [averaged(view, min(size_of(coarse), size_of(fine))) for view in (coarse, fine)]
        linear = self._in_pixels(size_of(coarse), size_of(fine))[:, :2]
        scale = math.sqrt(abs(np.linalg.det(linear)))
        return [_reduced(coarse, 1 / scale), _reduced(fine, scale)]

    def laid(self, values: Array, size: Size) -> tuple[Array, Array]:
        """Lay a map of `fine` on `coarse` at this size. Return it, and a mask of its reach."""
        return warped(values, self._in_pixels(size, size_of(values)), size)

    def _in_pixels(self, coarse: Size, fine: Size) -> Array:
        """Return the transform between pictures of these sizes, with pixels' centres as places."""
        linear = self.transform[:, :2] * np.outer(fine, np.reciprocal(coarse, dtype=float))
        shift = self.transform[:, 2] * fine + linear.sum(axis=1) / 2 - 0.5
        return np.column_stack([linear, shift]).astype(np.float32)


def _reduced(picture: Array, factor: float) -> Array:
    if factor < SAME_SCALE:
        return picture
    width, height = (max(1, round(side / factor)) for side in size_of(picture))
    return averaged(picture, (width, height))


class Pairs:
    """The pairs of a group that have been asked for, each the same in either order."""

    def __init__(self) -> None:
        self._pairs: dict[tuple[Photo, Photo], Pair] = {}

    def of(self, one: Photo, other: Photo) -> Pair:
        """Return the pair of two photos."""
        key = (one, other) if one.file.digest < other.file.digest else (other, one)
        if key not in self._pairs:
            self._pairs[key] = Pair(*key, _aligned(key[0].sketch, key[1].sketch))
        return self._pairs[key]


def _aligned(first: Array, second: Array) -> Array:
    """Align two sketches. If their keypoints give no lead or a false one, they lie as they are."""
    codes, frames = (np.array([first[name], second[name]]) for name in ("codes", "frames"))
    _, guesses = guess_transforms(codes, frames, np.array([[0, 1]]))
    for guess in (*guesses, IDENTITY):
        (alignment,) = align(first["thumbnail"][None], second["thumbnail"][None], guess[None])
        if alignment["score"]:
            break
    return cast(Array, alignment)
