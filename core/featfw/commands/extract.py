"""`featfw extract`."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np

from featfw.data.dataset import LeftOut
from featfw.data.folder_labels import images_with_labels, split_classes
from featfw.data.walk import expand_inputs
from featfw.extraction.describe import feature_names, require_fitted
from featfw.extraction.job import Job
from featfw.extraction.stream import stream_items
from featfw.extraction.table import skip
from featfw.models.model import Model
from featfw.models.storage import load_model
from featfw.output.class_order import extended_order, given_order, respelled
from featfw.output.feature_files import FeatureRow, Header, format_of, legend_path
from featfw.output.overwrites import protect_inputs
from featfw.output.targets import check_output
from featfw.plugin.pipeline import DescriptorSpecs, check_max_side, choose_descriptors
from featfw.plugin.registry import Registry, RegistryPath
from featfw.support.atomic import expand_home
from featfw.support.defaults import DEFAULT_MAX_SIDE
from featfw.support.errors import UsageError
from featfw.support.interrupts import keeping_interrupts
from featfw.support.runtime import Runtime


class Extraction(NamedTuple):
    """How many images and features were written, and which files were not."""

    images: int
    dimensions: int
    skipped: list[LeftOut]


@keeping_interrupts()
def extract(
    images: str | Path | Iterable[str | Path],
    descriptors: DescriptorSpecs | None = None,
    *,
    output: str | Path,
    model: str | Path | None = None,
    classes: str | Sequence[str] | None = None,
    class_depth: int | None = None,
    max_side: int | None = None,
    registry: RegistryPath = None,
    runtime: Runtime | None = None,
) -> Extraction:
    """Write the unscaled features of files and folders as NPZ, CSV, ARFF or LIBSVM.

    A `model` file gives the learned state and the working size, and without `descriptors` it
    gives the descriptors too.

    ARFF and LIBSVM number the classes. The order is that of `classes`, or else the model's, or else
    that of the whole split that the folders belong to, so that separate files agree.
    """
    target = expand_home(output)
    file_format = format_of(target)
    if classes is not None and not file_format.numbers_classes:
        raise UsageError(f"{output} will hold class names and not numbers. Leave out --classes.")
    outputs = [target, legend_path(target)] if file_format.has_legend else [target]
    for path in outputs:
        check_output(path, [path.suffix.lower()])
    loaded = None if model is None else load_model(model, registry)
    job = _job(descriptors, loaded, max_side, registry)
    inputs = expand_inputs(images)
    paths, labels = zip(*images_with_labels(inputs, class_depth), strict=True)
    protect_inputs(outputs, [model, *paths], registry)

    if not file_format.numbers_classes:
        order = sorted(set(labels) - {""})
    elif classes is not None:
        order = given_order(classes, labels)
    elif loaded:
        order = extended_order([str(name) for name in loaded.classes], labels)
    else:
        folders = [folder for folder, _ in inputs if folder]
        order = extended_order(split_classes(folders, labels), labels)
    header = Header(feature_names(job.descriptors), order, paths)
    skipped: list[LeftOut] = []

    with closing(stream_items(job, paths, runtime or Runtime())) as items:

        def rows() -> Iterator[FeatureRow]:
            for item, label in zip(items, respelled(labels, order), strict=True):
                if item.error:
                    skipped.append(skip(item))
                else:
                    values = np.concatenate([output.values for output in item.described])
                    yield FeatureRow(item.name, label, values)
            if len(skipped) == len(paths):
                raise UsageError(f"No image could be read, so {output} was not written.")

        file_format.write(target, header, rows())
    return Extraction(len(paths) - len(skipped), len(header.names), skipped)


def _job(
    specs: DescriptorSpecs | None,
    model: Model | None,
    max_side: int | None,
    registry: RegistryPath,
) -> Job:
    if model is None:
        chosen = choose_descriptors(specs or "", Registry(registry))
        require_fitted(chosen, "Make a model with it by `featfw train`, and give that as --model.")
        return Job(chosen, check_max_side(DEFAULT_MAX_SIDE if max_side is None else max_side))
    if max_side not in (None, model.max_side):
        raise UsageError(f"The model's working size is {model.max_side}. Leave out --max-side.")
    if specs is None:
        return model.job
    trained = {descriptor.spec: descriptor for descriptor in model.descriptors}
    chosen = tuple(trained.get(d.spec, d) for d in choose_descriptors(specs, Registry(registry)))
    require_fitted(chosen, f"The model has only {', '.join(trained)}.")
    return Job(chosen, model.max_side)
