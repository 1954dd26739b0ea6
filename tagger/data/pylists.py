"""This module converts between Python's lists of lists of str and flat arrays.

Converting through Arrow costs more than tagging does, so these loops call CPython's stable API themselves. They hold
the GIL throughout, and an object is passed as its `id`.
"""

from typing import Any

import numpy as np
from numba import types

from tagger.data.arrays import Array
from tagger.runtime.errors import InputError
from tagger.runtime.jit import gil_kernel, inline
from tagger.runtime.numba_internals import c_function
from tagger.runtime.simd import copy_bytes

_SHORT = 16  # bytes

_word = types.intp
_repeat = c_function("PySequence_Repeat", _word(_word, _word))
_list_size = c_function("PyList_Size", _word(_word))
_list_get = c_function("PyList_GetItem", _word(_word, _word))
_list_set = c_function("PyList_SetItem", types.intc(_word, _word, _word))
_utf8 = c_function("PyUnicode_AsUTF8AndSize", _word(_word, _word))
_keep = c_function("Py_IncRef", types.void(_word))
_pause_collector = c_function("PyGC_Disable", types.intc())
_resume_collector = c_function("PyGC_Enable", types.intc())
_clear_error = c_function("PyErr_Clear", types.void())


def measure(rows: Any) -> tuple[list[list[str]], Array]:
    """Return any iterable of sequences as a list of lists, with its offsets."""
    if isinstance(rows, str | bytes) or not (hasattr(rows, "__iter__") or hasattr(rows, "__getitem__")):
        raise InputError("expected a list of sentences, each a list of tokens; for raw text use model.tag(text)")
    rows = list(rows)
    offsets = np.empty(len(rows) + 1, np.int64)
    if not _measure(id(rows), offsets):
        rows = [_as_list(row, number) for number, row in enumerate(rows, 1)]
        _measure(id(rows), offsets)
    return rows, offsets


def _as_list(row: Any, number: int) -> list[str]:
    if isinstance(row, str | bytes | dict | set) or not hasattr(row, "__iter__"):
        raise InputError(
            f"sentence {number} is a {type(row).__name__}, not a list of tokens; "
            "pass [tokens] for one sentence, or use model.tag(text) for raw text"
        )
    return list(row)


def flatten(rows: list[list[str]], count: int, first_row: int = 0) -> tuple[Array, Array]:
    """Return the UTF-8 bytes of the `count` strings in rows that `measure` gave, and the strings' offsets."""
    bounds = np.empty(count + 1, np.int64)
    size = 10 * count + _SHORT
    while True:
        data = np.empty(size + 1, np.uint8)
        size = _flatten(id(rows), data, bounds)
        if size < 0:
            raise _bad_string(rows, first_row)
        if size < len(data):
            return data[:size], bounds


def _bad_string(rows: list[list[str]], first_row: int) -> InputError:
    for number, row in enumerate(rows, first_row + 1):
        for value in row:
            if isinstance(value, dict | list):
                return InputError(
                    f"sentence {number} holds a {type(value).__name__} where a token should be; the models make their "
                    'own features, so pass the words themselves, as in [["Mira", "flew"]]'
                )
            if not isinstance(value, str) or value.encode(errors="replace").decode() != value:
                return InputError(f"sentence {number} holds {value!r}, which is not a valid str")
    return InputError("the sentences changed while they were being read")


def nest(values: list[Any], ids: Array, offsets: Array) -> list[list[Any]]:
    """Return `values[id]` for each id, as a list for each row. Negative ids count from the end."""
    rows: list[Any] = [None] * (len(offsets) - 1)
    usual = values[:1] or [None]
    count = _nest(id(values), id(usual), ids, offsets, id(rows))
    if count < len(rows):
        raise MemoryError if count < 0 else IndexError("an id has no value")
    return rows


@gil_kernel
def _measure(rows: int, offsets: Array) -> bool:
    offsets[0] = 0
    for i in range(len(offsets) - 1):
        size = _list_size(_list_get(rows, i))
        if size < 0:
            _clear_error()
            return False
        offsets[i + 1] = offsets[i] + size
    return True


@gil_kernel
def _flatten(rows: int, data: Array, bounds: Array) -> int:
    """Return the number of bytes, which are all copied if `data` has more room, or -1 for anything but strings."""
    count = size = bounds[0] = 0
    for i in range(_list_size(rows)):
        row = _list_get(rows, i)
        for j in range(min(_list_size(row), len(bounds) - 1 - count)):
            count += 1
            text = _utf8(_list_get(row, j), bounds.ctypes.data + 8 * count)  # This writes the length there.
            if not text:
                _clear_error()
                return -1
            length = bounds[count]
            if size + length < len(data):
                _copy_string(data.ctypes.data + size, text, length)
            size += length
            bounds[count] = size
    return size if count == len(bounds) - 1 else -1


@inline
def _copy_string(target: int, text: int, length: int) -> None:
    """Copy a C string, perhaps with its closing NUL, so `target` needs one byte to spare."""
    if 0 < length <= _SHORT:
        # A fixed number of overlapping pairs takes half the time of `memcpy`, which branches on the length.
        for pair in range(0, _SHORT, 2):
            at = min(pair, length - 1)
            copy_bytes(target + at, text + at, 2)
    else:
        copy_bytes(target, text, length)


@gil_kernel
def _nest(values: int, usual: int, ids: Array, offsets: Array, rows: int) -> int:
    """Return how many rows were made. The collector is paused, since it would walk them again and again for nothing."""
    was_collecting = _pause_collector()
    count = _make_rows(values, usual, ids, offsets, rows)
    if was_collecting:
        _resume_collector()
    return count


@inline
def _make_rows(values: int, usual: int, ids: Array, offsets: Array, rows: int) -> int:
    """Fill in the rows. Each starts as the first value repeated, which with entities is O and most of the work."""
    choices = _list_size(values)
    for i in range(len(offsets) - 1):
        row = _repeat(usual, offsets[i + 1] - offsets[i])
        if not row:
            _clear_error()
            return -1
        _list_set(rows, i, row)
        for t in range(offsets[i], offsets[i + 1]):
            if ids[t] == 0 and choices:
                continue
            value = _list_get(values, ids[t] if ids[t] >= 0 else ids[t] + choices)
            if not value:
                _clear_error()
                return i
            _keep(value)
            _list_set(row, t - offsets[i], value)
    return len(offsets) - 1
