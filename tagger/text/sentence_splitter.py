"""The sentence splitter, which groups tokens into sentences by their punctuation and the gaps between them."""

from functools import lru_cache

import numpy as np

from tagger.choices import Lines
from tagger.data.arrays import Array
from tagger.runtime.errors import InputError
from tagger.runtime.jit import kernel
from tagger.text.addresses import find_address_lines
from tagger.text.character_classes import plain_classes
from tagger.text.line_wraps import find_wraps
from tagger.text.scanning import BLANK, LINE, PARAGRAPH, TAB, TokenBounds
from tagger.text.sentence_ends import find_sentence_ends, mark_table
from tagger.text.spacy_rules import spacy_rules_for
from tagger.text.tokenisation import Tokenisation
from tagger.text.word_lists import ABBREVIATION, WordLists, word_keys

LONGEST_SENTENCE = 1000  # tokens, besides spaces


class SentenceSplitter:
    def __init__(self, tokenisation: Tokenisation, lines: str) -> None:
        if lines not in tuple(Lines):
            raise InputError(f"lines must be one of {', '.join(Lines)}, not {lines!r}")
        self._by_line = lines == "sentences"
        self._always_wraps = lines == "wrapped"
        self._whole_addresses = tokenisation.whole_addresses
        self.certain_gap = LINE if self._by_line else PARAGRAPH
        """The text on one side of so wide a gap has no bearing on the sentences of the other."""
        self._marks = mark_table(tokenisation.stops)
        keys = dict(spacy_rules_for(tokenisation).keys_by_flag)
        keys[ABBREVIATION] = np.append(keys[ABBREVIATION], word_keys(tokenisation.abbreviations.split()))
        self._lists = WordLists.of(keys)

    def find_sentences(self, data: Array, tokens: TokenBounds, first: int, last: int) -> Array:
        """Return the offsets of the sentences from token `first` that end by token `last`.

        The gap of a line break that only wraps becomes BLANK.
        """
        gaps = tokens.gaps
        if self._by_line:
            is_end = np.zeros(len(gaps), np.bool_)
        else:
            is_end, has_lines = find_sentence_ends(data, tokens, plain_classes(), self._marks, self._lists)
            if has_lines and self._always_wraps:
                gaps[gaps == LINE] = BLANK
            elif has_lines:
                gaps[find_wraps(data, tokens, plain_classes(), is_end, self._lists)] = BLANK
            if has_lines and self._whole_addresses:
                _join_addresses(data, tokens, is_end)
        offsets = np.empty(len(gaps), np.int64)
        return offsets[: _find_offsets(is_end, gaps, LINE if self._by_line else TAB, first, last, offsets)]


@lru_cache(16)
def sentence_splitter_for(tokenisation: Tokenisation, lines: str) -> SentenceSplitter:
    return SentenceSplitter(tokenisation, lines)


def _join_addresses(data: Array, tokens: TokenBounds, is_end: Array) -> None:
    """Let no sentence end inside what may be a postal address. `is_end` is (tokens + 1,)."""
    for start, end in find_address_lines(data.tobytes()):
        inside = slice(*tokens.starts.searchsorted([start + 1, end]))
        gaps = tokens.gaps[inside]
        gaps[(gaps == LINE) | (gaps == TAB)] = BLANK
        is_end[inside] = False


@kernel
def _find_offsets(
    is_end: Array,  # bool (tokens + 1,)
    gaps: Array,  # uint8 (tokens + 1,)
    ending_gap: int,  # the narrowest that ends a sentence
    first: int,
    last: int,
    offsets: Array,  # int64 (tokens + 1,)
) -> int:
    """Fill in the sentences' offsets, and return how many there are."""
    offsets[0] = first
    count = 1
    for t in range(first + 1, last + 1):
        if is_end[t] or gaps[t] >= ending_gap:
            offsets[count] = t
            count += 1
        elif t - offsets[count - 1] == LONGEST_SENTENCE:
            space = t
            while space > offsets[count - 1] and gaps[space] < BLANK:
                space -= 1
            offsets[count] = space if space > offsets[count - 1] else t
            count += 1
    return count
