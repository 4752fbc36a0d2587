"""What the name of a folder suggests about its meaning. The structure around it decides."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Literal, NamedTuple

type Role = Literal["train", "test", "val", "unlabelled"]

# All words are in lower case and without accents.
_ROLE_WORDS: dict[Role, str] = {
    "train": "train|training|trainings|trainval|trn|learn|learning|entrenamiento|entrainement|"
    "apprentissage|treino|treinamento|addestramento|latih|egitim|обучение|обучающая|"
    "训练|訓練|学習|학습|훈련",
    "test": "test|tests|testing|tst|teste|prueba|pruebas|uji|тест|тестовая|测试|測試|テスト|테스트",
    "val": "val|valid|validate|validation|validierung|validacion|validacao|validazione|validasi|"
    "dev|development|eval|evaluation|holdout|heldout|валидация|验证|驗證|検証|검증",
    "unlabelled": "pred|predict|prediction|predictions|inference|unlabeled|unlabelled|unsorted",
}
# These say that a folder holds photos, and nothing about which.
_FILLER = (
    "sets?|data|datasets?|images?|imgs?|photos?|pictures?|pics?|files?|samples?|examples?|splits?|"
    "dir|folder|all|final|de|dados|datos|donnees|conjunto|daten|bilder|выборка|"
    "集|数据|データ|用|데이터"
)
# These say when, with what or in which lot the photos were made.
_BATCH = (
    "batch|part|fold|chunk|shard|roll|session|shoot|import|upload|cam|camera|phone|dcim|canon|"
    "nikon|apple|raw|jpe?g|png|originals?|edited|exports?|old|new|more|extra|"
    "jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(tember)?|oct(ober)?|"
    "nov(ember)?|dec(ember)?"
)
_NO_LABEL = "unknown|none|dummy|nolabel|no|label|labels|class|classes|mixed"
_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]0")
_DATE = re.compile(r"(\d\d?[-._ ]){0,2}(19|20)\d\d(\d\d){0,2}(?!\d)")


class PartName(NamedTuple):
    """The part of a split that a name suggests, and its other words: `seg` in `seg_train`."""

    role: Role | None
    stem: tuple[str, ...] = ()


def tidy(name: str) -> str:
    """Return a class's name without outer spaces, in the usual Unicode spelling."""
    return unicodedata.normalize("NFC", name).strip()


def class_key(name: str) -> str:
    """Return the form in which `Indoor`, `indoor ` and both Unicode spellings of `café` agree.

    Nor does the kind of space or of apostrophe count.
    """
    return whole_number(" ".join(tidy(name).casefold().replace("\u2019", "'").split()))


def whole_number(text: str) -> str:
    """Return `7` for `7.0`, as pandas writes it in a column with gaps; other text as it is."""
    found = _WHOLE_NUMBER.fullmatch(text)
    return found[1] if found else text


def first_spellings(names: Sequence[str]) -> dict[str, str]:
    """Map each `class_key` among the names to the first name that has it."""
    return {class_key(name): name for name in reversed(names)}


def part_name(name: str) -> PartName:
    """Read a name such as `Training Set`, `valImages` or `seg_test`."""
    roles: set[Role] = set()
    stem = []
    for word in _words(name):
        found = {
            role
            for role, words in _ROLE_WORDS.items()
            if re.fullmatch(f"({_FILLER})?({words})({_FILLER})*", word)
        }
        roles |= found
        if not found and not re.fullmatch(_FILLER, word):
            stem.append(word)
    if not roles or roles >= {"train", "test"}:  # `train_test_split` holds the parts.
        return PartName(None)
    return PartName(next(role for role in _ROLE_WORDS if role in roles), tuple(stem))


def plain_role(name: str) -> Role | None:
    """Return the role of a name that says nothing else, as `train_set` and not `train_station`."""
    role, stem = part_name(name)
    return None if stem else role


def is_generic(name: str) -> bool:
    """Return whether a name says only that there are photos, as `images` and `train` do."""
    return _consists_of(name, f"{_FILLER}|{_NO_LABEL}") or plain_role(name) is not None


def is_batch(name: str) -> bool:
    """Return whether a name is that of a date or a lot, as `2024-06`, `batch 2` and `raw` are."""
    return bool(_DATE.match(name)) or _consists_of(name, f"{_FILLER}|{_BATCH}")


def is_initial(name: str, of: str) -> bool:
    """Return whether a name is the first letter of a word, as in `a/abbey`."""
    return len(name) == 1 and bool(re.match(f"{re.escape(_plain(name))}[a-z]", _plain(of)))


def _consists_of(name: str, pattern: str) -> bool:
    words = _words(name)
    return bool(words) and all(re.fullmatch(pattern, word) for word in words)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", _plain(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)))


def _plain(text: str) -> str:
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))
    return unicodedata.normalize("NFC", unaccented).casefold()
