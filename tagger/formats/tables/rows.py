"""Delimited text as rows of cells that know their places in it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array, offsets_of, ranges, row_of
from tagger.data.strings import Strings
from tagger.runtime.errors import InputError
from tagger.runtime.jit import inline, kernel

NO_DELIMITER = "\0"
"""No text holds this character, so it serves as the delimiter of a single column."""
PLAIN, QUOTED, STRAY_QUOTE = range(3)
"""These say how a cell is written. A stray quote opens a cell that it does not enclose, and is part of the text."""
LONGEST_ROW = 1 << 26  # bytes
_LF, _CR, _SPACE, _QUOTE = b'\n\r "'


class Dialect(NamedTuple):
    delimiter: str
    skips_spaces: bool = False
    """Whether the spaces after a delimiter are padding, as people type them."""


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass
class Rows:
    """Row i has the cells `offsets[i]:offsets[i + 1]`, at least one, and stands on line `lines[i]`."""

    cells: Strings
    offsets: Array
    lines: Array

    @staticmethod
    def from_list(rows: list[Row]) -> "Rows":
        cells = [row.cells or [""] for row in rows]
        lines = np.array([row.line for row in rows], np.int64)
        return Rows(Strings.from_list(chain.from_iterable(cells)), offsets_of([*map(len, cells)]), lines)

    def to_list(self, rows: Array) -> list[Row]:
        indices, offsets = ranges(self.offsets[rows], self.offsets[1:][rows])
        cells = self.cells.take(indices).to_list()
        bounds = pairwise(offsets.tolist())
        return [
            Row(line, cells[start:end]) for line, (start, end) in zip(self.lines[rows].tolist(), bounds, strict=True)
        ]

    def column(self, number: int, rows: Array) -> Strings:
        """Return the cells of one column, counted from 0. A row that is too short gives an empty one."""
        at = self.offsets[rows] + number
        last = self.offsets[1:][rows] - 1
        if (at <= last).all():
            return self.cells.take(at)
        cells = self.cells.take(np.minimum(at, last))
        return Strings(cells.data, np.where(at <= last, cells.starts, cells.ends), cells.ends)

    def width(self, rows: Array) -> Array:
        return self.offsets[1:][rows] - self.offsets[rows]

    def filled_cells(self) -> tuple[Array, Array, Array]:
        """Return the index, the row and the column of each cell that is not blank."""
        is_filled = np.empty(len(self.cells), bool)
        _mark_filled(self.cells.data, self.cells.starts, self.cells.ends, is_filled)
        indices = np.flatnonzero(is_filled)
        rows = row_of(self.offsets)[indices]
        return indices, rows, indices - self.offsets[rows]

    def filled_rows(self) -> Array:
        return np.flatnonzero(np.bincount(self.filled_cells()[1]))

    def matching(self, cells: list[str], rows: Array) -> Array:
        """Return those of the rows that start with these cells."""
        for number, key in enumerate(Strings.from_list(cells).keys()):
            rows = rows[self.column(number, rows).keys() == key]
        return rows


@dataclass
class DelimitedRows(Rows):
    """These are whole rows of a text, each numbered by the line on which it starts."""

    written: Strings
    """Each cell inside its quotes, as a slice of a buffer that has every byte of these rows."""
    quoting: Array
    """(cells,): PLAIN, QUOTED or STRAY_QUOTE."""
    next_line: int


def split_cells(text: bytes, dialect: Dialect, first_line: int = 1, is_final: bool = True) -> DelimitedRows:
    """Cut UTF-8 as RFC 4180 does. Unless the text is final, a last row that may go on is left out."""
    data = np.frombuffer(text, np.uint8)
    delimiter = np.frombuffer(dialect.delimiter.encode(), np.uint8)
    most_rows = np.count_nonzero(data <= _CR) + 1
    most_cells = np.count_nonzero(data == delimiter[0]) + most_rows
    starts, ends = np.empty((2, most_cells), np.int64)
    quoting = np.empty(most_cells, np.uint8)
    offsets = np.zeros(most_rows + 1, np.int64)
    lines = np.full(most_rows + 1, first_line, np.int64)
    count, size = _split(data, delimiter, dialect.skips_spaces, is_final, starts, ends, quoting, offsets, lines)
    used = slice(offsets[count])
    written = Strings(data[:size], starts[used], ends[used])
    cells = _unescaped(written, quoting[used]) if b'""' in text else written
    return DelimitedRows(cells, offsets[: count + 1].copy(), lines[:count].copy(), written, quoting[used], lines[count])


def stream_cells(pieces: Iterable[bytes], dialect: Dialect, source: str) -> Iterator[DelimitedRows]:
    """Yield the rows of a text in a batch for each of its pieces. Each byte is in exactly one batch."""
    waiting = bytearray()
    unfinished = 0  # bytes
    line = 1
    for piece, following in pairwise(chain(pieces, [None])):
        waiting += piece or b""
        # A long row is tried again only when it has doubled, which keeps the time linear.
        if following is not None and len(waiting) <= min(2 * unfinished, LONGEST_ROW):
            continue
        rows = split_cells(bytes(waiting), dialect, line, is_final=following is None)
        del waiting[: len(rows.written.data)]
        unfinished = len(waiting)
        line = int(rows.next_line)
        if len(rows.lines):
            yield rows
        if unfinished > LONGEST_ROW:
            cause = f"this row is longer than the limit of {LONGEST_ROW >> 20} MB, or a quote in it is never closed"
            raise InputError(cause, source, line)


def _unescaped(written: Strings, quoting: Array) -> Strings:
    data = written.data.copy()
    ends = written.ends.copy()
    _undouble_quotes(data, written.starts, ends, quoting)
    return Strings(data, written.starts, ends)


@inline
def _ends_cell(data: Array, at: int, delimiter: Array) -> bool:
    """Return whether a delimiter, a line end or the end of the text is at this place."""
    if at >= len(data):
        return True
    byte = data[np.uint64(at)]
    if byte != delimiter[0]:
        return byte in (_LF, _CR)
    same = 1
    while same < len(delimiter) and at + same < len(data) and data[at + same] == delimiter[same]:
        same += 1
    return same == len(delimiter)


@inline
def _after_spaces(data: Array, at: int, delimiter: Array) -> int:
    while at < len(data) and data[np.uint64(at)] == _SPACE and not _ends_cell(data, at, delimiter):
        at += 1
    return at


@inline
def _closing_quote(data: Array, at: int) -> tuple[int, int]:
    """Return the place of the next quote that is not doubled, or the text's end, and the line ends on the way."""
    line_ends = 0
    while at < len(data):
        byte = data[np.uint64(at)]
        if byte == _QUOTE:
            if at + 1 == len(data) or data[at + 1] != _QUOTE:
                break
            at += 1
        elif byte in (_LF, _CR):
            at = _after_line_end(data, at) - 1
            line_ends += 1
        at += 1
    return at, line_ends


@inline
def _after_line_end(data: Array, at: int) -> int:
    """Return the place after an LF, a CR, a CRLF, or the CRCRLF that Python's csv module may write on Windows."""
    for end in range(at, min(at + 3, len(data))):
        if data[end] == _LF:
            return end + 1
        if data[end] != _CR:
            break
    return at + 1


@kernel
def _split(
    data: Array,
    delimiter: Array,
    skips_spaces: bool,
    is_final: bool,
    starts: Array,
    ends: Array,
    quoting: Array,
    offsets: Array,
    lines: Array,
) -> tuple[int, int]:
    """Fill in the cells and the rows, and return how many whole rows there are and how many bytes they take.

    data, delimiter: uint8 (bytes,); starts, ends, quoting: (most cells,); offsets, lines: (most rows + 1,).
    """
    row = cell = at = row_start = 0
    line = lines[0]
    horizon = len(data) + 1 if is_final else len(data) - len(delimiter) - 2  # What lies beyond may yet change.
    while row_start < len(data):
        first = _after_spaces(data, at, delimiter)
        quoting[cell] = PLAIN
        if first < len(data) and data[np.uint64(first)] == _QUOTE:
            closing, line_ends = _closing_quote(data, first + 1)
            after = _after_spaces(data, min(closing + 1, len(data)), delimiter)
            if after >= horizon:
                break
            quoting[cell] = STRAY_QUOTE
            if closing < len(data) and _ends_cell(data, after, delimiter):
                quoting[cell] = QUOTED
                starts[cell], ends[cell] = first + 1, closing
                line += line_ends
                at = after
        if quoting[cell] != QUOTED:
            starts[cell] = first if skips_spaces else at
            while not _ends_cell(data, at, delimiter):
                at += 1
            ends[cell] = at
        cell += 1
        if at >= horizon:
            break
        if at < len(data) and data[np.uint64(at)] == delimiter[0]:
            at += len(delimiter)
        else:
            at = row_start = min(_after_line_end(data, at), len(data))
            row += 1
            line += 1
            offsets[row], lines[row] = cell, line
    return row, row_start


@kernel
def _undouble_quotes(data: Array, starts: Array, ends: Array, quoting: Array) -> None:
    """Shorten the quoted cells where they stand. The bytes that this frees become spaces.

    data: uint8 (bytes,); starts, ends, quoting: (cells,).
    """
    for cell in range(len(starts)):
        if quoting[cell] == QUOTED:
            at = end = starts[cell]
            while at < ends[cell]:
                byte = data[np.uint64(at)]
                data[np.uint64(end)] = byte
                at += 2 if byte == _QUOTE else 1
                end += 1
            for freed in range(end, at):
                data[freed] = _SPACE
            ends[cell] = end


@kernel
def _mark_filled(data: Array, starts: Array, ends: Array, is_filled: Array) -> None:
    """Mark the cells that hold more than ASCII whitespace and no-break spaces, which are C2 A0 in UTF-8.

    data: uint8 (bytes,); starts, ends, is_filled: (cells,).
    """
    for cell in range(len(starts)):
        at = starts[cell]
        while at < ends[cell] and (data[at] <= _SPACE or data[at] == 0xC2 or data[at] == 0xA0):
            at += 1
        is_filled[cell] = at < ends[cell]
