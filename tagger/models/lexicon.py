"""Work is done for each distinct word, not each token, and for the training words it is done once."""

import numpy as np

from tagger.data.arrays import Array
from tagger.data.keys import KeyTable, add, find, fingerprint
from tagger.data.strings import Strings
from tagger.runtime.jit import kernel


class Lexicon:
    """The words whose scores a model keeps ready."""

    def __init__(self, words: Strings) -> None:
        self.table = KeyTable.of(words.keys())

    def look_up(self, tokens: Strings) -> tuple[Array, Strings]:
        """Each token's number, and the distinct words that are not ready, which are numbered -1, -2, ..."""
        count = len(tokens.starts)
        numbers, (starts, ends) = np.empty(count, np.int32), np.empty((2, count), np.int64)
        count = _look_up(
            self.table, KeyTable.empty(count), tokens.data, tokens.starts, tokens.ends, numbers, starts, ends
        )
        return numbers, Strings(tokens.data, starts[:count], ends[:count])


@kernel
def _look_up(
    ready: KeyTable,
    fresh: KeyTable,
    data: Array,
    starts: Array,
    ends: Array,
    numbers: Array,
    fresh_starts: Array,
    fresh_ends: Array,
) -> int:
    count = 0
    for i in range(len(starts)):
        key = fingerprint(data, starts[i], ends[i])
        numbers[i] = find(ready, key)
        if numbers[i] < 0:
            numbers[i] = ~add(fresh, key, count)
            if ~numbers[i] == count:
                fresh_starts[count], fresh_ends[count] = starts[i], ends[i]
                count += 1
    return count
