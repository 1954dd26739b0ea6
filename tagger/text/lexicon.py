"""Words in languages whose spaces do not mark them: the longest match among those of the training corpus."""

from functools import lru_cache

from tagger.data.arrays import Array
from tagger.data.keys import KeyTable, find, fingerprint
from tagger.runtime.jit import kernel
from tagger.text.rulebook import keys_of
from tagger.text.tokens import BLANK, Tokens

_MOST_PARTS = 12


def join_words(data: Array, tokens: Tokens, lexicon: str) -> Tokens:
    """Join, in place, the runs of tokens that spell a word of `lexicon`, which has one on each line."""
    count = _join(data, tokens, _table(lexicon))
    return Tokens(tokens.starts[:count], tokens.ends[:count], tokens.gaps[: count + 1])


@lru_cache(8)
def _table(lexicon: str) -> KeyTable:
    return KeyTable.of(keys_of(lexicon.split("\n")))


@kernel
def _join(data: Array, tokens: Tokens, words: KeyTable) -> int:
    starts, ends, gaps = tokens
    first = count = 0
    while first < len(starts):
        last = first
        for t in range(first + 1, min(first + _MOST_PARTS, len(starts))):
            if gaps[t] > BLANK:
                break
            if find(words, fingerprint(data, starts[first], ends[t])) >= 0:
                last = t
        starts[count], ends[count], gaps[count] = starts[first], ends[last], gaps[first]
        first, count = last + 1, count + 1
    gaps[count] = gaps[len(starts)]
    return count
