"""A descriptor gets the remarks of all the work that it uses, whoever did that work first."""

from itertools import permutations

import pytest

import featfw
from featfw.features.table import Features
from featfw.samples.table import Samples
from helpers import noise


def inner(image):
    image.remark("inner")


def outer(image):
    image.view(inner)
    image.remark("outer")


def of_a_crop(image):
    featfw.Image(image.pixels[:4, :4]).remark("crop")


WORK = {
    "nothing": (lambda image: image.grey, set()),
    "inner": (lambda image: image.view(inner), {"inner"}),
    "nested": (lambda image: image.view(outer), {"inner", "outer"}),
    "resized": (lambda image: image.resized(8, 8).view(outer), {"inner", "outer"}),
    "direct": (lambda image: image.resized(8, 8).remark("small"), {"small"}),
    "cropped": (lambda image: image.view(of_a_crop), {"crop"}),
}


class Remarking(featfw.Descriptor):
    work: str = "nothing"
    copy: int = 0

    def names(self):
        return ["zero"]

    def describe(self, image):
        WORK[self.work][0](image)
        return [0]


@pytest.mark.parametrize("cache", [False, True])
def test_remarks_do_not_depend_on_the_other_descriptors(cache):
    for seed, pair in enumerate(permutations(WORK, 2)):
        works = [*pair, *pair]
        descriptors = tuple(Remarking(work=work, copy=n) for n, work in enumerate(works))
        # With the cache, the second job reads what the first one stored.
        for _ in range(2):
            runtime = featfw.Runtime(jobs=1, cache=cache)
            samples = Samples.of([noise(9, 9, seed)])
            features = Features(samples, 256, runtime)
            features.fill(descriptors)
            remarks = [set(features.remarks(descriptor, samples)) for descriptor in descriptors]
            assert remarks == [WORK[work][1] for work in works]
