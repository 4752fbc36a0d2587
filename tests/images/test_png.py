"""PNGs whose pixels are sound, with optional chunks that are huge or damaged."""

import tracemalloc
import zlib

import numpy as np
import pytest

from featfw.images.decode import load_pixels
from image_files import PICTURE, chunk, distance, encoded, png, reason, swapping_profile

PLAIN = encoded(PICTURE, "PNG")
LONG = b"ab" * 600_000
AFTER_HEADER, BEFORE_END = 33, -12


def with_chunks(extra, at=AFTER_HEADER):
    return PLAIN[:at] + extra + PLAIN[at:]


EXTRAS = {
    "long zTXt": chunk(b"zTXt", b"Comment\0\0" + zlib.compress(LONG)),
    "long iTXt": chunk(b"iTXt", b"Comment\0\1\0\0\0" + zlib.compress(LONG)),
    "long false profile": chunk(b"iCCP", b"p\0\0" + zlib.compress(LONG)),
    "wrong checksum": chunk(b"pHYs", bytes(9), wrong_checksum=True),
    "wrong checksum on code points": chunk(b"cICP", b"\x09\x10\0\1", wrong_checksum=True),
    "short chunk": chunk(b"gAMA", b"\0"),
    "short transparency": chunk(b"tRNS", b"\0"),
    "unknown compression": chunk(b"zTXt", b"Comment\0\7abc"),
    "text named like a setting": chunk(b"tEXt", b"transparency\0none"),
}


@pytest.mark.parametrize("at", [AFTER_HEADER, BEFORE_END])
@pytest.mark.parametrize("extra", EXTRAS)
def test_an_optional_chunk_never_makes_pixels_unreadable(extra, at):
    assert np.array_equal(load_pixels(with_chunks(EXTRAS[extra], at)), PICTURE)


def test_a_large_profile_is_still_applied():
    profile = swapping_profile() + bytes(2_000_000)
    content = with_chunks(chunk(b"iCCP", b"p\0\0" + zlib.compress(profile)))
    assert distance(load_pixels(content), PICTURE[..., ::-1]) < 1


@pytest.mark.parametrize("at", [AFTER_HEADER, BEFORE_END])
def test_the_orientation_in_a_long_text_is_still_applied(at):
    xmp = zlib.compress(b'<rdf:Description tiff:Orientation="3">' + LONG)
    content = with_chunks(chunk(b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0" + xmp), at)
    assert np.array_equal(load_pixels(content), np.rot90(PICTURE, 2))


def test_zip_bombs_take_little_memory():
    packer = zlib.compressobj(1)
    bomb = b"".join(packer.compress(bytes(2**20)) for _ in range(200)) + packer.flush()
    extras = chunk(b"iCCP", b"p\0\0" + bomb) + chunk(b"zTXt", b"XML:com.adobe.xmp\0\0" + bomb)
    content = with_chunks(extras * 3)
    tracemalloc.start()
    try:
        assert np.array_equal(load_pixels(content), PICTURE)
        assert tracemalloc.get_traced_memory()[1] < 100 * 2**20
    finally:
        tracemalloc.stop()


def test_a_wrong_checksum_on_the_header_is_damage():
    assert "damaged" in reason(PLAIN[:19] + bytes([PLAIN[19] - 1]) + PLAIN[20:])


def test_pixels_that_end_early_are_damage():
    assert "truncated" in reason(png(4, 40, 8, 0, [b"\x80" * 4] * 10))
