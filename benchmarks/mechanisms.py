"""What each mechanism for speed saves. One stays only while that is a fifth of a real job."""

import argparse
import sys
import tempfile
from pathlib import Path

from measure import print_heading, print_machine, print_row, usage
from size import distinct_photos
from whole_commands import FIVE, PAPER

# Each is a statement that switches a mechanism off, before the command line is run.
NO_DECODED_PHOTOS = "features.decoded.DecodedPhotos.pixels = lambda _, __, decode: decode()"
NO_SHARED_DECODING = "features.table.Features.add_to_next_pass = lambda *_: None"
NO_PAIR_CACHE = "search.copies._PairCache.get = lambda _, pairs: [None] * len(pairs)"
NO_KEPT_MEMORY = "features.describer.keep_small_images = lambda: None"
NO_SIGNATURES = "features.record.signature_of = lambda *_: b''"


def seconds(switch, words, cache):
    program = (
        "import featfw.features.table, featfw.search.copies, featfw.cli; "
        f"from featfw import features, search; {switch}; featfw.cli.main()"
    )
    environment = {"OPENBLAS_NUM_THREADS": "1"} | ({"FEATFW_CACHE_DIR": cache} if cache else {})
    return usage([sys.executable, "-c", program, *words], **environment).seconds


def compare(name, switch, words, cache=None):
    """Time a command with and without, in turns. With a `cache`, a first run fills it."""
    if cache:
        seconds("pass", words, cache)
    runs = [[seconds(each, words, cache) for each in ("pass", switch)] for _ in range(2)]
    with_it, without = map(min, zip(*runs, strict=True))
    print_row(name, words[0], f"{with_it:.1f}", f"{without:.1f}", f"{1 - with_it / without:.0%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder per class, or train/ and test/")
    parser.add_argument("camera", type=Path, help="camera JPEGs, in a folder per class")
    options = parser.parse_args()
    print_machine()
    print_heading("Mechanism", "Command", "With, s", "Without, s", "Saved")
    with tempfile.TemporaryDirectory() as scratch:
        camera, cache = options.camera, f"{scratch}/cache"
        crops = distinct_photos(options.data, 4000, Path(scratch, "crops"))
        compare("Decoded photos", NO_DECODED_PHOTOS, ["run", camera, "--folds", 5])
        run = ["run", camera, "--descriptors", PAPER]
        compare("One decode for sketch and features", NO_SHARED_DECODING, run)
        compare("Signatures", NO_SIGNATURES, ["predict", camera], cache)
        extract = "extract", options.data, "--descriptors", FIVE, "--output", f"{scratch}/a.npz"
        compare("glibc keeps small images", NO_KEPT_MEMORY, [*extract, "--jobs", 1])
        compare("Cached alignments", NO_PAIR_CACHE, ["duplicates", crops], cache)
