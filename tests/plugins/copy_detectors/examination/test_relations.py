"""Nothing is lost with a file that is called the same picture."""

import tempfile
from pathlib import Path

import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageDraw, PngImagePlugin

import featfw
from copy_pictures import edited, invoice, photographed, scene, with_subject
from copy_verdicts import camera_data, original, verdicts
from helpers import save

SEEDS = st.integers(0, 10**6)
# The scale of the second picture, and the JPEG quality of each, where None means PNG.
SCALES = st.sampled_from([1, 1, 0.75, 0.6])
QUALITIES = st.tuples(*[st.none() | st.integers(70, 95)] * 2)
generated = settings(max_examples=40, deadline=None, derandomize=True, database=None)


def relations_of(one, other, scale=1, qualities=(None, None)):
    other = other.resize((round(other.width * scale), round(other.height * scale)))
    with tempfile.TemporaryDirectory() as folder:
        for name, picture, quality in zip("ab", (one, other), qualities, strict=True):
            if quality:
                save(Path(folder, f"{name}.jpg"), picture, quality=quality)
            else:
                save(Path(folder, f"{name}.png"), picture, compress_level=1)
        return {relation for group in verdicts(folder) for relation in group.values()} - {"best"}


@generated
@given(SEEDS, st.integers(0, 500), st.integers(0, 372), st.integers(4, 12), SCALES, QUALITIES)
def test_a_picture_with_a_small_change_is_never_the_same(seed, x, y, side, scale, qualities):
    picture = scene(seed, (512, 384))
    pixels = np.array(picture)
    patch = pixels[y : y + side, x : x + side]
    patch[:] = np.where(patch.mean() > 128, patch // 3, 170 + patch // 3)
    assert "same picture" not in relations_of(picture, Image.fromarray(pixels), scale, qualities)


@generated
@given(SEEDS, st.integers(0, 480), st.integers(0, 350), SCALES, QUALITIES)
def test_a_change_of_colour_alone_is_never_the_same(seed, x, y, scale, qualities):
    picture = scene(seed, (512, 384))
    pixels = np.array(picture.convert("YCbCr"))
    patch = pixels[y : y + 32, x : x + 32, 2]  # docs/copies.md gives the limit for smaller ones.
    patch[:] = patch.astype(int) + (-30 if patch.mean() > 128 else 30)
    changed = Image.frombytes("YCbCr", picture.size, pixels.tobytes()).convert("RGB")
    assert "same picture" not in relations_of(picture, changed, scale, qualities)


@generated
@given(SEEDS, st.permutations("0123456789"), st.integers(14, 24), SCALES, QUALITIES)
def test_a_page_with_another_digit_is_never_the_same(seed, digits, letters, scale, qualities):
    one, other = (
        invoice(seed, ["12.50", f"4{digit}.00", "7.99", "310.25"], letters=letters)
        for digit in digits[:2]
    )
    assert "same picture" not in relations_of(one, other, scale, qualities)


@generated
@given(SEEDS, SCALES, st.integers(40, 95))
def test_a_resized_or_saved_picture_is_the_same(seed, scale, quality):
    picture = scene(seed, (512, 384))
    assert relations_of(picture, picture, scale, (None, quality)) == {"same picture"}


def with_logo(photo):
    ImageDraw.Draw(photo := photo.copy()).ellipse((200, 20, 230, 50), "white")
    return photo


@pytest.mark.parametrize(
    ("other", "expected"),
    [
        (lambda photo: edited(photo, "grey"), {"edited or cropped"}),
        (lambda photo: edited(photo, "mirror"), {"edited or cropped"}),
        (lambda photo: edited(photo, "turn"), {"edited or cropped"}),
        (lambda photo: edited(photo, "caption"), {"edited or cropped"}),
        (lambda photo: edited(photo, "crop80"), {"edited or cropped"}),
        (lambda photo: photo.point(lambda level: level + 4), {"edited or cropped"}),
        (with_logo, {"edited or cropped"}),
        (lambda photo: photo.rotate(3).crop((12, 12, 244, 180)), {"another shot of the scene"}),
        (lambda photo: with_subject(photo, 0, 60), {"another shot of the scene"}),
        (lambda photo: scene(1), set()),
    ],
)
def test_relations_are_named_alike_in_either_order(other, expected):
    one, two = scene(0), other(scene(0))
    assert relations_of(one, two) == relations_of(two, one) == expected


def test_two_exposures_of_a_still_scene_are_two_shots(tmp_path):
    for n in range(2):
        exif = camera_data(f"2020:01:02 03:04:0{n}")
        save(tmp_path / f"{n}.jpg", photographed(scene(0), n), exif=exif)
    assert [set(group.values()) for group in verdicts(tmp_path)] == [
        {"best", "another shot of the scene"}
    ]


@pytest.mark.parametrize("suffix", ["gif", "tif", "webp", "png"])
def test_files_that_only_begin_alike_are_not_the_same(tmp_path, suffix):
    for n in (1, 2):
        save(tmp_path / f"{n}.{suffix}", scene(0), save_all=True, append_images=[scene(n)])
    assert [set(group.values()) for group in verdicts(tmp_path)] == [{"best", "edited or cropped"}]


def save_with_a_caption(path, photo):
    (text := PngImagePlugin.PngInfo()).add_text("Description", "Grandmother, 1962")
    save(path, photo, format="PNG", pnginfo=text)


def save_with_a_place(path, photo):
    (exif := Image.Exif()).get_ifd(0x8825)[2] = (48.0, 51.0, 30.0)
    save(path, photo, format="JPEG", exif=exif)


def save_with_a_hole(path, photo):
    (photo := photo.convert("RGBA")).putpixel((0, 0), (*photo.getpixel((0, 0))[:3], 250))
    save(path, photo, format="PNG")


def save_deep(path, photo):
    tifffile.imwrite(path, np.asarray(photo).astype(np.uint16) * 257, photometric="rgb")


@pytest.mark.parametrize(
    ("write", "name", "reason"),
    [
        (save_with_a_caption, "a.png", "a caption, keyword or rating that the best lacks"),
        (save_with_a_place, "a.jpg", "camera data that the best lacks"),
        (save_with_a_hole, "a.png", "has transparency"),
        (save_deep, "a.tif", "over 8 bits"),
    ],
)
def test_a_copy_that_holds_something_of_its_own_is_kept(tmp_path, write, name, reason):
    write(tmp_path / name, original(tmp_path, exif=camera_data()).resize((256, 192)))
    ((best, copy),) = featfw.duplicates(tmp_path).groups
    assert (Path(best.path).name, copy.relation) == ("original.jpg", "edited or cropped")
    assert reason in copy.reason


def test_a_clean_copy_is_kept_beside_a_rough_one_with_camera_data(tmp_path):
    save(tmp_path / "rough.jpg", original(tmp_path), quality=30, exif=camera_data())
    assert verdicts(tmp_path) == [{"rough.jpg": "best", "original.jpg": "edited or cropped"}]


def test_lossless_files_of_one_size_are_the_same_only_in_every_pixel():
    (changed := scene(0)).putpixel((9, 9), tuple(level + 1 for level in changed.getpixel((9, 9))))
    assert relations_of(scene(0), changed) == {"edited or cropped"}


def test_white_that_differs_on_a_transparent_ground_is_not_the_same(tmp_path):
    for n in range(2):
        (logo := Image.new("RGBA", (300, 192))).paste(scene(0))
        ImageDraw.Draw(logo).text((265, 80), str(n), "white", font_size=30)
        save(tmp_path / f"{n}.png", logo)
    assert [set(group.values()) for group in verdicts(tmp_path)] == [{"best", "edited or cropped"}]
