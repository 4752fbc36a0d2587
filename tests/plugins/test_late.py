from featfw import Fusion
from helpers import blobs, create


def test_a_classifier_whose_scores_are_noise_gets_almost_no_say():
    informative, labels = blobs((300, 300, 300), dimensions=3)
    noisy = 10 * blobs((300, 300, 300), separation=0, seed=1, dimensions=3)[0]
    late = create(Fusion, "late")
    late.fit_merge([noisy, informative], labels)
    agreement = late.merge([noisy, informative]).argmax(axis=1) == informative.argmax(axis=1)
    assert agreement.mean() > 0.97


def test_each_descriptor_gets_its_own_classifier(cli, scenes):
    result = cli("run", scenes, "--descriptors", "cld,ehd,scd", "--fusion", "late", "--json").json
    assert len(result["chosen"]) == 3
