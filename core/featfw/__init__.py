"""Describe and classify photographs on ordinary CPUs.

Everything public is named here and imported on first use, so that a command pays only for the
libraries that it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

if TYPE_CHECKING:
    from featfw.commands.compare import compare as compare
    from featfw.commands.extract import extract as extract
    from featfw.commands.predict import predict as predict
    from featfw.commands.run import run as run
    from featfw.commands.train import train as train
    from featfw.estimators import Extractor as Extractor
    from featfw.estimators import ImageClassifier as ImageClassifier
    from featfw.estimators import load as load
    from featfw.extraction.describe import describe as describe
    from featfw.images.degrade import Degradation as Degradation
    from featfw.images.image import Image as Image
    from featfw.models.calibration import softmax_weights as softmax_weights
    from featfw.plugin import invariants as invariants
    from featfw.plugin.base import learned as learned
    from featfw.plugin.base import param as param
    from featfw.plugin.blocks import Block as Block
    from featfw.plugin.blocks import squared_distances as squared_distances
    from featfw.plugin.hooks import Lazy as Lazy
    from featfw.plugin.hooks import Preset as Preset
    from featfw.plugin.hooks import hookimpl as hookimpl
    from featfw.plugin.interfaces import Classifier as Classifier
    from featfw.plugin.interfaces import Descriptor as Descriptor
    from featfw.plugin.interfaces import Fusion as Fusion
    from featfw.plugin.interfaces import Scaler as Scaler
    from featfw.plugin.invariants import Invariant as Invariant
    from featfw.plugin.pipeline import Pipeline as Pipeline
    from featfw.plugin.training_set import TrainingSet as TrainingSet
    from featfw.plugin.training_set import balanced_accuracy as balanced_accuracy
    from featfw.plugin.training_set import class_weights as class_weights
    from featfw.support.arrays import Array as Array
    from featfw.support.errors import FeatfwError as FeatfwError
    from featfw.support.errors import ModelError as ModelError
    from featfw.support.errors import PluginError as PluginError
    from featfw.support.errors import UnreadableImageError as UnreadableImageError
    from featfw.support.errors import UsageError as UsageError
    from featfw.support.kernels import kernel as kernel
    from featfw.support.runtime import Runtime as Runtime
    from featfw.support.threads import ordered_map as ordered_map

_EXPORTS = {
    "commands.compare": ["compare"],
    "commands.extract": ["extract"],
    "commands.predict": ["predict"],
    "commands.run": ["run"],
    "commands.train": ["train"],
    "estimators": ["Extractor", "ImageClassifier", "load"],
    "extraction.describe": ["describe"],
    "images.degrade": ["Degradation"],
    "images.image": ["Image"],
    "models.calibration": ["softmax_weights"],
    "plugin.base": ["learned", "param"],
    "plugin.blocks": ["Block", "squared_distances"],
    "plugin.hooks": ["Lazy", "Preset", "hookimpl"],
    "plugin.interfaces": ["Classifier", "Descriptor", "Fusion", "Scaler"],
    "plugin.invariants": ["Invariant"],
    "plugin.pipeline": ["Pipeline"],
    "plugin.training_set": ["TrainingSet", "balanced_accuracy", "class_weights"],
    "support.arrays": ["Array"],
    "support.errors": [
        "FeatfwError",
        "ModelError",
        "PluginError",
        "UnreadableImageError",
        "UsageError",
    ],
    "support.kernels": ["kernel"],
    "support.runtime": ["Runtime"],
    "support.threads": ["ordered_map"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
_MODULES = {"invariants": "plugin.invariants", "testing": "testing"}

if not TYPE_CHECKING:
    __all__ = sorted([*_HOMES, *_MODULES])

    def __getattr__(name):
        if name in _MODULES:
            value = import_module(f"featfw.{_MODULES[name]}")
        elif name in _HOMES:
            value = getattr(import_module(f"featfw.{_HOMES[name]}"), name)
        else:
            raise AttributeError(f"module 'featfw' has no attribute {name!r}")
        globals()[name] = value
        return value

    def __dir__():
        return __all__
