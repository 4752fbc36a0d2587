"""The model file: an uncompressed ZIP of `model.json` and plain `.npy` arrays.

docs/formats.md describes it. Loading runs no code from it and allocates no more than its size.
"""

import json
import math
import os
import zipfile
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import featfw
from featfw.features.describer import check_max_side
from featfw.images.rendering import Rendering
from featfw.interfaces.block import Block
from featfw.interfaces.kinds import Classifier, Descriptor, Fusion, Scaler
from featfw.interfaces.plugin import Plugin
from featfw.learning.calibration import Calibration
from featfw.learning.familiarity import Familiarity
from featfw.learning.model import Model
from featfw.learning.scikit import ScikitClassifier
from featfw.learning.weights import Places, WeightFinder
from featfw.registry.lookup import Registry, RegistryPath
from featfw.support.arrays import Array
from featfw.support.atomic import atomic_write
from featfw.support.errors import ModelError, PluginError, UsageError, one_line

FORMAT = 3
# Format 1 does not say whose plugin it means. These names were always the built-in ones.
_BUILT_IN_OF_FORMAT_1 = frozenset(
    "scd csd cld htd ehd sigma covariance gist lbp bof spm hmax fisher color-fisher dinov2 "  # noqa: SIM905
    "zscore minmax hellinger none concat balanced late "
    "svm-rbf svm-linear svm-intersection svm-approx knn".split()
)
READY_MODEL = Path(__file__).with_name("indoor-outdoor.featfw")

_MANIFEST, _DIGESTS = "model.json", "training_digests.npy"
_PLAIN_KINDS = "biuf"


def why_unsavable(plugins: Iterable[Plugin]) -> str:
    """Return why no model with these plugins can be saved, as is known before training; or ""."""
    for plugin in plugins:
        if isinstance(plugin, ScikitClassifier):
            return (
                f"A model with {plugin.name} cannot be saved, as a model file holds only arrays. "
                "To save one, choose a classifier by name, such as logistic or random-forest."
            )
        if plugin.recipe is None:
            return (
                f"A model names its plugins, and {plugin.name} was given as an object. "
                "Register it, and choose it by name."
            )
    return ""


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    """Write a model, whole or not at all. The same model always gives the same bytes."""
    if reason := why_unsavable(model.pipeline.plugins):
        raise UsageError(reason)
    if model.why_not_saved:
        raise PluginError(f"No model was written. {model.why_not_saved}")
    try:
        _check_parts(model)
    except ValueError as error:
        raise UsageError(f"No model was written, since it would not load: {error}.") from error
    arrays: dict[str, Array] = {}

    def record(plugin: Plugin, folder: str) -> dict[str, Any]:
        state = plugin.get_state()
        for name, array in state.items():
            if array.dtype.kind not in _PLAIN_KINDS:
                raise plugin.fault(f"learned '{name}' as {array.dtype}, not as plain numbers.")
            arrays[f"{folder}/{name}.npy"] = array
        return {
            "name": plugin.name,
            "built_in": plugin.is_built_in,
            "parameters": plugin.arguments,
            "version": plugin.version,
            "identity": plugin.identity(),
            "arrays": {name: f"{folder}/{name}.npy" for name in state},
        }

    familiarity = model.familiarity.arrays if model.familiarity else {}
    members = {name: f"familiarity/{name}.npy" for name in familiarity}
    manifest = {
        "format": FORMAT,
        "written_by": f"featfw {featfw.__version__}",
        "classes": model.classes,
        "max_side": model.max_side,
        "bands": model.rendering.bands or None,
        "range": model.rendering.range or None,
        "regions": model.regions or None,
        "sharpness": model.calibration.sharpness,
        "offsets": model.calibration.offsets.tolist(),
        "cv_accuracy": model.cv_accuracy,
        "n_train": model.n_train,
        "descriptors": [record(p, f"descriptors/{i}") for i, p in enumerate(model.descriptors)],
        "scalers": [record(p, f"scalers/{i}") for i, p in enumerate(model.scalers)],
        "fusion": record(model.fusion, "fusion"),
        "classifiers": [record(p, f"classifiers/{i}") for i, p in enumerate(model.classifiers)],
        "familiarity": members or None,
    }
    if model.training_digests is not None:
        manifest["training_digests"], arrays[_DIGESTS] = _DIGESTS, model.training_digests
    arrays |= {members[name]: array for name, array in familiarity.items()}
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_MANIFEST), json.dumps(manifest, indent=1))
        for name, array in arrays.items():
            with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, version=(1, 0), allow_pickle=False)


def load_model(
    path: str | os.PathLike[str] | None, registry: RegistryPath = None, weights: Places = None
) -> Model:
    """Read a model, or the ready indoor/outdoor one if `path` is None.

    `weights` says where the files of its networks are, if they have moved.
    """
    file = READY_MODEL if path is None else Path(path).expanduser()
    names = Registry(registry)
    try:
        size = file.stat().st_size
        stream = file.open("rb")
    except OSError as error:
        raise ModelError(f"Cannot open the model {file}: {error.strerror}.") from error
    try:
        with stream, zipfile.ZipFile(stream) as archive:
            return _Reader(archive, size, names, WeightFinder(file, weights)).model()
    except ModelError as error:
        raise ModelError(f"The model {file} {error}") from error
    except Exception as error:  # Bad bytes can surface as nearly any error of the readers below.
        raise ModelError(
            f"{file} is damaged or is not a featfw model ({one_line(error)}). "
            "Restore it, or train it again."
        ) from error


def _check_parts(model: Model) -> None:
    """Fail now if the parts do not fit together, and not in the middle of a long job, or never."""
    classes, (sharpness, offsets) = model.classes, model.calibration
    kinds = {type(name) for name in classes} if isinstance(classes, list) else {None}
    if not (kinds == {str} or kinds <= {int, float, bool}) or len(set(classes)) != len(classes):
        raise ValueError("its classes are not a list of distinct names or of distinct numbers")
    if offsets.shape != (len(classes),) or not np.isfinite(offsets).all():
        raise ValueError("it does not have one finite offset for each class")
    if not 0 < sharpness < math.inf:
        raise ValueError("its sharpness is not a positive number")
    zeros = [Block(np.zeros((1, descriptor.length))) for descriptor in model.descriptors]
    for scaler, block in zip(model.scalers, zeros, strict=True):
        scaler.check_shapes(n_features=block.shape[1])
    fused = model.fusion.fuse(zeros)
    for classifier, block in zip(model.classifiers, fused, strict=True):
        classifier.check_shapes(n_features=block.shape[1], n_classes=len(classes))
    if model.familiarity:
        model.familiarity.check_shapes(sum(block.shape[1] for block in fused), len(classes))
    model.answers(zeros)


class _Reader:
    def __init__(
        self, archive: zipfile.ZipFile, size: int, registry: Registry, finder: WeightFinder
    ) -> None:
        self._finder = finder
        self._archive = archive
        self._unread = size
        self._registry = registry

    def model(self) -> Model:
        self._check_packing()
        manifest = json.loads(self._archive.read(self._member(_MANIFEST)))
        if manifest["format"] > FORMAT:
            raise ModelError(
                f"has format {manifest['format']}, newer than {FORMAT}. Upgrade featfw."
            )
        if manifest["format"] == 1:
            manifest["offsets"] = [0] * len(manifest["classes"])
        members, digests = manifest.get("familiarity"), manifest.get("training_digests")
        model = Model(
            tuple(self._plugin(Descriptor, record) for record in manifest["descriptors"]),
            tuple(self._plugin(Scaler, record) for record in manifest["scalers"]),
            self._plugin(Fusion, manifest["fusion"]),
            tuple(self._plugin(Classifier, record) for record in manifest["classifiers"]),
            check_max_side(manifest["max_side"]),
            manifest["classes"],
            Calibration(float(manifest["sharpness"]), np.array(manifest["offsets"], float)),
            float(manifest["cv_accuracy"]),
            int(manifest["n_train"]),
            Familiarity(**self._arrays(members)) if members else None,
            self._array(digests) if digests else None,
            is_from_file=True,
            rendering=Rendering.of(manifest.get("bands"), manifest.get("range")),
            regions=str(manifest.get("regions") or ""),
        )
        self._finder.check_all_used()
        _check_parts(model)
        return model

    def _check_packing(self) -> None:
        """Tell a model that an archiver has packed anew from one that is damaged."""
        members = self._archive.infolist()
        names = [member.filename for member in members]
        if _MANIFEST in names:
            if any(member.compress_type != zipfile.ZIP_STORED for member in members):
                raise ModelError(
                    "was zipped again with compression, which featfw does not read. "
                    "Use the original, or zip its contents uncompressed: zip -0 -r MODEL ."
                )
        elif inner := [name for name in names if name.endswith((f"/{_MANIFEST}", ".featfw"))]:
            remedy = "Unzip it" if inner[0].endswith(".featfw") else "Zip that folder's contents"
            raise ModelError(f"is an archive that holds {inner[0]}. {remedy}, or use the original.")

    def _plugin[Kind: Plugin](self, interface: type[Kind], record: dict[str, Any]) -> Kind:
        what = f"the {interface.kind} '{record['name']}'"
        built_in = record.get("built_in", record["name"] in _BUILT_IN_OF_FORMAT_1)
        try:
            entry = self._registry.find(interface.kind, record["name"], built_in=built_in)
        except UsageError:
            raise ModelError(
                f"needs {what}, which is not installed. Install it, or give its --registry file."
            ) from None
        try:
            build = partial(self._registry.build, interface, record["name"], built_in=built_in)
            arguments = entry.load().migrate_arguments(record["parameters"])
            plugin = self._finder.locate(build, arguments, record["identity"])
            identity = plugin.identity()
        except (UsageError, PluginError) as error:
            raise ModelError(
                f"needs {what}: {str(error).removeprefix(f'{entry.name}: ')}"
            ) from error
        if plugin.version != record["version"]:
            raise ModelError(
                f"needs version {record['version']} of {what}, and version {plugin.version} is "
                "installed. Install that version, or train the model again."
            )
        if identity != record["identity"]:
            raise ModelError(
                f"was trained with other weights or data for {what}. Restore them, or train again."
            )
        plugin.set_state(self._arrays(record["arrays"]))
        return plugin

    def _member(self, name: str) -> zipfile.ZipInfo:
        info = self._archive.getinfo(name)
        self._unread -= info.file_size
        if self._unread < 0:
            raise ValueError(f"{name} claims more bytes than the file has")
        return info

    def _arrays(self, members: dict[str, str]) -> dict[str, Array]:
        return {name: self._array(member) for name, member in members.items()}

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
