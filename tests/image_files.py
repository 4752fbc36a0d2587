"""Pictures, and ways to write them in each format, for the tests of reading images."""

import io
import struct
import zlib

import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageCms

import featfw
from featfw.images.decode import load_pixels
from helpers import drawings, noise

PICTURE = drawings()[0]
# It has smooth colours with fine grain, so that every part of a JPEG holds about as much data.
_COLOURS = Image.fromarray(noise(6, 8)).resize((320, 240), Image.Resampling.BICUBIC)
PHOTO = np.asarray(Image.blend(_COLOURS, Image.fromarray(noise(240, 320)), 0.06))

# For each EXIF orientation, this gives the pixels that are stored for an upright picture.
STORED = {
    1: lambda p: p,
    2: np.fliplr,
    3: lambda p: np.rot90(p, 2),
    4: np.flipud,
    5: lambda p: p.swapaxes(0, 1),
    6: np.rot90,
    7: lambda p: np.rot90(p, 2).swapaxes(0, 1),
    8: lambda p: np.rot90(p, -1),
}


def distance(first, second):
    assert first.shape == second.shape
    return np.abs(first.astype(int) - second).mean()


def reason(image, max_side=0):
    with pytest.raises(featfw.UnreadableImageError) as refusal:
        load_pixels(image, max_side)
    return str(refusal.value).split(": ", 1)[1]


def encoded(pixels, kind, **options):
    picture = pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)
    picture.save(stream := io.BytesIO(), kind, **options)
    return stream.getvalue()


def heic(pixels, thumbnails=(), **options):
    photo = pillow_heif.from_pillow(Image.fromarray(pixels))
    photo.info["thumbnails"] = list(thumbnails)
    photo.save(stream := io.BytesIO(), quality=80, enc_params={"preset": "ultrafast"}, **options)
    return stream.getvalue()


def tiff(samples, **options):
    tifffile.imwrite(stream := io.BytesIO(), samples, metadata=None, **options)
    return stream.getvalue()


def chunk(name, body, wrong_checksum=False):
    checksum = zlib.crc32(name + body) ^ wrong_checksum
    return struct.pack(">I", len(body)) + name + body + struct.pack(">I", checksum)


def png(width, height, depth, color_type, rows, **chunks):
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, color_type, 0, 0, 0))
    extra = b"".join(chunk(name.encode(), body) for name, body in chunks.items())
    pixels = chunk(b"IDAT", zlib.compress(b"".join(b"\0" + row for row in rows)))
    return b"\x89PNG\r\n\x1a\n" + header + extra + pixels + chunk(b"IEND", b"")


def swapping_profile():
    """Return a colour profile by which red and blue change places."""
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return srgb.replace(b"rXYZ", b"____").replace(b"bXYZ", b"rXYZ").replace(b"____", b"bXYZ")
