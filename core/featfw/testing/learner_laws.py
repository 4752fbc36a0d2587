"""The contract of scalers, fusions and classifiers.

All three learn from training features and then map test features to a matrix, so they share most
of their laws.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from hypothesis import strategies as st

from featfw.interfaces.block import Block
from featfw.interfaces.kinds import Classifier, Fusion, Scaler
from featfw.interfaces.plugin import Plugin
from featfw.interfaces.training_set import TrainingSet
from featfw.support.arrays import Array
from featfw.support.errors import UsageError
from featfw.testing.law import (
    IN_BOUNDS,
    SHAPES,
    Law,
    in_bounds,
    require,
    require_close,
    require_cuts_refused,
    restored,
)

_FOLDS = 3
_MOST_BLOCKS = 16
_NOISE_ROWS = 90


@dataclass(frozen=True)
class Problem:
    """Well-separated classes of non-negative float32 features, the last of which is constant."""

    seed: int
    classes: int
    per_class: int
    unit: float

    def draw(self, part: int) -> tuple[Array, Array]:
        """Return new arrays of features and labels: part 0 to train on, part 1 to test."""
        random = np.random.default_rng([self.seed, part])
        labels = random.permutation(np.arange(self.classes).repeat(self.per_class))
        features = np.eye(self.classes + 2)[labels] + random.uniform(
            0, 0.2, (len(labels), self.classes + 2)
        )
        features[:, -1] = 0.3
        return (features * self.unit).astype(np.float32), labels


_PROBLEMS = st.tuples(
    st.builds(
        Problem,
        st.integers(0, 2**16),
        st.integers(2, 4),
        st.integers(2 * _FOLDS, 15),
        st.sampled_from([1.0, 0.1, 100.0]),
    )
)


@dataclass(frozen=True)
class _Subject[Kind: Plugin]:
    """A plugin, how to fit a clone of it, and how to get a matrix from that clone."""

    plugin: Kind
    fit: Callable[[Kind, Array, Array], object]
    apply: Callable[[Kind, Array], Array]

    def fitted(self, problem: Problem) -> Kind:
        twin = self.plugin.clone()
        self.fit(twin, *problem.draw(0))
        return twin

    def laws(self, *own: tuple[str, Callable[[Problem], None]]) -> list[Law]:
        shared = [
            ("finite", self.is_finite),
            ("deterministic", self.is_deterministic),
            ("input untouched", self.leaves_input_alone),
            ("each row on its own", self.treats_rows_apart),
            ("same after save and restore", self.survives_restoring),
            (SHAPES, self.refuses_cut_arrays),
            ("refitting forgets", self.forgets),
        ]
        tests = (IN_BOUNDS, in_bounds(self.output)), *own, *shared
        return [Law(self.plugin.spec, name, test, _PROBLEMS) for name, test in tests]

    def output(self, problem: Problem) -> Array:
        return np.asarray(self.apply(self.fitted(problem), problem.draw(1)[0]))

    def is_finite(self, problem: Problem) -> None:
        require(np.isfinite(self.output(problem)).all(), "a value is not finite")

    def is_deterministic(self, problem: Problem) -> None:
        require_close(self.output(problem), self.output(problem))

    def leaves_input_alone(self, problem: Problem) -> None:
        twin, (features, labels), test = self.plugin.clone(), problem.draw(0), problem.draw(1)[0]
        self.fit(twin, features, labels)
        self.apply(twin, test)
        given, originals = (features, labels, test), (*problem.draw(0), problem.draw(1)[0])
        require(all(map(np.array_equal, given, originals, strict=True)), "the input was changed")

    def treats_rows_apart(self, problem: Problem) -> None:
        twin, test = self.fitted(problem), problem.draw(1)[0]
        together = np.asarray(self.apply(twin, test.copy()))
        rounding = 1e-3 * max(1, float(np.nanmax(abs(together), initial=0)))
        require_close(together[-1:], self.apply(twin, test[-1:]), rounding)

    def survives_restoring(self, problem: Problem) -> None:
        twin, test = self.fitted(problem), problem.draw(1)[0]
        require_close(self.apply(twin, test.copy()), self.apply(restored(twin), test))

    def refuses_cut_arrays(self, problem: Problem) -> None:
        test = problem.draw(1)[0]
        sizes = {"n_features": test.shape[1], "n_classes": problem.classes}
        require_cuts_refused(
            self.fitted(problem),
            lambda twin: self.apply(twin, test.copy()),
            **({} if isinstance(self.plugin, Fusion) else sizes),
        )

    def forgets(self, problem: Problem) -> None:
        earlier = replace(problem, seed=problem.seed + 1, unit=problem.unit * 30)
        twin = self.fitted(earlier)
        self.apply(twin, earlier.draw(1)[0])  # What it works out on first use must go too.
        self.fit(twin, *problem.draw(0))
        require_close(self.output(problem), self.apply(twin, problem.draw(1)[0]))


def scaler_laws(scaler: Scaler) -> list[Law]:
    """Return the laws of one scaler."""
    subject = _Subject(scaler, lambda s, features, _: s.fit(features), lambda s, x: s.transform(x))

    def keeps_shape(problem: Problem) -> None:
        given, found = problem.draw(1)[0].shape, subject.output(problem).shape
        require(found == given, f"the shape {given} became {found}")

    return subject.laws(("same shape", keeps_shape))


def fusion_laws(fusion: Fusion) -> list[Law]:
    """Return the laws of one fusion, on as many blocks as its `check` accepts."""
    counts = (n for n in (*range(2, _MOST_BLOCKS), 1) if _accepts(fusion, n))
    count = next(counts, 2)

    def fuse(twin: Fusion, features: Array) -> list[Block]:
        return list(twin.fuse(blocks(features)))

    def blocks(features: Array) -> list[Block]:
        return [Block(features[:, index % 3 :]) for index in range(count)]

    def scores(features: Array, classifiers: int) -> list[Array]:
        return [features[:, :-2].astype(float) ** (1 + index % 2) for index in range(classifiers)]

    def fit(twin: Fusion, features: Array, labels: Array) -> None:
        twin.fit(blocks(features))
        twin.fit_merge(scores(features, len(fuse(twin, features))), labels)

    def apply(twin: Fusion, features: Array) -> Array:
        fused = fuse(twin, features)
        return np.hstack([*(b.values for b in fused), twin.merge(scores(features, len(fused)))])

    subject = _Subject(fusion, fit, apply)

    def keeps_rows(problem: Problem) -> None:
        twin, test = subject.fitted(problem), problem.draw(1)[0]
        fused = fuse(twin, test)
        require(fused and all(isinstance(b, Block) for b in fused), "fuse must return Blocks")
        require(all(len(block) == len(test) for block in fused), "the number of rows changed")
        shape = np.shape(twin.merge(scores(test, len(fused))))
        require(shape == (len(test), problem.classes), f"the merged scores have the shape {shape}")

    def follows_consensus(problem: Problem) -> None:
        twin, (test, labels) = subject.fitted(problem), problem.draw(1)
        merged = twin.merge(scores(test, len(fuse(twin, test))))
        require((merged.argmax(axis=1) == labels).all(), "it overruled every classifier")

    return subject.laws(("one row per image", keeps_rows), ("follows consensus", follows_consensus))


def classifier_laws(classifier: Classifier) -> list[Law]:
    """Return the laws of one classifier."""

    def fit(twin: Classifier, features: Array, labels: Array, jobs: int = 1) -> Array:
        return twin.tune_and_fit(_training_set(features, labels, jobs))

    subject = _Subject(classifier, fit, lambda twin, features: twin.scores(features))

    def scores_every_class(problem: Problem) -> None:
        shape = problem.classes * problem.per_class, problem.classes
        tuned = np.shape(fit(classifier.clone(), *problem.draw(0)))
        require(tuned == shape, f"tune returned the shape {tuned}, not {shape}")
        require(subject.output(problem).shape == shape, f"scores should have the shape {shape}")

    def labels_agree(problem: Problem) -> None:
        twin, test = subject.fitted(problem), problem.draw(1)[0]
        agree = np.array_equal(twin.predict(test), twin.scores(test).argmax(axis=1))
        require(agree, "a label is not the class with the highest score")

    def tunes_on_held_out_rows(problem: Problem) -> None:
        """Without any signal, only a row that it was trained on can be labelled right."""
        random = np.random.default_rng(problem.seed)
        labels = np.arange(_NOISE_ROWS) % 2
        noise = random.uniform(0, problem.unit, (_NOISE_ROWS, _NOISE_ROWS)).astype(np.float32)
        right = np.mean(fit(classifier.clone(), noise, labels).argmax(axis=1) == labels)
        require(right < 0.85, f"tune labelled {right:.0%} of random labels right")

    def forgets_without_tune(problem: Problem) -> None:
        alone = _Subject(classifier, lambda c, *data: c.fit(_training_set(*data)), subject.apply)
        try:
            alone.output(problem)
        except Exception:  # It relies on `tune`, which featfw always calls first.
            return
        alone.forgets(problem)

    def separates(problem: Problem) -> None:
        accuracy = np.mean(subject.output(problem).argmax(axis=1) == problem.draw(1)[1])
        require(accuracy >= 0.9, f"it labelled only {accuracy:.0%} of well-separated classes")

    def ignores_jobs(problem: Problem) -> None:
        threaded = _Subject(classifier, partial(fit, jobs=3), subject.apply)
        require_close(subject.output(problem), threaded.output(problem))

    own: list[Any] = [
        ("one score per class", scores_every_class),
        ("tuning scores are held out", tunes_on_held_out_rows),
        ("refitting without tune forgets", forgets_without_tune),
        ("separates easy classes", separates),
        ("independent of jobs", ignores_jobs),
    ]
    if type(classifier).predict is not Classifier.predict:  # The inherited one cannot disagree.
        own.append(("labels agree with scores", labels_agree))
    return subject.laws(*own)


def _training_set(features: Array, labels: Array, jobs: int = 1) -> TrainingSet:
    folds = np.argsort(np.argsort(labels, kind="stable")) % _FOLDS
    return TrainingSet(Block(features), labels, folds, jobs=jobs)


def _accepts(fusion: Fusion, count: int) -> bool:
    try:
        fusion.check([f"block{index}" for index in range(count)])
    except UsageError:
        return False
    return True
