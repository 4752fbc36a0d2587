"""The detector that counts only identical files."""

import numpy as np

from featfw import Array, Copies, CopyDetector, CopySearch, Image


class IdenticalFiles(CopyDetector):
    """Finds nothing beyond the files with the same bytes, which featfw always groups.

    Use it to follow a published split, or where `near` takes different photos for copies.
    """

    sketch_length = 0

    def describe(self, image: Image) -> Array:
        return np.empty(0, np.uint8)

    def find(self, search: CopySearch) -> Copies:
        return Copies(np.arange(len(search.sketches)))
