"""This module works on ragged data, which is kept as one flat array and the offsets of its rows."""

from itertools import pairwise
from typing import Any

import numpy as np

Array = np.ndarray[Any, np.dtype[Any]]


def offsets_of(lengths: Array | list[int]) -> Array:
    """Return the offsets of rows of these lengths, so that row i of the flat array is `offsets[i]:offsets[i + 1]`."""
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.add.accumulate(lengths, dtype=np.int64, out=offsets[1:])
    return offsets


def join_offsets(parts: list[Array]) -> Array:
    """Return the offsets of several ragged arrays put end to end."""
    return offsets_of(np.concatenate([np.diff(offsets) for offsets in parts]))


def ranges(starts: Array, ends: Array) -> tuple[Array, Array]:
    """Return every index from each start up to its end in one flat array, and the offsets of those runs."""
    lengths = ends - starts
    offsets = offsets_of(lengths)
    return (starts - offsets[:-1]).repeat(lengths) + np.arange(offsets[-1]), offsets


def row_of(offsets: Array) -> Array:
    """Return the row that holds each flat element."""
    return np.arange(len(offsets) - 1).repeat(np.subtract(offsets[1:], offsets[:-1]))


def row_starts(offsets: Array) -> Array:
    """Return the first flat element of each row that has any."""
    return offsets[:-1][np.diff(offsets) > 0]


def run_offsets(values: Array) -> Array:
    """Return the offsets of the runs of equal values."""
    starts = np.flatnonzero(values[1:] != values[:-1]) + 1
    return np.concatenate([[0], starts, [len(values)]]) if len(values) else np.zeros(1, np.int64)


def batches(offsets: Array, size: int) -> list[slice]:
    """Return runs of whole rows with about `size` elements each. There is always at least one run."""
    rows = len(offsets) - 1
    if offsets[-1] <= size:
        return [slice(0, rows)]
    cuts = np.searchsorted(offsets, np.linspace(0, offsets[-1], -(-offsets[-1] // size) + 1)[1:-1])
    return [slice(first, last) for first, last in pairwise(sorted({0, *cuts.tolist(), rows}))]
