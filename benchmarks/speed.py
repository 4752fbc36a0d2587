"""Print every speed target with its measured figure, for any folder of class folders."""

import argparse
import tempfile
from pathlib import Path

from large_training import large
from measure import print_heading, print_machine
from parallel import cores
from per_image import camera, mpeg7, peers, scene, usual_descriptors
from size import classes, duplicates, many_jobs, photos, second_predict, second_similar
from whole_commands import cache_cost, compare, folds, run, start_up, sweep, ten_times

GROUPS = {
    group.__name__: group
    for group in (
        mpeg7,
        scene,
        peers,
        usual_descriptors,
        camera,
        run,
        folds,
        compare,
        sweep,
        cores,
        cache_cost,
        start_up,
        ten_times,
        large,
        photos,
        classes,
        many_jobs,
        second_predict,
        second_similar,
        duplicates,
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder per class, or train/ and test/")
    parser.add_argument("--camera", type=Path, help="camera JPEGs; by default, those in data")
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=GROUPS)
    parser.add_argument("--keep", type=Path, help="keep generated photos here, for the next time")
    options = parser.parse_args()
    print_machine()
    print_heading("Work", "Measured", "Target", "Met", "Detail")
    with tempfile.TemporaryDirectory() as scratch:
        options.scratch = Path(scratch)
        options.keep = options.keep or options.scratch
        for name in options.only:
            GROUPS[name](options)
