"""The text that chooses a plugin: `csd`, `csd:bins=256`, `cld:y=64:c=64`."""

import re
from typing import NamedTuple

from featfw.support.errors import UsageError

NAME = re.compile(r"[a-z][a-z0-9_-]*")

# A colon starts a parameter only before `name=`, so a value may be a Windows path.
_NEXT_PARAMETER = re.compile(r":(?=\s*[\w-]+\s*=)")


class Spec(NamedTuple):
    """A name and the text of its parameters."""

    name: str
    arguments: dict[str, str]


def normal_name(text: str) -> str:
    """Return a name as the registry keeps it: case and surrounding spaces do not matter."""
    return text.strip().lower()


def split_specs(text: str) -> list[str]:
    """Return the specs in a comma-separated list."""
    return [part.strip() for part in text.split(",") if part.strip()]


def parse_spec(text: str) -> Spec:
    """Split one spec into its name and parameters."""
    name, _, rest = text.partition(":")
    arguments: dict[str, str] = {}
    for part in _NEXT_PARAMETER.split(rest) if rest.strip() else ():
        key, equals, value = part.partition("=")
        key = normal_name(key).replace("-", "_")
        if not equals:
            raise UsageError(
                f"In '{text}', write each parameter as name=value, as in csd:bins=256."
            )
        if key in arguments:
            raise UsageError(f"'{text}' sets {key} twice. Keep one.")
        arguments[key] = value.strip()
    return Spec(normal_name(name), arguments)
