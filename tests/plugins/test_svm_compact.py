import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel

import featfw
from helpers import blobs, create, trained, training_set


def plain_least_squares_svm(features, labels, test, c, gamma):
    """Solve the bordered system of Suykens and Vandewalle."""
    system = np.pad(rbf_kernel(features.astype(float), gamma=gamma), (0, 1), constant_values=1)
    system += np.diag(np.r_[1 / (c * featfw.class_weights(labels)), -1])
    targets = np.pad(2 * np.eye(labels.max() + 1)[labels] - 1, ((0, 1), (0, 0)))
    solved = np.linalg.solve(system, targets)
    return rbf_kernel(test, features, gamma=gamma) @ solved[:-1] + solved[-1]


@pytest.mark.parametrize("dimensions", [6, 500])
def test_with_room_for_everything_it_is_the_exact_machine(dimensions):
    (features, labels), (test, _) = (
        blobs((50, 20, 30), seed=s, dimensions=dimensions) for s in (0, 1)
    )
    gamma = 0.5 / dimensions
    scores = trained(f"svm-compact:c=4:gamma={gamma}", features + 100, labels).scores(test + 100)
    assert np.allclose(scores, plain_least_squares_svm(features, labels, test, 4, gamma), atol=0.01)


def test_a_few_landmarks_and_components_learn_from_every_row():
    (features, labels), (test, _) = (blobs((1500, 900), 1.5, seed) for seed in (0, 1))
    exact = plain_least_squares_svm(features, labels, test, 2, 0.05)
    few = trained("svm-compact:c=2:gamma=0.05:landmarks=150", features, labels).scores(test)
    assert np.abs(few - exact).mean() < 0.03


def test_the_model_does_not_grow_with_the_rows():
    def size(count):
        rows = blobs((count, count), dimensions=80)
        svm = trained("svm-compact:components=10:landmarks=50:c=1:gamma=0.01", *rows)
        return sum(array.nbytes for array in svm.get_state().values())

    assert size(40) == size(800) < 8000


@pytest.mark.parametrize("spec", ["svm-compact", "svm-rbf", "svm-linear", "svm-intersection"])
def test_hundreds_of_classes_have_one_machine_each(spec):
    (features, labels), (test, truth) = (blobs([5] * 120, 7, seed, 120) for seed in (0, 1))
    svm = trained(spec, features, labels)
    assert svm.bias.shape == (120,)
    assert np.mean(svm.predict(test) == truth) > 0.9
    restored = create(featfw.Classifier, spec)
    restored.set_state(svm.get_state())
    assert np.array_equal(restored.scores(test), svm.scores(test))


def test_tuning_rows_are_bounded_however_many_classes_there_are():
    data = training_set(np.zeros((10_000, 1)), np.arange(10_000) % 500)
    assert np.bincount(data.labels[data.tuning_rows]).tolist() == [5] * 500
