"""Comparing the sharpness of two pictures of one scene, whatever their contrast."""

import cv2
import numpy as np

from featfw import Array


def edge_energies(picture: Array) -> Array:
    """Return at a quarter of the size the energy of the finest edges, and that of broader ones."""
    finest = cv2.Laplacian(picture, cv2.CV_32F)
    broad = cv2.Laplacian(cv2.pyrDown(cv2.pyrDown(picture)), cv2.CV_32F)
    energies = cv2.merge([cv2.pyrDown(cv2.pyrDown(finest * finest)), broad * broad])
    return np.asarray(cv2.blur(energies, (5, 5)))


def sharper_by(energies: Array, others: Array) -> float:
    """Return the mean logarithm of how much stronger the finest edges are, beside the broad ones.

    Only places with more than the average contrast count, since the rest show mostly noise.
    """
    contrast = np.minimum(energies[..., 1], others[..., 1])
    is_busy = contrast > contrast.mean()
    finest, broad = np.log((energies[is_busy] + 1) / (others[is_busy] + 1)).T / 2
    return float((finest - broad).clip(-1, 1).sum() / max(1, len(finest)))
