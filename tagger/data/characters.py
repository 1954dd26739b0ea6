"""This module gives kernels what they need of Unicode: UTF-8, and each code point's class and other case."""

import hashlib
import unicodedata
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.runtime.cache import cached
from tagger.runtime.jit import inline
from tagger.runtime.simd import eight_bytes

SYMBOL, UPPER, LOWER, UNCASED, DIGIT, MARK, SPACE = range(7)
"""UNCASED is a letter without case, MARK combines with what precedes it, and SYMBOL is all the rest."""

_IDEOGRAPH = 0x20000  # This stands for every later code point, since nearly all that are assigned are ideographs.


class Characters(NamedTuple):
    """These tables are indexed by code point. Adding a shift to a code point gives its other case."""

    classes: Array
    lower_shifts: Array
    upper_shifts: Array


@cache
def characters() -> Characters:
    source = hashlib.sha256(Path(__file__).read_bytes()).hexdigest()[:16]
    return cached(f"characters-{unicodedata.unidata_version}-{source}", _read_characters)


def _read_characters() -> Characters:
    points = np.arange(_IDEOGRAPH + 1, dtype=np.uint32)
    letters = points.view("U1")
    classes = np.full(len(points), SYMBOL, np.uint8)
    classes[np.strings.isalpha(letters)] = UNCASED
    classes[np.strings.islower(letters) & (classes == UNCASED)] = LOWER
    classes[np.strings.isupper(letters) & (classes == UNCASED)] = UPPER
    classes[np.strings.isdecimal(letters)] = DIGIT
    classes[np.strings.isspace(letters)] = SPACE
    rest = np.flatnonzero(classes == SYMBOL).tolist()
    classes[[point for point in rest if unicodedata.category(chr(point))[0] == "M"]] = MARK
    shifts, capitals = np.zeros(len(points), np.int32), np.flatnonzero(classes == UPPER).tolist()
    shifts[capitals] = [ord(chr(point).lower()[0]) - point for point in capitals]
    small, first = np.unique(capitals + shifts[capitals], return_index=True)
    back = np.zeros_like(shifts)
    back[small] = -shifts[capitals][first]
    return Characters(classes, shifts, back)


@inline
def class_of(table: Characters, point: int) -> int:
    return table.classes[min(point, _IDEOGRAPH)]


@inline
def lower(table: Characters, point: int) -> int:
    return point + table.lower_shifts[min(point, _IDEOGRAPH)]


@inline
def upper(table: Characters, point: int) -> int:
    return point + table.upper_shifts[min(point, _IDEOGRAPH)]


@inline
def is_surely_latin(data: Array, start: int, end: int) -> bool:
    """Return True only if all code points in `data[start:end]` are under U+0200. Long strings always give False."""
    if not end - start <= 16 <= len(data) - start:
        return False
    return not (_from_0xc8(eight_bytes(data, start)) | _from_0xc8(eight_bytes(data, start + 8)))


@inline
def _from_0xc8(eight: int) -> int:
    """Return 0 unless one of eight bytes is 0xC8 or more, with its top two bits and one of the next three set."""
    return eight >> 7 & eight >> 6 & (eight >> 5 | eight >> 4 | eight >> 3) & 0x0101010101010101


@inline
def read_point(data: Array, at: int) -> tuple[int, int]:
    """Return the code point that starts at `data[at]` in valid UTF-8, and where the next one starts."""
    point = data[at] + 0
    if point < 0x80:
        return point, at + 1
    size = 2 if point < 0xE0 else 3 if point < 0xF0 else 4
    point &= 0x7F >> size
    for i in range(1, size):
        point = point << 6 | data[at + i] & 0x3F
    return point, at + size
