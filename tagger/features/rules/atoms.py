"""Text as atoms: runs of letters, runs of digits, and single other characters, each with a key that ignores case.

Two spellings of a name have the same atoms, however a tokeniser or a line break parts them.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array, ranges
from tagger.data.characters import DIGIT, LOWER, MARK, SPACE, UNCASED, UPPER, Characters, characters, lower
from tagger.data.keys import row_keys
from tagger.data.strings import Strings
from tagger.features.spelling import extend, normalised
from tagger.runtime.jit import kernel
from tagger.text.character_classes import APART, class_at, plain_classes, read_class
from tagger.text.tokenisation import UNSPACED_SCRIPTS

_HANGUL = [(0x1100, 0x115F), (0xAC00, 0xD7A3)]  # whose particles follow a name with no space
_SHARP_S, _FINAL_SIGMA, _SIGMA, _S = map(ord, "ßςσs")
_CONTINUES = sum(1 << 8 * a + b for a, b in [(LOWER, LOWER), (UPPER, LOWER), (UPPER, UPPER), (DIGIT, DIGIT)])
"""This has a bit for each pair of classes that stand side by side in one atom."""


class Atoms(NamedTuple):
    texts: Strings
    keys: Array
    offsets: Array
    """The atoms of text i are `offsets[i]:offsets[i + 1]`."""

    @staticmethod
    def of(texts: Strings, by_case: bool = False) -> "Atoms":
        """Cut texts into atoms. With `by_case`, a capital after a small letter starts one, as in miraNovak."""
        atoms, is_plain = _atoms(texts, by_case)
        if len(others := np.flatnonzero(~is_plain)):
            spellings, numbers = atoms.texts.take(others).distinct()
            settled, _ = _atoms(normalised(spellings), by_case)
            atoms.keys[others] = settled.keys.take(settled.offsets[:-1], mode="clip")[numbers]
        return atoms

    def keys_of_runs(self, firsts: Array, stops: Array) -> Array:
        """Return a key for the atoms of each run of texts, or 0 if it has none."""
        atoms, offsets = ranges(self.offsets[firsts], self.offsets[stops])
        return row_keys(self.keys[atoms], offsets)

    def keys_of_texts(self) -> Array:
        return row_keys(self.keys, self.offsets)


def first_classes(texts: Strings) -> Array:
    """Return the class of each text's first character, or SYMBOL for an empty text."""
    classes = np.zeros(len(texts), np.uint8)
    _read_firsts(texts.data, texts.starts, texts.ends, characters().classes, classes)
    return classes


@kernel
def _read_firsts(data: Array, starts: Array, ends: Array, classes: Array, firsts: Array) -> None:
    for i in range(len(starts)):
        if starts[i] < ends[i]:
            firsts[i] = class_at(data, starts[i], classes)


def _atoms(texts: Strings, by_case: bool) -> tuple[Atoms, Array]:
    """Return the atoms with the keys of their own spellings, and whether each is ASCII, and so in normal form."""
    room = (texts.ends - texts.starts).sum() + 1
    columns = (*(np.empty(room, np.int64) for _ in range(3)), np.empty(room, bool))
    offsets = np.zeros(len(texts) + 1, np.int64)
    _cut(texts.data, texts.starts, texts.ends, atom_classes(by_case), characters(), columns, offsets)
    starts, ends, keys, is_plain = (column[: offsets[-1]] for column in columns)
    return Atoms(Strings(texts.data, starts, ends), keys, offsets), is_plain


@cache
def atom_classes(by_case: bool = False) -> Array:
    """Return the class of each code point. A letter is LOWER, or APART in a script that has no spaces."""
    plain = plain_classes()
    classes = np.where(plain == APART, 0, plain).astype(np.uint8)
    for first, last in *UNSPACED_SCRIPTS, *_HANGUL:
        script = classes[first : last + 1]
        script[script == UNCASED] = APART
    classes[np.isin(classes, (UNCASED,) if by_case else (UPPER, UNCASED))] = LOWER
    return classes


@kernel
def _cut(
    data: Array,  # uint8 (bytes,)
    firsts: Array,  # int64 (texts,)
    stops: Array,  # int64 (texts,)
    classes: Array,  # uint8 (code points,)
    table: Characters,
    columns: tuple[Array, ...],  # (bytes + 1,) each
    offsets: Array,  # int64 (texts + 1,)
) -> None:
    """Write each atom's start, end, key and whether it is ASCII into `columns`, and the texts' `offsets` among them.

    A branch at each atom's end would be mispredicted, so every character is written, and a space past the last atom.
    """
    starts, ends, keys, is_plain = columns
    count = np.uint64(0)
    for i in range(len(firsts)):
        at = firsts[i]
        before = SPACE
        key = 0
        plain = True
        while at < stops[i]:
            point, after = data[np.uint64(at)] + 0, at + 1
            if point < 0x80:
                kind = classes[np.uint64(point)]
                folded = point + table.lower_shifts[np.uint64(point)]
            else:
                point, kind, after = read_class(data, at, classes)
                folded = lower(table, point)
            is_mark = (kind == MARK) & (before != SPACE)
            continues = is_mark | (_CONTINUES >> 8 * before + kind & 1 != 0)
            starts[count] = at
            key *= continues
            plain = (plain | (not continues)) & (point < 0x80)
            if folded == _SHARP_S:
                key = extend(key, _S)
                folded = _S
            key = extend(key, _SIGMA if folded == _FINAL_SIGMA else folded)
            place = count - np.uint64(continues)
            ends[place] = after
            keys[place] = key
            is_plain[place] = plain
            count = place + np.uint64(kind != SPACE)
            before = before if is_mark else kind
            at = after
        offsets[i + 1] = count
