"""`predict --classes`, with a plugin of the test's own that knows the names of colours."""

from pathlib import Path

import numpy as np
import pytest

import featfw
from featfw.testing import LawViolationError, check_descriptor
from helpers import noise, read_csv, save

PLUGIN = """
import featfw

class Colours(featfw.Descriptor):
    text_sharpness = 5

    def names(self):
        return ["red", "green", "blue"]

    def describe(self, image):
        with open("described.txt", "a") as log:
            log.write(".")
        return image.pixels.mean(axis=(0, 1))

    def describe_text(self, text):
        return [name in text.lower() for name in self.names()]
"""
COLOURS = "--registry", "colours.toml", "--descriptors", "colours"


@pytest.fixture(autouse=True)
def _photos(cli):
    Path("colours.py").write_text(PLUGIN)
    Path("colours.toml").write_text('descriptors.colours = "colours.py:Colours"')
    for channel, name in enumerate(("red", "green", "blue")):
        for number in range(6):
            pixels = noise(seed=10 * channel + number) * (np.arange(3) == channel)
            save(Path(f"photos/{name}{number}.png"), pixels)


def labels(cli, names):
    return {
        row["label"] for row in read_csv(cli("predict", "photos", "--classes", names, *COLOURS).out)
    }


def test_probabilities_are_the_softmax_of_the_cosines():
    names = ["red", "green or blue"]
    (red,) = featfw.predict(
        "photos/red0.png", classes=names, descriptors="colours", registry="colours.toml"
    )
    assert (red.label, red.probability) == ("red", pytest.approx(1 / (1 + np.exp(-5))))


def test_names_are_free_text(cli):
    assert labels(cli, ' Red {wine} ,"green, or so", =blue 🌊,') == {
        "Red {wine}",
        "green, or so",
        "'=blue 🌊",
    }
    assert labels(cli, "red\r\ngreen\nblue\n") == {"red", "green", "blue"}


def test_other_names_reuse_the_photos_features(cli):
    assert labels(cli, "red,green") == {"red", "green"}
    assert labels(cli, "green,blue") == {"green", "blue"}
    assert len(Path("described.txt").read_text()) == 18


def test_the_labels_train_a_model(cli):
    Path("photos/broken.png").write_bytes(b"no picture")
    assert not cli(
        "predict", "photos", "--classes", "red,green,=blue", *COLOURS, "--output", "l.csv"
    ).code
    assert not cli("train", "l.csv", "--descriptors", "cld", "--output", "m").code
    assert featfw.load("m").predict(["photos/blue1.png"]).tolist() == ["=blue"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--classes", "red", *COLOURS], "from 2 to 500 names"),
        (["--classes", "red;green", *COLOURS], "with commas between them"),
        (["--classes", ",".join(map(str, range(501))), *COLOURS], "This has 501"),
        (["--classes", "", *COLOURS], "name each class once"),
        (["--classes", "red,RED", *COLOURS], "name each class once"),
        (["--classes", "red,???", *COLOURS], "has no words"),
        (
            ["--classes", "red,reddish", *COLOURS],
            "cannot tell the classes 'red' and 'reddish' apart",
        ),
        (["--classes", "red,green", "--descriptors", "cld"], "cannot compare text"),
        (["--classes", "red,green", "--descriptors", "cld,ehd"], "takes one descriptor"),
        (["--classes", "red,green", "--model", "m"], "Leave out --model"),
        (["--descriptors", "cld"], "or give --classes"),
        (["--weights", "colours.py"], "was not trained with the weights"),
    ],
)
def test_a_mistake_is_named(cli, words, cause):
    assert cause in cli("predict", "photos", *words).error


def test_the_kit_checks_the_values_of_text():
    class Short(featfw.Descriptor):
        def names(self):
            return ["a", "b"]

        def describe(self, image):
            return [0, 1]

        def describe_text(self, text):
            return [len(text)]

    with pytest.raises(LawViolationError, match="describes text like an image"):
        check_descriptor(Short(), examples=2)


def test_the_same_plugin_searches_by_words_with_the_same_features(cli):
    labels(cli, "red,green")
    outcome = cli("similar", "--text", "=green things", "--in", "photos", "--top", 6, *COLOURS)
    assert {(row["query"], row["path"][:-5]) for row in read_csv(outcome.out)} == {
        ("'=green things", "photos/green")
    }
    assert len(Path("described.txt").read_text()) == 18


def test_names_alone_give_no_familiarity(cli):
    rows = read_csv(
        cli("predict", "photos", "--classes", "red,blue", "--all-classes", *COLOURS).out
    )
    assert {row["familiarity"] for row in rows} == {""}
    assert all(row["probability"] == row[f"probability[{row['label']}]"] for row in rows)
