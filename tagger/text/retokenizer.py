"""Turning the tokens of a language's rules into a corpus's own words, by splitting some and merging others."""

import numpy as np

from tagger.data.arrays import Array
from tagger.data.characters import DIGIT, LOWER, UPPER, read_point
from tagger.data.keys import KeyTable, find, fingerprint
from tagger.data.sentences import Sentences
from tagger.data.strings import Strings
from tagger.runtime.jit import kernel
from tagger.text.character_classes import class_at, plain_classes
from tagger.text.scanning import SAME_CHUNK, TokenBounds
from tagger.text.tokenisation import Segmenter

_MOST_PARTS = 12
_LONGEST_ELISION = 16  # bytes
_APOSTROPHES = tuple(map(ord, "'’"))


def split_elisions(data: Array, tokens: TokenBounds, elisions: KeyTable) -> TokenBounds:
    """Split each of `elisions` from the front of a longer token."""
    split = TokenBounds.empty(len(data))
    return split.first(_split_elisions(data, tokens, elisions, split))


def merge_longest(data: Array, tokens: TokenBounds, words: KeyTable, widest_gap: int) -> TokenBounds:
    """Merge, in place and from the left, the longest runs of tokens that spell one of `words`."""
    return tokens.first(_merge_longest(data, tokens, words, widest_gap))


def segment(characters: Sentences, segmenter: Segmenter) -> Sentences:
    """Merge characters into words. Whitespace always parts them, and numbers and words with case stay whole."""
    tokens = characters.tokens
    is_start = segmenter.word_starts(characters)
    _correct_starts(tokens.data, tokens.starts, tokens.ends, plain_classes(), is_start)
    is_start[characters.offsets[:-1]] = True
    bounds = np.append(np.flatnonzero(is_start), len(tokens))
    words = Strings(tokens.data, tokens.starts[bounds[:-1]], tokens.ends[bounds[1:] - 1])
    return Sentences(words, np.searchsorted(bounds, characters.offsets), characters.documents)


@kernel
def _split_elisions(data: Array, tokens: TokenBounds, elisions: KeyTable, split: TokenBounds) -> int:
    count = 0
    for t in range(len(tokens.starts)):
        at = split.starts[count] = tokens.starts[t]
        split.gaps[count] = tokens.gaps[t]
        end = tokens.ends[t]
        while at < min(end, split.starts[count] + _LONGEST_ELISION):
            point, at = read_point(data, at)
            if point in _APOSTROPHES and at < end and find(elisions, fingerprint(data, split.starts[count], at)) >= 0:
                split.ends[count] = split.starts[count + 1] = at
                split.gaps[count + 1] = SAME_CHUNK
                count += 1
        split.ends[count] = end
        count += 1
    split.gaps[count] = tokens.gaps[len(tokens.starts)]
    return count


@kernel
def _merge_longest(data: Array, tokens: TokenBounds, words: KeyTable, widest_gap: int) -> int:
    starts, ends, gaps = tokens
    first = count = 0
    while first < len(starts):
        last = first
        for t in range(first + 1, min(first + _MOST_PARTS, len(starts))):
            if gaps[t] > widest_gap:
                break
            if find(words, fingerprint(data, starts[first], ends[t])) >= 0:
                last = t
        starts[count] = starts[first]
        ends[count] = ends[last]
        gaps[count] = gaps[first]
        count += 1
        first = last + 1
    gaps[count] = gaps[len(starts)]
    return count


@kernel
def _correct_starts(
    data: Array,  # uint8 (bytes,)
    starts: Array,  # int64 (characters,)
    ends: Array,  # int64 (characters,)
    classes: Array,  # uint8 (code points,)
    is_start: Array,  # bool (characters,): whether each starts a word
) -> None:
    for t in range(1, len(starts)):
        before = class_at(data, starts[t - 1], classes)
        here = class_at(data, starts[t], classes)
        if starts[t] > ends[t - 1]:
            is_start[t] = True
        elif before == here == DIGIT or (before in (UPPER, LOWER) and here in (UPPER, LOWER)):
            is_start[t] = False
