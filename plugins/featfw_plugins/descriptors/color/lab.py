"""From sRGB to CIELAB, with both of its curves read from tables."""

import numpy as np

from featfw import Array, kernel

# This undoes the transfer curve of sRGB (IEC 61966-2-1) for each 8-bit level.
_LEVELS = np.arange(256) / 255
LINEAR = np.where(_LEVELS <= 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4)
_LINEAR = LINEAR.astype(np.float32)

# The same standard's matrix gives X, Y and Z. Each row is scaled so that white gives the last step
# of the table below.
XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
_STEPS = 2**14 - 1
_TO_STEPS = (_STEPS * XYZ / XYZ.sum(axis=1, keepdims=True)).astype(np.float32)

# CIELAB's curve f is a cube root, which continues as its tangent near black.
_SHARES = np.arange(_STEPS + 1) / _STEPS
_CURVE = np.where(_SHARES > (6 / 29) ** 3, np.cbrt(_SHARES), _SHARES * 841 / 108 + 4 / 29)
_CURVE = _CURVE.astype(np.float32)


def to_lab(planes: Array, white: float = 100.0) -> Array:
    """Return L*, a* and b* in the shape of three planes, in units where L* ends at `white`."""
    lab = np.empty(planes.shape, np.float32)
    _convert(planes.reshape(3, -1), _LINEAR, _CURVE, np.float32(white), lab.reshape(3, -1))
    return lab


@kernel(fastmath=True)
def _convert(planes: Array, linear: Array, curve: Array, white: np.float32, lab: Array) -> None:
    """The tables are arguments, or the compiler would read them with slow gather instructions."""
    f = np.float32
    for i in range(planes.shape[1]):
        r, g, b = linear[planes[0, i]], linear[planes[1, i]], linear[planes[2, i]]
        for axis in range(3):
            step = _TO_STEPS[axis, 0] * r + _TO_STEPS[axis, 1] * g + _TO_STEPS[axis, 2] * b
            lab[axis, i] = curve[np.uint32(np.int32(step + f(0.5)))]
    first, second, third = lab[0], lab[1], lab[2]
    for i in range(len(first)):
        # L* = 116 f(Y) − 16, a* = 500 (f(X) − f(Y)) and b* = 200 (f(Y) − f(Z)).
        x, y, z = first[i], second[i], third[i]
        first[i] = white * (f(1.16) * y - f(0.16))
        second[i], third[i] = f(5) * white * (x - y), f(2) * white * (y - z)
