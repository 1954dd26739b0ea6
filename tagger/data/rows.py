"""Tokens and tags share this flat storage, which reads as a list of lists."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np

from tagger.data.arrays import Array, batches, ranges


class Rows(Sequence[Any]):
    """There is a row for each sentence.

    Row i holds the flat elements `offsets[i]:offsets[i + 1]`; `offsets[0]` is 0.
    """

    offsets: Array

    @abstractmethod
    def _select(self, elements: slice | Array, offsets: Array) -> Self: ...

    @abstractmethod
    def to_lists(self) -> list[list[Any]]: ...

    def take(self, rows: slice | Array) -> Self:
        """Return the sentences that a slice or an array of numbers chooses."""
        if isinstance(rows, slice):
            first, last, step = rows.indices(len(self))
            if step == 1:
                offsets = self.offsets[first : max(first, last) + 1]
                return self._select(slice(offsets[0], offsets[-1]), offsets - offsets[0])
        return self._select(*ranges(self.offsets[:-1][rows], self.offsets[1:][rows]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: Any) -> Any:
        return self.take(index) if isinstance(index, slice) else self.take(np.array([index])).to_lists()[0]

    def __iter__(self) -> Iterator[list[Any]]:
        for rows in batches(self.offsets, 1 << 16):
            yield from self.take(rows).to_lists()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rows | list) and self.to_lists() == list(other)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self):,} sentences, {self.offsets[-1]:,} tokens>"
