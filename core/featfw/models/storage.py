"""The model file: an uncompressed ZIP of `model.json` and plain `.npy` arrays.

docs/formats.md describes it. Loading runs no code from it and allocates no more than its size.
"""

import json
import math
import os
import zipfile
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

import featfw
from featfw.models.model import Model
from featfw.plugin.base import Plugin
from featfw.plugin.interfaces import Classifier, Descriptor, Fusion, Scaler
from featfw.plugin.pipeline import check_max_side
from featfw.plugin.registry import Registry, RegistryPath
from featfw.support.arrays import Array
from featfw.support.atomic import atomic_write
from featfw.support.errors import ModelError, PluginError, UsageError, one_line

Kind = TypeVar("Kind", bound=Plugin)

FORMAT = 1
READY_MODEL = Path(__file__).with_name("indoor-outdoor.featfw")

_MANIFEST = "model.json"
_PLAIN_KINDS = "biuf"


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    """Write a model, whole or not at all. The same model always gives the same bytes."""
    arrays: dict[str, Array] = {}

    def record(plugin: Plugin, folder: str) -> dict[str, Any]:
        if plugin.recipe is None:
            raise UsageError(
                f"A model names its plugins, and {plugin.name} was given as an object. "
                "Register it, and choose it by name."
            )
        state = plugin.get_state()
        for name, array in state.items():
            if array.dtype.kind not in _PLAIN_KINDS:
                raise plugin.fault(f"learned '{name}' as {array.dtype}, not as plain numbers.")
            arrays[f"{folder}/{name}.npy"] = array
        return {
            "name": plugin.name,
            "parameters": plugin.arguments,
            "version": plugin.version,
            "identity": plugin.identity(),
            "arrays": {name: f"{folder}/{name}.npy" for name in state},
        }

    manifest = {
        "format": FORMAT,
        "written_by": f"featfw {featfw.__version__}",
        "classes": model.classes,
        "max_side": model.max_side,
        "sharpness": model.sharpness,
        "cv_accuracy": model.cv_accuracy,
        "n_train": model.n_train,
        "descriptors": [record(p, f"descriptors/{i}") for i, p in enumerate(model.descriptors)],
        "scalers": [record(p, f"scalers/{i}") for i, p in enumerate(model.scalers)],
        "fusion": record(model.fusion, "fusion"),
        "classifiers": [record(p, f"classifiers/{i}") for i, p in enumerate(model.classifiers)],
    }
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest, indent=1))
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, version=(1, 0), allow_pickle=False)


def load_model(path: str | os.PathLike[str] | None, registry: RegistryPath = None) -> Model:
    """Read a model, or the ready indoor/outdoor one if `path` is None."""
    file = READY_MODEL if path is None else Path(path).expanduser()
    names = Registry(registry)
    try:
        size = file.stat().st_size
        stream = file.open("rb")
    except OSError as error:
        raise ModelError(f"Cannot open the model {file}: {error.strerror}.") from error
    try:
        with stream, zipfile.ZipFile(stream) as archive:
            return _Reader(archive, size, names).model()
    except ModelError as error:
        raise ModelError(f"The model {file} {error}") from error
    except Exception as error:  # Bad bytes can surface as nearly any error of the readers below.
        raise ModelError(
            f"{file} is damaged or is not a featfw model ({one_line(error)}). "
            "Restore it, or train it again."
        ) from error


class _Reader:
    def __init__(self, archive: zipfile.ZipFile, size: int, registry: Registry) -> None:
        self._archive = archive
        self._unread = size
        self._registry = registry

    def model(self) -> Model:
        manifest = json.loads(self._archive.read(self._member(_MANIFEST)))
        if manifest["format"] > FORMAT:
            raise ModelError(
                f"has format {manifest['format']}, newer than {FORMAT}. Upgrade featfw."
            )
        model = Model(
            tuple(self._plugin(Descriptor, record) for record in manifest["descriptors"]),
            tuple(self._plugin(Scaler, record) for record in manifest["scalers"]),
            self._plugin(Fusion, manifest["fusion"]),
            tuple(self._plugin(Classifier, record) for record in manifest["classifiers"]),
            check_max_side(manifest["max_side"]),
            list(manifest["classes"]),
            float(manifest["sharpness"]),
            float(manifest["cv_accuracy"]),
            int(manifest["n_train"]),
        )
        if not 0 < model.sharpness < math.inf or len(set(model.classes)) != len(model.classes):
            raise ValueError("its sharpness or its classes are invalid")
        # Parts that do not fit together fail here, and not in the middle of a long job.
        model.probabilities([np.zeros((1, d.length), np.float32) for d in model.descriptors])
        return model

    def _plugin(self, interface: type[Kind], record: dict[str, Any]) -> Kind:
        what = f"the {interface.kind} '{record['name']}'"
        try:
            self._registry.find(interface.kind, record["name"])
        except UsageError:
            raise ModelError(
                f"needs {what}, which is not installed. Install it, or give its --registry file."
            ) from None
        try:
            plugin = self._registry.build(interface, record["name"], record["parameters"])
            identity = plugin.identity()
        except (UsageError, PluginError) as error:
            raise ModelError(f"needs {what}: {error}") from error
        if plugin.version != record["version"]:
            raise ModelError(
                f"needs version {record['version']} of {what}, and version {plugin.version} is "
                "installed. Install that version, or train the model again."
            )
        if identity != record["identity"]:
            raise ModelError(
                f"was trained with other weights or data for {what}. Restore them, or train again."
            )
        plugin.set_state({name: self._array(member) for name, member in record["arrays"].items()})
        return plugin

    def _member(self, name: str) -> zipfile.ZipInfo:
        info = self._archive.getinfo(name)
        self._unread -= info.file_size
        if info.compress_type != zipfile.ZIP_STORED:
            raise ValueError(f"{name} is compressed")
        if self._unread < 0:
            raise ValueError(f"{name} claims more bytes than the file has")
        return info

    def _array(self, name: str) -> Array:
        info = self._member(name)
        with self._archive.open(info) as member:
            np.lib.format.read_magic(member)
            shape, _, dtype = np.lib.format.read_array_header_1_0(member)
            if dtype.kind not in _PLAIN_KINDS:
                raise ValueError(f"{name} holds {dtype}, not plain numbers")
            if math.prod(shape) * dtype.itemsize != info.file_size - member.tell():
                raise ValueError(f"{name} claims the shape {shape}, which its bytes do not match")
        with self._archive.open(info) as member:
            return np.asarray(np.lib.format.read_array(member, allow_pickle=False))
