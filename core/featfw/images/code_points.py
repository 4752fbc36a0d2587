"""Conversion to sRGB of colour that is given by the code points of ITU-T H.273, not by a profile.

One number names the primaries and another the transfer curve. The steps are:

1. Undo the curve, giving light on a scale where 1 is the white of paper.
2. For HDR, compress whatever is brighter into the top of the range.
3. Change to the primaries of sRGB, and clip what they cannot show.
4. Apply the curve of sRGB.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from PIL import Image as Pillow

from featfw.support.arrays import Array

PQ, HLG = 16, 18

_SRGB_PRIMARIES, _SRGB_CURVE = 1, 13
# These are the chromaticities x and y of red, green and blue.
_P3 = (0.680, 0.320), (0.265, 0.690), (0.150, 0.060)
_PRIMARIES = {
    _SRGB_PRIMARIES: ((0.640, 0.330), (0.300, 0.600), (0.150, 0.060)),
    4: ((0.670, 0.330), (0.210, 0.710), (0.140, 0.080)),  # NTSC of 1953
    8: ((0.681, 0.319), (0.243, 0.692), (0.145, 0.049)),  # Film
    9: ((0.708, 0.292), (0.170, 0.797), (0.131, 0.046)),  # BT.2020
    11: _P3,  # DCI-P3
    12: _P3,  # Display P3
}
# Some of those have another white, but a viewer shows each one's white as the screen's.
_D65 = 0.3127, 0.3290
_GAMMAS = {4: 2.2, 5: 2.8, 8: 1.0, 17: 2.6}
_VIDEO_PRIMARIES, _VIDEO_CURVES = (5, 6, 7, 22), (1, 6, 7, 11, 12, 14, 15)
_XYZ_PRIMARIES, _LOGARITHMIC_CURVES = 10, (9, 10)

# ITU-R BT.2408 puts the white of paper at 203 cd/m², and assumes a screen of 1,000 for HLG.
_PAPER_NITS, _PQ_NITS, _HLG_NITS = 203, 10_000, 1_000
_HLG_GAMMA = 1.2
_BT2020_LUMINANCE = np.array([0.2627, 0.6780, 0.0593], np.float32)
# Light below this level is left as it is when highlights are compressed.
_KNEE = 0.75
_PIXELS_AT_A_TIME = 2**18


class CodePoints(NamedTuple):
    """The numbers of a picture's primaries and of its transfer curve."""

    primaries: int
    transfer: int


def are_known(primaries: int, transfer: int) -> bool:
    """Return whether code points say what the colours are, in a way that can be converted."""
    curves = *_GAMMAS, *_VIDEO_CURVES, _SRGB_CURVE, PQ, HLG
    return primaries in (*_PRIMARIES, *_VIDEO_PRIMARIES) and transfer in curves


def code_points_of(info: Mapping[Any, Any]) -> CodePoints | None:
    """Return the code points in a picture's `info`, unless it has a profile or is sRGB.

    The primaries and curves of ordinary video, which are close to sRGB, count as sRGB.
    """
    if not (given := info.get("nclx_profile")) or info.get("icc_profile"):
        return None
    primaries, transfer = given["color_primaries"], given["transfer_characteristics"]
    if primaries == _XYZ_PRIMARIES or transfer in _LOGARITHMIC_CURVES:
        raise ValueError("XYZ and logarithmic colour are not supported; convert it to sRGB")
    points = CodePoints(
        primaries if primaries in _PRIMARIES else _SRGB_PRIMARIES,
        transfer if transfer in (*_GAMMAS, PQ, HLG) else _SRGB_CURVE,
    )
    return None if points == (_SRGB_PRIMARIES, _SRGB_CURVE) else points


def convert(picture: Pillow.Image, points: CodePoints) -> Pillow.Image:
    """Return a picture in sRGB, with its alpha channel if it has one."""
    pixels = np.array(picture.convert("RGBA" if picture.has_transparency_data else "RGB"))
    colours = pixels.reshape(-1, pixels.shape[2])[:, :3]
    matrix = (np.linalg.inv(_to_xyz(_SRGB_PRIMARIES)) @ _to_xyz(points.primaries)).T
    # Hidden pixels must not affect the others.
    visible = colours[pixels[..., 3].ravel() > 0] if pixels.shape[2] == 4 else colours
    peak = float(_light(np.full((1, 3), visible.max(initial=0)), points.transfer).max())
    for start in range(0, len(colours), _PIXELS_AT_A_TIME):
        part = colours[start : start + _PIXELS_AT_A_TIME]
        light = _light(part, points.transfer)
        if points.transfer in (PQ, HLG) and peak > 1:
            light = _compress_highlights(light, peak)
        light = (light @ matrix.astype(np.float32)).clip(0, 1)
        signal = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
        part[:] = 255 * signal + 0.5
    return Pillow.fromarray(pixels)


def _light(colours: Array, transfer: int) -> Array:
    light = _inverse_curve(transfer)[colours]
    if transfer == HLG:  # It codes the light in the scene, to which a screen adds contrast.
        gain = (light @ _BT2020_LUMINANCE) ** (_HLG_GAMMA - 1) * (_HLG_NITS / _PAPER_NITS)
        light *= gain[:, None]
    return np.asarray(light)


@cache
def _inverse_curve(transfer: int) -> Array:
    """Return the light for each 8-bit value. PQ and HLG are defined in ITU-R BT.2100."""
    signal = np.arange(256) / 255
    if transfer == PQ:
        m1, m2, c1, c2, c3 = 2610 / 16384, 2523 / 32, 3424 / 4096, 2413 / 128, 2392 / 128
        root = signal ** (1 / m2)
        light = (np.maximum(root - c1, 0) / (c2 - c3 * root)) ** (1 / m1) * _PQ_NITS / _PAPER_NITS
    elif transfer == HLG:
        a, b, c = 0.17883277, 0.28466892, 0.55991073
        light = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - c) / a) + b) / 12)
    elif transfer in _GAMMAS:
        light = signal ** _GAMMAS[transfer]
    else:
        light = np.where(signal <= 0.04045, signal / 12.92, ((signal + 0.055) / 1.055) ** 2.4)
    return np.asarray(light, np.float32)


def _compress_highlights(light: Array, peak: float) -> Array:
    """Bend the range from the knee to `peak` into that from the knee to 1, keeping each hue.

    The curve is Reinhard's with a white point, which is a straight line if `peak` is 1.
    """
    brightest = np.maximum(light.max(axis=1, keepdims=True), _KNEE)
    excess, most = (brightest - _KNEE) / (1 - _KNEE), (peak - _KNEE) / (1 - _KNEE)
    bent = _KNEE + (1 - _KNEE) * excess * (1 + excess / most**2) / (1 + excess)
    return np.asarray(light * (bent / brightest))


def _to_xyz(primaries: int) -> Array:
    """Return the matrix from linear RGB to CIE XYZ, which takes equal parts to white."""
    corners = np.array([(x, y, 1 - x - y) for x, y in _PRIMARIES[primaries]]).T
    x, y = _D65
    return np.asarray(corners * np.linalg.solve(corners, np.array([x, y, 1 - x - y]) / y))
