"""Users' names for files and classes made safe to print, in sentences and in commands."""

import re
import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def valid_unicode(text: object) -> str:
    r"""Return text that UTF-8 can encode: an undecodable byte of a file name becomes `\xe9`."""
    if (text := str(text)).isascii():
        return text
    encoded = text.encode("utf-8", sys.getfilesystemencodeerrors())
    return encoded.decode(errors="backslashreplace")


def printable(text: object) -> str:
    """Return `valid_unicode` with control characters spelled out, so that none can act."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], valid_unicode(text))


def listed(names: Sequence[str], most: int | None = None) -> str:
    """Return "a, b and c", or with more than `most` names "a, b and 7 more"."""
    if most is not None and len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(count: int, noun: str) -> str:
    """Return "1 image" or "1,500 images"."""
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("s") else "s")


def command_line(words: Sequence[object], options: Mapping[str, object]) -> str:
    """Return `featfw WORDS --option VALUE ...`. Words and options that are None are left out."""
    line = ["featfw", *(str(word) for word in words if word is not None)]
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            line.append(flag)
        elif isinstance(value, list) and all(isinstance(item, Path) for item in value):
            line += [word for path in value for word in (flag, str(path))]
        elif isinstance(value, list | tuple):
            line += [flag, ",".join(value)]
        elif value is not None and value is not False:
            line += [flag, str(value)]
    return valid_unicode(shlex.join(line))
