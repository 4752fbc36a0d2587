"""What a HEIC's embedded thumbnail saves in time, and how often it changes a label."""

import argparse
import io
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image

import featfw
from featfw.images.decode import load_pixels
from featfw.samples.folders.walk import find_images
from measure import best_times, print_heading, print_machine, print_row, print_target, sample_files

# An iPhone's thumbnails have this longer side.
THUMBNAIL_SIDE = 320


def whole_photo(content):
    """Decode every pixel and leave the reducing to featfw, as for a HEIC without a thumbnail."""
    return pillow_heif.open_heif(content).to_pillow()


def speed(classifier, files):
    print_heading("Work", "Measured", "Target", "Met", "Detail")
    for file in files:
        thumbnail, whole = best_times(
            (lambda path: classifier.predict([path]), [file]),
            (lambda path: classifier.predict([whole_photo(path)]), [file]),
        )
        detail = f"{1000 * thumbnail:.0f} ms, and {1000 * whole:.0f} ms with the full decode"
        print_target(
            f"Labelling {Path(file).name}", whole / thumbnail, "×", least=10, detail=detail
        )


def as_heic(file, side, quality):
    """Return a photo as a HEIC with a thumbnail, enlarged or reduced to the given longer side."""
    picture = Image.fromarray(load_pixels(file))
    size = [round(length * side / max(picture.size)) for length in picture.size]
    photo = pillow_heif.from_pillow(picture.resize(size, Image.Resampling.LANCZOS))
    photo.info["thumbnails"] = [THUMBNAIL_SIDE]
    photo.save(stream := io.BytesIO(), quality=quality, enc_params={"preset": "ultrafast"})
    return stream.getvalue()


def agreement(classifier, title, contents):
    small = classifier.predict_proba(contents)
    whole = np.vstack([classifier.predict_proba([whole_photo(content)]) for content in contents])
    same, change = small.argmax(axis=1) == whole.argmax(axis=1), np.abs(small - whole).max(axis=1)
    surest = f"{whole[~same].max():.2f}" if not same.all() else ""
    print_row(title, f"{same.sum()} of {len(same)}", f"{change.mean():.3f}", surest)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of photos to make HEICs of")
    parser.add_argument("camera", type=Path, help="a folder with HEICs from a phone")
    parser.add_argument("--count", type=int, default=300, help="how many HEICs to make")
    parser.add_argument("--side", type=int, default=640, help="their longer side")
    parser.add_argument("--quality", type=int, default=60, help="their quality, up to 100")
    parser.add_argument("--labels-only", action="store_true", help="take no timings")
    options = parser.parse_args()
    ready = featfw.load()
    phone = [file for file in find_images(options.camera) if file.lower().endswith(".heic")]
    print_machine()
    if not options.labels_only:
        speed(ready, phone)
        print()
    print_heading("HEICs", "Same label", "Mean change in probability", "Surest label that changed")
    agreement(ready, "From a phone", [Path(file).read_bytes() for file in phone])
    photos = sample_files(options.photos, options.count)
    agreement(ready, "Generated", [as_heic(f, options.side, options.quality) for f in photos])
