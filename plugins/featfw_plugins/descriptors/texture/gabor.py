"""The bank of Gabor filters that `gist`, `hmax`, `sigma` and `covariance` share.

A filter answers to stripes of one wavelength and direction. In the frequency domain it is a
Gaussian around their frequency. The image is mirrored at its edges, so that opposite edges do not
meet, and its spectrum is multiplied by the filter. The magnitude of the inverse transform says how
strong such stripes are at each place, whatever their phase.

A filter passes only a narrow band, so only a square around that band is transformed back. That
smaller FFT gives one sample for each step × step pixels, where the step is the largest power of
two within half a wavelength. What a filter would pass outside the square is dropped.
"""

import math
from functools import cache

import numpy as np

from featfw import Array, kernel

_SIDE_PER_MARGIN = 16  # The mirrored margin on each edge is a sixteenth of the image's side.
# A filter's standard deviation along its direction is this share of its frequency. That makes it
# about 1.3 octaves wide at half its height.
_RADIAL_WIDTH = 0.35
_LEAST_GAIN = 1e-7  # A smaller gain is lost in the rounding of float32, and is set to zero.


def padded_spectrum(planes: Array) -> Array:
    """Return the spectrum of C×N×N planes for `magnitudes`. N is a multiple of 128."""
    margin = planes.shape[-1] // _SIDE_PER_MARGIN
    padded = np.pad(planes, [(0, 0), (margin, margin), (margin, margin)], "symmetric")
    return np.fft.rfft2(padded.astype(np.float32, copy=False), norm="forward")


def magnitudes(spectrum: Array, wavelength: float, directions: int) -> Array:
    """Return C × directions × M × M magnitudes of the complex responses at one wavelength.

    Direction 0 answers to vertical stripes, and the rest turn anticlockwise through 180°. A
    grating of amplitude a that matches a filter gives a / 2. M is N / step.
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
    margin = gains.shape[-1] // (_SIDE_PER_MARGIN + 2)
    responses = np.fft.ifft(bands, out=bands)[..., margin:-margin]
    return _lengths(np.fft.ifft(responses, axis=-2), margin)


@cache
def _bank(size: int, wavelength: float, directions: int) -> tuple[Array, Array, Array]:
    """Return the cells, signs and gains of the squares that the filters cut from a spectrum.

    A real image's spectrum is stored as one half. A cell is a flat index into that half, and its
    sign is −1 where the frequency lies in the other half, and so is that cell's conjugate.
    """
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

    # The second term is Morlet's correction, which keeps a filter from answering to brightness.
    gains = gaussian(along - 1) - gaussian(1) * gaussian(along)
    gains *= np.exp(-0.5 * (aside / angular_width) ** 2)
    gains[(abs(gains) < _LEAST_GAIN) | (np.maximum(abs(down), abs(across)) >= size // 2)] = 0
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
    """Fill `bands` with each plane's spectrum times the filters that `_bank` describes."""
    for plane in range(len(spectra)):
        spectrum, band = spectra[plane], bands[plane]
        for i in range(len(cells)):
            value = spectrum[cells[i]]
            band[i] = gains[i] * complex(value.real, value.imag * np.float32(signs[i]))


@kernel(fastmath=True)
def _lengths(responses: Array, margin: int) -> Array:
    """Return the absolute values, without the rows of the upper and lower margins."""
    planes, directions, _, side = responses.shape
    lengths = np.empty((planes, directions, side, side), np.float32)
    for plane in range(planes):
        for direction in range(directions):
            for y in range(side):
                row, out = responses[plane, direction, y + margin], lengths[plane, direction, y]
                for x in range(side):
                    out[x] = np.sqrt(row[x].real * row[x].real + row[x].imag * row[x].imag)
    return lengths
