"""Proposing the pairs of photos that may be copies, without looking at all pairs.

1. Sort the codes of all keypoints. Codes that begin with the same bits end up side by side.
2. Compare each code with the next few, and remember for each keypoint the two other photos that
   have the closest codes.
3. Repeat with the bits rotated, so that other bits come first (Charikar 2002).
4. Each keypoint votes for its two photos. The closest gets more, the further it leads the second.
   So what many photos share, such as a watermark or a backdrop, counts for little.
5. Each photo proposes those for which its keypoints voted most.

The work for each keypoint is the same however many photos there are, and however alike.
"""

import numpy as np

from featfw import Array, count_bits, kernel

# Codes that differ in more bits get no vote. Among millions of codes, chance neighbours are only a
# little further, and to remember them would take most of the time.
_FURTHEST = 14
# The first keypoint, the whole picture, counts as this many: a stretched copy has no other.
WHOLE_WEIGHT = 4
# With how many of the following codes each is compared.
_WINDOW = 6
# The rotations span only the slower waves, whose bits are more often the same in a copy.
_ROTATED_BITS = 44
# Votes are counted for this many photos at a time, to bound the memory.
_PHOTOS_AT_ONCE = 2048


@kernel(inline=True)
def differing_bits(one: np.uint64, other: np.uint64) -> int:
    """Return the Hamming distance."""
    return np.int64(count_bits(one ^ other))  # type: ignore[return-value]


def propose(codes: Array, groups: Array, sortings: int, proposals: int) -> Array:
    """Return P×2 rows of `codes`, sorted both ways, that are not in the same one of `groups`."""
    photos, keypoints = codes.shape
    flat = codes.reshape(-1)
    nearest = np.full((len(flat), 2), -1, np.int32)
    distances = np.full((len(flat), 2), _FURTHEST + 1, np.uint8)
    # A key is the leading bits of a code and then its position, since bare numbers sort fastest.
    position_bits = len(flat).bit_length()
    for sorting in range(sortings):
        turn = sorting * _ROTATED_BITS // sortings
        keys = flat << turn
        keys |= flat >> (64 - turn)
        keys &= 2**64 - 2**position_bits
        keys |= np.arange(len(flat), dtype=np.uint32)
        keys.sort()
        keys &= 2**position_bits - 1
        order = keys.view(np.int64)
        _compare_neighbours(flat[order], order, keypoints, groups, nearest, distances)
    nearest, distances = nearest.reshape(*codes.shape, 2), distances.reshape(*codes.shape, 2)
    pairs = [np.empty((0, 2), np.int64)]
    for start in range(0, photos, _PHOTOS_AT_ONCE):
        piece = slice(start, start + _PHOTOS_AT_ONCE)
        voters, chosen = _count_votes(nearest[piece], distances[piece], proposals)
        pairs.append(np.column_stack([start + voters, chosen]))
    # Two photos often propose each other.
    ordered = np.unique(np.sort(np.concatenate(pairs)) @ [photos, 1])
    return np.column_stack(np.divmod(ordered, photos))


@kernel()
def _compare_neighbours(
    codes: Array, order: Array, keypoints: int, groups: Array, nearest: Array, distances: Array
) -> None:
    """Update each keypoint's two nearest photos from the sorted codes around it."""
    for i in range(len(codes)):
        if not codes[i]:
            continue
        for j in range(i + 1, min(i + 1 + _WINDOW, len(codes))):
            distance = differing_bits(codes[i], codes[j])
            if distance > _FURTHEST or not codes[j]:
                continue
            voter, other = order[i], order[j]
            if groups[voter // keypoints] == groups[other // keypoints]:
                continue
            for _ in range(2):
                photo = other // keypoints
                if distance < distances[voter, 0]:
                    if photo != nearest[voter, 0]:
                        nearest[voter, 1] = nearest[voter, 0]
                        distances[voter, 1] = distances[voter, 0]
                    nearest[voter, 0], distances[voter, 0] = photo, distance
                elif distance < distances[voter, 1] and photo != nearest[voter, 0]:
                    nearest[voter, 1], distances[voter, 1] = photo, distance
                voter, other = other, voter


def _count_votes(nearest: Array, distances: Array, proposals: int) -> tuple[Array, Array]:
    """Return the voting photos and their choices, from two arrays of photos × keypoints × 2."""
    # Each of the two photos gets a vote, and one more for every three bits of closeness.
    votes = (_FURTHEST + 1 - distances.astype(np.int64)) // 3 + 1
    votes[..., 0] += distances[..., 1] - distances[..., 0]
    votes[:, 0] *= WHOLE_WEIGHT
    # A ballot is the other photo's number and then the votes, so that sorting brings together
    # those for the same photo. Their total is then written on the last of them.
    ballots = np.sort((nearest.astype(np.int64) << 8 | votes).reshape(len(votes), -1))
    others, running = ballots >> 8, np.cumsum(ballots & 255, axis=1)
    last = np.diff(others, append=-2) != 0
    totals = np.diff(np.maximum.accumulate(running * last, axis=1), prepend=0)
    # Now the total comes first and the number second, so that sorting ranks the photos.
    best = np.sort((totals * (others >= 0)) << 32 | np.maximum(others, 0))[:, -proposals:]
    photos, ranks = np.nonzero(best >> 32)
    return photos, best[photos, ranks] & 0xFFFFFFFF
