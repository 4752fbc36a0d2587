"""The best of a group is chosen by evidence of being the original."""

import os

import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageOps

import featfw
from copy_pictures import edited, invoice, photographed, scene
from copy_verdicts import camera_data, original, verdicts
from featfw.images.decode import load_pixels
from helpers import save


def watermarked(photo):
    ImageDraw.Draw(photo := photo.copy()).text((30, 300), "sample sample", "white", font_size=36)
    return photo


COPIES = {
    "better.jpg": (lambda photo: photo, {"quality": 97}, "same picture"),
    "worse.jpg": (lambda photo: photo, {"quality": 50}, "same picture"),
    "a.png": (lambda photo: photo, {}, "same picture"),
    "a.webp": (lambda photo: photo, {"quality": 90}, "same picture"),
    "small.png": (lambda photo: photo.resize((320, 240)), {}, "same picture"),
    "large.jpg": (lambda photo: photo.resize((768, 576)), {"quality": 95}, "edited or cropped"),
    "thumb.jpg": (lambda photo: photo.reduce(4).resize((640, 480)), {}, "edited or cropped"),
    "framed.jpg": (lambda photo: ImageOps.expand(photo, 30, "white"), {}, "edited or cropped"),
    "marked.jpg": (watermarked, {"quality": 95}, "edited or cropped"),
    "grey.jpg": (lambda photo: photo.convert("L"), {"quality": 98}, "edited or cropped"),
    "crop.png": (lambda photo: edited(photo, "crop80"), {}, "edited or cropped"),
}


@pytest.mark.parametrize("has_camera_data", [False, True])
@pytest.mark.parametrize("name", COPIES)
def test_an_original_beats_its_copy(tmp_path, name, has_camera_data):
    edit, options, relation = COPIES[name]
    photo = original(tmp_path, **({"exif": camera_data()} if has_camera_data else {}))
    save(tmp_path / name, edit(photo), **options)
    assert verdicts(tmp_path) == [{"original.jpg": "best", name: relation}]


def test_a_screenshot_beats_its_jpeg(tmp_path):
    page = invoice(0, ["12.50"] * 6)
    save(tmp_path / "a.jpg", page, quality=90)
    save(tmp_path / "screenshot.png", page)
    assert verdicts(tmp_path) == [{"screenshot.png": "best", "a.jpg": "same picture"}]


@pytest.mark.slow
def test_a_phone_s_heic_beats_its_export(tmp_path, shared):
    heic = shared / "data" / "large" / "iphone_13_pro_max.HEIC"
    save(tmp_path / "a.jpg", Image.fromarray(load_pixels(heic)), quality=92)
    (tmp_path / "photo.heic").write_bytes(heic.read_bytes())
    assert verdicts(tmp_path) == [{"photo.heic": "best", "a.jpg": "same picture"}]


@pytest.mark.parametrize("sharp", range(3))
def test_the_sharpest_frame_of_a_burst_is_best(tmp_path, sharp):
    view = scene(1, (560, 420))
    for n in range(3):
        frame = view.rotate(n - 1, Image.Resampling.BICUBIC).crop(
            (10 + 8 * n, 18, 522 + 8 * n, 402)
        )
        frame = frame.filter(ImageFilter.GaussianBlur(0 if n == sharp else 0.8))
        exif = camera_data(f"2020:01:02 03:04:0{n}")
        save(tmp_path / f"{n}.jpg", photographed(frame, n), quality=90, exif=exif)
    ((best, *others),) = featfw.duplicates(tmp_path).groups
    assert (best.path, best.reason) == (str(tmp_path / f"{sharp}.jpg"), "sharper")
    assert [other.relation for other in others] == ["another shot of the scene"] * 2


def test_without_other_evidence_the_older_file_is_best(tmp_path):
    save(tmp_path / "a.png", ImageOps.mirror(scene(0)))
    os.utime(save(tmp_path / "older.png", scene(0)), (0, 0))
    assert verdicts(tmp_path) == [{"older.png": "best", "a.png": "edited or cropped"}]
