"""Telling the channels of a network's output from its places, which are pooled."""

import math
from typing import Literal

type ChannelAxis = Literal["auto", "first", "last", "guess"]
type Shape = tuple[int, ...]

_STRIDES = 1, 2, 4, 8, 14, 16, 32, 64
# Transformers add a class token to the patches, and some a distillation token or four registers.
_EXTRA_TOKENS = 1, 2, 5


def channel_axis(choice: ChannelAxis, output: Shape, picture: Shape, fed_first: bool) -> int | None:
    """Return the axis of an output without its batch, or None if the shapes leave it in doubt.

    `picture` is the input's height and width, and `fed_first` says if its channels come first.
    """
    if choice == "guess":
        return _guess(output, picture, fed_first)
    if choice != "auto":
        return 0 if choice == "first" else -1
    if max(output) == math.prod(output):  # The network has pooled already.
        return output.index(max(output))
    if len(output) == 2:
        return -1 if _are_tokens(*output, picture) else None
    if len(output) == 3:
        # Padding may put the map of an oblong picture a cell or two out of proportion.
        for slack in (0,) if picture[0] == picture[1] else (0, 2):
            first, last = (_is_map_of(cells, picture, slack) for cells in (output[1:], output[:2]))
            if first != last:
                return 0 if first else -1
    return None


def _is_map_of(cells: Shape, picture: Shape, slack: int) -> bool:
    """Return whether rows and columns have the picture's proportions, within `slack` cells."""
    (rows, columns), (height, width) = cells, picture
    return abs(rows * width - columns * height) <= slack * max(picture)


def _are_tokens(count: int, length: int, picture: Shape) -> bool:
    """Return whether `count` can be the number of a picture's patches, and `length` cannot."""
    roundings = math.floor, math.ceil
    patches = {math.prod(r(side / s) for side in picture) for s in _STRIDES for r in roundings}
    patches -= {0, 1}
    if count not in patches:
        return any(count - extra in patches for extra in _EXTRA_TOKENS)
    return length not in patches and not (length < count and math.isqrt(length) ** 2 == length)


def _guess(output: Shape, picture: Shape, fed_first: bool) -> int:
    """Return the axis that models without `output_channels` were trained with.

    Tokens have their channels last. A map has them where a square one shows, or else as the input.
    """
    if len(output) != 3:
        return -1
    first, second, third = output
    is_square = (first == second) != (second == third) and picture[0] == picture[1]
    return 0 if (second == third if is_square else fed_first) else -1
