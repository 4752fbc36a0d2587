"""Running all of a plugin's laws for `featfw plugins check`, and saving what breaks them."""

import itertools
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from hypothesis.configuration import set_hypothesis_home_dir
from PIL import Image as Pillow

from featfw.features.codebooks import learn, shuffled_images
from featfw.features.describer import Describer
from featfw.interfaces.kinds import Descriptor
from featfw.interfaces.plugin import Plugin
from featfw.registry.lookup import RegistryPath
from featfw.samples.folders.walk import list_images
from featfw.support.arrays import Array
from featfw.support.defaults import DEFAULT_MAX_SIDE
from featfw.support.errors import UsageError
from featfw.support.leftovers import scratch_folder
from featfw.support.runtime import Runtime
from featfw.testing.checks import laws, plugin_named
from featfw.testing.law import IN_BOUNDS, LawViolationError


class LawResult(NamedTuple):
    """One law, how it was broken if it was, and where its counter-example is."""

    law: str
    problem: str = ""
    picture: Path | None = None


def own_pictures(folder: Path, count: int) -> list[Array]:
    """Return up to `count` of a folder's readable pictures, at the working size."""
    describer = Describer((), DEFAULT_MAX_SIDE)
    images = shuffled_images(describer, list_images(folder), 0, count, 0)
    if not (pictures := [image.pixels for image in images]):
        raise UsageError(f"No picture in {folder} can be read.")
    return pictures


def plugin_to_check(spec: str, registry: RegistryPath, pictures: Sequence[Array]) -> Plugin:
    """Return a plugin by name. A descriptor learns from the pictures, if there are any."""
    plugin = plugin_named(spec, registry)
    if pictures and isinstance(plugin, Descriptor):
        learn(Describer((plugin,), DEFAULT_MAX_SIDE), pictures, Runtime())
    return plugin


def check_laws(
    plugin: Plugin, folder: Path, *, examples: int, seed: int, pictures: Sequence[Array] = ()
) -> list[LawResult]:
    """Check every law, and save each counter-example in `folder` as a PNG with a new name.

    The laws that can take `pictures` are checked on those, if there are any.
    """
    results = []
    with scratch_folder() as scratch:
        set_hypothesis_home_dir(scratch)  # Or it leaves a .hypothesis folder in the user's.
        try:
            for law in laws(plugin):
                try:
                    if pictures and law.case_for:
                        law.check_on(pictures)
                    else:
                        law.check(examples, seed)
                    results.append(LawResult(law.name))
                except LawViolationError as error:
                    stem = re.sub(r"\W+", "-", f"{law.plugin} {law.name}")[:100]
                    saved = None if error.image is None else _save(error.image, folder, stem)
                    results.append(LawResult(law.name, str(error), saved))
                    if law.name == IN_BOUNDS:  # The other laws would run that kernel unchecked.
                        break
        finally:
            set_hypothesis_home_dir(None)
    return results


def _save(pixels: Array, folder: Path, stem: str) -> Path:
    names = (folder / f"{stem}{f'-{n}' if n > 1 else ''}.png" for n in itertools.count(1))
    path = next(name for name in names if not name.exists())
    Pillow.fromarray(np.ascontiguousarray(pixels)).save(path)
    return path
