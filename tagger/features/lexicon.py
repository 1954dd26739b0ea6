"""Numbering a batch's words, so that work is done for each distinct word, and only once for a training word."""

import numpy as np

from tagger.data.arrays import Array
from tagger.data.keys import KeyTable, add, find_each, fingerprint, prefetch_key
from tagger.data.strings import Strings
from tagger.runtime.jit import fixed_kernel

_AHEAD = 8  # tokens


class Lexicon:
    """A lexicon holds the words whose scores a model has cached."""

    def __init__(self, words: Strings) -> None:
        self.table = KeyTable.of(words.keys())

    def look_up(self, tokens: Strings, met: KeyTable | None = None, met_count: int = 0) -> tuple[Array, Strings]:
        """Return each token's number, and the distinct uncached words, which are numbered -1, -2, ...

        `met` holds the first `met_count` of those from earlier look-ups. It is added to, and only the new are returned.
        """
        count = len(tokens.starts)
        numbers = np.empty(count, np.int32)
        work = np.empty((3, count), np.int64)
        met = met or KeyTable.empty(count)
        count = _look_up(self.table, met, met_count, tokens.data, tokens.starts, tokens.ends, numbers, work)
        return numbers, tokens.sliced(work[1, :count], work[2, :count])


@fixed_kernel
def _look_up(
    cached: KeyTable,
    met: KeyTable,
    met_count: int,
    data: Array,
    starts: Array,
    ends: Array,
    numbers: Array,  # (tokens,)
    work: Array,  # (3, tokens)
) -> int:
    keys, new_starts, new_ends = work[0], work[1], work[2]
    for i in range(len(starts)):  # Separate passes keep branches from holding up the look-ups.
        keys[i] = fingerprint(data, starts[i], ends[i])
    find_each(cached, keys, numbers)
    unknown = new_ends  # Each place is read before it is written.
    unknown_count = 0
    for i in range(len(starts)):
        unknown[unknown_count] = i
        unknown_count += numbers[i] < 0
    count = 0
    for place in range(unknown_count):
        prefetch_key(met, keys[unknown[min(place + _AHEAD, unknown_count - 1)]])
        token = np.uint64(unknown[place])
        number = add(met, keys[token], met_count + count)
        numbers[token] = ~number
        new_starts[count] = starts[token]
        new_ends[count] = ends[token]
        count += number == met_count + count
    return count
