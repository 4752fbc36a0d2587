"""Alignments on pairs of photos: recall what is known, and guess and align the rest."""

import hashlib
from collections.abc import Sequence

import numpy as np

from featfw import Array, PairCache, Sketches, ordered_map, pieces
from featfw_plugins.copy_detectors.near.alignment import ALIGNMENT, align
from featfw_plugins.copy_detectors.near.matching import guess_transforms
from featfw_plugins.copy_detectors.near.sketch import COLOUR_SIDE, SearchSettings

# The closest look-alikes among the photos that this was set on, drawings of dinosaurs in one pose,
# score up to 0.62. Copies score over 0.8 unless they were edited in several ways at once.
_LEAST_SCORE = 0.68
# The share of one of the pictures that the other must show. It also bounds a group within a pan.
_LEAST_COVERED = 0.6
# A picture with patches cut out keeps this much intact. A letterhead or a toolbar is less.
_LEAST_INTACT = 0.36
# A change of up to this share, which is a window or two, is taken as noise.
_CLEAN_CHANGE = 0.004

# How many sketches are read, and how many pairs are matched or aligned, in one go.
_READ_AT_ONCE, _MATCHED_AT_ONCE, _ALIGNED_AT_ONCE = 1024, 256, 32


def is_link(alignments: Array) -> Array:
    """Return which alignments say that two photos show the same scene from the same place."""
    overlapping = alignments["covered"].max(axis=-1) >= _LEAST_COVERED
    return np.asarray((alignments["score"] >= _LEAST_SCORE) & overlapping)


def is_clean(alignments: Array) -> Array:
    """Return which alignments are links in which nothing has changed."""
    return np.asarray(is_link(alignments) & (alignments["change"] <= _CLEAN_CHANGE))


def is_clean_beside_captions(alignments: Array) -> Array:
    """Return which alignments are links in which nothing has changed, but for any captions."""
    return np.asarray(is_link(alignments) & (alignments["change_beside_captions"] <= _CLEAN_CHANGE))


class Verifier:
    """Compares the *pictures* of a collection: its distinct sketches, numbered by their digests.

    That numbering makes every later step independent of the order of the rows. Only the keypoints
    are held in memory. A `lenient` verifier also links pictures of which much is covered up.
    """

    def __init__(
        self,
        sketches: Sketches,
        settings: SearchSettings,
        jobs: int,
        cache: PairCache | None,
        *,
        lenient: bool,
    ) -> None:
        self._lenient = lenient
        self._sketches, self._settings, self._jobs, self._cache = sketches, settings, jobs, cache
        self._alignments: dict[int, bytes] = {}
        codes = np.empty((len(sketches), settings.keypoints), np.uint64)
        frames = np.empty((*codes.shape, 2, 3), np.int16)
        digests = np.empty(len(sketches), "S16")
        self.colours = np.empty((len(sketches), COLOUR_SIDE**2, 3), np.int16)
        """Each row's mean colours, sorted, so that turning the picture leaves them alone."""
        for piece in pieces(len(sketches), _READ_AT_ONCE):
            fields = settings.unpack(sketches[piece])
            codes[piece], frames[piece] = fields["codes"], fields["frames"]
            self.colours[piece] = np.sort(fields["colours"].reshape(len(fields), -1, 3), axis=1)
            digests[piece] = [hashlib.sha256(sketch.data).digest() for sketch in fields]
        # A sketch without keypoints is flat, and says nothing about where it came from.
        detailed = np.flatnonzero(codes.any(axis=1))
        _, firsts, pictures = np.unique(digests[detailed], return_index=True, return_inverse=True)
        self.rows = detailed[firsts]
        """The first row with each picture."""
        self.pictures = np.full(len(sketches), -1)
        """The picture in each row, or −1 if it is flat."""
        self.pictures[detailed] = pictures
        self.codes, self._frames = codes[self.rows], frames[self.rows]

    def alignments(self, pairs: Array) -> Array:
        """Return the alignment of P×2 pictures. It is made with the lower number first."""
        pairs = np.sort(pairs)
        keys = (pairs @ [len(self.rows), 1]).tolist()
        self._verify(pairs[[key not in self._alignments for key in keys]])
        nothing = bytes(ALIGNMENT.itemsize)
        packed = bytearray().join(self._alignments.get(key, nothing) for key in keys)
        found = np.frombuffer(packed, ALIGNMENT)
        if self._lenient:
            is_intact = found["intact"] >= _LEAST_INTACT
            found["score"][is_intact] = found["score"][is_intact].clip(_LEAST_SCORE)
        return found

    def _verify(self, pairs: Array) -> None:
        """Store the alignments of those pairs that are in the cache, or else have a guess."""
        if self._cache is not None and len(pairs):
            recalled = self._cache.get(self.rows[pairs])
            self._store(pairs, recalled)
            pairs = pairs[[alignment is None for alignment in recalled]]
        if not len(pairs):
            return
        matched = (pairs[piece] for piece in pieces(len(pairs), _MATCHED_AT_ONCE))
        guessed = zip(*ordered_map(self._guess, matched, self._jobs), strict=True)
        pairs, guesses = (np.concatenate(part) for part in guessed)
        # Sketches and the cache are used on this thread only, so neither need be thread-safe.
        for piece in pieces(len(pairs), _READ_AT_ONCE):
            rows = self.rows[pairs[piece]]
            needed, places = np.unique(rows.reshape(-1), return_inverse=True)
            thumbnails = self._settings.unpack(self._sketches[needed])["thumbnail"][places]
            batches = (
                (thumbnails[::2][batch], thumbnails[1::2][batch], guesses[piece][batch])
                for batch in pieces(len(rows), _ALIGNED_AT_ONCE)
            )
            aligned = ordered_map(lambda batch: align(*batch), batches, self._jobs)
            alignments = [alignment.tobytes() for batch in aligned for alignment in batch]
            self._store(pairs[piece], alignments)
            if self._cache is not None:
                self._cache.put(rows, alignments)

    def _guess(self, pairs: Array) -> tuple[Array, Array]:
        return guess_transforms(self.codes, self._frames, pairs)

    def _store(self, pairs: Array, alignments: Sequence[bytes | None]) -> None:
        for key, alignment in zip((pairs @ [len(self.rows), 1]).tolist(), alignments, strict=True):
            if alignment is not None:
                self._alignments[key] = alignment
