"""This module keeps many strings as slices of one UTF-8 buffer, so that no token needs a Python object."""

from collections.abc import Iterable
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from tagger.data import pylists
from tagger.data.arrays import Array, offsets_of
from tagger.data.arrow import without_views
from tagger.data.keys import distinct, fingerprint
from tagger.runtime.jit import kernel

if TYPE_CHECKING:
    import pyarrow as pa


class Strings:
    """String i is `data[starts[i]:ends[i]]`. The slices may leave gaps, as the tokens of a text do."""

    __slots__ = ("data", "ends", "starts")

    def __init__(self, data: Array | bytes, starts: Array, ends: Array) -> None:
        # Every source gives one type of array, so that each kernel compiles once.
        self.data: Array = np.frombuffer(data, np.uint8)
        self.data.setflags(write=False)
        self.starts: Array = np.ascontiguousarray(starts, np.int64)
        self.ends: Array = np.ascontiguousarray(ends, np.int64)

    @staticmethod
    def from_packed(data: Array | bytes, bounds: Array) -> "Strings":
        return Strings(data, bounds[:-1], bounds[1:])

    @staticmethod
    def from_list(strings: Iterable[str]) -> "Strings":
        row = list(strings)
        return Strings.from_packed(*pylists.flatten([row], len(row)))

    @staticmethod
    def from_arrow(array: "pa.Array") -> "Strings":
        """Share the bytes of an Arrow array of strings. A null reads as whatever lies under it, usually ""."""
        if not len(array):
            return Strings.from_list([])
        array = array if array.type in ("string", "large_string") else without_views(array).cast("large_string")
        _, bounds, data = array.buffers()
        width = np.dtype(np.int32 if array.type == "string" else np.int64)
        bounds = np.frombuffer(bounds, width, len(array) + 1, width.itemsize * array.offset)
        return Strings.from_packed(data or b"", bounds.astype(np.int64))

    @staticmethod
    def concat(parts: "list[Strings]") -> "Strings":
        packed = [part.packed() for part in parts]
        shifts = accumulate((len(data) for data, _ in packed), initial=0)
        bounds = [
            np.zeros(1, np.int64),
            *(bounds[1:] + shift for (_, bounds), shift in zip(packed, shifts, strict=False)),
        ]
        return Strings.from_packed(np.concatenate([data for data, _ in packed]), np.concatenate(bounds))

    def __reduce__(self) -> tuple[Any, ...]:
        return Strings.from_packed, self.packed()

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, index: int) -> str:
        return self.data[self.starts[index] : self.ends[index]].tobytes().decode()

    def take(self, which: slice | Array) -> "Strings":
        return self.sliced(np.ascontiguousarray(self.starts[which]), np.ascontiguousarray(self.ends[which]))

    def sliced(self, starts: Array, ends: Array) -> "Strings":
        """Return other slices of the same bytes. Both arrays must be contiguous int64, which is not checked."""
        other = object.__new__(Strings)
        other.data, other.starts, other.ends = self.data, starts, ends
        return other

    def packed(self) -> tuple[Array, Array]:
        """Return a copy of the bytes without gaps, and the offsets of the strings in it."""
        bounds = offsets_of(self.ends - self.starts)
        data = np.empty(bounds[-1], np.uint8)
        _pack(self.data, self.starts, bounds, data)
        return data, bounds

    def to_list(self) -> list[str]:
        if len(self) < 16:  # These are too few to be worth packing.
            view = self.data.data
            return [
                str(view[start:end], "utf-8")
                for start, end in zip(self.starts.tolist(), self.ends.tolist(), strict=True)
            ]
        data, bounds = self.packed()
        raw, cuts = data.tobytes(), bounds.tolist()
        return [raw[start:end].decode() for start, end in pairwise(cuts)]

    def to_arrow(self) -> "pa.LargeStringArray":
        import pyarrow as pa

        data, bounds = self.packed()
        return pa.LargeStringArray.from_buffers(len(self), pa.py_buffer(bounds), pa.py_buffer(data))

    def are_utf8(self) -> bool:
        """Return whether strings without gaps are valid UTF-8.

        Checking all the bytes as one is several times as fast.
        """
        import pyarrow as pa

        if not len(self):
            return True
        if not _start_characters(self.data, self.starts, self.ends):
            return False
        bounds = np.array([self.starts[0], self.ends[-1]])
        try:
            pa.LargeStringArray.from_buffers(1, pa.py_buffer(bounds), pa.py_buffer(self.data)).validate(full=True)
        except pa.ArrowInvalid:
            return False
        return True

    def keys(self) -> Array:
        """Return each string's 64-bit fingerprint."""
        keys = np.empty(len(self.starts), np.int64)
        _fingerprints(self.data, self.starts, self.ends, keys)
        return keys

    def distinct(self) -> tuple["Strings", Array]:
        """Return the distinct strings in order of first appearance, and each string's int32 number among them."""
        numbers, firsts = distinct(self.keys())
        return self.take(firsts), numbers


@kernel
def _start_characters(data: Array, starts: Array, ends: Array) -> bool:
    """Return whether each string lies within the data, and does not start in the middle of a character."""
    is_sound = True
    for i in range(len(starts)):
        if not 0 <= starts[i] <= ends[i] <= len(data):
            return False
        is_sound &= starts[i] == ends[i] or data[np.uint64(starts[i])] & 0xC0 != 0x80
    return is_sound


@kernel
def _pack(data: Array, starts: Array, bounds: Array, packed: Array) -> None:
    for i in range(len(starts)):
        for j in range(bounds[i + 1] - bounds[i]):
            packed[bounds[i] + j] = data[starts[i] + j]


@kernel
def _fingerprints(data: Array, starts: Array, ends: Array, keys: Array) -> None:
    for i in range(len(starts)):
        keys[i] = fingerprint(data, starts[i], ends[i])
