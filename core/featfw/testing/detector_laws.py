"""The contract of every copy detector."""

from functools import cache, partial

import numpy as np
from hypothesis import strategies as st

from featfw.features.describe import checked_values
from featfw.images.image import Image
from featfw.interfaces.copies import CopyDetector, CopySearch
from featfw.samples.demo import draw_scenes
from featfw.samples.table import first_rows
from featfw.support.arrays import Array
from featfw.testing.descriptor_laws import value_laws
from featfw.testing.law import Law, require


def detector_laws(detector: CopyDetector) -> list[Law]:
    """Return the laws of a detector's sketches, and those of its groups."""

    @cache
    def sketches() -> Array:
        scenes = [Image(np.asarray(picture)) for _, picture in draw_scenes(0, 2)]
        smaller = [scene.resized(scene.width * 3 // 4, scene.height * 3 // 4) for scene in scenes]
        return np.array([checked_values(detector, each, "a drawing") for each in scenes + smaller])

    def ignores_order(seed: int, jobs: int) -> None:
        order = np.random.default_rng(seed).permutation(len(sketches()))
        expected = detector.find(CopySearch(sketches())).groups
        found = detector.find(CopySearch(sketches()[order], jobs=jobs)).groups
        require(np.shape(found) == order.shape, "it does not give one group for each photo")
        require((first_rows(found) == first_rows(expected[order])).all(), "the groups changed")

    law, cases = partial(Law, detector.spec), st.tuples(st.integers(0, 255), st.integers(1, 3))
    sketch_laws = value_laws(detector) if detector.length else []
    return [*sketch_laws, law("groups ignore order and jobs", ignores_order, cases)]
