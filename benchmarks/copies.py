"""The share of edited copies that each detector puts in its original's group, and its time.

Each Corel photo whose number ends in 3 gets the eleven copies of `copy_edits.py`. ImageHash and
pdqhash are measured too if they are installed, each at the most generous distance that joins at
most five pairs of originals besides those known to be copies. A second table gives what
`featfw duplicates` calls the copies of each kind.
"""

import argparse
import importlib.util
import tempfile
import time
from collections import Counter
from functools import partial
from itertools import combinations
from pathlib import Path

import numpy as np
from PIL import Image as Pillow
from threadpoolctl import threadpool_limits

import featfw
from copy_edits import EDITS
from featfw import Relation, connected_components
from featfw.images.decode import load_pixels
from featfw.images.image import Image
from featfw_plugins.copy_detectors.near.search import find_copies
from featfw_plugins.copy_detectors.near.sketch import QUICK, THOROUGH
from measure import print_heading, print_machine, print_row

WORKING_SIZE = 256
WRONG_PAIRS_ALLOWED = 5
# Corel's own near copies, model-labelled. The list is not complete.
SAME_SCENE = (
    "35/68 228/229/230 284/285 503/567 521/564 522/550 542/560 585/596 586/592 589/595 716/726 "
    "718/795 727/748 749/766 750/793 761/776 768/789 918/924 935/981"
)


def make_copies(originals, digit, folder):
    """Save the copies, and return their files and the row of each one's original."""
    files, sources = [], []
    for row, path in enumerate(originals):
        if (number := int(path.stem)) % 10 != digit:
            continue
        with Pillow.open(path) as photo:
            for position, (name, edit) in enumerate(EDITS.items()):
                files.append(folder / f"{number}-{name}.jpg")
                sources.append(row)
                random = np.random.default_rng([number, position])
                edit(photo.convert("RGB"), random).save(files[-1], quality=88)
    return files, np.array(sources)


def unlisted_pairs(originals):
    """Return a matrix that marks each pair of originals, once, unless it is a known copy."""
    rows = {path.stem: row for row, path in enumerate(originals)}
    unlisted = np.triu(np.ones((len(rows), len(rows)), bool), 1)
    for scene in SAME_SCENE.split():
        for one, other in combinations(scene.split("/"), 2):
            unlisted[rows[one], rows[other]] = False
    return unlisted


def featfw_groups(settings, labels, files, _unlisted):
    """The quick search serves `run`, which also gives it the labels."""
    labels = np.array([labels[file] for file in files]) if settings is QUICK else None
    sketches = np.array([settings.sketch(Image(load_pixels(file, WORKING_SIZE))) for file in files])
    return find_copies(sketches, settings, jobs=1, labels=labels).groups


def phash(file):
    import imagehash

    with Pillow.open(file) as photo:
        return [imagehash.phash(photo).hash.ravel()]


def pdq(file):
    import pdqhash

    with Pillow.open(file) as photo:
        return pdqhash.compute_dihedral(np.asarray(photo.convert("RGB")))[0]


def peer_groups(hasher, files, unlisted):
    """Group by Hamming distance. A hasher gives the bits for each orientation, upright first."""
    signs = 2 * np.array([hasher(file) for file in files], np.float32) - 1
    agreement = np.max([signs[:, 0] @ turned.T for turned in signs.swapaxes(0, 1)], axis=0)
    agreement = np.maximum(agreement, agreement.T)
    wrong = np.sort(agreement[: len(unlisted), : len(unlisted)][unlisted])
    return connected_components(
        len(files), np.argwhere(agreement > wrong[-WRONG_PAIRS_ALLOWED - 1])
    )


def detectors(labels):
    for name, module, hasher in (
        ("ImageHash `phash`", "imagehash", phash),
        ("Meta's PDQ, eight orientations", "pdqhash", pdq),
    ):
        if importlib.util.find_spec(module):
            yield name, partial(peer_groups, hasher)
        else:
            print_row(name, f"{module} is not installed")
    for settings in (QUICK, THOROUGH):
        yield f"featfw, {settings.name}", partial(featfw_groups, settings, labels)


def print_relations(files, copies):
    groups = featfw.duplicates(files).groups
    relations = {copy.path: copy.relation for group in groups for copy in group}
    counts = Counter((file.stem.partition("-")[2], relations.get(str(file))) for file in copies)
    print_heading("Copies that are called", *EDITS)
    for relation in (*Relation, None):
        print_row(relation or "in no group", *(counts[edit, relation] for edit in EDITS))


@threadpool_limits.wrap(1)
def main(originals, digit, folder):
    copies, sources = make_copies(originals, digit, folder)
    files, count, unlisted = originals + copies, len(originals), unlisted_pairs(originals)
    print_heading("Share found, %", "All", *EDITS, "Other pairs joined", "ms a photo")
    _, classes = np.unique([path.parent.name for path in originals], return_inverse=True)
    labels = dict(zip(files, [*classes, *classes[sources]], strict=True))
    for name, detect in detectors(labels):
        # A small run first, so that importing and compiling are not timed.
        detect(files[:50] + copies[:50], unlisted[:50, :50])
        start = time.perf_counter()
        groups = detect(files, unlisted)
        milliseconds = 1000 * (time.perf_counter() - start) / len(files)
        found = 100 * (groups[count:] == groups[sources]).reshape(-1, len(EDITS))
        joined = np.argwhere(unlisted & (groups[:count, None] == groups[:count]))
        names = [f"{originals[one].stem}/{originals[other].stem}" for one, other in joined]
        print_row(
            name,
            f"{found.mean():.1f}",
            *(f"{share:.0f}" for share in found.mean(axis=0)),
            " ".join(names) if 0 < len(names) <= WRONG_PAIRS_ALLOWED else len(names),
            f"{milliseconds:.2f}",
        )
    print_relations(files, copies)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="corel")
    parser.add_argument("--digit", type=int, default=3, help="copy the photos that end in this")
    options = parser.parse_args()
    print_machine()
    with tempfile.TemporaryDirectory() as scratch:
        photos = sorted(options.data.glob("*/*.jpg"), key=lambda path: int(path.stem))
        main(photos, options.digit, Path(scratch))
