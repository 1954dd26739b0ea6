"""Replacements of bytes, and the way back from decoded text to the bytes that it was decoded from."""

from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array, offsets_of
from tagger.data.strings import Strings

Edit = tuple[int, int, str]
"""An edit is a start, an end, and the text that takes their place."""


class Edits(NamedTuple):
    """The bytes `starts[i]:ends[i]` of a buffer become `texts[i]`. Edits are in order and do not overlap."""

    starts: Array
    ends: Array
    texts: Strings

    @staticmethod
    def none() -> "Edits":
        nowhere = np.zeros(0, np.int64)
        return Edits(nowhere, nowhere, Strings(b"", nowhere, nowhere))

    @staticmethod
    def merged(*parts: "Edits") -> "Edits":
        """Return the edits of all the parts in order. Of those at one place, an insertion comes first."""
        starts = np.concatenate([part.starts for part in parts])
        ends = np.concatenate([part.ends for part in parts])
        return Edits(starts, ends, Strings.concat([part.texts for part in parts])).take(np.lexsort((ends, starts)))

    def take(self, which: slice | Array) -> "Edits":
        return Edits(self.starts[which], self.ends[which], self.texts.take(which))

    def apply(self, data: Array | bytes) -> bytes:
        """Return the edited buffer."""
        old = np.frombuffer(data, np.uint8)
        starts = np.zeros(2 * len(self.starts) + 1, np.int64)
        ends = np.full(len(starts), len(old))
        starts[2::2], ends[:-1:2] = self.ends, self.starts
        starts[1::2], ends[1::2] = len(old) + self.texts.starts, len(old) + self.texts.ends
        return Strings(np.concatenate([old, self.texts.data]), starts, ends).packed()[0].tobytes()

    def moved(self, places: Array) -> Array:
        """Return where some places, none of them inside an edit, lie in the edited buffer."""
        growth = offsets_of(self.texts.ends - self.texts.starts - (self.ends - self.starts))
        return places + growth[np.searchsorted(self.starts, places)]

    def apply_to(self, texts: Strings) -> Strings:
        """Return the same slices of the edited buffer."""
        return Strings(self.apply(texts.data), self.moved(texts.starts), self.moved(texts.ends))

    def before(self, later: "Edits") -> "Edits":
        """Return edits of the edited buffer as edits of the original. One that touches a replacement takes it whole.

        Where these edits undo a file's escapes, this leads from the decoded text back to the file.
        """
        if not len(self.starts):
            return later
        growth = offsets_of(self.texts.ends - self.texts.starts - (self.ends - self.starts))
        new_starts, new_ends = self.starts + growth[:-1], self.ends + growth[1:]
        passed = np.searchsorted(new_ends, later.starts, "right")
        starts = np.minimum(later.starts - growth[passed], np.append(self.starts, np.iinfo(np.int64).max)[passed])
        begun = np.searchsorted(new_starts, later.ends)
        ends = np.maximum(later.ends - growth[begun], np.append(0, self.ends)[begun])
        return Edits(starts, ends, later.texts)
