"""The text that chooses a plugin: `csd`, `csd:bins=256`, `cld:y=64:c=64`."""

import re
from typing import NamedTuple

from featfw.interfaces.quoting import NEXT_PARAMETER, Spelling, split_outside_quotes
from featfw.support.errors import UsageError

NAME = re.compile(r"[a-z][a-z0-9_-]*")

# No spec has a slash or a backslash in its name, so text that starts this way continues a path.
_REST_OF_PATH = re.compile(r"[^:=]*[/\\]")


class Spec(NamedTuple):
    """A name and the text of its parameters."""

    name: str
    arguments: dict[str, Spelling]


def normal_name(text: str) -> str:
    """Return a name as the registry keeps it: case and surrounding spaces do not matter."""
    return text.strip().lower()


def split_specs(text: str) -> list[str]:
    """Return the specs in a comma-separated list."""
    specs: list[str] = []
    for part in split_outside_quotes(",", text):
        if specs and "=" in specs[-1] and _REST_OF_PATH.match(part):
            specs[-1] += "," + part
        else:
            specs.append(part)
    return [spec.strip() for spec in specs if spec.strip()]


def parse_spec(text: str) -> Spec:
    """Split one spec into its name and parameters."""
    name, _, rest = text.partition(":")
    if not rest.strip():
        return Spec(normal_name(name), {})
    arguments: dict[str, Spelling] = {}
    for part in split_outside_quotes(NEXT_PARAMETER, rest):
        key, equals, value = part.partition("=")
        key = normal_name(key).replace("-", "_")
        if not equals:
            raise UsageError(
                f"In '{text}', write each parameter as name=value, as in csd:bins=256."
            )
        if key in arguments:
            raise UsageError(f"'{text}' sets {key} twice. Keep one.")
        arguments[key] = Spelling(value.strip())
    return Spec(normal_name(name), arguments)
