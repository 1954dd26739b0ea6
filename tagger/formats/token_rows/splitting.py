"""Cutting a file of tokens into rows of cells, at runs of blanks or as a delimited table."""

import re
from itertools import islice

import numpy as np

from tagger.data.arrays import Array
from tagger.data.strings import Strings
from tagger.formats.tables.dialect import BLANKS, find_token_delimiter, named_dialect
from tagger.formats.tables.rows import QUOTED, STRAY_QUOTE, Dialect, split_cells
from tagger.formats.token_rows.table import FileRows
from tagger.runtime.errors import InputError
from tagger.runtime.jit import inline, kernel

_TAB, _NEWLINE, _SPACE = b"\t\n "
_QUOTED = re.compile(r'"(?:[^"]|"")*"')


def first_lines(text: bytes) -> list[str]:
    """Return a sample that shows the layout. It has no blank lines, and no comments unless there is nothing else."""
    found = list(islice(re.finditer(rb"(?m)^[^#\n].{0,2000}", text), 60)) or islice(re.finditer(rb".+", text), 60)
    return [line for match in found if (line := match[0].decode(errors="ignore")).strip()]


def find_delimiter(text: bytes, delimiter: str | None) -> str:
    named = named_dialect(text[:4096], delimiter)
    return named.delimiter if named else find_token_delimiter(first_lines(text))


def split_table(text: bytes, delimiter: str, source: str) -> FileRows:
    """Cut a text that has LF line ends."""
    data = np.frombuffer(text, np.uint8)
    line_ends = np.flatnonzero(data == _NEWLINE)
    lines = Strings(data, np.append(0, line_ends[:-1] + 1), line_ends)
    if delimiter in (BLANKS, "\t"):
        room = np.count_nonzero(data <= _SPACE) + len(lines)
        starts, ends = np.empty(room, np.int64), np.empty(room, np.int64)
        offsets = np.zeros(len(lines) + 1, np.int64)
        filled = np.empty(len(lines), np.int64)
        padded = _split(data, line_ends, delimiter == "\t", starts, ends, offsets, filled)
        if 100 * padded > len(lines):  # Padding is a habit of the file, whereas a rare space belongs to its token.
            _trim(data, starts, ends, offsets, filled)
        cells = Strings(data, starts[: offsets[-1]], ends[: offsets[-1]])
        table = FileRows(cells, offsets, np.arange(1, len(lines) + 1, dtype=np.int32), lines, delimiter, filled)
        if not (delimiter == "\t" and _is_quoted(text, table)):
            return table
    return _split_quoted(text, lines, delimiter, source)


def _is_quoted(text: bytes, table: FileRows) -> bool:
    """Return whether a spreadsheet quoted the cells. In most column files a quotation mark is just a token."""
    cells = []
    for match in re.finditer(rb'"(?<![^\t\n]")[^\t\n]*', text) if b'"' in text else ():
        if not _QUOTED.fullmatch(cell := match[0].decode()):
            return False
        cells.append(cell)
    return any('"' in cell[1:-1] for cell in cells) or 2 * len(cells) > int(np.count_nonzero(table.filled))


def _split_quoted(text: bytes, lines: Strings, delimiter: str, source: str) -> FileRows:
    rows = split_cells(text, Dialect(delimiter))
    last_lines = np.append(rows.lines[1:], rows.next_line).astype(np.int32) - 1
    is_faulty = rows.quoting == STRAY_QUOTE
    if (last_lines > rows.lines).any():  # Two bare quotation marks, each meant as a token, enclose the lines between.
        quoted = np.flatnonzero(rows.quoting == QUOTED)
        is_faulty[quoted] = [cell.startswith(delimiter) and "\n" in cell for cell in rows.cells.take(quoted).to_list()]
    for row in np.searchsorted(rows.offsets, np.flatnonzero(is_faulty)[:1], "right") - 1:
        message = 'a quotation mark is not closed properly; in CSV the token " is written as """"'
        raise InputError(message, source, int(rows.lines[row]))
    filled = np.empty(len(rows.lines), np.int64)
    _trim(rows.cells.data, rows.cells.starts, rows.cells.ends, rows.offsets, filled)
    return FileRows(rows.cells, rows.offsets, last_lines, lines, delimiter, filled, quoted=True)


@inline
def _content(data: Array, start: int, end: int) -> tuple[int, int]:
    """Return the bounds of a cell without the spaces around it."""
    while start < end and data[np.uint64(start)] == _SPACE:
        start += 1
    while start < end and data[np.uint64(end - 1)] == _SPACE:
        end -= 1
    return start, end


@kernel
def _trim(data: Array, starts: Array, ends: Array, offsets: Array, filled: Array) -> None:
    """Take the padding off the cells, except those that are nothing but spaces.

    data: uint8 (bytes,); starts, ends: int64 (cells,); offsets: int64 (rows + 1,); filled: int64 (rows,).
    """
    for row in range(len(filled)):
        filled[row] = 0
        for cell in range(offsets[row], offsets[row + 1]):
            first, last = _content(data, starts[cell], ends[cell])
            if first < last:
                starts[cell], ends[cell] = first, last
                filled[row] = cell + 1 - offsets[row]


@kernel
def _split(data: Array, line_ends: Array, tabs: bool, starts: Array, ends: Array, offsets: Array, filled: Array) -> int:
    """Cut each line at its tabs if `tabs` and it has any, and else at runs of blanks. Every row gets a cell.

    Return how many cells have spaces around their content.
    data: uint8 (bytes,); line_ends, filled: int64 (rows,); starts, ends: int64 (room,); offsets: int64 (rows + 1,).
    """
    line_start = padded = 0
    for row in range(len(line_ends)):
        line_end = line_ends[row]
        base = offsets[row]
        cell = last_filled = base
        start = line_start
        for at in range(line_start, line_end if tabs else 0):  # There is no branch here, since tabs come at random.
            ends[np.uint64(cell)] = at
            cell += data[np.uint64(at)] == _TAB
        if cell > base:
            ends[cell] = line_end
            cell += 1
            for i in range(base, cell):
                starts[i] = start
                first, last = _content(data, start, ends[i])
                if first < last:
                    last_filled = i + 1
                    padded += last - first < ends[i] - start
                start = ends[i] + 1
        else:
            for at in range(line_start, line_end + 1):
                if data[np.uint64(at)] == _SPACE or data[np.uint64(at)] == _TAB or at == line_end:
                    starts[cell], ends[cell] = start, at
                    cell += at > start
                    start = at + 1
            if cell == base + 1 and starts[base] > line_start:  # The token is empty, or a space.
                starts[cell], ends[cell] = starts[base], ends[base]
                starts[base], ends[base] = line_start, starts[cell] - 1
                cell += 1
            last_filled = cell
        filled[row] = last_filled - base
        offsets[row + 1] = max(cell, base + 1)
        line_start = line_end + 1
    return padded
