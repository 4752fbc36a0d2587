"""How a photo relates to the best of its group, in the words that a person needs to choose.

Only `identical file` and `same picture` promise that nothing is lost with the file. So a photo that
looks the same but holds something that the best lacks is called edited, with that as the reason.
"""

import math

from featfw import Relation
from featfw_plugins.copy_detectors.examination import evidence
from featfw_plugins.copy_detectors.examination.pair import Pair
from featfw_plugins.copy_detectors.examination.photo import Photo

# Resizing or compression makes a copy sharper by less than this, as a logarithm.
_SHARPER = 0.25


def relation(pair: Pair, best: Photo) -> tuple[Relation, str]:
    """Return how the other photo of a pair relates to the best, and any reason to keep it."""
    if pair.has_two_times:
        return Relation.ANOTHER_SHOT, "taken at another time"
    if not pair.looks_same:
        return Relation.EDITED if pair.is_one_exposure else Relation.ANOTHER_SHOT, ""
    if not pair.is_same:
        kind = Relation.EDITED if pair.is_one_exposure else Relation.ANOTHER_SHOT
        return kind, "differs in its pixels"
    if loss := _loss(pair, best):
        return Relation.EDITED, loss
    return Relation.SAME_PICTURE, ""


def _loss(pair: Pair, best: Photo) -> str:
    """Say what would be lost with a photo whose first frame shows the same as the best."""
    photo = pair.other(best)
    own, kept = photo.facts, best.facts
    if own.frames > 1:
        return "has further pages or frames, which were not compared"
    if own.is_deep:
        return "has over 8 bits a sample, which were not compared"
    if own.has_transparency:  # White on a transparent ground cannot be seen on a white page.
        return "has transparency, which was not compared"
    if math.prod(own.size) > math.prod(kept.size):
        return "enlarged"
    if best.is_grey and not photo.is_grey:
        return "has colour that the best lacks"
    if own.has_profile and not kept.has_profile:
        return "has a colour profile that the best lacks"
    if not own.camera.items() <= kept.camera.items():
        return "has camera data that the best lacks"
    if not own.notes <= kept.notes:
        return "has a caption, keyword or rating that the best lacks"
    sharpness = pair.finest_sharpness * (1 if photo is pair.fine else -1)
    has_other_pixels = pair.resizing.miss > 0
    if sharpness > _SHARPER or (has_other_pixels and evidence.compressed_less(pair) is photo):
        return "has detail that the best lacks"
    return ""
