"""Each distance against a plain version, and each law against a distance that breaks it."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import featfw
from featfw.distances import Cosine, Distance, Euclidean, Manhattan, SignCosine
from featfw.testing import LawViolationError, laws
from featfw_plugins.descriptors.mpeg7.standard import table
from helpers import create, drawings

RANDOM = np.random.default_rng(0)
VALUES = (RANDOM.normal(1, 1, (40, 150)) * RANDOM.uniform(0.1, 9, 150)).astype(np.float32)
CENTRED, SPREADS = VALUES - VALUES.sum(axis=0) / 41, VALUES.std(axis=0)


def measured(distance, values):
    stored = distance.stored(values)
    fitted = distance.fitted(stored)
    return fitted.between(fitted.points(stored), fitted.points(stored))


@pytest.mark.parametrize(
    ("distance", "points", "metric"),
    [
        (Manhattan(), VALUES, "cityblock"),
        (Manhattan(standardised=True), VALUES / SPREADS, "cityblock"),
        (Euclidean(), VALUES, "euclidean"),
        (Cosine(centred=False), VALUES, "cosine"),
        (Cosine(), CENTRED, "cosine"),
        (Cosine(standardised=True), CENTRED / SPREADS, "cosine"),
    ],
)
def test_a_distance_is_scipys(distance, points, metric):
    found = measured(distance, VALUES)
    assert np.allclose(found, cdist(points, points, metric), rtol=1e-4, atol=1e-4)
    assert not found.diagonal().any()


def test_the_cosine_of_signs_is_that_of_the_centred_signs():
    values = np.hstack([VALUES, VALUES[::-1, :106]])
    values[::3, 64:128] = 0
    signs = np.sign(values)
    centred = signs - (2 * np.rint(63 * (signs.sum(axis=0, dtype=float) / 41 + 1) / 2) - 63) / 63
    assert np.allclose(measured(SignCosine(), values), cdist(centred, centred, "cosine"))


@pytest.mark.parametrize("distance", [Cosine(), Cosine(standardised=True), SignCosine()])
def test_in_a_tiny_library_like_photos_are_still_near(distance):
    assert measured(distance, np.array([VALUES[0], VALUES[0] + 0.05 * VALUES[1]]))[0, 1] < 0.5


def plain_cld(a, b):
    weights = [2, 2, 2, *[1] * 7], [2, 1, 1, 1, 1, 1], [4, 2, 2, 1, 1, 1]
    channels = np.split((a - b) ** 2, [10, 16])
    return sum(np.sqrt(np.dot(w, squares)) for w, squares in zip(weights, channels, strict=True))


def plain_ehd(a, b):
    levels = table("ehd", "levels")
    apart = np.array([levels[i % 5, int(a[i])] - levels[i % 5, int(b[i])] for i in range(80)])
    cells = apart.reshape(16, 5)
    groups = [[4 * row + column for column in range(4)] for row in range(4)]
    groups += [[4 * row + column for row in range(4)] for column in range(4)]
    groups += [[first, first + 1, first + 4, first + 5] for first in (0, 2, 8, 10, 5)]
    semi_global = sum(abs(cells[group].mean(axis=0)).sum() for group in groups)
    return abs(apart).sum() + 5 * abs(cells.mean(axis=0)).sum() + semi_global


@pytest.mark.parametrize(
    ("spec", "plain"),
    [("csd", "cityblock"), ("scd", "cityblock"), ("cld", plain_cld), ("ehd", plain_ehd)],
)
def test_an_mpeg7_distance_is_the_standards(spec, plain):
    values = featfw.Extractor(spec).transform(drawings(3))
    found = measured(create(featfw.Descriptor, spec).search_distance, values)
    assert np.allclose(found, cdist(values, values, plain), rtol=1e-5)


@pytest.mark.parametrize(
    ("law", "between"),
    [
        ("distance is finite and never negative", lambda a, b: -cdist(a, b)),
        ("distance is finite and never negative", lambda a, b: cdist(a, b, "cosine")),
        ("distance to itself is zero", lambda a, b: cdist(a, b) + 1),
        ("distance is symmetric", lambda a, b: np.maximum(a - b.T, 0)),
        ("distance obeys the triangle inequality", lambda a, b: cdist(a, b) ** 2),
        ("distance takes each pair on its own", lambda a, b: cdist(a, b) / len(b)),
    ],
)
def test_the_kit_finds_a_broken_law(law, between):
    class Broken(Distance):
        def between(self, queries, points):
            return between(queries, points)

    class Mean(featfw.Descriptor):
        search_distance = Broken()

        def names(self):
            return ["mean"]

        def describe(self, image):
            return [image.pixels.mean()]

    with pytest.raises(LawViolationError, match=law):
        next(each for each in laws(Mean()) if each.name == law).check(examples=20)
