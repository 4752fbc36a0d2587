"""The kinds of plugin that make up a model, in the order that data passes through them."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from featfw.interfaces.plugin import Plugin
from featfw.support.arrays import Array

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from numpy.typing import ArrayLike

    from featfw.distances import Distance
    from featfw.images.image import Image
    from featfw.images.regions import Regions
    from featfw.interfaces.block import Block
    from featfw.interfaces.training_set import TrainingSet
    from featfw.invariants import Invariant


class Segmenter(Plugin):
    """Finds the regions of a picture. Several threads call one instance."""

    kind = "segmenter"

    @abstractmethod
    def segment(self, image: Image) -> ArrayLike:
        """Return a label image of the same size: 0 is background, and each other value a region."""


class Degrader(Plugin):
    """Damages test images, to measure robustness. Several threads call one instance."""

    kind = "degradation"
    moves_pixels: ClassVar[bool] = False
    """Whether it changes the geometry, so that a region's mask must go through it too."""

    @abstractmethod
    def apply(self, pixels: Array, random: np.random.Generator) -> Array:
        """Return a damaged copy of H×W×3 uint8 pixels. If it moves pixels, any size will do."""

    def for_regions(self) -> Degrader:
        """Return the one to use on a region with an outline, if that needs other parameters."""
        return self


class Descriptor(Plugin):
    """Turns an image into a vector of fixed length. Several threads call one instance."""

    kind = "descriptor"
    value_type: ClassVar[type[np.generic]] = np.float32
    """The type that its values are kept in."""
    takes_a_guess: ClassVar[bool] = False
    """Whether a stretched picture will do for it, where the samples leave the pixels open."""
    training_images: ClassVar[int] = 256
    """The most images that `learn` is given."""

    @abstractmethod
    def names(self) -> Sequence[str]:
        """Return one distinct name for each value."""

    @abstractmethod
    def describe(self, image: Image) -> ArrayLike:
        """Return the finite values of an image of any size from 1×1 up."""

    def describe_regions(self, image: Image, regions: Regions) -> ArrayLike:
        """Optional: return a row for each of some regions of a picture at its full size.

        It is for speed on small regions, and its rows must be those that `describe` would give.
        Each of the regions has an outline, and so has runs.
        """
        raise NotImplementedError

    @property
    def describes_regions(self) -> bool:
        """Whether it defines `describe_regions`."""
        return type(self).describe_regions is not Descriptor.describe_regions

    @property
    def least_side(self) -> float:
        """The shorter side that it needs; a class attribute will do.

        A larger picture is reduced no further than that, whatever the working size. With
        `math.inf` it is never reduced, so that measurements are in its own pixels.
        """
        return 0

    def learn(self, images: Iterable[Image], seed: int) -> None:
        """Set the `learned` fields from one pass over a random sample of the training images."""

    def describe_text(self, text: str) -> ArrayLike:
        """Optional: return values whose cosine with those of an image says how well the two fit."""
        raise NotImplementedError

    @property
    def describes_text(self) -> bool:
        """Whether it defines `describe_text`."""
        return type(self).describe_text is not Descriptor.describe_text

    @property
    def text_sharpness(self) -> float:
        """What those cosines are multiplied by before a softmax; a class attribute will do."""
        return 100

    @property
    def search_distance(self) -> Distance:
        """How `featfw similar` compares its values; a class attribute will do."""
        from featfw.distances import Cosine, Manhattan

        return Cosine(centred=False) if self.describes_text else Manhattan(standardised=True)

    def draw(self, figure: Figure, image: Image, values: Array) -> None:
        """Optional: show an image's values on an empty Matplotlib figure, for `featfw inspect`."""
        raise NotImplementedError

    def fetch_weights(self) -> None:
        """Download whatever is missing. featfw calls this before it shows its own progress."""

    @property
    def invariants(self) -> Sequence[Invariant]:
        """The changes to an image that leave its values alone; a class attribute will do."""
        return ()

    @property
    def value_range(self) -> tuple[float, float]:
        """The least and the greatest possible value; a class attribute will do."""
        return -math.inf, math.inf

    @cached_property
    def length(self) -> int:
        """The number of values."""
        return len(self.names())


class Scaler(Plugin):
    """Rescales the features of one descriptor, each row on its own."""

    kind = "scaler"

    def fit(self, features: Array) -> None:
        """Set the `learned` fields from the training features, one row an image."""

    @abstractmethod
    def transform(self, features: Array) -> Array:
        """Return finite values of the same shape, leaving `features` as it is."""


class Fusion(Plugin):
    """Combines descriptor blocks before the classifier (`fuse`), after it (`merge`), or both."""

    kind = "fusion"

    def check(self, descriptors: Sequence[str]) -> None:
        """Raise `UsageError` if the parameters do not suit the descriptors with these specs."""

    def search_weights(self, count: int) -> Sequence[float]:
        """Return how much the distance of each of `count` descriptors counts in a search."""
        return [1.0] * count

    def fit(self, blocks: Sequence[Block]) -> None:
        """Learn what `fuse` needs from the scaled training blocks."""

    @abstractmethod
    def fuse(self, blocks: Sequence[Block]) -> Sequence[Block]:
        """Return one block for each classifier to be trained."""

    def fit_merge(self, scores: Sequence[Array], labels: Array) -> None:
        """Learn what `merge` needs from each classifier's cross-validated scores."""

    def merge(self, scores: Sequence[Array]) -> Array:
        """Combine the classifiers' scores; by default, into their mean."""
        return np.asarray(np.mean(scores, axis=0))


class Classifier(Plugin):
    """Scores each class for each row of features. The highest score is the label."""

    kind = "classifier"
    uses_weights: ClassVar[bool] = False
    """Whether it trains with `data.weights()`. If not, it is refused a user's sample weights."""
    warning = ""
    """What the user should know about the last fit, as words that follow the classifier's name."""

    @abstractmethod
    def fit(self, data: TrainingSet) -> None:
        """Set the `learned` fields from all of `data`."""

    @abstractmethod
    def scores(self, features: Array) -> Array:
        """Return finite scores, one row an image and one column a class."""

    def tune(self, data: TrainingSet) -> Array:
        """Choose the settings for `fit`, and return cross-validated scores for `data.tuning_rows`.

        The default has nothing to choose, and fits a clone on each fold.
        """
        rows = data.tuning_rows
        scores = np.empty((len(rows), data.n_classes))
        for kept, held_out in data.splits():
            twin = self.clone()
            twin.fit(data.subset(rows[kept]))
            scores[held_out] = twin.scores(data.block.take(rows[held_out]))
        return scores

    def tune_and_fit(self, data: TrainingSet) -> Array:
        """Do both, and return what `tune` does. featfw trains through this method.

        Override it to pass the chosen settings on as a value, so that none outlives its data.
        """
        scores = self.tune(data)
        self.fit(data)
        return scores

    def chosen(self) -> dict[str, Any]:
        """Return the numbers that `tune` chose, by name, for the results."""
        return {}

    def predict(self, features: Array) -> Array:
        """Return the index of each row's highest score. A model calibrates the scores first."""
        return np.asarray(self.scores(features).argmax(axis=1))
