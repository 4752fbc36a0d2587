"""Print each descriptor's length, time, accuracy alone on sun8, and mAP on corel."""

import argparse
from importlib.util import find_spec
from pathlib import Path

import featfw
from featfw.registry.lookup import Registry
from library import search_quality
from measure import print_heading, print_machine, print_row

# The scalers that suit these, as their docstrings or presets say. The others get zscore.
SCALERS = dict.fromkeys(("fisher", "color-fisher", "vlad", "spm", "hog"), "none")
SCALERS |= dict.fromkeys(("lbp", "bof", "color-histogram", "phog"), "hellinger")
LEFT_OUT = ("onnx",) if find_spec("onnxruntime") else ("onnx", "dinov2", "siglip")
# objects.py and shapes.py measure these.
LEFT_OUT += ("geometry", "intensity", "hu", "fourier", "string-cuts", "region-shape")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds sun8 and corel")
    parser.add_argument("--only", nargs="+", metavar="NAME")
    options = parser.parse_args()
    names = [
        e.name for e in Registry().entries if e.kind == "descriptor" and e.name not in LEFT_OUT
    ]
    print_machine()
    print_heading("Descriptor", "Length", "ms", "Scaler", "`sun8`, %", "`corel`, mAP")
    for name in options.only or names:
        scaler = SCALERS.get(name, "zscore")
        pipeline = featfw.Pipeline.choose(descriptors=name, scaler=scaler)
        runtime = featfw.Runtime(cache=True)
        result = featfw.run(options.data / "sun8", pipeline, copies="bytes", runtime=runtime)
        precision, _ = search_quality(options.data / "corel", descriptors=name)
        figures = (
            f"{float(f'{result.ms_per_image:.2g}'):g}",
            f"`{scaler}`",
            f"{100 * result.accuracy:.1f}",
        )
        print_row(f"`{name}`", f"{result.dimensions:,}", *figures, f"{precision:.3f}")
