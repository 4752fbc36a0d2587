"""What all networks have in common: they see their own size of the original picture."""

from abc import abstractmethod
from typing import Any, Literal

from featfw import Descriptor, param


class Network(Descriptor):
    """A descriptor that resizes the picture to a size of its own."""

    picture: Literal["original", "working"] = param(
        "original", "Resize the original, or the copy that has the working size."
    )

    @property
    @abstractmethod
    def side(self) -> int:
        """The longer side of the network's input."""

    @property
    def least_side(self) -> float:
        return self.side if self.picture == "original" else 0

    @classmethod
    def migrate_arguments(cls, stored: dict[str, Any]) -> dict[str, Any]:
        return {"picture": "working"} | stored
