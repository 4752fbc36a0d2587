from typing import Literal

import pytest

import featfw
from featfw import Pipeline, UsageError
from helpers import create, noise


class Everything(featfw.Scaler):
    count: int = featfw.param(1, minimum=1, maximum=9)
    share: float | None = None
    on: bool = False
    mode: Literal["a", "b"] = "a"
    sizes: tuple[int, ...] = (1,)
    folder: str = ""

    def transform(self, features):
        return features


def test_case_and_spaces_do_not_matter():
    typed = featfw.describe(noise(), " CSD : Bins = 256 , cld:Y=64:c=64,")
    assert (typed == featfw.describe(noise(), ["csd:bins=256", "cld:y=64:c=64"])).all()
    assert len(typed) == 256 + 192


def test_text_becomes_typed_values_and_back():
    plugin = Everything(count="3", share="1e-3", on="Yes", mode="B", sizes="4/5", folder="C:\\A")
    assert list(plugin.arguments.values()) == [3, 0.001, True, "b", (4, 5), "C:\\A"]
    assert plugin.spec == "Everything:count=3:share=0.001:on=true:mode=b:sizes=4/5:folder=C:\\A"


def test_a_spec_omits_defaults():
    assert create(featfw.Classifier, "SVM-RBF:gamma=auto:c=8.0").spec == "svm-rbf:c=8"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"descriptors": "cds"}, "Unknown descriptor 'cds'. Did you mean .*csd"),
        ({"descriptors": "zscore"}, "That is a scaler"),
        ({"descriptors": "csd:bin=32"}, "no parameter 'bin'. Did you mean bins"),
        ({"descriptors": "csd:bins=100"}, "bins must be one of 32, 64, 128, 256, not '100'"),
        ({"descriptors": "csd:256"}, "name=value"),
        ({"descriptors": "cld:y=65"}, "an integer from 1 up to 64"),
        ({"descriptors": "cld:y=2.5"}, "an integer"),
        ({"descriptors": "cld:y=2:y=3"}, "sets y twice"),
        ({"descriptors": "csd,CSD:bins=64"}, "named twice"),
        ({"descriptors": " , "}, "at least one descriptor"),
        ({"classifier": "svm-rbf:c=nan"}, "c must be a number"),
        ({"classifier": "svm-rbf:c=0"}, "c must be a number from"),
        ({"classifier": "svm_rbf"}, "Did you mean svm-rbf"),
        ({"descriptors": "csd,cld,ehd", "scaler": "zscore,none"}, "one for each of the 3"),
        ({"preset": "acurate"}, "Did you mean accurate"),
        ({"max_side": -1}, "max side"),
    ],
)
def test_a_mistake_names_the_remedy(options, message):
    with pytest.raises(UsageError, match=message):
        Pipeline.choose(**options)


def test_descriptors_alone_mean_the_first_papers_pipeline():
    chosen = Pipeline.choose(descriptors="cld,ehd").to_json()
    assert chosen == Pipeline.choose("paper-mpeg7-fast").to_json() | {"preset": None}
    assert (chosen["scalers"], chosen["fusion"], chosen["classifier"]) == (
        ["zscore"] * 2,
        "concat",
        "svm-rbf",
    )


def test_no_option_means_accurate_and_one_option_changes_one_part():
    assert Pipeline.choose().to_json() == Pipeline.choose("accurate").to_json()
    assert Pipeline.choose(classifier="knn").to_json() == Pipeline.choose().to_json() | {
        "classifier": "knn"
    }
