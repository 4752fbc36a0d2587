"""Randomly damaged files give pixels or `UnreadableImageError`, promptly and in little memory.

Each format is tried in a process of its own, where a crash, a hang and the peak of memory show.
For a longer search, run this file with a format and a number of cases as its arguments.
"""

import os
import random
import struct
import subprocess
import sys

import cv2
import numpy as np
import pytest
from PIL import Image

import featfw
from featfw.images.decode import load_pixels
from image_files import PHOTO, encoded, heic, reason, swapping_profile, tiff

CASES = 250
MOST_MEGABYTES = 400
SMALL = PHOTO[::5, ::5]
LAYERED = np.dstack([SMALL, SMALL[..., 0]])
DEEP = SMALL.astype(np.uint16) * 257
ANIMATED = {"save_all": True, "append_images": [Image.fromarray(255 - SMALL)]}


def with_metadata():
    exif = Image.Exif()
    exif[274] = 6
    return {"exif": exif.tobytes(), "icc_profile": swapping_profile()}


def by_opencv(suffix, samples):
    return cv2.imencode(suffix, samples)[1].tobytes()


SOUND_FILES = {
    "jpeg": lambda: [
        encoded(SMALL, "JPEG", **with_metadata()),
        encoded(SMALL, "JPEG", progressive=True),
        encoded(SMALL[..., 0], "JPEG", restart_marker_blocks=2),
        encoded(SMALL, "MPO", **ANIMATED),
    ],
    "png": lambda: [
        encoded(LAYERED, "PNG", **with_metadata()),
        encoded(Image.fromarray(SMALL).convert("P"), "PNG", transparency=0),
        encoded(SMALL, "PNG", **ANIMATED),
        by_opencv(".png", DEEP),
    ],
    "tiff": lambda: [
        *(encoded(SMALL, "TIFF", compression=c) for c in ("raw", "tiff_lzw", "jpeg")),
        encoded(Image.fromarray(SMALL).convert("1"), "TIFF", compression="group4"),
        by_opencv(".tif", DEEP),
        tiff(DEEP, tile=(16, 16), compression="zlib"),
        tiff(SMALL / 255, bigtiff=True, byteorder=">"),
    ],
    "webp": lambda: [
        encoded(SMALL, "WEBP"),
        encoded(SMALL, "WEBP", lossless=True),
        encoded(LAYERED, "WEBP", **with_metadata()),
        encoded(SMALL, "WEBP", **ANIMATED),
    ],
    "avif": lambda: [encoded(SMALL, "AVIF"), encoded(LAYERED, "AVIF", **with_metadata())],
    "heic": lambda: [heic(SMALL, [32]), heic(LAYERED, **with_metadata())],
    "gif": lambda: [encoded(SMALL, "GIF"), encoded(LAYERED, "GIF", disposal=2, **ANIMATED)],
    "bmp": lambda: [encoded(pixels, "BMP") for pixels in (SMALL, SMALL[..., 0], LAYERED)],
    "ppm": lambda: [encoded(SMALL, "PPM"), by_opencv(".pgm", DEEP[..., 0]), b"P2 2 2 9 1 2 3 4"],
}


def damaged(content, chance):
    """Cut a file short, or change a few places in it, mostly near its ends where headers are."""
    data = bytearray(content)
    if chance.random() < 0.2:
        return content[: chance.randrange(len(content))]
    for _ in range(chance.choice([1, 1, 2, 5])):
        reach = min(chance.choice([40, 250, 700, len(data)]), len(data))
        at = (
            chance.randrange(reach)
            if chance.random() < 0.8
            else len(data) - 1 - chance.randrange(reach)
        )
        run = chance.choice([1, 1, 2, 4])
        data[at : at + run] = chance.choice(
            [
                bytes([data[at] ^ 1 << chance.randrange(8)]) + data[at + 1 : at + run],
                chance.randbytes(run),
                bytes([chance.choice([0, 0x3E, 0x7F, 0xFF])]) * run,
                b"",
            ]
        )
    return bytes(data)


def try_damaged_files(kind, cases):
    import resource

    def peak_megabytes():
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        return peak / (2**20 if sys.platform == "darwin" else 2**10)

    files, refused = SOUND_FILES[kind](), 0
    for content in files:
        load_pixels(content)
    before = peak_megabytes()
    for case in range(cases):
        chance = random.Random(case)
        content = damaged(chance.choice(files), chance)
        try:
            pixels = load_pixels(content, chance.choice([0, 16]))
        except featfw.UnreadableImageError:
            refused += 1
        else:
            assert (pixels.dtype, pixels.shape[2:]) == (np.uint8, (3,)), case
        assert peak_megabytes() - before < MOST_MEGABYTES, case
    assert refused


@pytest.mark.parametrize("kind", SOUND_FILES)
@pytest.mark.slow
def test_damage_gives_pixels_or_an_unreadable_image(kind):
    pytest.importorskip("resource", reason="this system does not report peak memory")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    words = [sys.executable, __file__, kind, str(CASES)]
    done = subprocess.run(words, env=environment, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("kind", "at", "size"),
    [
        ("JPEG", lambda content: content.index(b"\xff\xc0") + 5, struct.pack(">HH", 15000, 15000)),
        ("GIF", lambda _: 6, struct.pack("<HH", 9000, 9000)),
        ("BMP", lambda _: 18, struct.pack("<II", 15000, 15000)),
        ("WEBP", lambda _: 26, struct.pack("<HH", 9000, 9000)),
        ("PNG", lambda _: 16, struct.pack(">II", 15000, 15000)),
    ],
)
def test_a_size_that_the_file_cannot_hold_is_refused_before_decoding(kind, at, size):
    content = bytearray(encoded(SMALL, kind))
    content[at(content) : at(content) + len(size)] = size
    assert "cannot hold" in reason(content)


if __name__ == "__main__":
    try_damaged_files(sys.argv[1], int(sys.argv[2]))
