"""The 384×384 DFT of a zero-padded 128×128 image, which is most of `htd`'s work.

A general FFT takes over twice as long. It cannot skip the padding, and it puts in order a result
that is only ever looked up. Here the frequencies 3k + r are, for each r, a 128-point FFT of the
modulated input, and each butterfly works on whole rows, so that it vectorises.
"""

import numpy as np

from featfw import Array, kernel

SIDE = 128
PADDED = 3 * SIDE
HALF = PADDED // 2

_SLACK = 8  # Each row ends in unused values, so that rows do not compete for the same cache sets.
_PITCH = HALF + _SLACK
IMAGINARY = _PITCH
"""In the result, an imaginary part lies this far after its real part."""

_ROOTS = np.exp(-2j * np.pi * np.arange(PADDED) / PADDED).astype(np.complex64)

# The rows that each step combines are read from tables. If the loop computed them, the compiler
# would check all of them for overlap at once, find some, and run scalar code.
_PAIRS = np.arange(SIDE, dtype=np.uint32).reshape(2, -1).T.copy()


def _butterflies(first: int, span: int) -> list[tuple[int, ...]]:
    """Return the four rows and the twiddle of each radix-4 step, depth first to stay in cache."""
    rows = (range(first + n, first + 4 * span, span) for n in range(span))
    steps = [(*four, n * PADDED // (4 * span)) for n, four in enumerate(rows)]
    for quarter in range(4 if span > 1 else 0):
        steps += _butterflies(first + quarter * span, span // 4)
    return steps


# One step of radix 2 leaves two transforms of 64 rows, whose first butterflies span 16 rows.
_BUTTERFLIES = np.array(_butterflies(0, 16) + _butterflies(64, 16), np.uint32)


def _row_of(frequency: Array) -> Array:
    """Return where `_transform` leaves a frequency: by remainder, then with its digits reversed."""
    k, remainder = np.divmod(frequency % PADDED, 3)
    return np.asarray(remainder * SIDE + k % 2 * 64 + k // 2 % 4 * 16 + k // 8 % 4 * 4 + k // 32)


# The input is real, so a frequency with remainder 2 is the conjugate of its negative, which has 1.
_SIGNS = np.where(np.arange(HALF) % 3 == 2, -1, 1).astype(np.float32)
_SOURCE_ROWS = _row_of(np.arange(HALF) * _SIGNS.astype(int)).astype(np.uint32)


def cell_of(down: Array, across: Array) -> Array:
    """Return where in `padded_dft` the real part of these frequencies is; `down` is 0 to 191.

    The next frequency down is in the next cell.
    """
    return np.asarray(_row_of(across) * 2 * _PITCH + down, np.uint32)


@kernel(fastmath=True, stage=True)
def padded_dft(grey: Array) -> Array:
    """Return the unnormalised forward DFT, with pixel (64, 64) at the origin, for `cell_of`."""
    # Unlike NumPy's arrays, a kernel's own start on a whole vector register, which saves a fifth.
    rows = np.empty((SIDE, 2, SIDE + _SLACK), np.float32)
    vertical = np.empty((2 * SIDE, 2, SIDE + _SLACK), np.float32)
    columns = np.empty((SIDE, 2, _PITCH), np.float32)
    spectrum = np.empty((PADDED, 2, _PITCH), np.float32)
    for y in range(SIDE):
        for x in range(SIDE):
            rows[y, 0, x], rows[y, 1, x] = grey[y, x], 0
    # The first turn transforms down the columns, for remainders 0 and 1 only, and the second
    # across. As a loop, they share one copy of the machine code.
    for turn in range(2):
        _transform(columns if turn else rows, spectrum if turn else vertical)
        if not turn:
            _transpose(vertical, columns)
    return spectrum.reshape(-1)


@kernel(fastmath=True, stage=True)
def _transpose(vertical: Array, columns: Array) -> None:
    """Put the frequencies in order along each row of `columns`, 16 at a time to stay in cache."""
    for start in range(0, HALF, 16):
        for x in range(SIDE):
            for down in range(start, start + 16):
                at = np.uint64(down)
                columns[x, 0, at] = vertical[_SOURCE_ROWS[at], 0, x]
                columns[x, 1, at] = vertical[_SOURCE_ROWS[at], 1, x] * _SIGNS[at]


@kernel(fastmath=True, stage=True)
def _transform(rows: Array, out: Array) -> None:
    """Transform each column of SIDE × (real, imaginary) × width, by decimation in frequency."""
    width = rows.shape[2] - _SLACK
    for remainder in range(len(out) // SIDE):
        part = out[remainder * SIDE :]
        for n in range(SIDE // 2):  # Modulate, centre, and take the one step of radix 2.
            later, earlier = _ROOTS[remainder * n], _ROOTS[remainder * (n - SIDE // 2)]
            twiddle, (i, j) = _ROOTS[3 * n], _PAIRS[n]
            for x in range(width):
                a = later * complex(rows[j, 0, x], rows[j, 1, x])
                b = earlier * complex(rows[i, 0, x], rows[i, 1, x])
                a, b = a + b, (a - b) * twiddle
                part[i, 0, x], part[i, 1, x] = a.real, a.imag
                part[j, 0, x], part[j, 1, x] = b.real, b.imag
        for butterfly in range(len(_BUTTERFLIES)):
            i, j, k, m, step = _BUTTERFLIES[butterfly]
            w1, w2, w3 = _ROOTS[step], _ROOTS[2 * step], _ROOTS[3 * step]
            for x in range(width):
                a, b = complex(part[i, 0, x], part[i, 1, x]), complex(part[j, 0, x], part[j, 1, x])
                c, d = complex(part[k, 0, x], part[k, 1, x]), complex(part[m, 0, x], part[m, 1, x])
                even, odd, apart = a + c, b + d, a - c
                turned = complex(b.imag - d.imag, d.real - b.real)
                a, b = even + odd, (apart + turned) * w1
                c, d = (even - odd) * w2, (apart - turned) * w3
                part[i, 0, x], part[i, 1, x] = a.real, a.imag
                part[j, 0, x], part[j, 1, x] = b.real, b.imag
                part[k, 0, x], part[k, 1, x] = c.real, c.imag
                part[m, 0, x], part[m, 1, x] = d.real, d.imag
