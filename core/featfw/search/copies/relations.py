"""How a photo relates to another of its group, in the words that a person needs to choose one.

The two are aligned afresh. If they lie edge to edge with the same detail, tones and colours, they
are the same picture. If their sides are parallel and the detail that they share is the same, one
was edited or cropped. Anything else is called another shot, which is the safe answer for someone
about to delete one of them.
"""

from enum import StrEnum

import numpy as np

from featfw.search.copies.alignment import align
from featfw.search.copies.efforts import THOROUGH
from featfw.search.copies.judge import is_clean, is_clean_beside_captions, is_link
from featfw.search.copies.matching import guess_transforms
from featfw.search.copies.warp import IDENTITY
from featfw.support.arrays import Array


class Relation(StrEnum):
    SAME_PICTURE = "same picture"
    EDITED = "edited or cropped"
    ANOTHER_SHOT = "another shot of the scene"


# How far from exact the fitted transform of a resized or cropped copy may be, in any entry.
_MOVE = 0.012
# The most that heavy compression alters a mean colour of a sixteenth of the picture, in levels.
_COLOUR_SHIFT = 6
# Pictures that agree this well were made from one exposure, even if a part was painted over.
_ONE_EXPOSURE = 0.85


def relation(sketch: Array, other: Array) -> Relation:
    """Say how two photos of one group relate, from their `THOROUGH` sketches, in either order."""
    if np.array_equal(sketch, other):
        return Relation.SAME_PICTURE
    fields = THOROUGH.unpack(np.array(sorted([sketch, other], key=np.ndarray.tobytes)))
    pairs, guesses = guess_transforms(
        fields["codes"].copy(), fields["frames"].copy(), np.array([[0, 1]])
    )
    verdicts = align(fields["thumbnail"][pairs[:, 0]], fields["thumbnail"][pairs[:, 1]], guesses)
    if not is_link(verdicts).any():
        return Relation.ANOTHER_SHOT
    verdict, clean = verdicts[0], is_clean(verdicts)[0]
    colour_shift = np.abs(np.diff(fields["colours"].astype(int), axis=0)).max()
    unmoved = np.abs(verdict["transform"] - IDENTITY).max() <= _MOVE
    if unmoved and clean and colour_shift <= _COLOUR_SHIFT:
        return Relation.SAME_PICTURE
    # If the sides are parallel, each row of the transform's linear part has a zero.
    parallel = np.abs(verdict["transform"][:, :2]).min(axis=1).max() <= _MOVE
    captioned = is_clean_beside_captions(verdicts)[0]
    if parallel and (captioned or verdict["score"] >= _ONE_EXPOSURE):
        return Relation.EDITED
    return Relation.ANOTHER_SHOT
