"""Proposing the pairs of photos that may be copies, without looking at all pairs.

1. Sort the codes of all keypoints. Codes that begin with the same bits end up side by side.
2. Compare each code with its neighbours, and remember for each keypoint the two other photos that
   have the closest codes.
3. Repeat with the bits rotated, so that other bits come first (Charikar 2002).
4. Each keypoint votes for its two photos. The closest gets more, the further it leads the second.
   So what many photos share, such as a watermark or a backdrop, counts for little.
5. Each photo proposes those for which its keypoints voted most.

The work for each keypoint is the same however many photos there are, and however alike.
"""

from functools import partial

import numpy as np

from featfw import Array, count_bits, kernel, ordered_map, pieces

# Codes that differ in more bits get no vote. Among millions of codes, chance neighbours are only a
# little further, and to remember them would take most of the time.
_FURTHEST = 14
# A keypoint's neighbour is one number: a photo, or −1 for none, and then the distance of its code.
_DISTANCE_BITS = 4
_DISTANCE = 2**_DISTANCE_BITS - 1
_NO_NEIGHBOUR = -1 << _DISTANCE_BITS | _FURTHEST + 1
# The first keypoint, the whole picture, counts as this many: a stretched copy has no other.
WHOLE_WEIGHT = 4
# Each code is compared with so many on either side.
_WINDOW = 6
# The rotations span only the slower waves, whose bits are more often the same in a copy.
_ROTATED_BITS = 44
# A thread takes so many of the sorted codes at a time.
_CODES_AT_ONCE = 2**15
# Votes are counted for this many photos at a time, to bound the memory.
_PHOTOS_AT_ONCE = 2048


@kernel(inline=True)
def differing_bits(one: np.uint64, other: np.uint64) -> int:
    """Return the Hamming distance."""
    return np.int64(count_bits(one ^ other))  # type: ignore[return-value]


def propose(codes: Array, groups: Array, sortings: int, proposals: int, jobs: int) -> Array:
    """Return P×2 rows of `codes`, sorted both ways, that are not in the same one of `groups`."""
    photos, flat = len(codes), codes.reshape(-1)
    nearest = np.full((len(flat), 2), _NO_NEIGHBOUR, np.int32)
    keys, parts = np.empty_like(flat), pieces(len(flat), _CODES_AT_ONCE)
    compare = partial(_compare_piece, codes, keys.view(np.int64), groups, nearest)
    for sorting in range(sortings):
        _sort(flat, sorting * _ROTATED_BITS // sortings, keys)
        list(ordered_map(compare, parts, jobs))
    nearest = nearest.reshape(*codes.shape, 2)
    pairs = [np.empty((0, 2), np.int64)]
    for piece in pieces(photos, _PHOTOS_AT_ONCE):
        voters, chosen = _count_votes(
            nearest[piece] >> _DISTANCE_BITS, nearest[piece] & _DISTANCE, proposals
        )
        pairs.append(np.column_stack([piece.start + voters, chosen]))
    # Two photos often propose each other.
    ordered = np.unique(np.sort(np.concatenate(pairs)) @ [photos, 1])
    return np.column_stack(np.divmod(ordered, photos))


def _sort(codes: Array, turn: int, keys: Array) -> None:
    """Fill `keys` with the positions of the codes, in their order once rotated by so many bits."""
    # A key is the leading bits of a code and then its position, since bare numbers sort fastest.
    position_mask = np.uint64(2 ** len(codes).bit_length() - 1)
    _make_keys(codes, np.uint64(turn), position_mask, keys)
    keys.sort()
    keys &= position_mask


@kernel()
def _make_keys(codes: Array, turn: np.uint64, position_mask: np.uint64, keys: Array) -> None:
    for i in range(len(codes)):
        rotated = codes[i] << turn | codes[i] >> (np.uint64(64) - turn) % np.uint64(64)
        keys[i] = rotated & ~position_mask | np.uint64(i)


def _compare_piece(codes: Array, order: Array, groups: Array, nearest: Array, piece: slice) -> None:
    """Update the two nearest photos of the keypoints in one piece of the sorted order."""
    first = max(0, piece.start - _WINDOW)
    around, own = order[first : piece.stop + _WINDOW], order[piece]
    photos = around // codes.shape[1]
    # The keypoints are scattered in memory, and are far quicker to fetch together than one by one.
    neighbours = nearest.view(np.int64).reshape(-1)
    found = neighbours.take(own)
    _compare_neighbours(
        codes.take(around),
        photos,
        groups[photos],
        piece.start - first,
        found.view(np.int32).reshape(-1, 2),
    )
    neighbours.put(own, found)


@kernel()
def _compare_neighbours(
    codes: Array, photos: Array, groups: Array, offset: int, nearest: Array
) -> None:
    """Update each row's two nearest photos. Its own code is `offset` further on in `codes`."""
    for row in range(len(nearest)):
        own, (best, second) = np.uint64(row + offset), nearest[row]
        if not codes[own]:
            continue
        for place in range(
            max(0, row + offset - _WINDOW), min(row + offset + _WINDOW + 1, len(codes))
        ):
            other = np.uint64(place)
            distance = differing_bits(codes[own], codes[other])
            is_closer = distance < second & _DISTANCE
            if is_closer & (groups[other] != groups[own]) & (codes[other] != 0):
                neighbour = photos[other] << _DISTANCE_BITS | distance
                is_new = photos[other] != best >> _DISTANCE_BITS
                if distance < best & _DISTANCE:
                    best, second = neighbour, best if is_new else second
                elif is_new:
                    second = neighbour
        nearest[row, 0], nearest[row, 1] = best, second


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
