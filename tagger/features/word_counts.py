"""Features from how often the training text has each word, in all and in the other case.

Rarity tells the model when to trust spelling over the word itself, and "Bill" beside a common "bill" is less surely a
name than "Okafor" is.
"""

from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array, row_starts
from tagger.data.keys import KeyTable, distinct, find
from tagger.data.stored import Stored
from tagger.data.strings import Strings
from tagger.features.spelling import CASE, KEYS, LOWER, LOWER_CASE, TITLE_CASE, spelling_keys
from tagger.runtime.jit import fixed_kernel

FREQUENCY, OTHER_CASE, COLUMNS = KEYS, KEYS + 1, KEYS + 2
BOUNDARY = np.full((1, COLUMNS), -1, np.int64)
"""These are the attributes of the padding around a sentence."""


class WordCounts(NamedTuple):
    table: KeyTable  # the words in lower case
    bins: Array  # uint8 (words, 3): binned counts in all, in lower case, and with a capital in mid-sentence

    @staticmethod
    def of(words: Strings, numbers: Array, offsets: Array) -> "WordCounts":
        """Count the distinct words, given each token's number among them."""
        keys = spelling_keys(words)
        counts = np.bincount(numbers, minlength=len(words))
        inner = counts - np.bincount(numbers[row_starts(offsets)], minlength=len(words))
        groups, firsts = distinct(keys[:, LOWER].copy())
        bins = [
            np.digitize(np.bincount(groups, counts), [3, 20]),
            np.digitize(np.bincount(groups, counts * (keys[:, CASE] == LOWER_CASE)), [1, 3]),
            np.digitize(np.bincount(groups, inner * (keys[:, CASE] >= TITLE_CASE)), [1, 3]),
        ]
        return WordCounts(KeyTable.of(keys[firsts, LOWER]), np.stack(bins, axis=1).astype(np.uint8))

    def attributes(self, words: Strings) -> Array:
        """Return (words, COLUMNS) with the keys of spelling, and then those of the counts."""
        keys = spelling_keys(words, columns=COLUMNS)
        _add_count_keys(self, keys)
        return keys

    def store(self, stored: Stored) -> None:
        stored.arrays.update(usage=self.table.keys, usage_grades=self.bins)

    @staticmethod
    def restore(stored: Stored) -> "WordCounts":
        table = stored.key_table("usage")
        return WordCounts(table, stored.array("usage_grades", np.uint8, len(table.keys), 3))


@fixed_kernel
def _add_count_keys(word_counts: WordCounts, keys: Array) -> None:
    """Fill the last columns of `keys`, (words, COLUMNS), whose keys of spelling are there already."""
    for i in range(len(keys)):
        word = find(word_counts.table, keys[i, LOWER])
        keys[i, FREQUENCY] = keys[i, OTHER_CASE] = 1
        if word >= 0:
            keys[i, FREQUENCY] += word_counts.bins[word, 0]
            keys[i, OTHER_CASE] += word_counts.bins[word, 2 if keys[i, CASE] == LOWER_CASE else 1]
