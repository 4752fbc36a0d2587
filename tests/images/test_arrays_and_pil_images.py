"""Images that the user has already decoded, or opened with Pillow."""

import io
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

import featfw
from featfw.images.decode import load_pixels
from helpers import noise, save
from image_files import PICTURE


@pytest.mark.parametrize(
    "wrong",
    [
        None,
        noise() > 9,
        noise().transpose(2, 0, 1),
        noise()[:0],
        noise()[0, 0],
        [[1]],
    ],
)
def test_a_wrong_array_is_told_what_is_accepted(wrong):
    with pytest.raises((TypeError, ValueError), match="uint8 array of shape"):
        featfw.describe(wrong, "cld")
    with pytest.raises((TypeError, ValueError), match="uint8 array of shape"):
        featfw.Image(wrong)


def test_describe_uses_every_pixel_and_leaves_the_array_writable():
    pixels = noise(600, 700)
    assert not np.array_equal(
        featfw.describe(pixels, "lbp"), featfw.Extractor("lbp").transform([pixels])[0]
    )
    assert np.array_equal(
        featfw.describe(pixels, "lbp"), featfw.Extractor("lbp", max_side=0).transform([pixels])[0]
    )
    assert pixels.flags.writeable


class SlowStream(io.BytesIO):
    """Lets other threads run before every read, as a disk does."""

    def read(self, count=-1):
        time.sleep(0.001)
        return super().read(count)


@pytest.mark.parametrize("sharing", ["one picture", "one stream"])
def test_threads_can_share_lazy_pictures(tmp_path, sharing):
    pixels = noise(300, 300)
    stream = SlowStream(save(tmp_path / "a.png", pixels).read_bytes())
    pictures = [Image.open(stream) for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        loaded = pool.map(load_pixels, pictures if sharing == "one stream" else pictures[:1] * 4)
        assert all(np.array_equal(result, pixels) for result in loaded)


def test_lazy_pictures_give_the_same_features_on_any_number_of_threads(scenes):
    def features(jobs):
        pictures = [Image.open(path) for path in sorted(scenes.glob("*/*"))[::4]]
        return featfw.Extractor("bof:words=4,spm:words=4", n_jobs=jobs).fit_transform(pictures)

    assert np.array_equal(features(2), features(1))


def test_a_lazy_picture_that_cannot_be_loaded_is_unreadable(tmp_path):
    path = save(tmp_path / "a.jpg", PICTURE)
    with Image.open(path) as closed:
        pass
    with pytest.raises(featfw.UnreadableImageError, match="was closed"):
        featfw.describe(closed, "cld")
    path.write_bytes(path.read_bytes()[:-500])
    with pytest.raises(featfw.UnreadableImageError, match=r"a\.jpg: .*truncated"):
        featfw.Extractor("cld").transform([Image.open(path)])


@pytest.mark.parametrize(("name", "mode"), [("a.jpg", "RGB"), ("a.png", "P")])
def test_the_users_picture_is_left_as_it_is(tmp_path, name, mode):
    path = save(tmp_path / name, Image.fromarray(PICTURE).convert(mode))
    given, untouched = Image.open(path), Image.open(path)
    for picture in (given, untouched):
        picture.load()
        picture.info["transparency"] = picture.getpixel((0, 0))
    load_pixels(given, 20)
    assert given == untouched
    assert given.getpalette("RGBA") == untouched.getpalette("RGBA")
