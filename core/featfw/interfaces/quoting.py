"""Double quotes in specs, which let a value hold any character.

A whole value, or a whole item of a list, may stand in double quotes. Inside them a double quote is
written twice, and no other character is special. Anywhere else a quote is an ordinary character,
as apostrophes and backslashes always are, so that paths can be typed as they are.
"""

import re

# A colon starts a parameter only before `name=`, so a value may be a Windows path.
NEXT_PARAMETER = r":(?=\s*[\w-]+\s*=)"

_QUOTED = r'"(?:[^"]|"")*+"'
# Quotes count only if they open where a value or an item starts, and close where it ends.
_QUOTED_VALUE = re.compile(rf"(?:\A|(?<=[=/|]))\s*{_QUOTED}(?=\s*(?:[/:,|]|\Z))")


class Spelling(str):
    """A value as a spec spells it: perhaps in quotes, or the word `auto` for None.

    A plain `str` that is given for a text parameter is the value itself.
    """


def quote(text: str) -> str:
    """Return the text in quotes."""
    return '"' + text.replace('"', '""') + '"'


def unquote(text: str) -> str:
    """Return what stands in the quotes, or else the text without the spaces around it."""
    text = text.strip()
    return text[1:-1].replace('""', '"') if re.fullmatch(_QUOTED, text) else text


def split_outside_quotes(separator: str, text: str) -> list[str]:
    """Split the text wherever the regular expression `separator` matches outside quotes."""
    masked = _QUOTED_VALUE.sub(lambda quoted: '"' * len(quoted[0]), text)
    parts, start = [], 0
    for match in re.finditer(separator, masked):
        parts.append(text[start : match.start()])
        start = match.end()
    return [*parts, text[start:]]
