"""The contract of every descriptor, and the invariants that one declares."""

import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial

import numpy as np
from hypothesis import strategies as st

from featfw.features.describe import checked_values
from featfw.images.image import Image
from featfw.interfaces.kinds import Descriptor
from featfw.invariants import Invariant
from featfw.samples.demo import draw_scenes
from featfw.support.arrays import Array
from featfw.testing import strategies
from featfw.testing.distance_laws import distance_laws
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
from featfw.testing.region_laws import region_image, region_laws

_THREADS = 4
_CORNER_SIZES = ((1, 1), (1, 5000), (193, 16), (256, 256))


def descriptor_laws(descriptor: Descriptor) -> list[Law]:
    """Return the laws of one descriptor. If it has yet to learn, a clone learns from drawings."""
    subject = _Subject(descriptor)
    with descriptor.blamed("to declare a sequence of invariants"):
        return [
            *value_laws(descriptor, subject),
            *region_laws(descriptor, lambda: subject.descriptor),
            *_invariant_laws(descriptor, subject),
            *distance_laws(descriptor, subject.values),
        ]


def value_laws(descriptor: Descriptor, subject: _Subject | None = None) -> list[Law]:
    """Return the laws that concern the values themselves, and not the distances between them."""
    subject, law = subject or _Subject(descriptor), partial(Law, descriptor.spec)
    one = st.tuples(strategies.images())
    corners = [(np.full((*size, 3), v, np.uint8),) for size in _CORNER_SIZES for v in (0, 255)]
    masked = strategies.masked_images()
    layouts = st.tuples(strategies.non_contiguous())
    laws = [
        # With a subject of its own, so that learning is checked too.
        law(IN_BOUNDS, in_bounds(_Subject(descriptor).runs), masked, corners),
        law("one distinct name per value", subject.names_are_distinct),
        law("declared length", subject.has_its_length, one, corners, case_for=_alone),
        law("finite", subject.is_finite, one, corners, case_for=_alone),
        law("declared range", subject.stays_in_range, one, corners, case_for=_alone),
        law(
            "deterministic",
            subject.is_deterministic,
            st.tuples(*[strategies.images()] * 2),
            case_for=lambda p: (p, ~p),
        ),
        law("input untouched", subject.leaves_input_alone, one, case_for=_alone),
        law("independent of memory layout", subject.ignores_layout, layouts),
        law("independent of other threads", subject.ignores_threads, one, case_for=_alone),
        law("same after save and restore", subject.survives_restoring, one, case_for=_alone),
    ]
    if descriptor.learns:
        laws.append(law("learns the same from the same seed", subject.learns_repeatably))
        laws.append(law("learning again forgets", subject.forgets))
        laws.append(law(SHAPES, subject.refuses_cut_arrays))
    if descriptor.describes_text:
        texts = st.tuples(st.text(min_size=1, max_size=8))
        laws.append(law("describes text like an image", subject.describes_text, texts))
    return laws


def _invariant_laws(descriptor: Descriptor, subject: _Subject) -> list[Law]:
    laws, law = [], partial(Law, descriptor.spec)
    for invariant in descriptor.invariants:
        pixels = strategies.images().map(invariant.prepare).filter(invariant.applies)
        cases = st.tuples(pixels, st.integers(0, 255))
        test, case_for = partial(subject.ignores, invariant), partial(case_of, invariant)
        laws.append(law(f"ignores {invariant.name}", test, cases, case_for=case_for))
    return laws


def case_of(invariant: Invariant, pixels: Array) -> tuple[Array, int] | None:
    """Return a picture that is prepared for an invariant, and a seed; or None if it is unfit."""
    prepared = invariant.prepare(pixels)
    return (prepared, int(pixels.sum()) % 256) if invariant.applies(prepared) else None


def own_distances(
    descriptor: Descriptor, values: Array, others: Array, library: Array | None = None
) -> Array:
    """Return the distance from each row of values to each other, fitted to any `library`."""
    distance = descriptor.search_distance

    def stored(rows: Array) -> Array:
        return distance.stored(np.asarray(rows, np.float32))

    fitted = distance if library is None else distance.fitted(stored(library))
    return fitted.between(fitted.points(stored(values)), fitted.points(stored(others)))


def _alone(pixels: Array) -> tuple[Array]:
    return (pixels.copy(),)


def _drawings(seed: int) -> list[Image]:
    return [Image(np.asarray(picture)) for _, picture in draw_scenes(seed, 2)]


def _learn(descriptor: Descriptor, seed: int = 0) -> Descriptor:
    twin = descriptor.clone()
    twin.learn(iter(_drawings(seed)), 0)
    return twin


class _Subject:
    def __init__(self, given: Descriptor) -> None:
        self._given = given

    @cached_property
    def descriptor(self) -> Descriptor:
        return self._given if self._given.fitted and self._given.learns else _learn(self._given)

    @cached_property
    def names(self) -> list[str]:
        return list(self.descriptor.names())

    def values(self, pixels: Array, descriptor: Descriptor | None = None) -> Array:
        return np.array((descriptor or self.descriptor).describe(Image(pixels)))

    def runs(self, pixels: Array, mask: Array | None = None) -> None:
        self.values(pixels)
        if mask is not None:
            self.descriptor.describe(region_image(pixels, mask))

    def names_are_distinct(self) -> None:
        require(self.names, "there are no names")
        require(self.descriptor.length == len(self.names), "length differs from the names' number")
        require(all(isinstance(name, str) and name for name in self.names), "a name is not text")
        require(len(set(self.names)) == len(self.names), "a name is used twice")

    def has_its_length(self, pixels: Array) -> None:
        shape = self.values(pixels).shape
        require(shape == (len(self.names),), f"the shape is {shape}, for {len(self.names)} names")

    def is_finite(self, pixels: Array) -> None:
        values = self.values(pixels)
        require(values.dtype.kind in "biuf", f"the values are {values.dtype}, not real numbers")
        finite = np.isfinite(values) & (abs(values.astype(float)) <= np.finfo(np.float32).max)
        require(finite.all(), f"value {finite.argmin()} is {values.flat[finite.argmin()]}")

    def stays_in_range(self, pixels: Array) -> None:
        values, (low, high) = self.values(pixels).astype(np.float32), self.descriptor.value_range
        outside = values[(values < low) | (values > high)]
        require(not outside.size, f"{outside[:1].tolist()} is outside {low:g} to {high:g}")

    def is_deterministic(self, pixels: Array, other: Array) -> None:
        first = self.values(pixels)
        self.values(other)
        require_close(first, self.values(pixels), names=self.names)

    def leaves_input_alone(self, pixels: Array) -> None:
        image, fresh = Image(pixels.copy()), Image(pixels)
        self.descriptor.describe(image)
        for view in ("pixels", "planes", "grey"):
            same = np.array_equal(getattr(image, view), getattr(fresh, view))
            require(same, f"image.{view} was changed")

    def ignores_layout(self, pixels: Array) -> None:
        expected = self.values(pixels.copy(order="C"))
        pixels.flags.writeable = False
        require_close(expected, self.values(pixels), names=self.names)

    def ignores_threads(self, pixels: Array) -> None:
        variants = [pixels ^ np.uint8(85 * index) for index in range(_THREADS)]
        alone, start = [self.values(variant) for variant in variants], threading.Barrier(_THREADS)

        def describe(variant: Array) -> Array:
            start.wait()
            return self.values(variant)

        with ThreadPoolExecutor(_THREADS) as pool:
            for expected, found in zip(alone, pool.map(describe, variants), strict=True):
                require_close(expected, found, names=self.names)

    def survives_restoring(self, pixels: Array) -> None:
        found = self.values(pixels, restored(self.descriptor))
        require_close(self.values(pixels), found, names=self.names)

    def describes_text(self, text: str) -> None:
        values = checked_values(self.descriptor, text, ascii(text))
        require_close(values, checked_values(self.descriptor, text, ascii(text)), names=self.names)

    def learns_repeatably(self) -> None:
        first = _learn(self._given) if self.descriptor is self._given else self.descriptor
        second = _learn(self._given).get_state()
        for name, array in first.get_state().items():
            require(np.array_equal(array, second[name]), f"'{name}' came out differently")

    def forgets(self) -> None:
        twin, pixels = _learn(self._given, seed=1), _drawings(2)[0].pixels
        self.values(pixels, twin)  # Whatever it works out on first use must be forgotten too.
        twin.learn(iter(_drawings(0)), 0)
        fresh = _learn(self._given) if self.descriptor is self._given else self.descriptor
        require_close(self.values(pixels, fresh), self.values(pixels, twin), names=self.names)

    def refuses_cut_arrays(self) -> None:
        require_cuts_refused(self.descriptor, partial(self.values, _drawings(2)[0].pixels))

    def ignores(self, invariant: Invariant, pixels: Array, seed: int) -> None:
        changed = invariant.transform(pixels.copy(), np.random.default_rng(seed))
        expected, found = np.asarray(invariant.rearrange(self.values(pixels))), self.values(changed)
        if invariant.distance is None:
            require_close(expected, found, invariant.tolerance, self.names, invariant.relative)
            return
        moved = own_distances(self.descriptor, expected[None], found[None]).item()
        allowed = f"the tolerance is {invariant.distance:g}"
        require(moved <= invariant.distance, f"it moved by a distance of {moved:.6g}; {allowed}")
