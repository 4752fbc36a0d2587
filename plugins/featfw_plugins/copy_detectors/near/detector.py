"""The plugin `near`."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from featfw import Array, Copies, CopyDetector, CopySearch, Finding, Image, ImageFile, param
from featfw_plugins.copy_detectors.near.search import find_copies
from featfw_plugins.copy_detectors.near.sketch import QUICK, THOROUGH, SearchSettings


class NearCopies(CopyDetector):
    """Finds resized, edited and cropped copies, and bursts, by aligning thumbnails."""

    thorough: bool = param(False, "Use four times the keypoints, as `duplicates` always does")

    @property
    def settings(self) -> SearchSettings:
        """The sizes of its sketches and of its search."""
        return THOROUGH if self.thorough else QUICK

    @property
    def sketch_length(self) -> int:
        return self.settings.length

    @property
    def libraries(self) -> Sequence[str]:
        return ["cv2"] if self.thorough else []

    def describe(self, image: Image) -> Array:
        return self.settings.sketch(image)

    def find(self, search: CopySearch) -> Copies:
        found = find_copies(
            search.sketches,
            self.settings,
            jobs=search.jobs,
            labels=search.labels,
            known=search.cache,
            advance=search.advance,
        )
        best_first = np.argsort(-found.scores, kind="stable")
        return Copies(found.groups, found.pairs[best_first], found.pairs[found.unchanged])

    def for_duplicates(self) -> Self:
        twin = self.clone()
        twin.thorough = True
        return twin

    def examine(self, files: Sequence[ImageFile], sketches: Array) -> list[Finding]:
        from featfw_plugins.copy_detectors.examination.group import examine

        return examine(files, self.settings.unpack(sketches))
