"""Describing text, with a descriptor that offers it."""

from collections.abc import Sequence

import numpy as np

from featfw.cache.keys import plugin_key
from featfw.cache.table import CacheTable
from featfw.features.describe import checked_values, fetch_weights
from featfw.interfaces.kinds import Descriptor
from featfw.support.arrays import Array, unit_rows
from featfw.support.defaults import TEXT_PRESET
from featfw.support.errors import UsageError
from featfw.support.runtime import Runtime
from featfw.support.text import listed, valid_unicode

CAPTIONS = ("a photo of {}", "a photo of a {}", "an image of {}", "{} scene")
"""The mean of several captions is steadier than any one (Radford et al. 2021)."""


def text_descriptor(descriptors: Sequence[Descriptor]) -> Descriptor:
    """Return the only one of these descriptors, which must describe text."""
    descriptor, *others = descriptors
    if others or not (descriptor.describes_text and descriptor.fitted):
        names = listed([each.spec for each in descriptors])
        raise UsageError(
            f"{names} cannot compare text with photos. That takes one descriptor that describes "
            f"both, like that of the preset {TEXT_PRESET}."
        )
    return descriptor


def describe_phrases(descriptor: Descriptor, phrases: Sequence[str], runtime: Runtime) -> Array:
    """Return for each phrase, such as a class's name, the mean direction of its captions."""
    for phrase in phrases:
        if not any(map(str.isalnum, phrase)):
            raise UsageError(f"'{phrase}' has no words. Put it as a photo's caption would.")
    captions = [caption.format(phrase) for phrase in phrases for caption in CAPTIONS]
    vectors = unit_rows(_describe_texts(descriptor, captions, runtime).astype(np.float64))
    return unit_rows(vectors.reshape(len(phrases), len(CAPTIONS), -1).sum(axis=1))


def _describe_texts(descriptor: Descriptor, texts: Sequence[str], runtime: Runtime) -> Array:
    """Return a float32 row for each text, through the cache."""
    texts = list(map(valid_unicode, texts))
    descriptor.import_libraries()
    fetch_weights([descriptor])

    def find(row: int) -> bytes:
        text = texts[row]
        return checked_values(descriptor, text, f"the text '{text}'").tobytes()

    cached = CacheTable(plugin_key(descriptor, "text") if runtime.cache else b"", runtime)
    rows = cached.get_or_compute([text.encode() for text in texts], find, "Reading the text")
    return np.frombuffer(b"".join(rows), np.float32).reshape(len(texts), -1)
