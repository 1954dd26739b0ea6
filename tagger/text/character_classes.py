"""The class of each character under a tokenisation. The kinds of tokenisation differ only in this table."""

from functools import cache

import numpy as np

from tagger.data.arrays import Array
from tagger.data.characters import MARK, SPACE, SYMBOL, UNCASED, characters, read_point
from tagger.runtime.jit import inline
from tagger.text.tokenisation import UNSPACED_SCRIPTS, Tokenisation

APART = SPACE + 1
"""A character of this class, which `characters` lacks, is always a token of its own."""

_HANGUL_TAILS = np.r_[0x1160:0x1200]  # the vowels and final consonants of decomposed syllables
_ACCENTS = np.r_[0x300:0x370, 0x3099:0x309B, 0xFE00:0xFE10, _HANGUL_TAILS]
_UNSPACED_MARKS = "。！？，、；："


def classes_under(tokenisation: Tokenisation) -> Array:
    """Return the classes as uint8 (code points,). The last stands for all later code points."""
    classes = characters().classes.copy()
    if not tokenisation.spaced:
        classes[classes != SPACE] = APART
    elif tokenisation.kind == "punctuation":
        classes[classes == SYMBOL] = APART
    elif tokenisation.lexicon or tokenisation.lang in ("ja", "th", "zh"):
        for first, last in UNSPACED_SCRIPTS:
            script = classes[first : last + 1]
            script[script == UNCASED] = APART
    classes[_ACCENTS] = MARK
    classes[[*map(ord, _UNSPACED_MARKS + tokenisation.punctuation)]] = APART
    return classes


@cache
def plain_classes() -> Array:
    """Return the classes by which sentences are split, whatever the tokenisation."""
    return classes_under(Tokenisation())


@inline
def read_class(data: Array, at: int, classes: Array) -> tuple[int, int, int]:
    """Return the code point at `data[at]`, its class, and where the next one starts."""
    point, after = read_point(data, at)
    return point, classes[min(point, len(classes) - 1)], after


@inline
def class_at(data: Array, at: int, classes: Array) -> int:
    return read_class(data, at, classes)[1]


@inline
def step_back(data: Array, at: int) -> int:
    """Return where the character before `data[at]` starts."""
    at -= 1
    while data[at] & 0xC0 == 0x80:
        at -= 1
    return at
