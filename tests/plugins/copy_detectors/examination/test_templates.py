"""Documents and products that share only a template are no copies."""

import shutil

import pytest
from PIL import Image

from copy_pictures import garment, generator, invoice, photographed
from copy_verdicts import verdicts
from helpers import save


def amounts(seed):
    return [f"{amount:.2f}" for amount in generator(seed).uniform(10, 999, 8)]


@pytest.mark.parametrize("count", [2, 12])
def test_each_invoice_goes_with_its_own_copies_alone(tmp_path, count):
    for n in range(count):
        save(tmp_path / f"{n}.png", invoice(0, amounts(n)))
    save(tmp_path / "small.jpg", invoice(0, amounts(0)).resize((465, 660)), quality=80)
    shutil.copy(tmp_path / "1.png", tmp_path / "1 (1).png")
    assert sorted(verdicts(tmp_path), key=min) == [
        {"0.png": "best", "small.jpg": "same picture"},
        {"1.png": "best", "1 (1).png": "identical file"},
    ]


def test_crooked_scans_go_together_only_if_they_are_of_one_page(tmp_path):
    for name, page, angle in (("a", 0, 0.8), ("b", 0, -0.6), ("c", 1, 0.3)):
        scan = invoice(0, amounts(page)).rotate(angle, Image.Resampling.BICUBIC, fillcolor="white")
        save(tmp_path / f"{name}.jpg", photographed(scan, page), quality=85)
    assert [set(group) for group in verdicts(tmp_path)] == [{"a.jpg", "b.jpg"}]


@pytest.mark.parametrize(
    ("colours", "scale"),
    [
        ([(200, 30, 30), (30, 130, 50), (40, 70, 200)], 1),
        ([(30, 30, 30), (25, 30, 60), (55, 35, 25)], 0.5),
        ([(30, 30, 30), (180, 180, 180)], 1),
    ],
)
def test_a_product_in_other_colours_is_no_copy(tmp_path, colours, scale):
    for n, colour in enumerate(colours):
        save(tmp_path / f"{n}.jpg", garment(0, colour, scale), quality=92)
    assert verdicts(tmp_path) == []


def test_a_grey_copy_of_a_product_is_an_edit(tmp_path):
    save(tmp_path / "red.jpg", product := garment(0, (200, 30, 30)))
    save(tmp_path / "grey.jpg", product.convert("L"))
    assert verdicts(tmp_path) == [{"red.jpg": "best", "grey.jpg": "edited or cropped"}]
