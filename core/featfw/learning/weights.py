"""Finding the files of a model's networks, which the model knows by their digest.

They are looked for where the user says, where they were, and beside the model.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any

from featfw.interfaces.plugin import Plugin, locating_parameters
from featfw.samples.folders.walk import listed_inputs
from featfw.support.atomic import AnyPath
from featfw.support.errors import ModelError, UsageError

type Places = AnyPath | Sequence[AnyPath] | None


class WeightFinder:
    """Finds the files for the plugins of one model."""

    def __init__(self, model: Path, given: Places) -> None:
        self._given = list(map(str, listed_inputs(given or ())))
        self._unused, self._beside = list(self._given), model.parent
        for place in self._given:
            if not Path(place).exists():
                raise ModelError(f"cannot take its weights from {place}, which does not exist.")

    def locate[Kind: Plugin](
        self, build: Callable[[dict[str, Any]], Kind], arguments: dict[str, Any], identity: str
    ) -> Kind:
        """Build a plugin from its stored arguments, with the files that have this identity."""
        stored = build(arguments)
        if not (parameters := locating_parameters(type(stored))):
            return stored
        name, was = parameters[0], getattr(stored, parameters[0])
        # A Windows path is split at either kind of slash, so this serves models from any system.
        beside = [str(self._beside / PureWindowsPath(was).name)] if was else []
        for place in (*self._given, was, *beside):
            with suppress(UsageError):
                if (plugin := build(arguments | {name: place})).identity() == identity:
                    self._unused = [other for other in self._unused if other != place]
                    return plugin
        if self._given:
            problem = f"{' and '.join(self._given)} has other weights than it was trained with."
        elif was and not Path(was).exists():
            problem = f"{was} is gone."
        else:
            problem = f"{was or 'the download'} has other weights than it was trained with."
        raise UsageError(f"{problem} Say where those are with --weights PATH, or train again.")

    def check_all_used(self) -> None:
        """Raise an error if the user gave a place that served no plugin."""
        if self._unused:
            raise ModelError(
                f"was not trained with the weights in {self._unused[0]}. Leave it out."
            )
