"""The errors that featfw raises on purpose. Each message is one line that names the remedy."""

from collections.abc import Iterable
from difflib import get_close_matches


class FeatfwError(Exception):
    """A failure that the user can act on; the CLI prints it without a traceback."""


class UsageError(FeatfwError, ValueError):
    """A spec, option, folder or array that featfw cannot work with."""


class PluginError(FeatfwError):
    """A plugin that does not load or does not keep its contract."""


class ModelError(FeatfwError, ValueError):
    """A model file that cannot be used."""


class UnreadableImageError(FeatfwError, OSError):
    """An image file that cannot be decoded."""


def suggest(word: str, valid: Iterable[str]) -> str:
    """Return a sentence with the valid words nearest to `word`, or all of them if none is near."""
    choices = sorted(valid)
    if near := get_close_matches(word, choices, n=3, cutoff=0.6):
        return f"Did you mean {' or '.join(near)}?"
    return f"Choose from {', '.join(choices)}." if choices else "There are none."


def one_line(error: BaseException) -> str:
    """Return any error as one line, with its type unless it is one of featfw's own."""
    message = " ".join(str(error).split())
    return message if isinstance(error, FeatfwError) else f"{type(error).__name__}: {message}"
