"""The distances of `htd` and `phog`, beside plain readings of their definitions."""

import numpy as np
import pytest

import featfw
from featfw_plugins.descriptors.mpeg7.standard import table
from helpers import create, varied_images


def values_and_distances(spec):
    values = featfw.Extractor(spec).transform(varied_images())
    distance = create(featfw.Descriptor, spec).search_distance.fitted(values)
    points = distance.points(values)
    return values, distance.between(points[:1], points)[0]


def test_htd_has_the_standards_weights_on_decoded_values():
    codes, found = values_and_distances("htd")
    lows, highs = (
        np.r_[
            first, table("htd", f"energy_{end}").ravel(), table("htd", f"deviation_{end}").ravel()
        ]
        for first, end in (([0, 1.309462], "min"), ([255, 109.47653], "max"))
    )
    decoded = lows + (highs - lows) * codes / 255
    apart = abs(decoded - decoded[0]) / decoded.mean(axis=0)
    energies, deviations = apart[:, 2:].reshape(-1, 2, 5, 6).sum(axis=3).transpose(1, 0, 2)
    expected = apart[:, :2] @ [0.28, 0.22] + energies @ [0.42, 1, 1, 0.08, 1]
    assert found == pytest.approx(expected + deviations @ [0.32, 1, 1, 1, 1], rel=1e-4)


def test_phog_scales_each_cell_by_its_largest_value():
    values, found = values_and_distances("phog:orientations=8")
    cells = np.array([[c / (c.max() or 1) for c in row.reshape(-1, 8)] for row in values])
    assert found == pytest.approx(abs(cells - cells[0]).sum(axis=(1, 2)), rel=1e-4)
