"""A word's vector is the sum of some rows of a table, divided by the root of their number."""

import math
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.runtime.jit import inline
from tagger.runtime.simd import prefetch

LONGEST_WORD = 48
"""Only this many characters of a word are read."""


class QuantisedRows(NamedTuple):
    values: Array
    """(rows, dimensions): int8, or float32 where nothing has been rounded."""
    step: float
    """A stored value of 1 stands for this number."""


@inline
def prefetch_row(table: QuantisedRows, row: int) -> None:
    width = table.values.shape[1]
    for at in range(0, width + 1, 64):  # A row need not start on a cache line.
        prefetch(table.values, row * width + at)


@inline
def add_word(table: QuantisedRows, rows: Array, vector: Array) -> None:
    """Add the word whose pieces are these `rows` to `vector`, (dimensions,)."""
    for row in rows:
        prefetch_row(table, row)
    for row in rows:
        values, weight = table.values[row], np.float32(table.step / math.sqrt(len(rows)))
        for i in range(len(vector)):
            vector[i] += weight * np.float32(values[i])
