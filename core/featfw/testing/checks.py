"""The ways to run a plugin's laws from Python."""

from collections.abc import Callable, Iterable
from typing import Any

from featfw.interfaces.by_kind import INTERFACES
from featfw.interfaces.kinds import Classifier, Descriptor, Fusion, Scaler, Segmenter
from featfw.interfaces.plugin import Plugin
from featfw.registry.catalog import find_any
from featfw.registry.lookup import Registry, RegistryPath
from featfw.registry.specs import parse_spec
from featfw.support.errors import UsageError
from featfw.testing.degrader_laws import degrader_laws
from featfw.testing.descriptor_laws import descriptor_laws
from featfw.testing.detector_laws import detector_laws
from featfw.testing.law import DEFAULT_EXAMPLES, Law
from featfw.testing.learner_laws import classifier_laws, fusion_laws, scaler_laws
from featfw.testing.region_laws import segmenter_laws

_LAWS: dict[str, Callable[[Any], list[Law]]] = {
    "descriptor": descriptor_laws,
    "scaler": scaler_laws,
    "fusion": fusion_laws,
    "classifier": classifier_laws,
    "copy-detector": detector_laws,
    "segmenter": segmenter_laws,
    "degradation": degrader_laws,
}


def laws(plugin: Plugin | str, *, registry: RegistryPath = None) -> list[Law]:
    """Return every law of a plugin of any kind, given as an instance or as a spec."""
    if isinstance(plugin, str):
        plugin = plugin_named(plugin, registry)
    if isinstance(plugin, Plugin):
        return _LAWS[plugin.kind](plugin)
    raise TypeError(
        f"Give a spec or an instance of a plugin, such as MyDescriptor(); not {plugin!r}."
    )


def plugin_named(spec: str, registry: RegistryPath = None) -> Plugin:
    """Return the plugin that a spec names, whatever its kind."""
    names = Registry(registry)
    entry = find_any(names, parse_spec(spec).name)
    if entry.kind not in INTERFACES:
        raise UsageError(f"'{entry.name}' is a {entry.kind}. Check each of its plugins by name.")
    return names.create(INTERFACES[entry.kind], spec)


def check_descriptor(
    descriptor: Descriptor | str, *, examples: int = DEFAULT_EXAMPLES, seed: int = 0
) -> None:
    """Raise `LawViolationError`, an `AssertionError`, at the first law that a descriptor breaks."""
    _check(descriptor, examples, seed)


def check_scaler(scaler: Scaler | str, *, examples: int = DEFAULT_EXAMPLES, seed: int = 0) -> None:
    """Like `check_descriptor`, for a scaler."""
    _check(scaler, examples, seed)


def check_fusion(fusion: Fusion | str, *, examples: int = DEFAULT_EXAMPLES, seed: int = 0) -> None:
    """Like `check_descriptor`, for a fusion."""
    _check(fusion, examples, seed)


def check_classifier(
    classifier: Classifier | str, *, examples: int = DEFAULT_EXAMPLES, seed: int = 0
) -> None:
    """Like `check_descriptor`, for a classifier."""
    _check(classifier, examples, seed)


def check_segmenter(
    segmenter: Segmenter | str, *, examples: int = DEFAULT_EXAMPLES, seed: int = 0
) -> None:
    """Like `check_descriptor`, for a segmenter."""
    _check(segmenter, examples, seed)


def parametrize_with_laws(plugins: Iterable[Plugin | str]) -> Any:
    """Return a pytest mark that passes each law of each plugin to a test's `law` argument."""
    import pytest

    every = [law for plugin in plugins for law in laws(plugin)]
    return pytest.mark.parametrize("law", every, ids=[f"{law.plugin}: {law.name}" for law in every])


def _check(plugin: Plugin | str, examples: int, seed: int) -> None:
    for law in laws(plugin):
        law.check(examples, seed)
