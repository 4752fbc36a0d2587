"""Running all of a plugin's laws for `featfw plugins check`, and saving what breaks them."""

import itertools
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
from hypothesis.configuration import set_hypothesis_home_dir
from PIL import Image as Pillow

from featfw.registry.lookup import RegistryPath
from featfw.support.arrays import Array
from featfw.support.leftovers import scratch_folder
from featfw.testing.checks import laws
from featfw.testing.law import IN_BOUNDS, LawViolationError


class LawResult(NamedTuple):
    """One law, how it was broken if it was, and where its counter-example is."""

    law: str
    problem: str = ""
    picture: Path | None = None


def check_by_name(
    spec: str, folder: Path, *, examples: int, seed: int, registry: RegistryPath
) -> list[LawResult]:
    """Check every law, and save each counter-example in `folder` as a PNG with a new name."""
    results = []
    with scratch_folder() as scratch:
        set_hypothesis_home_dir(scratch)  # Or it leaves a .hypothesis folder in the user's.
        try:
            for law in laws(spec, registry=registry):
                try:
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
