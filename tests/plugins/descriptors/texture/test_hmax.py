import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.spatial.distance import cdist

import featfw
from featfw_plugins.descriptors.texture import gabor
from helpers import create, drawings, learned


def test_prototypes_match_the_image_that_they_came_from_and_not_another():
    hmax, (room, landscape) = create(featfw.Descriptor, "hmax"), drawings(1)
    hmax.learn([featfw.Image(room)], 0)
    assert featfw.describe(room, hmax).min() > 0.9999
    assert featfw.describe(landscape, hmax).max() < 0.999


def test_hmax_equals_a_plain_reading_of_its_layers():
    hmax, pixels = learned("hmax"), drawings(1, seed=5)[0]
    spectrum = gabor.padded_spectrum(featfw.Image(pixels).resized_grey(256, 256)[None])
    bands = []
    for wavelength, step in [(4, 4), (8, 3), (16, 2)]:
        s1 = np.vstack([gabor.magnitudes(spectrum, wavelength * k, 4) for k in (1, np.sqrt(2))])
        squares = sliding_window_view(s1, (2 * step, 2 * step), axis=(2, 3))[:, :, ::step, ::step]
        c1 = squares.max(axis=(0, 4, 5)).transpose(1, 2, 0)
        bands.append(np.sqrt(c1 / (c1.mean() + 0.1)))
    c2 = []
    for side, prototypes in [(4, hmax.small), (8, hmax.medium), (12, hmax.large)]:
        patches = [
            c1[y : y + side, x : x + side].ravel()
            for c1 in bands
            for y, x in np.ndindex(len(c1) - side + 1, len(c1) - side + 1)
        ]
        s2 = np.exp(-cdist(patches, prototypes, "sqeuclidean") / prototypes.shape[1])
        c2.append(s2.max(axis=0))
    assert np.allclose(featfw.describe(pixels, hmax), np.concatenate(c2), atol=1e-5)
