"""A choice of descriptors, scalers, fusion and classifier."""

from dataclasses import dataclass, field
from typing import Any

from featfw.features.describer import Describer, check_max_side
from featfw.images.rendering import Bands, Range, Rendering
from featfw.interfaces.kinds import Classifier, Descriptor, Fusion, Scaler
from featfw.interfaces.plugin import Plugin
from featfw.learning.scikit import ScikitClassifier, is_estimator
from featfw.registry.choosing import (
    DescriptorSpecs,
    ScalerSpecs,
    choose_descriptors,
    choose_scalers,
)
from featfw.registry.hooks import Preset
from featfw.registry.lookup import Registry, RegistryPath
from featfw.registry.specs import normal_name
from featfw.support.defaults import DEFAULT_MAX_SIDE, DEFAULT_PRESET
from featfw.support.errors import UsageError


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
    rendering: Rendering = field(default_factory=Rendering)

    @classmethod
    def choose(
        cls,
        preset: str | None = None,
        *,
        descriptors: DescriptorSpecs | None = None,
        scaler: ScalerSpecs | None = None,
        fusion: str | Fusion | None = None,
        classifier: Any = None,
        max_side: int = DEFAULT_MAX_SIDE,
        bands: Bands = None,
        range: Range = None,
        registry: RegistryPath = None,
    ) -> Pipeline:
        """Start from a preset and replace the parts that are given.

        Descriptors without a preset get `zscore`, `concat` and `svm-rbf`. With neither, the
        preset is `accurate`. `bands` and `range` say how the 8-bit picture is made from samples.
        The `classifier` may also be one of scikit-learn's.
        """
        names = Registry(registry)
        classifier = ScikitClassifier.of(classifier) if is_estimator(classifier) else classifier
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
            choose_scalers(scaler or preset_scalers, len(chosen), names),
            names.create(Fusion, fusion or base.fusion),
            names.create(Classifier, classifier or base.classifier),
            check_max_side(max_side),
            preset and normal_name(preset),
            tuple(part for part, value in given.items() if value),
            registry,
            Rendering.of(bands, range),
        )
        pipeline.fusion.check([descriptor.spec for descriptor in chosen])
        return pipeline

    @property
    def plugins(self) -> tuple[Plugin, ...]:
        """All its parts."""
        return *self.descriptors, *self.scalers, self.fusion, self.classifier

    @property
    def describer(self) -> Describer:
        """What its features come from."""
        return Describer(self.descriptors, self.max_side, self.rendering)

    @property
    def choices(self) -> dict[str, Any]:
        """The arguments of `choose` that give this pipeline, without those left at the default."""
        scalers = [scaler.spec for scaler in self.scalers]
        specs = {
            "descriptors": ",".join(descriptor.spec for descriptor in self.descriptors),
            "scaler": ",".join(scalers) if len(set(scalers)) > 1 else scalers[0],
            "fusion": self.fusion.spec,
            "classifier": self.classifier.spec,
        }
        choices = {
            "preset": self.preset,
            **{part: specs[part] for part in self.overrides},
            "max_side": None if self.max_side == DEFAULT_MAX_SIDE else self.max_side,
            **self.rendering.options,
            "registry": self.registry,
        }
        return {name: value for name, value in choices.items() if value is not None}

    @property
    def label(self) -> str:
        """A short name for tables: the preset, or the descriptors, and whatever else was given."""
        parts = "preset", *self.overrides
        return " · ".join(spec for part, spec in self.choices.items() if part in parts)

    def to_json(self) -> dict[str, Any]:
        """Return the specs of every part."""
        return {
            "preset": self.preset,
            "descriptors": [descriptor.spec for descriptor in self.descriptors],
            "scalers": [scaler.spec for scaler in self.scalers],
            "fusion": self.fusion.spec,
            "classifier": self.classifier.spec,
            "max_side": self.max_side,
            **{name: value for name, value in self.rendering.options.items() if value},
        }
