"""A choice of descriptors, scalers, fusion and classifier."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from numbers import Integral
from typing import Any, TypeAlias

from featfw.plugin.hooks import Preset
from featfw.plugin.interfaces import Classifier, Descriptor, Fusion, Scaler
from featfw.plugin.registry import Registry, RegistryPath
from featfw.plugin.specs import normal_name, split_specs
from featfw.support.defaults import DEFAULT_MAX_SIDE, DEFAULT_PRESET
from featfw.support.errors import UsageError

DescriptorSpecs: TypeAlias = str | Descriptor | Sequence[str | Descriptor]
ScalerSpecs: TypeAlias = str | Scaler | Sequence[str | Scaler]


def choose_descriptors(specs: DescriptorSpecs, registry: Registry) -> tuple[Descriptor, ...]:
    """Return new descriptors for comma-separated specs, instances, or a list of either."""
    items: list[str | Descriptor] = []
    for item in [specs] if isinstance(specs, str | Descriptor) else specs:
        items += split_specs(item) if isinstance(item, str) else [item]
    if not items:
        raise UsageError("Name at least one descriptor. `featfw plugins list` shows them.")
    _check_commas(Descriptor.kind, items, registry)
    descriptors = tuple(registry.create(Descriptor, item) for item in items)
    chosen = [descriptor.spec for descriptor in descriptors]
    for descriptor in descriptors:
        if chosen.count(descriptor.spec) > 1:
            raise UsageError(f"The descriptor {descriptor.spec} is named twice. Keep one.")
        with descriptor.blamed("to name its values"):
            if not descriptor.length:
                raise descriptor.fault("names no values.")
    return descriptors


def _choose_scalers(specs: ScalerSpecs, count: int, registry: Registry) -> tuple[Scaler, ...]:
    items = split_specs(specs) if isinstance(specs, str) else specs
    items = [items] if isinstance(items, Scaler) else list(items)
    _check_commas(Scaler.kind, items, registry)
    if len(items) not in (1, count):
        raise UsageError(f"Give one scaler, or one for each of the {count} descriptors.")
    return tuple(registry.create(Scaler, item) for item in items * (count // len(items)))


def _check_commas(kind: str, items: Sequence[object], registry: Registry) -> None:
    """Explain quoting if an unknown name may be the rest of a value that has a comma in it."""
    for before, item in pairwise(items):
        if isinstance(before, str) and isinstance(item, str) and "=" in before:
            try:
                registry.find(kind, item.partition(":")[0])
            except UsageError as error:
                raise UsageError(
                    f'{error} A value with a comma needs double quotes, as in folder="/data/a,b".'
                ) from error


def check_max_side(max_side: int) -> int:
    """Return a valid working size."""
    if not isinstance(max_side, Integral) or int(max_side) < 0:
        raise UsageError(f"max side must be a number of pixels, or 0 for all; not {max_side!r}.")
    return int(max_side)


@dataclass(frozen=True)
class Pipeline:
    """The plugins that make a model, with one scaler for each descriptor. Use `choose`."""

    descriptors: tuple[Descriptor, ...]
    scalers: tuple[Scaler, ...]
    fusion: Fusion
    classifier: Classifier
    max_side: int = DEFAULT_MAX_SIDE
    preset: str | None = None
    overrides: tuple[str, ...] = ()
    registry: RegistryPath = None

    @classmethod
    def choose(
        cls,
        preset: str | None = None,
        *,
        descriptors: DescriptorSpecs | None = None,
        scaler: ScalerSpecs | None = None,
        fusion: str | Fusion | None = None,
        classifier: str | Classifier | None = None,
        max_side: int = DEFAULT_MAX_SIDE,
        registry: RegistryPath = None,
    ) -> "Pipeline":
        """Start from a preset and replace the parts that are given.

        Descriptors without a preset get `zscore`, `concat` and `svm-rbf`. With neither, the
        preset is `accurate`.
        """
        names = Registry(registry)
        if preset is None and descriptors is None:
            preset = DEFAULT_PRESET
        base = Preset(descriptors="") if preset is None else names.preset(preset)
        chosen = choose_descriptors(base.descriptors if descriptors is None else descriptors, names)
        own_scalers = {normal_name(name): spec for name, spec in base.scalers.items()}
        if descriptors is None and (stray := own_scalers.keys() - {d.name for d in chosen}):
            raise UsageError(f"The preset {preset} scales {min(stray)}, which it does not use.")
        preset_scalers = [own_scalers.get(descriptor.name, base.scaler) for descriptor in chosen]
        given = {
            "descriptors": descriptors,
            "scaler": scaler,
            "fusion": fusion,
            "classifier": classifier,
        }
        pipeline = cls(
            chosen,
            _choose_scalers(scaler or preset_scalers, len(chosen), names),
            names.create(Fusion, fusion or base.fusion),
            names.create(Classifier, classifier or base.classifier),
            check_max_side(max_side),
            preset and normal_name(preset),
            tuple(part for part, value in given.items() if value),
            registry,
        )
        pipeline.fusion.check([descriptor.spec for descriptor in chosen])
        return pipeline

    def clone(self) -> "Pipeline":
        """Return the same choice with nothing learned."""
        return replace(
            self,
            descriptors=tuple(descriptor.clone() for descriptor in self.descriptors),
            scalers=tuple(scaler.clone() for scaler in self.scalers),
            fusion=self.fusion.clone(),
            classifier=self.classifier.clone(),
        )

    def options(self) -> list[str]:
        """Return the command-line options that choose this pipeline."""
        scalers = [scaler.spec for scaler in self.scalers]
        specs = {
            "descriptors": ",".join(descriptor.spec for descriptor in self.descriptors),
            "scaler": ",".join(scalers) if len(set(scalers)) > 1 else scalers[0],
            "fusion": self.fusion.spec,
            "classifier": self.classifier.spec,
        }
        options = ["--preset", self.preset] if self.preset else []
        for part in self.overrides:
            options += [f"--{part}", specs[part]]
        if self.max_side != DEFAULT_MAX_SIDE:
            options += ["--max-side", str(self.max_side)]
        if self.registry:
            options += ["--registry", str(self.registry)]
        return options

    @property
    def label(self) -> str:
        """A short name for tables: the preset, or the descriptors, and whatever else was given."""
        values = self.options()[1::2][: len(self.overrides) + bool(self.preset)]
        return " · ".join(values)

    def to_json(self) -> dict[str, Any]:
        """Return the specs of every part."""
        return {
            "preset": self.preset,
            "descriptors": [descriptor.spec for descriptor in self.descriptors],
            "scalers": [scaler.spec for scaler in self.scalers],
            "fusion": self.fusion.spec,
            "classifier": self.classifier.spec,
            "max_side": self.max_side,
        }
