"""For each law, a plugin that breaks it."""

import itertools
import re
import threading

import numpy as np
import pytest
from hypothesis import find
from PIL import Image

import featfw
from featfw import Array, Block, Invariant, invariants, learned, testing
from featfw.testing import LawViolationError, laws
from helpers import write_registry

COUNTER = itertools.count()


class Mean(featfw.Descriptor):
    def names(self):
        return ["mean"]

    def describe(self, image):
        return [image.pixels.mean()]


class Learner(Mean):
    level: Array = learned()

    def learn(self, images, seed):
        self.level = np.array(1.0)


def mean_of_all(self, image, regions):
    return [[image.pixels.mean()]] * len(regions)


def variance_in_mask(self, image):
    count = np.count_nonzero(image.mask) if image.is_masked else 2
    return [1 / (count - 1) if count > 1 else np.nan]


class Dark(featfw.Degrader):
    def apply(self, pixels, random):
        return pixels // 2


class Bright(featfw.Segmenter):
    def segment(self, image):
        return image.grey > 127


class Same(featfw.Scaler):
    def transform(self, features):
        return features


class Join(featfw.Fusion):
    def fuse(self, blocks):
        return [Block.join(blocks)]


class Centroid(featfw.Classifier):
    means: Array = learned("n_classes", "n_features")

    def fit(self, data):
        self.means = np.array(
            [data.block.values[data.labels == k].mean(0) for k in range(data.n_classes)]
        )

    def scores(self, features):
        return -featfw.squared_distances(features, self.means)


class Shift(Same):
    mean: Array = learned()

    def fit(self, features):
        self.mean = features.mean(axis=0)

    def transform(self, features):
        return features - self.mean


class Levels(Mean):
    levels: Array = learned()

    def learn(self, images, seed):
        self.levels = next(images).pixels.mean(axis=(0, 1))

    def describe(self, image):
        return [abs(image.pixels - self.levels).mean()]


class Weighed(Join):
    factors: Array = learned()

    def fit(self, blocks):
        self.factors = blocks[0].values.mean(axis=0)

    def fuse(self, blocks):
        return [Block(blocks[0].values * self.factors)]


def only_once(method):
    return lambda self, *arguments: None if self.fitted else method(self, *arguments)


def tune_on_everything(self, data):
    return np.eye(data.n_classes)[data.labels]


def tune_afresh(self, data):
    vars(self).pop("means", None)
    return Centroid.tune(self, data)


@featfw.kernel(inline=True)
def right_of(values, y, x):
    return values[y, x + 1]


@featfw.kernel()
def stray(values):
    total = 0.0
    for y in range(values.shape[0]):
        for x in range(values.shape[1]):
            total += right_of(values, y, x)
    return total


def wrong(base, **members):
    return type("Wrong", (base,), members)()


def overwrite(_, image):
    image.planes.flags.writeable = True
    image.planes[:] = 7
    return [0]


def forgetful_fit(self, features):
    self.offset = 1


def scale_in_place(_, features):
    features *= 2
    return features


def fit_with_jobs(self, data):
    Centroid.fit(self, data)
    self.means = self.means * data.jobs


class Forgetful(Learner):
    def learn(self, images, seed):
        self.level, self.extra = np.array(1.0), 5

    def describe(self, image):
        return [getattr(self, "extra", 0)]


def texture(_, image):
    return [(image.pixels[..., 0].ravel() * np.arange(1, image.grey.size + 1)).sum()]


EVERY_INVARIANT = [value for value in vars(invariants).values() if isinstance(value, Invariant)]
CASES = [
    ("kernels stay in bounds", wrong(Mean, describe=lambda _, image: [stray(image.grey)])),
    (
        "kernels stay in bounds",
        wrong(Learner, learn=lambda _, images, seed: stray(next(images).grey)),
    ),
    ("kernels stay in bounds", wrong(Same, transform=lambda _, x: x + stray(x))),
    *(("restored arrays have their shapes", plugin()) for plugin in (Levels, Shift, Weighed)),
    ("learning again forgets", wrong(Levels, learn=only_once(Levels.learn))),
    *(
        ("refitting forgets", wrong(plugin, fit=only_once(plugin.fit)))
        for plugin in (Shift, Weighed, Centroid)
    ),
    (
        "refitting without tune forgets",
        wrong(Centroid, fit=only_once(Centroid.fit), tune=tune_afresh),
    ),
    ("tuning scores are held out", wrong(Centroid, tune=tune_on_everything)),
    ("one distinct name per value", wrong(Mean, names=lambda _: ["a", "a"])),
    ("one distinct name per value", wrong(Mean, length=2)),
    ("declared length", wrong(Mean, describe=lambda _, image: image.pixels[0, :2, 0])),
    ("finite", wrong(Mean, describe=lambda _, image: [1 if image.pixels.any() else np.nan])),
    ("declared range", wrong(Mean, value_range=(0, 254))),
    ("deterministic", wrong(Mean, describe=lambda *_: [next(COUNTER)])),
    ("input untouched", wrong(Mean, describe=overwrite)),
    (
        "independent of memory layout",
        wrong(Mean, describe=lambda _, image: [image._pixels.strides[1]]),
    ),
    (
        "independent of other threads",
        wrong(Mean, describe=lambda *_: [threading.get_ident() % 9973]),
    ),
    ("same after save and restore", Forgetful()),
    (
        "learns the same from the same seed",
        wrong(Learner, learn=lambda self, *_: setattr(self, "level", next(COUNTER))),
    ),
    *(
        (f"ignores {i.name}", wrong(Mean, describe=texture, invariants=(i,)))
        for i in EVERY_INVARIANT
    ),
    ("ignores pixels outside the mask", wrong(Mean, describe_regions=mean_of_all)),
    ("describes regions together as it does alone", wrong(Mean, describe_regions=mean_of_all)),
    ("finite and in range on any region", wrong(Mean, describe=variance_in_mask)),
    ("gives a label image of the picture's size", wrong(Bright, segment=lambda _, i: i.grey[1:])),
    ("deterministic", wrong(Bright, segment=lambda _, i: i.grey * 0 + next(COUNTER) % 255)),
    ("gives an image", wrong(Dark, apply=lambda _, pixels, __: pixels / 2)),
    ("deterministic", wrong(Dark, apply=lambda _, pixels, __: pixels * 0 + next(COUNTER) % 255)),
    ("same shape", wrong(Same, transform=lambda _, x: x[:, 1:])),
    ("finite", wrong(Same, transform=lambda _, x: np.where(np.ptp(x, axis=0) > 0, x, np.nan))),
    ("deterministic", wrong(Same, transform=lambda _, x: x + next(COUNTER))),
    ("input untouched", wrong(Same, transform=scale_in_place)),
    ("each row on its own", wrong(Same, transform=lambda _, x: x - x.mean(axis=0))),
    (
        "same after save and restore",
        wrong(Same, fit=forgetful_fit, transform=lambda self, x: x + self.offset),
    ),
    (
        "one row per image",
        wrong(Join, fuse=lambda _, blocks: [Block(np.vstack([blocks[0].values] * 2))]),
    ),
    ("follows consensus", wrong(Join, merge=lambda _, scores: -scores[0])),
    (
        "each row on its own",
        wrong(Join, fuse=lambda _, b: [Block(b[0].values - b[0].values.mean(0))]),
    ),
    ("one score per class", wrong(Centroid, tune=lambda _, data: data.labels)),
    ("labels agree with scores", wrong(Centroid, predict=lambda _, x: np.zeros(len(x), int))),
    ("separates easy classes", wrong(Centroid, scores=lambda self, x: -Centroid.scores(self, x))),
    ("independent of jobs", wrong(Centroid, fit=fit_with_jobs)),
    (
        "same after save and restore",
        wrong(Centroid, get_state=lambda _: {"means": np.array([print])}),
    ),
]


@pytest.mark.parametrize(("name", "plugin"), CASES, ids=[f"{p.kind}: {name}" for name, p in CASES])
def test_the_law_can_fail(name, plugin):
    (law,) = (law for law in laws(plugin) if law.name == name)
    with pytest.raises(LawViolationError, match=f"breaks '{name}'"):
        law.check()


def test_every_law_has_a_wrong_plugin_above():
    sound = Learner(), Same(), Join(), Centroid(), Bright(), Dark()
    assert {law.name for plugin in sound for law in laws(plugin)} <= {name for name, _ in CASES}


def test_the_check_functions_pass_sound_plugins_and_raise_for_wrong_ones():
    checks = {
        Learner: testing.check_descriptor,
        Same: testing.check_scaler,
        Bright: testing.check_segmenter,
        Join: testing.check_fusion,
        Centroid: testing.check_classifier,
    }
    for plugin, check in checks.items():
        check(plugin(), examples=10)
        with pytest.raises(AssertionError):
            check(next(p for _, p in CASES if p.kind == plugin.kind))


def test_an_authors_invariant_honours_its_tolerance_and_precondition():
    darker = Invariant("one level darker", lambda pixels, _: pixels - 1)
    safe = darker.where("nothing is black", prepare=lambda pixels: np.maximum(pixels, 1))
    laws(wrong(Mean, invariants=[safe.within(1.001)]))[-1].check()
    for broken in (safe.within(0.9), darker.within(1.001)):
        with pytest.raises(LawViolationError, match="'mean' went from"):
            laws(wrong(Mean, invariants=[broken]))[-1].check()


def test_an_invariant_may_be_relative_in_the_distance_or_rearrange_the_values():
    halved = Invariant("halving", lambda pixels, _: pixels // 2).where(
        "all is bright and even", prepare=lambda pixels: pixels & 254 | 128
    )

    def halves(_, image):
        return [
            image.grey[:, : image.width // 2].sum(),
            image.grey[:, ::-1][:, : image.width // 2].sum(),
        ]

    sides = {"names": lambda _: ["left", "right"], "describe": halves}
    for members, sound, broken in (
        ({}, halved.within(relative=0.501), halved.within(relative=0.49)),
        ({}, halved.within(distance=127.1), halved.within(distance=60)),
        (sides, invariants.MIRROR.rearranging([1, 0]), invariants.MIRROR),
    ):
        laws(wrong(Mean, invariants=[sound], **members))[-1].check()
        with pytest.raises(LawViolationError):
            laws(wrong(Mean, invariants=[broken], **members))[-1].check()


@pytest.mark.slow
def test_plugins_check_runs_on_a_users_pictures_and_says_how_far_values_move(cli, scenes, tmp_path):
    outcome = cli("plugins", "check", "ehd", "--images", scenes, "--examples", 6)
    assert outcome.code == 0
    assert re.search(r"left-right mirroring +yes +\d\.\d%", outcome.out)
    assert float(re.search(r"quarter turns +no +([\d.]+)%", outcome.out)[1]) > 20
    size = Image.open(next(scenes.glob("*/*"))).size
    registry = write_registry(
        tmp_path, f"return [np.inf if image.pixels.shape[1::-1] == {size} else 0]"
    )
    assert (
        cli(
            "plugins", "check", "mine", "--registry", registry, "--images", scenes, "--examples", 3
        ).code
        == 1
    )


def test_a_precondition_that_nothing_meets_is_not_a_pass():
    never = invariants.FLIPS.where("never", applies=lambda _: False)
    with pytest.raises(LawViolationError, match="went untested"):
        laws(wrong(Mean, invariants=[never]))[-1].check(examples=5)


@pytest.mark.parametrize(
    "wanted",
    [
        lambda p: p.shape == (1, 1, 3),
        lambda p: p.shape[1] > 100 * p.shape[0],
        lambda p: not p.flags.c_contiguous,
        lambda p: not p.flags.writeable,
        lambda p: p.std() > 9 and not np.ptp(p, axis=2).any(),
    ],
)
def test_images_reach_the_awkward_cases(wanted):
    assert find(testing.images(), wanted).dtype == np.uint8


def test_plugins_check_stops_at_a_kernel_that_strays_and_leaves_it_fast(cli, tmp_path):
    body = "return [featfw.kernel()(lambda grey: grey[0, grey.shape[1]])(image.grey)]"
    outcome = cli("plugins", "check", "mine", "--registry", write_registry(tmp_path, body))
    assert (outcome.code, outcome.out.count("FAILED"), outcome.out.count(" ok")) == (1, 1, 0)
    assert "index is out of bounds" in outcome.out
    assert not stray.dispatcher().targetoptions["boundscheck"]


def test_plugins_check_fails_and_saves_the_shrunk_image(cli, tmp_path):
    registry = write_registry(tmp_path, "return [np.inf if image.width >= 10 else 0]")
    outcome = cli("plugins", "check", "mine", "--registry", registry)
    assert outcome.code == 1
    assert outcome.out.count("FAILED") == 2  # On whole pictures, and on regions.
    assert Image.open(tmp_path / "mine-finite.png").size == (10, 1)
