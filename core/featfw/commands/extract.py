"""`featfw extract`."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np

from featfw.data.dataset import LeftOut
from featfw.data.layout import images_with_labels
from featfw.extraction.describe import feature_names, require_fitted
from featfw.extraction.job import Job
from featfw.extraction.stream import stream_items
from featfw.extraction.table import skip
from featfw.models.storage import load_model
from featfw.output.feature_files import FeatureRow, Header, writer_for
from featfw.output.targets import check_output
from featfw.plugin.pipeline import DescriptorSpecs, check_max_side, choose_descriptors
from featfw.plugin.registry import Registry, RegistryPath
from featfw.support.defaults import DEFAULT_MAX_SIDE
from featfw.support.errors import UsageError
from featfw.support.runtime import Runtime


class Extraction(NamedTuple):
    """How many images and features were written, and which files were not."""

    images: int
    dimensions: int
    skipped: list[LeftOut]


def extract(
    images: str | Path | Iterable[str | Path],
    descriptors: DescriptorSpecs | None = None,
    *,
    output: str | Path,
    model: str | Path | None = None,
    max_side: int | None = None,
    registry: RegistryPath = None,
    runtime: Runtime | None = None,
) -> Extraction:
    """Write the unscaled features of files and folders as NPZ, CSV, ARFF or LIBSVM.

    A `model` file gives the learned state and the working size, and without `descriptors` it
    gives the descriptors too.
    """
    write = writer_for(Path(output))
    check_output(output)
    job = _job(descriptors, model, max_side, registry)
    paths, labels = zip(*images_with_labels(images), strict=True)
    header = Header(feature_names(job.descriptors), sorted(set(labels) - {""}))
    skipped: list[LeftOut] = []

    with closing(stream_items(job, paths, runtime or Runtime())) as items:

        def rows() -> Iterator[FeatureRow]:
            for item, label in zip(items, labels, strict=True):
                if item.error:
                    skipped.append(skip(item))
                else:
                    values = np.concatenate([output.values for output in item.described])
                    yield FeatureRow(item.name, label, values)
            if len(skipped) == len(paths):
                raise UsageError(f"No image could be read, so {output} was not written.")

        write(Path(output), header, rows())
    return Extraction(len(paths) - len(skipped), len(header.names), skipped)


def _job(
    specs: DescriptorSpecs | None,
    model_path: str | Path | None,
    max_side: int | None,
    registry: RegistryPath,
) -> Job:
    if model_path is None:
        chosen = choose_descriptors(specs or "", Registry(registry))
        require_fitted(chosen, "Make a model with it by `featfw train`, and give that as --model.")
        return Job(chosen, check_max_side(DEFAULT_MAX_SIDE if max_side is None else max_side))
    model = load_model(model_path, registry)
    if max_side not in (None, model.max_side):
        raise UsageError(f"The model's working size is {model.max_side}. Leave out --max-side.")
    if specs is None:
        return model.job
    trained = {descriptor.spec: descriptor for descriptor in model.descriptors}
    chosen = tuple(trained.get(d.spec, d) for d in choose_descriptors(specs, Registry(registry)))
    require_fitted(chosen, f"The model has only {', '.join(trained)}.")
    return Job(chosen, model.max_side)
