"""Plugins that learn more than they declare."""

from pathlib import Path

import pytest

import featfw

SOURCE = """
import numpy as np
from sklearn.cluster import KMeans
from sklearn.tree import DecisionTreeClassifier
from featfw import *

class Words(Descriptor):
    count: Array = learned()
    def names(self):
        return ["word"]
    def learn(self, images, seed):
        colours = [image.pixels.mean(axis=(0, 1)) for image in images]
        self.count, self.words = np.array(3), KMeans(3, random_state=seed).fit(colours)
    def describe(self, image):
        return self.words.predict([image.pixels.mean(axis=(0, 1))])

class Level(Descriptor):
    level = 0
    def names(self):
        return ["level"]
    def learn(self, images, seed):
        self.level = np.mean([image.grey.mean() for image in images])
    def describe(self, image):
        return [image.grey.mean() - self.level]

class HalfDeclared(Level):
    other: Array = learned()
    def learn(self, images, seed):
        self.other = np.zeros(1)
        super().learn(images, seed)

class Centre(Scaler):
    mean = 0
    def fit(self, features):
        self.mean = features.mean(axis=0)
    def transform(self, features):
        return features - self.mean

class Shrink(Fusion):
    size = 1
    def fit(self, blocks):
        self.size = abs(blocks[0].values).max()
    def fuse(self, blocks):
        return [Block(blocks[0].values / self.size)]

class Tree(Classifier):
    def fit(self, data):
        self.tree = DecisionTreeClassifier(random_state=0).fit(data.block.values, data.labels)
    def scores(self, features):
        return self.tree.predict_proba(features)

class Boxed(Tree):
    tree: Array = learned()
"""
REGISTRY = """
descriptors = { words = "p.py:Words", level = "p.py:Level", half = "p.py:HalfDeclared" }
scalers = { centre = "p.py:Centre" }
fusions = { shrink = "p.py:Shrink" }
classifiers = { tree = "p.py:Tree", boxed = "p.py:Boxed" }
"""


@pytest.fixture
def mine(cli):
    Path("p.py").write_text(SOURCE)
    Path("p.toml").write_text(REGISTRY)
    return "--registry", "p.toml"


@pytest.mark.parametrize("name", ["words", "level", "half"])
def test_a_descriptor_is_told_how_to_declare_its_state(cli, scenes, mine, name):
    error = cli("run", scenes, "--descriptors", name, *mine).error
    assert f"descriptor '{name}'" in error
    assert "Array = learned()" in error


@pytest.mark.parametrize(
    ("kind", "name"),
    [("scaler", "centre"), ("fusion", "shrink"), ("classifier", "tree"), ("classifier", "boxed")],
)
def test_the_others_can_be_measured_but_no_model_is_written(cli, scenes, mine, kind, name):
    parts = {"descriptors": "cld", "classifier": "knn", kind: name}
    words = [word for part, spec in parts.items() for word in (f"--{part}", spec)]
    assert cli("run", scenes, *words, *mine, "--json").json["n_test"] == 12
    error = cli("train", scenes, *words, *mine, "--output", "m").error
    assert f"No model was written. The {kind} '{name}'" in error

    paths = sorted(scenes.glob("*/*"))
    estimator = featfw.ImageClassifier(registry="p.toml", **parts)
    assert len(estimator.fit(paths, [path.parent.name for path in paths]).predict(paths)) == 40
    with pytest.raises(featfw.PluginError, match="learned"):
        estimator.save("m")
    assert not Path("m").exists()
