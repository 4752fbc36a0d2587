"""Early fusion by concatenation."""

from collections.abc import Sequence

from featfw import Block, Fusion


class Concat(Fusion):
    """Put the blocks side by side. Every feature counts the same, so long blocks count most."""

    source = "Cvetković, Nikolić and Ilić 2014"

    def fuse(self, blocks: Sequence[Block]) -> list[Block]:
        return [Block.join(blocks)]
