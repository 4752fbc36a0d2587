"""The centred cosine between the signs of two long vectors.

The signs of a Fisher vector rank photos about as well as its values do (Perronnin, Liu, Sánchez and
Poirier 2010), in a twenty-fifth of the memory. A run of 32 values becomes a word with a bit for
each that is negative, so a dot product is a count of differing bits. A run of zeros, such as the
part of a Gaussian that saw no patch, is marked as blank and counts as 0. Other zeros count as 1.

Taking the centre c off the signs would make them floats again. But (s − c)·(t − c) is
s·t − s·c − t·c + c·c, so each point just carries its s·c along, and its squared distance from c.
The centre is rounded to odd 63rds. It is then a sum of six vectors of signs, and all terms exact.
"""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from featfw.distances.base import Distance
from featfw.distances.plain import shrunk_mean
from featfw.support.arrays import Array, read_only
from featfw.support.bits import count_bits
from featfw.support.kernels import kernel

_RUN = 32
_DIGITS = 2 ** np.arange(6)
_WHOLE = int(_DIGITS.sum())
_CARRIED_BYTES = 16


@dataclass(frozen=True, eq=False)
class SignCosine(Distance):
    """`Cosine` on the signs of the values, which are all that a search keeps.

    A stored row has four bytes of signs for each run, and then one for each that is 0 if blank.

    Attributes:
        digits: The stored vectors of signs whose sum, weighted by 1, 2, 4 and so on, is 63 c.
        centre_square: The squared length of 63 c.
    """

    digits: Array | None = field(default=None, repr=False)
    centre_square: int = field(default=0, repr=False)

    obeys_triangle: ClassVar[bool] = False

    def stored(self, values: Array) -> Array:
        # With a multiple of eight runs, the words of every row are aligned.
        padded = np.pad(values, [(0, 0), (0, -values.shape[1] % (8 * _RUN))])
        filled = padded.reshape(len(values), -1, _RUN).any(axis=2)
        return np.ascontiguousarray(np.hstack([np.packbits(padded < 0, axis=1), filled]))

    def fitted(self, sample: Array) -> SignCosine:
        runs = sample.shape[1] // 5
        negative = np.unpackbits(sample[:, : 4 * runs], axis=1).view(np.int8)
        signs = sample[:, 4 * runs :].view(np.int8).repeat(_RUN, axis=1) - 2 * negative
        steps = np.rint(_WHOLE * (shrunk_mean(signs) + 1) / 2).astype(np.int64)
        digits = np.where(steps & _DIGITS[:, None], 1, -1)
        return SignCosine(self.stored(digits), int(((2 * steps - _WHOLE) ** 2).sum()))

    def points(self, stored: Array) -> Array:
        assert self.digits is not None, "a distance is fitted first"
        runs = stored.shape[1] // 5
        with_centre = _WHOLE * _DIGITS @ _products(self.digits, stored, runs)
        with_itself = _WHOLE**2 * _RUN * stored[:, 4 * runs :].sum(axis=1, dtype=np.int64)
        carried = np.c_[with_centre, with_itself - 2 * with_centre + self.centre_square]
        return np.hstack([stored, np.ascontiguousarray(carried).view(np.uint8)])

    def between(self, queries: Array, points: Array) -> Array:
        (query_part, query_square), (part, square) = (
            rows[:, -_CARRIED_BYTES:].view(np.int64).T for rows in (queries, points)
        )
        products = _WHOLE**2 * _products(queries, points, (points.shape[1] - _CARRIED_BYTES) // 5)
        products += self.centre_square - query_part[:, None] - part
        # A point at the centre has no direction, and is like only another that is there.
        lengths = np.sqrt(np.outer(query_square.astype(float), square))
        at_centre = np.equal.outer(query_square, square).astype(float)
        return np.asarray(1 - np.divide(products, lengths, out=at_centre, where=lengths > 0))


def _products(queries: Array, points: Array, runs: int) -> Array:
    """Return the dot product of each query's signs with each point's."""
    queries, points = read_only(queries), read_only(points)
    return _count(queries, queries.view(np.uint32), points, points.view(np.uint32), runs)


@kernel()
def _count(queries: Array, query_words: Array, points: Array, words: Array, runs: int) -> Array:
    products = np.empty((len(queries), len(points)), np.int64)
    for column in range(len(points)):
        signs, filled = words[column], points[column, 4 * runs :]
        for row in range(len(queries)):
            query_signs, query_filled = query_words[row], queries[row, 4 * runs :]
            total = np.int64(0)
            for i in range(runs):
                agreement = _RUN - 2 * np.int64(count_bits(np.uint64(signs[i] ^ query_signs[i])))
                total += agreement if filled[i] & query_filled[i] else 0
            products[row, column] = total
    return products
