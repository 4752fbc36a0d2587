import pickle
from typing import Literal

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import featfw
from featfw import Pipeline, UsageError
from featfw.evaluation.candidates import candidate_pipelines
from featfw.registry.specs import parse_spec, split_specs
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
        ({"descriptors": "cld:y=2,b"}, 'Unknown descriptor .* as in folder="/data/a,b"'),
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


class Texts(featfw.Scaler):
    text: str = ""
    maybe: str | None = "x"
    places: tuple[str, ...] = ("x",)
    maybe_places: tuple[str, ...] | None = None
    mode: Literal["a", "A", "none", "a,b"] | None = None

    def transform(self, features):
        return features


def from_spec(spec):
    first, only, last = split_specs(f"csd:bins=32,{spec},cld")
    assert (first, last) == ("csd:bins=32", "cld")
    return Texts(**parse_spec(only).arguments)


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("places=Paris/New York", ("Paris", "New York")),
        ('places= "A/B" / C/"D,""E"""', ("A/B", "C", 'D,"E"')),
        (r"text=C:\Users\O'Neil\5", r"C:\Users\O'Neil\5"),
        ('text=/data/5" disks', '/data/5" disks'),
        ("text=/data/a,b/weights", "/data/a,b/weights"),
        (r"text=C:\Smith, J\weights", r"C:\Smith, J\weights"),
        ('text=" a,b:c=d"', " a,b:c=d"),
        ("maybe=None", None),
        ('maybe="auto"', "auto"),
    ],
)
def test_a_value_keeps_its_case_and_its_characters(typed, value):
    assert getattr(from_spec(f"texts:{typed}"), typed.partition("=")[0]) == value


AWKWARD = st.lists(st.sampled_from([*"\"',/:=\\ \nA", "auto", "None", ":text="])).map("".join)
TEXT = AWKWARD | st.text()
LISTS = st.lists(TEXT, min_size=1, max_size=3).map(tuple)


@settings(max_examples=300)
@given(
    st.fixed_dictionaries(
        {
            "text": TEXT,
            "maybe": st.none() | TEXT,
            "places": LISTS,
            "maybe_places": st.none() | LISTS,
            "mode": st.sampled_from(["a", "A", "none", "a,b", None]),
        }
    )
)
@example(
    {"text": '""', "maybe": "auto", "places": ("",), "maybe_places": ("None",), "mode": "none"}
)
def test_any_values_come_back_from_their_spec(arguments):
    plugin = Texts(**arguments)
    assert plugin.arguments == plugin.clone().arguments == arguments
    assert from_spec(plugin.spec).arguments == arguments


def test_a_quoted_value_survives_lists_pickles_and_model_files(scenes, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import featfw\n"
        "class Mine(featfw.Scaler):\n"
        "    text: str | None = None\n"
        "    other: str | None = None\n"
        "    def transform(self, features): return features\n"
    )
    registry = tmp_path / "mine.toml"
    registry.write_text('[scalers]\nmine = "mine.py:Mine"\n')
    spec, arguments = 'mine:text="A,b":other="auto"', {"text": "A,b", "other": "auto"}

    rows = candidate_pipelines(descriptors="cld", scalers=[spec, "none"], registry=registry)
    assert [row.scalers[0].spec for row in rows] == [spec, "none"]
    assert pickle.loads(pickle.dumps(rows[0].scalers[0])).arguments == arguments

    paths = sorted(scenes.glob("*/*"))[::4]
    options = {"descriptors": "cld", "scaler": spec, "classifier": "knn", "registry": registry}
    classifier = featfw.ImageClassifier(**options).fit(paths, [p.parent.name for p in paths])
    classifier.save(tmp_path / "model")
    assert featfw.load(tmp_path / "model", registry=registry).scaler == [spec]


def test_a_parameter_may_be_annotated_with_a_type_alias():
    type Side = Literal["left", "right"]

    class Aliased(featfw.Scaler):
        side: Side | None = None
        sides: tuple[Side, ...] = ("left",)

        def transform(self, features):
            return features

    assert Aliased(side="RIGHT", sides="left/right").spec == "Aliased:side=right:sides=left/right"
