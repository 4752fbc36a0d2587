import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.fft import dctn

from featfw import describe
from featfw.testing import strategies
from helpers import assert_conforms, both_sources, named_values

EIGHTS = strategies.sizes(1, 12).map(lambda size: (8 * size[0], 8 * size[1]))


@both_sources
def test_cld_conforms(source):
    assert_conforms(source, "cld64", "cld:y=64:c=64")


@given(strategies.contents(EIGHTS), st.integers(2, 4))
def test_cld_ignores_pixel_replication(pixels, factor):
    larger = pixels.repeat(factor, axis=0).repeat(factor, axis=1)
    assert np.array_equal(describe(larger, "cld:y=64:c=64"), describe(pixels, "cld:y=64:c=64"))


@given(strategies.flat())
def test_a_flat_image_has_every_ac_code_at_16(pixels):
    assert (describe(pixels, "cld:y=64:c=64").reshape(3, 64)[:, 1:] == 16).all()


@given(strategies.blocks())
def test_the_default_keeps_the_first_of_each_channel(pixels):
    short, full = named_values(pixels, "cld"), named_values(pixels, "cld:y=64:c=64")
    assert len(short) == 22
    assert short.items() <= full.items()


def plain_thumbnail(pixels):
    red, green, blue = pixels.transpose(2, 0, 1) / 256
    luma = 0.299 * red + 0.587 * green + 0.114 * blue
    exact = [16 + 219 * luma, 128 + 224 * 0.564 * (blue - luma), 128 + 224 * 0.713 * (red - luma)]
    channels = np.floor(np.array(exact) + 0.5 + 1e-9)
    rows, columns = (8 * np.arange(side) // side for side in luma.shape)
    blocks = [channels[:, rows == y][:, :, columns == x] for y, x in np.ndindex(8, 8)]
    return np.floor([block.mean(axis=(1, 2)) for block in blocks]).T.reshape(3, 8, 8)


def plain_cld(pixels):
    diagonals = [[(y, d - y) for y in range(8) if 0 <= d - y < 8] for d in range(15)]
    down, across = np.vstack([line[:: 1 if d % 2 else -1] for d, line in enumerate(diagonals)]).T
    exact = dctn(plain_thumbnail(pixels), axes=(1, 2), norm="ortho")[:, down, across]
    coefficients = np.floor(exact * (1 + 5.3e-8) + 0.499999)
    means, ac = coefficients[:, 0] // 8, coefficients[:, 1:]
    luma = np.interp(means[0], [0, 64, 96, 160, 192, 256], [0, 16, 32, 96, 112, 128]) / 2
    chroma = np.interp(means[1:], [64, 96, 112, 144, 160, 188], [0, 8, 16, 48, 56, 63])
    ac[0] = np.trunc(ac[0] / 2)
    sizes = np.interp(abs(ac.clip(-256, 239)), [0, 64, 128, 256], [0, 64, 96, 128]).astype(int)
    return np.column_stack([np.floor([luma, *chroma]), (np.sign(ac) * sizes + 132) // 8]).ravel()


@given(strategies.contents(strategies.sizes(8, 100)))
def test_cld_equals_a_plain_reading_of_its_steps(pixels):
    assert np.array_equal(describe(pixels, "cld:y=64:c=64"), plain_cld(pixels))
