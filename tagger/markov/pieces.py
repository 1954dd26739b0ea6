"""Sequences are shared out among threads: short ones in batches, and a long one in pieces that overlap."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array, batches

_MARGINS_IN_A_PIECE = 64


class Piece(NamedTuple):
    sequences: slice
    samples: slice
    """The piece gives the results for these samples."""
    window: slice
    """It reads these samples: its own, and a margin on each side where a sequence was cut."""
    offsets: Array
    """These are the sequences' offsets within the window."""

    @property
    def inner(self) -> slice:
        """Return `samples`, counted from the start of the window."""
        return slice(self.samples.start - self.window.start, self.samples.stop - self.window.start)


def cut(offsets: Array, size: int, margin: int) -> list[Piece]:
    """Return pieces of about `size` samples, or more where margins would take much of that. A margin of 0 cuts none."""
    length = _MARGINS_IN_A_PIECE * margin
    long = np.flatnonzero(np.diff(offsets) >= 2 * length) if margin else np.empty(0, np.int64)
    edges = {*(batch.start for batch in batches(offsets, size)), *long.tolist(), *(long + 1).tolist(), len(offsets) - 1}
    pieces = []
    for first, last in pairwise(sorted(edges)):
        start, stop = int(offsets[first]), int(offsets[last])
        count = max((stop - start) // length, 1) if margin and last - first == 1 else 1
        if count >= 8 and length <= 2 * size:  # With few states a piece is so quick that threads queue for the GIL.
            count //= 2
        for left, right in pairwise(start + (stop - start) * i // count for i in range(count + 1)):
            window = slice(max(left - margin, start), min(right + margin, stop))
            within = offsets[first : last + 1].clip(window.start, window.stop) - window.start
            pieces.append(Piece(slice(first, last), slice(left, right), window, within))
    return pieces
