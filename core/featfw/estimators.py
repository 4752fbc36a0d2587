"""featfw as scikit-learn estimators, whose samples are images in any form, or regions."""

import logging
import os
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing, suppress
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple, Self
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from featfw.features.batch import Batch
from featfw.features.codebooks import learn
from featfw.features.describe import feature_names
from featfw.features.describer import Describer, check_max_side
from featfw.features.extraction import extract_batches, record_keys
from featfw.features.table import Features
from featfw.images.region import Region, Source
from featfw.images.rendering import Bands, Range, Rendering
from featfw.interfaces.kinds import Classifier, Descriptor, Fusion
from featfw.learning.estimator_inputs import checked_images, checked_weights, group_names
from featfw.learning.fit import fit
from featfw.learning.model import Answers, Model
from featfw.learning.model_file import load_model, save_model, why_unsavable
from featfw.learning.nested import PARTS, nested_parameters, with_parameters
from featfw.learning.pipeline import Pipeline
from featfw.learning.prediction import stream_answers
from featfw.learning.scikit import is_estimator
from featfw.learning.vectors import vector_names, vectors
from featfw.learning.weights import Places
from featfw.registry.choosing import DescriptorSpecs, ScalerSpecs, choose_descriptors
from featfw.registry.lookup import Registry, RegistryPath
from featfw.samples.table import Samples
from featfw.support.arrays import Array
from featfw.support.defaults import DEFAULT_COPIES, DEFAULT_MAX_SIDE, EXTRACTOR_PRESET
from featfw.support.errors import FeatfwError
from featfw.support.runtime import MAX_SEED, Runtime

log = logging.getLogger("featfw")

type Seed = int | np.random.RandomState | None


class _LastAnswers(NamedTuple):
    """What a model made of the images with these keys, and which field was asked for."""

    model: Model
    keys: list[bytes]
    answers: Answers
    asked: str


# They are kept outside the estimator, which predicting must leave as it is.
_last_answers: WeakKeyDictionary[BaseEstimator, _LastAnswers] = WeakKeyDictionary()


class _ImageEstimator(BaseEstimator):  # type: ignore[misc]
    n_jobs: int | None
    random_state: Seed
    cache: bool

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the arguments and, if `deep`, those of the plugins, such as `classifier__c`."""
        found: dict[str, Any] = super().get_params(deep)
        if not deep:
            return found
        with suppress(FeatfwError, TypeError):  # As in scikit-learn, only `fit` checks them.
            pipeline = self._pipeline()
            for part in self._named_parts():
                found |= nested_parameters(pipeline, part)
        return found

    def set_params(self, **values: Any) -> Self:
        """Set arguments, and the parameters of plugins, such as `descriptors__csd__bins`."""
        super().set_params(**{key: value for key, value in values.items() if "__" not in key})
        nested = {key: value for key, value in values.items() if "__" in key}
        for part in self._named_parts():
            own = {key: nested.pop(key) for key in list(nested) if key.startswith(f"{part}__")}
            if own and not own.items() <= self.get_params().items():
                setattr(self, part, with_parameters(self._pipeline(), part, own))
        super().set_params(**nested)
        return self

    def _named_parts(self) -> list[str]:
        """Return the arguments that hold plugins, and not an estimator of scikit-learn's."""
        return [p for p in PARTS if hasattr(self, p) and not is_estimator(getattr(self, p))]

    def _pipeline(self) -> Pipeline:
        raise NotImplementedError

    def _runtime(self, seed: int = 0) -> Runtime:
        # Strict, because rows of features and labels must line up with the images.
        return Runtime(jobs=self.n_jobs, seed=seed, cache=self.cache, strict=True)

    def _seed(self) -> int:
        """Return the seed for one fit. As in scikit-learn, each fit draws anew from a generator."""
        if self.random_state is None or isinstance(self.random_state, Integral):
            return int(self.random_state or 0)
        return int(check_random_state(self.random_state).randint(MAX_SEED, dtype=np.uint32))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = tags.input_tags.string = True
        return tags


class Extractor(TransformerMixin, _ImageEstimator):  # type: ignore[misc]
    """Turns images into a float32 matrix of unscaled features.

    Args:
        descriptors: Specs or descriptor instances, as for `describe`. By default they are the
            preset's, or else the first paper's four.
        preset: The name of a preset to take the descriptors from.
        max_side: The working size that larger images are reduced to; 0 keeps every pixel.
        bands: The band, or the three, that make the 8-bit picture, counted from 1.
        range: The two sample values that become 0 and 255.
        n_jobs: Threads. None or -1 means every core.
        random_state: The seed of descriptors that learn, or a `RandomState`. None means 0.
        cache: Whether to use the feature cache.
        registry: A TOML file that adds plugins.
    """

    def __init__(
        self,
        descriptors: DescriptorSpecs | None = None,
        *,
        preset: str | None = None,
        max_side: int = DEFAULT_MAX_SIDE,
        bands: Bands = None,
        range: Range = None,
        n_jobs: int | None = None,
        random_state: Seed = 0,
        cache: bool = False,
        registry: RegistryPath = None,
    ) -> None:
        self.descriptors = descriptors
        self.preset = preset
        self.max_side = max_side
        self.bands = bands
        self.range = range
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.cache = cache
        self.registry = registry

    def fit(self, X: Iterable[Source], y: object = None) -> Self:
        """Let the descriptors that learn do so. Without those, `transform` needs no `fit`."""
        descriptors = self._chosen()
        learn(self._describer(descriptors), checked_images(X), self._runtime(self._seed()))
        self.descriptors_ = descriptors
        return self

    def transform(self, X: Iterable[Source]) -> Array:
        """Return one row for each image."""
        check_is_fitted(self)
        describer, images = self._describer(), checked_images(X)
        length = sum(column.length for column in describer.columns)
        batches = extract_batches(describer, images, self._runtime())
        return _stacked(batches, np.empty((len(images), length), np.float32))

    def fit_transform(self, X: Iterable[Source], y: object = None) -> Array:
        """Fit and transform. `X` may be a generator, which is read only once."""
        # A data frame is passed on as it is, so that the output can take its index.
        images = checked_images(X) if isinstance(X, Iterator) else X
        return self.fit(images).transform(images)

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """Return names such as `csd.bin0`."""
        return np.array(feature_names(self._describer().descriptors), dtype=object)

    def __sklearn_is_fitted__(self) -> bool:
        return all(descriptor.fitted for descriptor in self._describer().descriptors)

    def _chosen(self) -> tuple[Descriptor, ...]:
        names, specs = Registry(self.registry), self.descriptors
        if specs is None:
            specs = names.preset(self.preset or EXTRACTOR_PRESET).descriptors
        return choose_descriptors(specs, names)

    def _pipeline(self) -> Pipeline:
        return Pipeline.choose(descriptors=self._chosen(), registry=self.registry)

    def _describer(self, descriptors: tuple[Descriptor, ...] = ()) -> Describer:
        descriptors = descriptors or getattr(self, "descriptors_", ()) or self._chosen()
        rendering = Rendering.of(self.bands, self.range)
        return Describer(descriptors, check_max_side(self.max_side), rendering)


class ImageClassifier(ClassifierMixin, TransformerMixin, _ImageEstimator):  # type: ignore[misc]
    """A whole pipeline, from images to calibrated probabilities.

    `preset`, `descriptors`, `scaler`, `fusion` and `classifier` combine as in `Pipeline.choose`.
    `copies` is "near" to keep near copies in one fold, or "bytes" for only identical files. The
    other arguments are those of `Extractor`.
    """

    def __init__(
        self,
        preset: str | None = None,
        *,
        descriptors: DescriptorSpecs | None = None,
        scaler: ScalerSpecs | None = None,
        fusion: str | Fusion | None = None,
        classifier: str | Classifier | BaseEstimator | None = None,
        copies: str = DEFAULT_COPIES,
        max_side: int = DEFAULT_MAX_SIDE,
        bands: Bands = None,
        range: Range = None,
        n_jobs: int | None = None,
        random_state: Seed = 0,
        cache: bool = False,
        registry: RegistryPath = None,
    ) -> None:
        self.preset = preset
        self.descriptors = descriptors
        self.scaler = scaler
        self.fusion = fusion
        self.classifier = classifier
        self.copies = copies
        self.max_side = max_side
        self.bands = bands
        self.range = range
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.cache = cache
        self.registry = registry

    def fit(
        self,
        X: Iterable[Source],
        y: Iterable[Any],
        sample_weight: ArrayLike | None = None,
        groups: Iterable[Any] | None = None,
    ) -> Self:
        """Learn from images and their labels.

        `sample_weight` says how much each image counts within its class; 0 leaves it out. Images
        with the same value in `groups`, such as a site, stay in one tuning fold.
        """
        pipeline = self._pipeline()
        if is_estimator(self.classifier):
            log.warning("%s", why_unsavable(pipeline.plugins))
        images, labels = checked_images(X), column_or_1d(y, warn=True)
        check_consistent_length(images, labels)
        check_classification_targets(labels)
        weights = checked_weights(sample_weight, len(images))
        kept = np.flatnonzero(weights)
        classes, indices = np.unique(labels[kept], return_inverse=True)
        sources = [images[row] for row in kept]
        declared = None if groups is None else group_names(groups, images)[kept].tolist()
        samples = Samples.of(
            sources, classes.tolist(), indices, weights=weights[kept], declared=declared
        )
        runtime = self._runtime(self._seed())
        features = Features(samples, pipeline.max_side, runtime, rendering=pipeline.rendering)
        return self._adopt(fit(pipeline, samples, features, self.copies).model)

    def predict_proba(self, X: Iterable[Source]) -> Array:
        """Return the probability of each of `classes_` for each image."""
        return self._answers(X, "probabilities")[:, self._columns]

    def familiarity(self, X: Iterable[Source]) -> Array:
        """Return how each image compares with the training images, from 0 to 1.

        About 5% of new images of the trained classes are under 0.05. An older model gives NaN.
        """
        return self._answers(X, "familiarity")

    def predict(self, X: Iterable[Source]) -> Array:
        """Return the most probable class of each image."""
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def transform(self, X: Iterable[Source]) -> Array:
        """Return the vector that the classifier sees of each image: scaled, weighted and joined."""
        check_is_fitted(self)
        pipeline, images = self.model_.pipeline, checked_images(X)
        batches = extract_batches(self.model_.describer, images, self._runtime())
        matrix = np.empty((len(images), len(vector_names(pipeline))), np.float32)
        return _stacked(batches, matrix, partial(vectors, pipeline))

    def fit_transform(self, X: Iterable[Source], y: Iterable[Any], **options: Any) -> Array:
        """Fit, with the `options` of `fit`, and transform. `X` may be a generator."""
        images = checked_images(X) if isinstance(X, Iterator) else X
        return self.fit(images, y, **options).transform(images)

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """Return the names of the values of `transform`."""
        check_is_fitted(self)
        return np.array(vector_names(self.model_.pipeline), dtype=object)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file that `load` and `featfw predict --model` read."""
        check_is_fitted(self)
        save_model(self.model_, path)

    def _pipeline(self) -> Pipeline:
        return Pipeline.choose(
            self.preset,
            descriptors=self.descriptors,
            scaler=self.scaler,
            fusion=self.fusion,
            classifier=self.classifier,
            max_side=self.max_side,
            bands=self.bands,
            range=self.range,
            registry=self.registry,
        )

    def _answers(self, X: Iterable[Source], field: str) -> Array:
        """Return one field of the answers. The other waits, in case it is asked for next."""
        check_is_fitted(self)
        images, model, runtime = checked_images(X), self.model_, self._runtime()
        model.check_is_given_regions(not images or any(isinstance(i, Region) for i in images))
        last = _last_answers.pop(self, None)
        could_serve = last and last.model is model and last.asked != field
        if could_serve and last and last.keys == record_keys(model.describer, images, runtime):
            return np.asarray(getattr(last.answers, field))
        keys, parts = [], []
        for batch, part in stream_answers(model, images, runtime):
            keys += [record.key for record in batch.records]
            parts.append(part)
        answers = Answers.joined(parts, len(model.classes))
        _last_answers[self] = _LastAnswers(model, keys, answers, field)
        return np.asarray(getattr(answers, field))

    def _adopt(self, model: Model) -> Self:
        # scikit-learn's metrics expect sorted classes; the commands sort theirs ignoring case.
        self.model_, self._columns = model, np.argsort(model.classes)
        self.classes_ = np.array(model.classes)[self._columns]
        return self


def load(
    path: str | os.PathLike[str] | None = None,
    *,
    weights: Places = None,
    registry: RegistryPath = None,
) -> ImageClassifier:
    """Return the classifier in a model file; without a path, the ready indoor/outdoor one.

    `weights` says where the files of its networks are, if they have moved.
    """
    model = load_model(path, registry, weights)
    classifier = ImageClassifier(
        descriptors=[descriptor.spec for descriptor in model.descriptors],
        scaler=[scaler.spec for scaler in model.scalers],
        fusion=model.fusion.spec,
        classifier=model.classifiers[0].spec,
        max_side=model.max_side,
        bands=model.rendering.bands or None,
        range=model.rendering.range or None,
        registry=registry,
    )
    return classifier._adopt(model)


def _stacked(
    batches: Generator[Batch],
    matrix: Array,
    join: Callable[[list[Array]], Array] = np.hstack,
) -> Array:
    """Fill a matrix with the rows of the batches, their columns joined."""
    start = 0
    with closing(batches):
        for batch in batches:
            matrix[start : start + len(batch)] = join(batch.values)
            start += len(batch)
    return matrix
