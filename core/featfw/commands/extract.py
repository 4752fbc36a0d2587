"""`featfw extract`."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np

from featfw.features.describe import feature_names, require_fitted
from featfw.features.describer import Describer, check_max_side
from featfw.features.stream import stream_batches
from featfw.features.table import skip
from featfw.learning.model import Model
from featfw.learning.model_file import load_model
from featfw.output.class_order import extended_order, given_order, respelled
from featfw.output.feature_files import FeatureRow, Header, format_of, legend_path
from featfw.output.overwrites import protect_inputs
from featfw.output.targets import check_output
from featfw.registry.choosing import DescriptorSpecs, choose_descriptors
from featfw.registry.lookup import Registry, RegistryPath
from featfw.samples.folders.inputs import read_inputs, split_classes
from featfw.samples.folders.walk import Inputs, listed_inputs
from featfw.samples.table import LeftOut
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
    images: Inputs,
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
    describer = _describer(descriptors, loaded, max_side, registry)
    inputs = listed_inputs(images)
    samples = read_inputs(inputs, class_depth)
    paths = [samples.name(row) for row in range(len(samples))]
    labels = [[*samples.classes, ""][label] for label in samples.labels]
    protect_inputs(outputs, [model, *paths], registry)

    if not file_format.numbers_classes:
        order = samples.classes
    elif classes is not None:
        order = given_order(classes, labels)
    elif loaded:
        order = extended_order([str(name) for name in loaded.classes], labels)
    else:
        order = extended_order(split_classes(inputs, labels), labels)
    header = Header(feature_names(describer.descriptors), order, paths)
    skipped: list[LeftOut] = []

    with closing(stream_batches(describer, paths, runtime or Runtime())) as batches:

        def rows() -> Iterator[FeatureRow]:
            photos = zip(paths, respelled(labels, order), strict=True)
            for batch in batches:
                for row, values in enumerate(np.hstack(batch.values)):
                    path, label = next(photos)
                    if row in batch.errors:
                        skipped.append(skip(path, batch.errors[row]))
                    else:
                        yield FeatureRow(path, label, values)
            if len(skipped) == len(paths):
                raise UsageError(f"No image could be read, so {output} was not written.")

        file_format.write(target, header, rows())
    return Extraction(len(paths) - len(skipped), len(header.names), skipped)


def _describer(
    specs: DescriptorSpecs | None,
    model: Model | None,
    max_side: int | None,
    registry: RegistryPath,
) -> Describer:
    if model is None:
        chosen = choose_descriptors(specs or "", Registry(registry))
        require_fitted(chosen, "Make a model with it by `featfw train`, and give that as --model.")
        return Describer(chosen, check_max_side(DEFAULT_MAX_SIDE if max_side is None else max_side))
    if max_side not in (None, model.max_side):
        raise UsageError(f"The model's working size is {model.max_side}. Leave out --max-side.")
    if specs is None:
        return model.describer
    trained = {descriptor.spec: descriptor for descriptor in model.descriptors}
    chosen = tuple(trained.get(d.spec, d) for d in choose_descriptors(specs, Registry(registry)))
    require_fitted(chosen, f"The model has only {', '.join(trained)}.")
    return Describer(chosen, model.max_side)
