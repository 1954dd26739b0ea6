"""This module builds text from columns of strings, without a Python object for each."""

import json
from functools import cache

import numpy as np

from tagger.data.arrays import Array, offsets_of
from tagger.data.strings import Strings
from tagger.data.tags import Tags
from tagger.runtime.jit import kernel

_JSON_ESCAPES = {chr(byte): json.dumps(chr(byte))[1:-1] for byte in (*range(32), *b'"\\')}


def join(*parts: Strings | str) -> Strings:
    """Concatenate row by row. A str stands in every row, and at least one part must be Strings."""
    columns = [part if isinstance(part, Strings) else _constant(part) for part in parts]
    sizes = np.zeros(next(len(part) for part in parts if isinstance(part, Strings)), np.int64)
    for column in columns:
        sizes += column.ends - column.starts
    bounds = offsets_of(sizes)
    data, cursors = np.empty(bounds[-1], np.uint8), bounds[:-1].copy()
    for column in columns:
        _append(column.data, column.starts, column.ends, data, cursors)
    return Strings.from_packed(data, bounds)


def join_rows(strings: Strings, offsets: Array, separator: str = "") -> Strings:
    """Return one string for each run `strings[offsets[i]:offsets[i + 1]]`."""
    joined = join(strings, separator)
    bounds = np.append(joined.starts, len(joined.data))[offsets]
    return Strings(joined.data, bounds[:-1], np.maximum(bounds[1:] - len(separator.encode()), bounds[:-1]))


def to_bytes(*parts: Strings | str) -> bytes:
    """Return all the rows of `join`, one after another."""
    return join(*parts).data.tobytes()


def replace_ascii(strings: Strings, replacements: dict[str, str]) -> Strings:
    """Spell some ASCII characters another way."""
    changed, table, bounds = _replacement_table(tuple(replacements.items()))
    cuts, data = np.zeros(len(strings) + 1, np.int64), np.empty(0, np.uint8)
    if _replace(strings.data, strings.starts, strings.ends, changed, table, bounds, cuts, data):
        data = np.empty(cuts[-1], np.uint8)
        _replace(strings.data, strings.starts, strings.ends, changed, table, bounds, cuts, data)
        return Strings.from_packed(data, cuts)
    return strings


@cache
def _replacement_table(replacements: tuple[tuple[str, str], ...]) -> tuple[Array, Array, Array]:
    """Return whether each byte is replaced, (256,), and the new spellings with their bounds, (257,)."""
    spellings = {ord(old): new.encode() for old, new in replacements}
    table = [spellings.get(byte, b"") for byte in range(256)]
    changed = np.isin(np.arange(256), list(spellings))
    return changed, np.frombuffer(b"".join(table), np.uint8), offsets_of([*map(len, table)])


def json_escaped(strings: Strings) -> Strings:
    """Return each string as it would stand between the quotes in JSON."""
    return replace_ascii(strings, _JSON_ESCAPES)


def json_lists(items: Strings, offsets: Array) -> Strings:
    """Return a JSON list for each run of items, which are JSON already."""
    return join("[", join_rows(items, offsets, ", "), "]")


def json_strings(strings: Strings) -> Strings:
    return join('"', json_escaped(strings), '"')


def json_tags(tags: Tags) -> Strings:
    return choose([json.dumps(name, ensure_ascii=False) for name in (*tags.names, None)], tags.ids)


def choose(values: list[str], ids: Array) -> Strings:
    """Return `values[id]` for each id. Negative ids count from the end."""
    return Strings.from_list(values).take(ids)


def positions(offsets: Array) -> Strings:
    """Return each token's number in its sentence, from 1."""
    lengths = np.diff(offsets)
    places = np.arange(offsets[-1]) - np.repeat(offsets[:-1], lengths)
    return choose([str(number + 1) for number in range(lengths.max(initial=0))], places)


def _constant(text: str) -> Strings:
    data = text.encode()
    return Strings.from_packed(data, np.array([0, len(data)]))


@kernel
def _append(source: Array, starts: Array, ends: Array, data: Array, cursors: Array) -> None:
    """Copy string i, or the only string, to `cursors[i]`, and move that on."""
    for row in range(len(cursors)):
        start, end = starts[min(row, len(starts) - 1)], ends[min(row, len(starts) - 1)]
        shift = cursors[row] - start
        cursors[row] = shift + end
        while start < end:
            data[np.uint64(shift + start)] = source[np.uint64(start)]
            start += 1


@kernel
def _replace(
    source: Array, starts: Array, ends: Array, changed: Array, table: Array, bounds: Array, cuts: Array, data: Array
) -> bool:
    """Fill in the offsets of the new strings, and their bytes unless `data` is empty. Return whether any differs."""
    size, differs = 0, False
    for row in range(len(starts)):
        for at in range(starts[row], ends[row]):
            byte = source[np.uint64(at)]
            if changed[byte]:
                differs = True
                for i in range(bounds[byte], bounds[byte + 1]):
                    if len(data):
                        data[size] = table[i]
                    size += 1
            else:
                if len(data):
                    data[np.uint64(size)] = byte
                size += 1
        cuts[row + 1] = size
    return differs
