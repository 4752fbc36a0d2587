"""The errors that featfw raises on purpose. Each message is one line that names the remedy."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple, Self

from featfw.support.text import command_line


class FeatfwError(Exception):
    """A failure that the user can act on; the CLI prints it without a traceback."""


class UsageError(FeatfwError, ValueError):
    """A spec, option, folder or array that featfw cannot work with."""


class Reading(NamedTuple):
    """One way to understand a folder, and the DATA, `--test` and `--class-depth` that choose it."""

    meaning: str
    data: Path
    test: Path | None = None
    depth: int | None = None


class AmbiguousFolderError(UsageError):
    """A folder that can be understood in several ways."""

    def __init__(self, data: Path, readings: Sequence[Reading]) -> None:
        super().__init__(data, readings)
        self.data, self.readings = data, readings

    def __str__(self) -> str:
        return self.message(["run", str(self.data)])

    def message(self, typed: Sequence[str]) -> str:
        """Return the message, with the words that were typed after `featfw` in each command."""
        sentences = [f"{self.data} can be understood in {len(self.readings)} ways."]
        place = next(i for i, word in enumerate(typed) if i and Path(word) == self.data)
        for meaning, data, test, depth in self.readings:
            words = *typed[:place], data, *typed[place + 1 :]
            command = command_line(words, {"test": test, "class_depth": depth})
            sentences.append(f"{meaning}: `{command}`.")
        return " ".join(sentences)


class PluginError(FeatfwError):
    """A plugin that does not load or does not keep its contract."""


class ModelError(FeatfwError, ValueError):
    """A model file that cannot be used."""


class UnreadableImageError(FeatfwError, OSError):
    """An image file that cannot be decoded."""

    def naming(self, image: str) -> Self:
        """Return the same error with the image's name before the reason."""
        return type(self)(f"Cannot read {image}: {self}")


class AmbiguousSamplesError(UnreadableImageError, ValueError):
    """A picture from whose samples an 8-bit one could only be guessed."""


def missing_extra(need: str, extra: str) -> UsageError:
    """Return the error that says how to install an optional part."""
    return UsageError(
        f'{need}. In a clone of featfw: pip install --prefer-binary ".[{extra}]". '
        f'From its git URL: pip install --prefer-binary "featfw[{extra}] @ git+URL"'
    )


def suggest(word: str, valid: Iterable[str]) -> str:
    """Return a sentence with the valid words nearest to `word`, or all of them if none is near."""
    choices = sorted(valid)
    if near := get_close_matches(word, choices, n=3, cutoff=0.6):
        return f"Did you mean {' or '.join(near)}?"
    return f"Choose from {', '.join(choices)}." if choices else "There are none."


def one_line(error: BaseException) -> str:
    """Return any error as one line, with its type unless it is one of featfw's own."""
    message = " ".join(str(error).split())
    if isinstance(error, MemoryError) and not message:
        return "Out of memory. Close other programs, or give fewer or smaller inputs."
    return message if isinstance(error, FeatfwError) else f"{type(error).__name__}: {message}"
