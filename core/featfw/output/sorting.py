"""Putting photos into a folder for each label, without moving, changing or replacing anything."""

import filecmp
import hashlib
import itertools
import os
import secrets
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from featfw.images.decode import ImageLike
from featfw.learning.prediction import Prediction
from featfw.output.folder_names import UNSURE, folder_names
from featfw.samples.folders.clutter import SORTED_MARK
from featfw.samples.folders.walk import walk_images
from featfw.support import leftovers
from featfw.support.atomic import AnyPath, expand_home
from featfw.support.errors import UsageError

LINKED, COPIED, PRESENT = "linked", "copied", "there already"

_MOST_STEM_BYTES = 200


class Sorter:
    """Fills one folder.

    A link is a hard link, so a sorted photo stays when its original is moved or deleted. The
    folder is marked, so that other commands do not find each photo twice. If it held photos before,
    only the labels' new folders are.

    Attributes:
        tally: How many photos were linked, were copied, or were there already.
    """

    def __init__(self, root: AnyPath, classes: Sequence[object], min_probability: float) -> None:
        self.root, self.tally = expand_home(root), Counter[str]()
        self._names, self._min_probability = folder_names(classes), min_probability
        self._folders = [self.root / name for name in (*self._names.values(), UNSURE)]
        self._claimed: set[Path] = set()
        self._check()

    def unsorted(self, inputs: Sequence[tuple[Path | None, Sequence[ImageLike]]]) -> list[str]:
        """Return the photos of the inputs, without those that lie in its folders already."""
        photos = []
        for given, found in inputs:
            paths = list(map(str, found))
            photos += paths if given is None else self._outside_own_folders(given, paths)
        return photos

    def place_all(self, predictions: Sequence[Prediction]) -> None:
        """Put each photo that could be read in its folder, unless it is there."""
        for prediction in (each for each in predictions if not each.error):
            is_unsure = prediction.doubt(self._min_probability)
            folder = self.root / (UNSURE if is_unsure else self._names[prediction.label])
            try:
                self._make(folder)
                self.tally[self._place(Path(prediction.path), folder)] += 1
            except OSError as error:
                raise UsageError(
                    f"Cannot put {prediction.path} in {folder}: {error.strerror}. "
                    "Once that is mended, the same command adds what is missing."
                ) from error

    def _make(self, folder: Path) -> None:
        """Make a label's folder. Only one that will hold nothing but sorted photos is marked."""
        with suppress(FileExistsError):
            folder.mkdir()
            if not (self.root / SORTED_MARK).exists():
                (folder / SORTED_MARK).touch()

    def _outside_own_folders(self, given: Path, found: list[str]) -> list[str]:
        """Leave out what is in the sorted folders, if they lie within the given folder."""
        own = {folder.resolve() for folder in (self.root, *self._folders)}
        own = {folder for folder in own if given.resolve() in folder.parents}

        @cache
        def is_own(folder: str) -> bool:
            real = Path(folder).resolve()
            return not own.isdisjoint([real, *real.parents])

        return [path for path in found if not is_own(os.path.dirname(path))]  # noqa: PTH120 (no Path object per image)

    def _check(self) -> None:
        """Fail now if a photo could not be placed, or would land outside the folder."""
        for folder in self._folders:
            if folder.is_symlink() or (folder.exists() and not folder.is_dir()):
                what = "a link" if folder.is_symlink() else "a file"
                raise UsageError(
                    f"Cannot sort into {folder}, which is {what}. Choose a new folder."
                )
        try:
            self.root.mkdir(parents=True, exist_ok=True)
            with leftovers.temporary(_draft_in(self.root)) as trial:
                trial.touch(exist_ok=False)
            if not any(walk_images(self.root)):
                (self.root / SORTED_MARK).touch()
        except OSError as error:
            raise UsageError(
                f"Cannot sort into {self.root}: {error.strerror}. Give a writable folder."
            ) from error

    def _place(self, photo: Path, folder: Path) -> str:
        for target in (folder / name for name in _names_for(photo)):
            try:
                outcome = (
                    self._found(photo, target) if os.path.lexists(target) else _add(photo, target)
                )
            except FileExistsError:  # Another run has just taken the name.
                outcome = self._found(photo, target)
            if outcome:
                self._claimed.add(target)
                break
        return outcome

    def _found(self, photo: Path, target: Path) -> str:
        """Return `PRESENT` if the target is the photo, or a copy that stands for no other photo."""
        if not target.is_file():
            return ""
        if target.samefile(photo):
            return PRESENT
        is_copy = target not in self._claimed and filecmp.cmp(photo, target, shallow=False)
        return PRESENT if is_copy else ""


def _names_for(photo: Path) -> Iterator[str]:
    """Yield a photo's own name, and then others that follow from its content.

    Numbering them all would make a thousand photos of one name take a million comparisons.
    """
    yield photo.name
    with photo.open("rb") as file:
        mark = hashlib.file_digest(file, "sha256").hexdigest()[:8]
    stem = os.fsencode(photo.stem)[:_MOST_STEM_BYTES].decode(errors="ignore")
    suffix = photo.suffix[:10]
    yield f"{stem}-{mark}{suffix}"
    yield from (f"{stem}-{mark}-{number}{suffix}" for number in itertools.count(2))


def _add(photo: Path, target: Path) -> str:
    """Link or copy a photo, or raise `FileExistsError`. A copy appears only once it is whole."""
    if _link(photo.resolve(), target):
        return LINKED
    with leftovers.temporary(_draft_in(target.parent)) as draft:
        shutil.copyfile(photo, draft)
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        with suppress(OSError):  # Not every file system takes times and modes.
            shutil.copystat(photo, draft)
        if not _link(draft, target):  # Unlike renaming, linking never replaces a file.
            if os.path.lexists(target):
                raise FileExistsError(target)
            draft.rename(target)
    return COPIED


def _link(file: Path, name: Path) -> bool:
    """Give a file another name, and return whether that was possible there."""
    try:
        os.link(file, name)
    except FileExistsError:
        raise
    except OSError:
        return False
    return True


def _draft_in(folder: Path) -> Path:
    return folder / f".featfw-{secrets.token_hex(4)}.partial"
