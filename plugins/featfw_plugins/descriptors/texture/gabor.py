"""The Gabor bank that `gist`, `hmax`, `sigma` and `covariance` share.

Filters are Gaussians in the frequency domain. A band is narrow, so its response is computed by an
inverse FFT of just that band, at one sample for each `step` × `step` pixels.
"""

import math
from functools import cache

import numpy as np

from featfw import Array, kernel

_MARGIN = 16  # Of the side. It is mirrored, so that opposite edges do not meet.
_RADIAL_WIDTH = 0.35  # Of the frequency: about 1.3 octaves at half height.


def padded_spectrum(planes: Array) -> Array:
    """Return the spectrum of C×N×N planes for `magnitudes`. N is a multiple of 128."""
    margin = planes.shape[-1] // _MARGIN
    padded = np.pad(planes, [(0, 0), (margin, margin), (margin, margin)], "symmetric")
    return np.fft.rfft2(padded.astype(np.float32, copy=False), norm="forward")


def magnitudes(spectrum: Array, wavelength: float, directions: int) -> Array:
    """Return C × directions × M × M magnitudes of the complex responses at one wavelength.

    Direction 0 answers to vertical stripes, and the rest turn anticlockwise through 180°. A
    grating of amplitude a that matches a filter gives a / 2. M is N / step, where the step is the
    largest power of two within half a wavelength.
    """
    cells, signs, gains = _bank(spectrum.shape[1], wavelength, directions)
    bands: Array = np.empty((len(spectrum), *gains.shape), np.complex64)
    _cut_bands(
        spectrum.reshape(len(spectrum), -1),
        cells,
        signs,
        gains.reshape(-1),
        bands.reshape(len(spectrum), -1),
    )
    margin = gains.shape[-1] // (_MARGIN + 2)
    responses = np.fft.ifft(bands, out=bands)[..., margin:-margin]
    return _lengths(np.fft.ifft(responses, axis=-2), margin)


@cache
def _bank(size: int, wavelength: float, directions: int) -> tuple[Array, Array, Array]:
    """Return each band's cells in the half spectrum, -1 where they are conjugates, and gains."""
    step = 2 ** math.floor(math.log2(wavelength / 2))
    band = size // step
    frequency = size / wavelength
    angle = np.pi * np.arange(directions)[:, None, None] / directions
    offsets = np.arange(band) - band // 2
    down, across = np.broadcast_arrays(
        np.rint(-frequency * np.sin(angle)).astype(int) + offsets[:, None],
        np.rint(frequency * np.cos(angle)).astype(int) + offsets,
    )
    along = (across * np.cos(angle) - down * np.sin(angle)) / frequency
    aside = (across * np.sin(angle) + down * np.cos(angle)) / frequency
    # Neighbouring directions meet at half height.
    angular_width = math.tan(np.pi / (2 * directions)) / math.sqrt(2 * math.log(2))

    def gaussian(distance: Array | float) -> Array:
        return np.asarray(np.exp(-0.5 * (distance / _RADIAL_WIDTH) ** 2))

    # Morlet's correction, so that no filter answers to plain brightness.
    gains = gaussian(along - 1) - gaussian(1) * gaussian(along)
    gains *= np.exp(-0.5 * (aside / angular_width) ** 2)
    gains[(abs(gains) < 1e-7) | (np.maximum(abs(down), abs(across)) >= size // 2)] = 0
    # The phase puts each sample at the centre of its pixels.
    gains = gains * band**2 * np.exp(1j * np.pi * (down + across) * (step - 1) / size)
    signs = np.where(across < 0, -1, 1)
    cells = (signs * down % size) * (size // 2 + 1) + np.minimum(abs(across), size // 2)
    return (
        cells.astype(np.uint32).ravel(),
        signs.astype(np.int8).ravel(),
        gains.astype(np.complex64),
    )


@kernel(fastmath=True)
def _cut_bands(spectra: Array, cells: Array, signs: Array, gains: Array, bands: Array) -> None:
    for plane in range(len(spectra)):
        spectrum, band = spectra[plane], bands[plane]
        for i in range(len(cells)):
            value = spectrum[cells[i]]
            band[i] = gains[i] * complex(value.real, value.imag * np.float32(signs[i]))


@kernel(fastmath=True)
def _lengths(responses: Array, margin: int) -> Array:
    planes, directions, _, side = responses.shape
    lengths = np.empty((planes, directions, side, side), np.float32)
    for plane in range(planes):
        for direction in range(directions):
            for y in range(side):
                row, out = responses[plane, direction, y + margin], lengths[plane, direction, y]
                for x in range(side):
                    out[x] = np.sqrt(row[x].real * row[x].real + row[x].imag * row[x].imag)
    return lengths
