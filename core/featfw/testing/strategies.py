"""Hypothesis strategies for H×W×3 uint8 images and their masks. They shrink towards plain ones.

Each kind of content takes a strategy for its (height, width).
"""

from collections.abc import Callable

import numpy as np
from hypothesis import strategies as st

from featfw.support.arrays import Array

type Sizes = st.SearchStrategy[tuple[int, int]]
type Images = st.SearchStrategy[Array]

_LEVELS = st.one_of(st.sampled_from([0, 255]), st.integers(0, 255))
_COLORS = st.tuples(_LEVELS, _LEVELS, _LEVELS).map(lambda rgb: np.array(rgb, np.uint8))
_GENERATORS = st.integers(0, 2**16).map(np.random.default_rng)


def sizes(min_side: int = 1, max_side: int = 160) -> Sizes:
    """Heights and widths within these limits."""
    return st.tuples(st.integers(min_side, max_side), st.integers(min_side, max_side))


_ANY_SIZE = sizes()


@st.composite
def noise(draw: st.DrawFn, size: Sizes = _ANY_SIZE) -> Array:
    """Every value at random."""
    return draw(_GENERATORS).integers(0, 256, (*draw(size), 3), dtype=np.uint8)


@st.composite
def flat(draw: st.DrawFn, size: Sizes = _ANY_SIZE) -> Array:
    """One colour, black and white included."""
    return np.tile(draw(_COLORS), (*draw(size), 1))


def grey(size: Sizes = _ANY_SIZE) -> Images:
    """Noise, gradients or blocks in which red, green and blue are equal."""
    colored = st.one_of(gradients(size), blocks(size), noise(size))
    return colored.map(lambda pixels: pixels[..., :1].repeat(3, axis=2))


@st.composite
def gradients(draw: st.DrawFn, size: Sizes = _ANY_SIZE) -> Array:
    """A blend from one colour to another, in any direction."""
    distance = _distances(draw(size), draw(st.integers(0, 359)))[..., None]
    share = (distance - distance.min()) / max(float(np.ptp(distance)), 1)
    return np.asarray(np.rint(draw(_COLORS) * (1 - share) + draw(_COLORS) * share), np.uint8)


@st.composite
def stripes(draw: st.DrawFn, size: Sizes = _ANY_SIZE) -> Array:
    """Two colours, upright, level or diagonal."""
    distance = _distances(draw(size), draw(st.sampled_from([0, 90, 45, 135])))
    odd = np.round(distance, 6) // draw(st.integers(1, 16)) % 2 == 1
    return np.where(odd[..., None], draw(_COLORS), draw(_COLORS))


@st.composite
def blocks(draw: st.DrawFn, size: Sizes = _ANY_SIZE) -> Array:
    """A grid of rectangles in random colours."""
    (height, width), (rows, columns) = draw(size), draw(sizes(1, 8))
    colors = draw(_GENERATORS).integers(0, 256, (rows, columns, 3), dtype=np.uint8)
    picked = colors[np.arange(height) * rows // height][:, np.arange(width) * columns // width]
    return np.ascontiguousarray(picked)


def contents(size: Sizes = _ANY_SIZE) -> Images:
    """Any of the kinds above."""
    return st.one_of(*(kind(size) for kind in (noise, flat, gradients, stripes, blocks, grey)))


def tiny() -> Images:
    """From 1×1 to 8×8."""
    return contents(sizes(1, 8))


def extreme_aspect() -> Images:
    """Up to 4 pixels by 100 to 3,000, lying or standing."""
    thin, long = st.integers(1, 4), st.integers(100, 3000)
    return contents(st.one_of(st.tuples(thin, long), st.tuples(long, thin)))


def non_contiguous(base: Images | None = None) -> Images:
    """The images of `base` in column-major order, with gaps, or with negative strides."""
    layouts: list[Callable[[Array], Array]] = [
        np.asfortranarray,
        lambda pixels: pixels.repeat(2, axis=1)[:, ::2],
        lambda pixels: pixels[::-1, :, ::-1].copy()[::-1, :, ::-1],
    ]
    pairs = st.tuples(st.sampled_from(layouts), contents() if base is None else base)
    return pairs.map(lambda pair: pair[0](pair[1]))


def read_only(base: Images | None = None) -> Images:
    """The images of `base`, in memory that cannot be written to."""
    return (contents() if base is None else base).map(
        lambda pixels: np.frombuffer(pixels.tobytes(), np.uint8).reshape(pixels.shape)
    )


def images() -> Images:
    """Every kind, size and layout."""
    ordinary = contents()
    others = tiny(), extreme_aspect(), contents(sizes(200, 420)), non_contiguous(), read_only()
    # Composite, so that each group is equally likely however many kinds it has.
    return st.sampled_from([ordinary, ordinary, ordinary, *others]).flatmap(lambda group: group)


@st.composite
def masks(draw: st.DrawFn, size: Sizes = _ANY_SIZE) -> Array:
    """H×W booleans, never empty: a pixel, line, box, ellipse or ring, or scattered pixels."""
    height, width = draw(size)
    y, x = np.indices((height, width))
    top, left = draw(st.integers(0, height - 1)), draw(st.integers(0, width - 1))
    y, x = y - top, x - left
    down, across = y / draw(st.integers(1, height)), x / draw(st.integers(1, width))
    radius = np.hypot(down, across)
    kinds = {
        "pixel": radius == 0,
        "row": y == 0,
        "column": x == 0,
        "diagonal": x == y,
        "box": np.maximum(abs(down), abs(across)) <= 1,
        "ellipse": radius <= 1,
        "ring": abs(radius - 0.75) <= 0.25,
        "scattered": draw(_GENERATORS).random((height, width)) < draw(st.sampled_from([0.5, 0.02])),
    }
    mask = kinds[draw(st.sampled_from(list(kinds)))]
    return np.asarray(mask if mask.any() else kinds["pixel"])


@st.composite
def masked_images(draw: st.DrawFn, base: Images | None = None) -> tuple[Array, Array]:
    """An image of `base`, and a mask of its size."""
    pixels = draw(images() if base is None else base)
    return pixels, draw(masks(st.just((pixels.shape[0], pixels.shape[1]))))


def _distances(size: tuple[int, int], degrees: int) -> Array:
    y, x = np.indices(size)
    return np.asarray(x * np.cos(np.radians(degrees)) + y * np.sin(np.radians(degrees)))
