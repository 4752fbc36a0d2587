"""The damage that test images are also tested with."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass

import numpy as np

from featfw.images.image import Image
from featfw.interfaces.kinds import Degrader
from featfw.registry.lookup import Registry, RegistryPath
from featfw.registry.sweeps import all_swept
from featfw.support.arrays import Array, read_only
from featfw.support.errors import UsageError

MAX_BLUR, MAX_DAMAGES = 50, 64

type Damage = tuple[Degrader, ...]
"""Degraders that are applied in turn. With none, a picture stays clean."""
type DegraderSpecs = str | Degrader | Sequence[str | Degrader] | None


@dataclass(frozen=True)
class Degradation:
    """The second paper's damage, which `--noise` and `--blur` ask for.

    Attributes:
        noise: The share of pixels turned black or white.
        blur: The standard deviation, in pixels, of the Gaussian applied afterwards.
    """

    noise: float = 0.0
    blur: float = 0.0

    def __post_init__(self) -> None:
        if not 0 <= self.noise <= 1:
            raise UsageError(f"noise is a share from 0 to 1, such as 0.05; not {self.noise:g}.")
        if not 0 <= self.blur <= MAX_BLUR:
            raise UsageError(f"blur is a width from 0 to {MAX_BLUR} pixels; not {self.blur:g}.")

    def __bool__(self) -> bool:
        return bool(self.noise or self.blur)

    @property
    def damage(self) -> Damage:
        """The built-in degraders that do it."""
        steps = ("salt-and-pepper", "share", self.noise), ("blur", "sigma", self.blur)
        return tuple(
            Registry().build(Degrader, name, {parameter: level}, built_in=True)
            for name, parameter, level in steps
            if level
        )


def choose_damages(
    degradation: Degradation, specs: DegraderSpecs, registry: RegistryPath
) -> tuple[Damage, ...]:
    """Return that of `--noise` and `--blur`, if any, and then one for each level of `--degrade`."""
    names = Registry(registry)
    levels = all_swept(specs, MAX_DAMAGES)
    damages = [degradation.damage, *((names.create(Degrader, level),) for level in levels)]
    return tuple({spec_of(damage): damage for damage in damages if damage}.values())


def spec_of(damage: Damage) -> str:
    """Return the name of a damage. It always shows each degrader's level, its first parameter."""

    def spec(degrader: Degrader) -> str:
        for name, parameter in list(degrader.parameters().items())[:1]:
            if getattr(degrader, name) == parameter.default:
                level = f"{degrader.name}:{name}={parameter.spell(parameter.default)}"
                return level + degrader.spec.removeprefix(degrader.name)
        return degrader.spec

    return "+".join(map(spec, damage))


def damaged(image: Image, damage: Damage, random: np.random.Generator) -> Image:
    """Return an image with the damage done to it, and to its mask if pixels move."""
    pixels, mask = image.pixels, image.mask if image.is_masked else None
    for degrader in damage:
        if mask is not None and (degrader := degrader.for_regions()).moves_pixels:
            white = np.repeat(mask[..., None] * np.uint8(255), 3, axis=2)
            # A black margin tells a degrader what lies around the region.
            margin = (1, 1), (1, 1), (0, 0)
            shares = _applied(degrader, np.pad(white, margin), deepcopy(random))[..., 0]
            pixels, mask = np.pad(pixels, margin, "edge"), shares >= min(128, shares.max())
        pixels = _applied(degrader, pixels, random)
    return image.with_pixels(pixels, mask)


def _applied(degrader: Degrader, pixels: Array, random: np.random.Generator) -> Array:
    with degrader.blamed("to degrade an image"):
        result = np.asarray(degrader.apply(read_only(pixels), random))
    if result.dtype != np.uint8 or result.shape[2:] != (3,) or not result.size:
        raise degrader.fault(f"returned {result.dtype} of the shape {result.shape}, and no image.")
    if result.shape != pixels.shape and not degrader.moves_pixels:
        raise degrader.fault("changed an image's size. Give it `moves_pixels = True`.")
    return result
