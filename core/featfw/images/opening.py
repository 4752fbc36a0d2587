"""From a picture in any form to the `Image` that descriptors receive."""

import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np
from PIL import Image as Pillow

from featfw.images.decode import (
    ImageLike,
    checked_array,
    decode,
    decode_samples,
    is_encoded,
    load_pixels,
    read_encoded,
    read_header,
)
from featfw.images.geometry import Header, Size, upright_turn
from featfw.images.image import Image
from featfw.images.rendering import Rendering
from featfw.images.resample import nearest
from featfw.support.arrays import Array
from featfw.support.errors import AmbiguousSamplesError

type Content = bytes | Array | Pillow.Image
"""A picture that has been read, but perhaps not decoded."""

_NO_RENDERING = Rendering()


def content_of(image: ImageLike, max_side: int = 0) -> Content:
    """Read a picture. One in memory that is plain 8-bit colour is reduced at once."""
    if is_encoded(image):
        return read_encoded(image)
    if isinstance(image, np.ndarray):
        is_colour = checked_array(image).dtype == np.uint8 and image.shape[2:] == (3,)
        return load_pixels(image, max_side) if is_colour and max_side else np.asarray(image)
    if isinstance(image, Pillow.Image) and Pillow.getmodebase(image.mode) == "L":
        return image
    return load_pixels(image, max_side)


def header_of(content: Content) -> Header:
    """Return a picture's stored size and what makes it upright, without decoding it."""
    if isinstance(content, bytes):
        return read_header(content)
    if isinstance(content, Pillow.Image):
        return Header(content.size, upright_turn(content), Pillow.getmodebase(content.mode) == "L")
    return Header((content.shape[1], content.shape[0]), None, content.shape[2:] in ((), (1,)))


def size_of(image: ImageLike) -> Size:
    """Return the width and height of a picture as it is shown."""
    return header_of(image if isinstance(image, Pillow.Image) else content_of(image)).upright_size


def full_image(content: Content, rendering: Rendering = _NO_RENDERING) -> Image:
    """Return a picture at full size. It is decoded when its pixels or samples are first used."""
    plain = _once(partial(plain_pixels, content, 0))
    samples = _once(partial(_samples, content, plain))

    def rendered() -> Array:
        return rendering.apply(samples(), has_depth=not isinstance(content, np.ndarray))

    pixels = _once(rendered) if rendering or _is_grey_array(content) else plain
    image = Image.deferred(size_of(content), pixels, samples)
    image.bands = rendering.bands
    return image


def reduced_image(
    content: Content,
    max_side: int,
    rendering: Rendering = _NO_RENDERING,
    pixels: Callable[[], Array] | None = None,
) -> Image:
    """Return a picture at a working size. `pixels` may be a quicker way to its `plain_pixels`."""
    if not (rendering or (_is_grey_array(content) and not max_side)):
        # If the pixels are open to doubt, a descriptor may still need only the samples.
        with suppress(AmbiguousSamplesError):
            plain = pixels() if pixels else plain_pixels(content, max_side)
            size = plain.shape[1], plain.shape[0]
            samples = partial(_samples, content, lambda: plain)
            return Image.deferred(size, lambda: plain, lambda: nearest(samples(), size))
    return full_image(content, rendering).reduced(max_side)


def plain_pixels(content: Content, max_side: int) -> Array:
    """Return the pixels of a picture as a viewer shows it, reduced to a working size."""
    return (
        decode(content, max_side) if isinstance(content, bytes) else load_pixels(content, max_side)
    )


def _is_grey_array(content: Content) -> bool:
    return isinstance(content, np.ndarray) and content.shape[2:] in ((), (1,))


def _samples(content: Content, pixels: Callable[[], Array]) -> Array:
    """Return a picture's own numbers. Those of an ordinary 8-bit one are its pixels."""
    if isinstance(content, np.ndarray):
        return np.atleast_3d(content)
    if isinstance(content, Pillow.Image):
        is_deep = content.mode.startswith(("I", "F"))
        return np.atleast_3d(content) if is_deep else pixels()[..., :1]
    if (samples := decode_samples(content)) is not None:
        return samples
    return pixels()[..., : 1 if read_header(content).is_grey else 3]


def _once(compute: Callable[[], Array]) -> Callable[[], Array]:
    """Return a function that has the same outcome for all threads, and does the work once."""
    lock = threading.Lock()
    outcome: list[Array | Exception] = []

    def once() -> Array:
        with lock:
            if not outcome:
                try:
                    outcome.append(compute())
                except Exception as error:
                    outcome.append(error)
        if isinstance(outcome[0], Exception):
            raise outcome[0].with_traceback(None)
        return outcome[0]

    return once
