import numpy as np
import pytest
from PIL import Image, ImageDraw

import featfw
from featfw_plugins.descriptors.neural.siglip import Siglip
from helpers import drawings, read_csv, save

TEXTS = ["A photo of a Beach.", "children's  birthday party", "Café crème", "日本の庭", "1 + 1"]


@pytest.fixture(scope="module")
def expected(transformers):
    """What transformers gives for four drawings and the texts."""
    import torch

    folder = Siglip().weights_folder()
    network = transformers.SiglipModel.from_pretrained(folder)
    tokenizer = transformers.SiglipTokenizer(str(folder / "spiece.model"))
    pixels = transformers.SiglipImageProcessorPil()(drawings(), return_tensors="pt")
    with torch.no_grad():
        return network(
            tokenizer(TEXTS, padding="max_length", return_tensors="pt").input_ids, **pixels
        )


@pytest.mark.parametrize(("precision", "most"), [("float32", 1e-4), ("int8", 0.08)])
def test_both_halves_give_the_vectors_of_transformers(expected, precision, most):
    siglip = Siglip(precision=precision)
    images = np.array([featfw.describe(picture, siglip) for picture in drawings()])
    texts = np.array(list(map(siglip.describe_text, TEXTS)))
    assert np.linalg.norm(images - expected.image_embeds.numpy(), axis=1).max() < most
    assert np.linalg.norm(texts - expected.text_embeds.numpy(), axis=1).max() < most
    # The network adds one constant to all logits, which a softmax ignores.
    logits = siglip.text_sharpness * images @ texts.T - expected.logits_per_image.numpy()
    assert np.ptp(logits) < 30 * most


def test_an_underscore_is_a_space():
    assert Siglip().pieces("living_room") == Siglip().pieces("Living room!")


def test_names_alone_label_drawn_shapes(cli, tmp_path):
    for color in ("red", "blue", "green"):
        picture = Image.new("RGB", (200, 200), "white")
        ImageDraw.Draw(picture).ellipse((40, 40, 160, 160), color)
        save(tmp_path / f"shapes/{color} circle.png", picture)
    rows = read_csv(
        cli("predict", "shapes", "--classes", "red circle,blue circle,green circle").out
    )
    assert [row["path"] for row in rows] == [f"shapes/{row['label']}.png" for row in rows]
    assert len(rows) == 3


@pytest.mark.parametrize(
    ("names", "cause"),
    [("C,C++", "cannot tell the classes 'C' and 'C++' apart"), ("a," + "word " * 70, "at most 63")],
)
def test_names_that_it_cannot_read_are_refused(cli, scenes, names, cause):
    assert cause in cli("predict", scenes, "--classes", names).error


def test_words_find_the_photos_that_they_describe(cli, shared):
    photos = [
        word
        for folder in (shared / "data/sun8/test").iterdir()
        for photo in sorted(folder.iterdir())[:2]
        for word in ("--in", photo)
    ]
    rows = read_csv(cli("similar", "--text", "fish behind glass", *photos, "--top", 2).out)
    assert ["/aquarium/" in row["path"] for row in rows] == [True, True]
