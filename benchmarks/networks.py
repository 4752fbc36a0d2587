"""Print the networks' speed beside transformers, and the accuracy of `predict --classes`.

It needs torch and transformers as well as the deep extra.
"""

import argparse
import os
from pathlib import Path

import numpy as np
import torch
import transformers
from PIL import Image

import featfw
from accuracy import SETS
from featfw_plugins.descriptors.neural.dinov2 import Dinov2
from featfw_plugins.descriptors.neural.siglip import Siglip
from measure import best_times, print_heading, print_machine, print_row, print_target, sample_files

BATCH_SIZES = (1, 16)


def with_transformers(network, batch_size):
    """Return a function from files to features that does no more than it must, on all cores."""

    def pixels(file):
        with Image.open(file) as picture:
            return np.asarray(picture.convert("RGB").resize((224, 224)), np.float32) / 127.5 - 1

    def describe(files):
        with torch.inference_mode():
            for start in range(0, len(files), batch_size):
                batch = np.array(list(map(pixels, files[start : start + batch_size])))
                network(torch.from_numpy(batch).permute(0, 3, 1, 2))

    return describe


def side_by_side(files, network, specs):
    """Time each (spec, least ratio) against transformers at its best batch size."""
    peers = [with_transformers(network, size) for size in BATCH_SIZES]
    ours = [featfw.Extractor(spec).transform for spec, _ in specs]
    times = best_times(*((work, [files]) for work in peers + ours), rounds=2)
    peer = min(times[: len(peers)])
    for (spec, least), seconds in zip(specs, times[len(peers) :], strict=True):
        detail = f"{1000 * seconds / len(files):.1f} ms a photo; {1000 * peer / len(files):.0f} ms"
        print_target(
            f"`{spec}` against transformers", peer / seconds, "×", least=least, detail=detail
        )


def speed(data):
    torch.set_num_threads(os.cpu_count())
    files, (deep,) = sample_files(data / "sun8", 96), featfw.Pipeline.choose("deep").descriptors
    print_heading("Work", "Measured", "Target", "Met", "Detail")
    dinov2 = transformers.Dinov2Model.from_pretrained(Dinov2().weights_folder())
    side_by_side(files, dinov2, [(deep.spec, 9), ("dinov2:precision=int8", 2), ("dinov2", 1)])
    siglip = transformers.SiglipModel.from_pretrained(Siglip().weights_folder()).vision_model
    side_by_side(files[:32], siglip, [("siglip", 2)])
    print()


def names(data):
    """Label each set's test part by the names of its folders."""
    print_heading("", *(f"`{name}`" for name in SETS))
    cells = []
    for name in SETS:
        classes = sorted(folder.name for folder in (data / name / "test").iterdir())
        runtime = featfw.Runtime(cache=True)
        predictions = featfw.predict(data / name / "test", classes=classes, runtime=runtime)
        cells.append(
            f"{100 * np.mean([p.label == Path(p.path).parent.name for p in predictions]):.1f}"
        )
    print_row("`predict --classes`", *cells)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"the folder that holds {', '.join(SETS)}")
    parser.add_argument("--only", choices=("speed", "names"))
    options = parser.parse_args()
    print_machine()
    for part in (speed, names):
        if options.only in (None, part.__name__):
            part(options.data)
