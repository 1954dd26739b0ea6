"""A trie of phrases, kept as a hash table of their prefixes, so that a search stops at the first miss."""

from tagger.data.arrays import Array
from tagger.data.keys import KeyTable, distinct, running_keys


def prefix_table(keys: Array, offsets: Array) -> tuple[KeyTable, Array]:
    """Return the table of all the phrases' prefixes, and each whole phrase's number in it.

    Phrase i is `keys[offsets[i]:offsets[i + 1]]`, and none is empty.
    """
    prefixes = running_keys(keys, offsets)
    numbers, firsts = distinct(prefixes)
    return KeyTable.of(prefixes[firsts]), numbers[offsets[1:] - 1]
