"""Python's lists of lists of str, to and from flat arrays.

Converting through Arrow costs more than tagging does, so these loops call CPython's stable API themselves. They hold
the GIL throughout, and an object is passed as its `id`.
"""

from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from tagger.data.arrays import Array
from tagger.runtime.errors import InputError
from tagger.runtime.jit import gil_kernel, inline
from tagger.runtime.simd import LANES

_PAGE = 4096  # bytes, at least

_word = types.intp
_repeat = types.ExternalFunction("PySequence_Repeat", _word(_word, _word))
_list_size = types.ExternalFunction("PyList_Size", _word(_word))
_list_get = types.ExternalFunction("PyList_GetItem", _word(_word, _word))
_list_set = types.ExternalFunction("PyList_SetItem", types.intc(_word, _word, _word))
_utf8 = types.ExternalFunction("PyUnicode_AsUTF8AndSize", _word(_word, _word))
_keep = types.ExternalFunction("Py_IncRef", types.void(_word))
_pause_collector = types.ExternalFunction("PyGC_Disable", types.intc())
_resume_collector = types.ExternalFunction("PyGC_Enable", types.intc())
_clear_error = types.ExternalFunction("PyErr_Clear", types.void())


@intrinsic
def _copy(typing: Any, target: Any, source: Any, size: Any) -> Any:
    """`memcpy`, which LLVM writes out where the size is a constant."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointers = (builder.inttoptr(address, cgutils.voidptr_t) for address in args[:2])
        cgutils.raw_memcpy(builder, *pointers, args[2], 1)

    return types.void(_word, _word, _word), generate


def measure(rows: Any) -> tuple[list[list[str]], Array]:
    """Any iterable of sequences as a list of lists, with its offsets."""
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
    """The UTF-8 bytes of the `count` strings in measured rows, and the offsets of each string."""
    bounds = np.empty(count + 1, np.int64)
    size = 10 * count + LANES
    while True:
        data = np.empty(size, np.uint8)
        size = _flatten(id(rows), data, bounds)
        if size < 0:
            raise _bad_string(rows, first_row)
        if size <= len(data):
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
    """`values[id]` for each id, as a list for each row. Negative ids count from the end."""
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
    """Return the bytes needed, which are all copied if `data` has room, or -1 for anything but strings."""
    count = size = bounds[0] = 0
    for i in range(_list_size(rows)):
        row = _list_get(rows, i)
        for j in range(min(_list_size(row), len(bounds) - 1 - count)):
            count += 1
            text = _utf8(_list_get(row, j), bounds.ctypes.data + 8 * count)  # writes the length there
            if not text:
                _clear_error()
                return -1
            # A fixed size needs no branch. It reads past the string's end, but never off its page of memory.
            if (bounds[count] <= LANES) & (size + LANES <= len(data)) & (text % _PAGE <= _PAGE - LANES):
                _copy(data.ctypes.data + size, text, LANES)
            elif size + bounds[count] <= len(data):
                _copy(data.ctypes.data + size, text, bounds[count])
            size += bounds[count]
            bounds[count] = size
    return size if count == len(bounds) - 1 else -1


@gil_kernel
def _nest(values: int, usual: int, ids: Array, offsets: Array, rows: int) -> int:
    """Return how many rows were made. The collector would walk them again and again meanwhile, and find nothing."""
    was_collecting = _pause_collector()
    count = _make_rows(values, usual, ids, offsets, rows)
    if was_collecting:
        _resume_collector()
    return count


@inline
def _make_rows(values: int, usual: int, ids: Array, offsets: Array, rows: int) -> int:
    """Rows start out as `usual`, a list of the first value, repeated. With entities that is O, and most of the work."""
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
