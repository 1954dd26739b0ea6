"""What each character does under a tokenisation. The kinds differ only in this table."""

from functools import lru_cache

import numpy as np

from tagger.data.arrays import Array
from tagger.data.characters import MARK, SPACE, SYMBOL, UNCASED, characters
from tagger.text.tokenisation import UNSPACED, Tokenisation

APART = SPACE + 1
"""Besides the classes of `characters`: a character that is always a token of its own."""

_HANGUL_TAILS = np.r_[0x1160:0x1200]  # the vowels and final consonants of decomposed syllables
_ACCENTS = np.r_[0x300:0x370, 0x3099:0x309B, 0xFE00:0xFE10, _HANGUL_TAILS]
_UNSPACED_MARKS = [*map(ord, "。！？，、；：")]


@lru_cache(16)
def roles_of(tokenisation: Tokenisation) -> Array:
    roles = characters().classes.copy()
    if tokenisation.kind == "punctuation":
        roles[roles == SYMBOL] = APART
    elif tokenisation.kind != "words":
        roles[roles != SPACE] = APART
    elif tokenisation.lexicon or tokenisation.lang in ("ja", "th", "zh"):
        for first, last in UNSPACED:
            script = roles[first : last + 1]
            script[script == UNCASED] = APART
    roles[_ACCENTS] = MARK
    roles[_UNSPACED_MARKS] = APART
    return roles
