"""Cutting text into rows of cells, at tabs, runs of spaces, commas, semicolons or bars."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from tagger.data.arrays import Array, offsets_of
from tagger.data.sentences import Sentences
from tagger.data.strings import Strings
from tagger.runtime.errors import InputError
from tagger.runtime.jit import inline, kernel

_TAB, _NEWLINE, _SPACE = b"\t\n "
_QUOTED = re.compile(r'"(?:[^"]|"")*"')


@dataclass
class Table:
    """Row i has the cells `offsets[i]:offsets[i + 1]`. Blank rows are kept."""

    text: Strings
    """The file's lines, without their ends."""
    separator: str
    cells: Strings
    offsets: Array
    filled: Array
    """Each row's width without the blank cells at its end, so 0 for a blank row."""
    lines: Array
    """The number of each row's line."""

    def column(self, number: int, rows: Array) -> Strings:
        """The cells of one column, counted from 0. A row that is too short gives an empty one."""
        at, last = self.offsets[rows] + number, self.offsets[1:][rows] - 1
        if (at <= last).all():
            return self.cells.take(at)
        cells = self.cells.take(np.minimum(at, last))
        return Strings(cells.data, np.where(at <= last, cells.starts, cells.ends), cells.ends)

    def row(self, row: int) -> list[str]:
        return [self.cells[self.offsets[row] + i].strip() for i in range(self.filled[row])]

    def width(self, rows: Array) -> Array:
        return self.offsets[1:][rows] - self.offsets[rows]

    def starting_with(self, prefix: str, rows: Array) -> Array:
        """Those of the rows whose line starts so."""
        at = self.text.starts[self.lines[rows] - 1]
        for byte in prefix.encode():  # a line's end never matches, so this stays inside the text
            match = self.text.data[at] == byte
            rows, at = rows[match], at[match] + 1
        return rows

    def line(self, row: int) -> str:
        return self.text[self.lines[row] - 1]

    def usual_width(self, rows: Array) -> int:
        """The commonest width, without blank cells at the end; the wider one in a tie."""
        counts = np.bincount(self.filled[rows])
        return len(counts) - 1 - int(counts[::-1].argmax())

    def fit(self, rows: Array, others: Array) -> Array:
        """Whether each row is as wide as most others, with or without the blank cells at their ends."""
        fits = self.filled[rows] == self.usual_width(others)
        return fits if fits.all() else fits | (self.width(rows) == np.bincount(self.width(others)).argmax())

    def aligned(self, rows: Array) -> "Table":
        """The table cut another way if its rows are uneven: columns lined up with several tabs, or a single column."""
        if (fits := self.fit(rows, rows)).all():
            return self
        if self.separator == " " and 10 * np.count_nonzero(self.filled[rows] == 1) > 6 * len(rows):
            return replace(self, cells=self.text, offsets=np.arange(len(self.text) + 1), filled=self.filled.clip(0, 1))
        if self.separator != "\t":
            return self
        kept = self.cells.ends > self.cells.starts
        kept[self.offsets[:-1]] |= self.filled <= 2  # an empty token, or a blank row
        offsets = offsets_of(kept)
        filled = offsets[self.offsets[:-1] + self.filled] - offsets[self.offsets[:-1]]
        squeezed = replace(self, cells=self.cells.take(kept), offsets=offsets[self.offsets], filled=filled)
        return squeezed if squeezed.fit(rows, rows).sum() > fits.sum() else self

    def check_widths(self, rows: Array, source: str) -> None:
        fits, usual = self.fit(rows, rows), self.usual_width(rows)
        for row in rows[~fits][:1]:
            quoting = "put tabs between the columns" if self.separator == " " else "take out or quote the extra one"
            remedy = "is its tag missing?" if self.filled[row] < usual else f"if a token holds a separator, {quoting}"
            found = f"{self.line(row)[:60]!r} has {self.filled[row]} column(s) where most rows have {usual}"
            raise InputError(f"{found}; {remedy}", source, int(self.lines[row]))
        if self.separator != "\t" or usual != 2:
            return
        # A stray row without a tab must end in a tag that others have, or it may be "New York" without its tag.
        spaced = self.cells.data[self.cells.ends[self.offsets[rows]]] == _SPACE
        if 0 < 4 * spaced.sum() < len(rows):
            tags = self.column(1, rows).keys()
            for row in rows[spaced][~np.isin(tags[spaced], tags[~spaced])]:
                if "\t" not in (line := self.line(row)) and not re.search(r" [A-Z]-\S+$|^\S+ +O$", line):
                    raise InputError(f"{line[:60]!r} has no tab; is its tag missing?", source, int(self.lines[row]))


def first_lines(text: str) -> list[str]:
    """A sample from which to tell the layout, without blank lines, and without comments unless that is all."""
    lines = [line for line in text[: 1 << 16].split("\n", 80)[:80] if line.strip()]
    return [line for line in lines if line[0] != "#"] or lines


def with_newlines(text: str) -> str:
    """Any line ends as LF. Other Unicode line breaks are ordinary characters here."""
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text if text.endswith("\n") else text + "\n"


def find_separator(lines: list[str]) -> str:
    """The separator that cuts the most lines to one width, and then into the most cells."""
    if 3 * sum("\t" in line.rstrip(" \t") or line.count("\t") > 1 for line in lines) > len(lines):
        return "\t"

    def merit(separator: str) -> tuple[int, int]:
        if separator == " ":
            widths = [len(re.findall(r"[^ \t,;|][,;|]*[ \t]+[^ \t]", line)) for line in lines]
        else:
            widths = [(_QUOTED.sub("", line) if '"' in line else line).count(separator) for line in lines]
        width, count = Counter(widths).most_common(1)[0]
        spaced = separator != " " and all(separator + " " in line for line in lines[-3:])
        return (count, width + spaced) if width and 2 * count > len(lines) else (0, 0)

    return max(" ,;|", key=merit) if lines else " "


def split_table(text: str, separator: str, source: str) -> Table:
    """Cut text that has LF line ends."""
    data = np.frombuffer(text.encode(), np.uint8)
    line_ends = np.flatnonzero(data == _NEWLINE)
    lines = Strings(data, np.append(0, line_ends[:-1] + 1), line_ends)
    if separator in " \t":
        room = np.count_nonzero(data <= _SPACE) + len(lines)
        starts, ends = np.empty(room, np.int64), np.empty(room, np.int64)
        offsets, filled = np.zeros(len(lines) + 1, np.int64), np.empty(len(lines), np.int64)
        padded = _split(data, line_ends, separator == "\t", starts, ends, offsets, filled)
        if 100 * padded > len(lines):  # a habit of the file, whereas a rare space belongs to its token
            _trim(data, starts, ends, offsets, filled)
        cells = Strings(data, starts[: offsets[-1]], ends[: offsets[-1]])
        table = Table(lines, separator, cells, offsets, filled, np.arange(1, len(lines) + 1, dtype=np.int32))
        if not (separator == "\t" and _is_quoted(text, table)):
            return table
    return _split_csv(text, lines, separator, source)


def _is_quoted(text: str, table: Table) -> bool:
    """Whether a spreadsheet quoted the cells. In most column files a quotation mark is just a token."""
    marks = []
    for mark in re.finditer(r'(?:^|(?<=[\t\n]))"[^\t\n]*', text) if _may_be_quoted(text) else ():
        if not _QUOTED.fullmatch(mark[0]):
            return False
        marks.append(mark[0])
    return any('"' in mark[1:-1] for mark in marks) or 2 * len(marks) > int(np.count_nonzero(table.filled))


def _may_be_quoted(text: str) -> bool:
    """A quick look at the first quotation mark, which spares most files the search."""
    at = text.find('"')
    cell = _QUOTED.match(text, at, text.find("\n", at)) if at >= 0 else None
    return cell is not None and text[at - 1] in "\t\n" and text[cell.end()] in "\t\n"


def _split_csv(text: str, lines: Strings, separator: str, source: str) -> Table:
    padded = separator + ' "' in text
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=padded, strict=True)
    rows, numbers = [], [0]
    try:
        for row in reader:
            if reader.line_num > numbers[-1] + 1 and any(cell[:1] == separator and "\n" in cell for cell in row):
                raise csv.Error
            rows.append(row or [""])
            numbers.append(reader.line_num)
    except csv.Error:
        message = 'a quotation mark is not closed properly; in CSV the token " is written as """"'
        raise InputError(message, source, numbers[-1] + 1) from None
    flat = Sentences.of(rows)
    cells = Strings(flat.tokens.data, flat.tokens.starts.copy(), flat.tokens.ends.copy())
    filled = np.empty(len(rows), np.int64)
    _trim(cells.data, cells.starts, cells.ends, flat.offsets, filled)
    return Table(lines, separator, cells, flat.offsets, filled, np.array(numbers[1:], np.int32))


@inline
def _content(data: Array, start: int, end: int) -> tuple[int, int]:
    """A cell without the spaces around it."""
    while start < end and data[np.uint64(start)] == _SPACE:
        start += 1
    while start < end and data[np.uint64(end - 1)] == _SPACE:
        end -= 1
    return start, end


@kernel
def _trim(data: Array, starts: Array, ends: Array, offsets: Array, filled: Array) -> None:
    """Take the padding off the cells, except those that are nothing but spaces."""
    for row in range(len(filled)):
        filled[row] = 0
        for cell in range(offsets[row], offsets[row + 1]):
            first, last = _content(data, starts[cell], ends[cell])
            if first < last:
                starts[cell], ends[cell], filled[row] = first, last, cell + 1 - offsets[row]


@kernel
def _split(data: Array, line_ends: Array, tabs: bool, starts: Array, ends: Array, offsets: Array, filled: Array) -> int:
    """Cut each line at its tabs if `tabs` and it has any, and else at runs of blanks. Every row gets a cell.

    Return how many cells have spaces around their content.
    """
    line_start = padded = 0
    for row in range(len(line_ends)):
        line_end, base = line_ends[row], offsets[row]
        cell, start, last_filled = base, line_start, base
        for at in range(line_start, line_end if tabs else 0):  # no branch here, since tabs come at random
            ends[np.uint64(cell)] = at
            cell += data[np.uint64(at)] == _TAB
        if cell > base:
            ends[cell] = line_end
            cell += 1
            for i in range(base, cell):
                starts[i] = start
                first, last = _content(data, start, ends[i])
                if first < last:
                    last_filled, padded = i + 1, padded + (last - first < ends[i] - start)
                start = ends[i] + 1
        else:
            for at in range(line_start, line_end + 1):
                if data[np.uint64(at)] == _SPACE or data[np.uint64(at)] == _TAB or at == line_end:
                    starts[cell], ends[cell] = start, at
                    cell += at > start
                    start = at + 1
            if cell == base + 1 and starts[base] > line_start:  # the token is empty, or a space
                starts[cell], ends[cell] = starts[base], ends[base]
                starts[base], ends[base] = line_start, starts[cell] - 1
                cell += 1
            last_filled = cell
        filled[row], offsets[row + 1] = last_filled - base, max(cell, base + 1)
        line_start = line_end + 1
    return padded
