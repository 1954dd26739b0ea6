"""This module keeps a tag for each token, as a number."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np

from tagger.data import pylists
from tagger.data.arrays import Array, join_offsets
from tagger.data.rows import Rows
from tagger.data.strings import Strings
from tagger.runtime.jit import kernel
from tagger.runtime.simd import LANES, load_lanes, short_loop, store_lanes

if TYPE_CHECKING:
    import pyarrow as pa

UNLABELLED = -1
_MOST_BYTES = 1 << 28


@dataclass(eq=False, repr=False)
class Tags(Rows):
    names: list[str]
    ids: Array
    """(tokens,) int32. This is each token's place in `names`, or UNLABELLED, which reads as None."""
    offsets: Array

    @staticmethod
    def concat(parts: "list[Tags]") -> "Tags":
        if len(parts) == 1:
            return parts[0]
        names = list(dict.fromkeys(name for part in parts for name in part.names))
        ids = np.concatenate([part.numbered_as(names).ids for part in parts])
        return Tags(names, ids, join_offsets([part.offsets for part in parts]))

    def numbered_as(self, names: Sequence[str]) -> "Tags":
        """Return the same tags with ids into `names`. A tag that is not among them becomes UNLABELLED."""
        if list(names) == self.names:
            return self
        return Tags(list(names), _renumbering(tuple(self.names), tuple(names))[self.ids], self.offsets)

    def _select(self, elements: slice | Array, offsets: Array) -> "Tags":
        return Tags(self.names, self.ids[elements], offsets)

    def to_lists(self) -> list[list[Any]]:
        return pylists.nest([*self.names, None], self.ids, self.offsets)

    def to_arrow(self) -> "pa.ListArray":
        import pyarrow as pa

        names = Strings.from_list(self.names)
        size = len(self.ids) * int((names.ends - names.starts).max(initial=0)) + LANES
        if size < _MOST_BYTES and self.ids.min(initial=0) != UNLABELLED:  # A loop of our own is then far faster.
            bounds = np.empty(len(self.ids) + 1, np.int32)
            data = np.empty(size, np.uint8)
            padded = np.append(names.data, np.zeros(LANES, np.uint8))
            _write_names(padded, names.starts, names.ends, self.ids, bounds, data)
            buffers = map(pa.py_buffer, (bounds, data[: bounds[-1]].copy()))
            tags = pa.StringArray.from_buffers(len(self.ids), *buffers)
        else:
            tags = pa.array(self.names, pa.string()).take(pa.array(self.ids, mask=self.ids == UNLABELLED))
        return pa.ListArray.from_arrays(pa.array(self.offsets, pa.int32()), tags)


@lru_cache(64)
def _renumbering(old: tuple[str, ...], new: tuple[str, ...]) -> Array:
    """Return each old tag's place among the new, as (old + 1,). The last is for an unlabelled token."""
    place = {name: i for i, name in enumerate(new)}
    return np.array([*(place.get(name, UNLABELLED) for name in old), UNLABELLED], np.int32)


@kernel
def _write_names(names: Array, starts: Array, ends: Array, ids: Array, bounds: Array, data: Array) -> None:
    """Pack the name of each id into `data`. It and `names` are bytes with room at the end for a vector."""
    at = bounds[0] = 0
    for i in range(len(ids)):
        start, end = starts[np.uint32(ids[i])], ends[np.uint32(ids[i])]
        for done in range(0, end - start, LANES):
            short_loop()
            store_lanes(data, at + done, load_lanes(names, start + done))
        at = bounds[i + 1] = at + end - start
