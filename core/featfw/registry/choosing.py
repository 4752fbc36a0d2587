"""From lists of specs to the descriptors and scalers that they name."""

from collections.abc import Sequence
from itertools import pairwise

from featfw.interfaces.kinds import Descriptor, Scaler
from featfw.registry.lookup import Registry
from featfw.registry.specs import split_specs
from featfw.support.errors import UsageError

type DescriptorSpecs = str | Descriptor | Sequence[str | Descriptor]
type ScalerSpecs = str | Scaler | Sequence[str | Scaler]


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


def choose_scalers(specs: ScalerSpecs, count: int, registry: Registry) -> tuple[Scaler, ...]:
    """Return new scalers for `count` descriptors, from one spec for all or from one for each."""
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
