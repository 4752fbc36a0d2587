"""Gist: the spatial envelope of a scene."""

import math

import numpy as np

from featfw import Array, Descriptor, Image
from featfw_plugins.descriptors.texture import gabor

SIDE, GRID = 128, 4
BANK = ((4, 8), (8, 8), (16, 4))  # Wavelength and directions.

_LOG_LEVELS = np.log1p(np.arange(256, dtype=np.float32))
_CONTRAST_FLOOR = 0.2


def _low_pass(cycles: float = 4, kept: int = 24) -> tuple[Array, Array]:
    """Factor a mirrored Gaussian blur, which halves `cycles` an image, through a short DCT."""
    order = np.arange(kept)[:, None]
    cosines = np.cos(np.pi * order * (np.arange(SIDE) + 0.5) / SIDE) * math.sqrt(2 / SIDE)
    cosines[0] /= math.sqrt(2)
    gains = 0.5 ** ((order / 2 / cycles) ** 2)
    return (gains * cosines).astype(np.float32), cosines.T.astype(np.float32)


_ANALYSIS, _SYNTHESIS = _low_pass()


def _blur(planes: Array) -> Array:
    return np.asarray(_SYNTHESIS @ (_ANALYSIS @ planes @ _ANALYSIS.T) @ _SYNTHESIS.T)


class Gist(Descriptor):
    """Normalise local contrast, filter each colour with 20 Gabor filters, and average on 4×4 cells.

    It works at 128×128, with the octave-spaced Gaussian filters that the other descriptors use.
    """

    source = "Oliva and Torralba 2001"
    value_range = (0, math.inf)

    def names(self) -> list[str]:
        return [
            f"{color}_w{wavelength}_o{turn}_r{row}c{column}"
            for color in "rgb"
            for wavelength, directions in BANK
            for turn, row, column in np.ndindex(directions, GRID, GRID)
        ]

    def describe(self, image: Image) -> Array:
        detail = _LOG_LEVELS.take(image.resized(SIDE, SIDE).planes)
        detail -= _blur(detail)
        detail /= _CONTRAST_FLOOR + np.sqrt(np.abs(_blur(detail.mean(axis=0) ** 2)))
        spectrum = gabor.padded_spectrum(detail)
        means = [_cell_means(gabor.magnitudes(spectrum, *band)) for band in BANK]
        return np.concatenate(means, axis=1).ravel()


def _cell_means(responses: Array) -> Array:
    cell = responses.shape[-1] // GRID
    averaging = np.eye(GRID, dtype=np.float32).repeat(cell, axis=0) / cell
    return np.asarray(averaging.T @ responses @ averaging)
