"""Standard output and error that are closed, broken, or unable to encode every character."""

import codecs
import os
import sys
import unicodedata

_PLAIN = "featfw-plain"
_EQUIVALENTS = {
    "γ": "gamma",
    "σ": "sigma",
    "Σ": "Sigma",
    "α": "alpha",
    "\N{GREEK SMALL LETTER MU}": "mu",
    "\N{MICRO SIGN}": "u",
    "→": "->",
    "─": "-",
    "–": "-",
    "−": "-",
    "≈": "~",
    "≥": ">=",
    "≤": "<=",
    "±": "+/-",
    "×": "x",
    "·": "*",
    "²": "^2",
    "√": "sqrt",
    "…": "~",  # Rich ends a cell that it cuts short with this, so it must stay one column wide.
    "°": " deg",
}


def prepare_streams() -> None:
    """Let anything be printed. A closed stream discards it, as the null device does."""
    # In this order each takes its own descriptor, which an output file would otherwise be given.
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode))  # noqa: PTH123, SIM115
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors=_PLAIN)  # type: ignore[union-attr]


def as_shown(text: str) -> str:
    """Return text as standard output will show it, so that its width can be measured."""
    return text.encode(sys.stdout.encoding, _PLAIN).decode(sys.stdout.encoding)


def flush_output() -> None:
    """Write what is still buffered now, while a failure can be reported in our own words."""
    try:
        sys.stdout.flush()
    except OSError:
        # Python would try again as it exits, and complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


def _replace_plainly(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    return "".join(map(_plain, error.object[error.start : error.end])), error.end


def _plain(character: str) -> str:
    r"""Return a symbol's equivalent, a letter without its accents, or else a code like `\u5ba4`."""
    parts = unicodedata.normalize("NFKD", character)
    bare = "".join(part for part in parts if not unicodedata.combining(part))
    return _EQUIVALENTS.get(character, bare if bare.isascii() else ascii(character)[1:-1])


codecs.register_error(_PLAIN, _replace_plainly)
