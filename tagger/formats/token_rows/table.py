"""A text file as rows of cells."""

import re
from dataclasses import dataclass, replace

import numpy as np

from tagger.data.arrays import Array, offsets_of
from tagger.data.strings import Strings
from tagger.formats.base.columns import passes
from tagger.formats.tables.rows import Rows
from tagger.runtime.errors import InputError
from tagger.runtime.jit import kernel


@dataclass
class FileRows(Rows):
    """Blank rows are kept. A row whose cells hold line breaks has the number of its last line."""

    text: Strings
    """The file's lines, without their ends."""
    delimiter: str
    filled: Array
    """Each row's width without the blank cells at its end, so 0 for a blank row."""
    quoted: bool = False
    """Whether it was read as CSV."""

    def row(self, row: int) -> list[str]:
        return [self.cells[self.offsets[row] + i].strip() for i in range(self.filled[row])]

    def starting_with(self, prefix: str, rows: Array) -> Array:
        """Return those of the rows whose line starts with the prefix."""
        matches = np.empty(len(rows), bool)
        _start_with(
            self.text.data, self.text.starts, self.lines[rows], np.frombuffer(prefix.encode(), np.uint8), matches
        )
        return rows[matches]

    def line(self, row: int) -> str:
        return self.text[self.lines[row] - 1]

    def blank_rows(self) -> Array:
        """Return whether each row holds nothing but whitespace, of any kind."""
        blank = self.filled == 0
        if len(lone := np.flatnonzero(self.filled == 1)):
            blank[lone] = passes(self.column(0, lone), str.isspace)
        return blank

    def usual_width(self, rows: Array) -> int:
        """Return the commonest width without blank cells at the end, and the wider one in a tie."""
        counts = np.bincount(self.filled[rows])
        return len(counts) - 1 - int(counts[::-1].argmax())

    def fit(self, rows: Array, others: Array) -> Array:
        """Return whether each row is as wide as most others, with or without the blank cells at their ends."""
        fits = self.filled[rows] == self.usual_width(others)
        return fits if fits.all() else fits | (self.width(rows) == np.bincount(self.width(others)).argmax())

    def aligned(self, rows: Array) -> "FileRows":
        """Cut uneven rows again, as columns that are lined up with several tabs or as a single column."""
        if (fits := self.fit(rows, rows)).all():
            return self
        if self.delimiter == " " and self.usual_width(rows) == 1:
            return replace(self, cells=self.text, offsets=np.arange(len(self.text) + 1), filled=self.filled.clip(0, 1))
        if self.delimiter != "\t":
            return self
        kept = self.cells.ends > self.cells.starts
        kept[self.offsets[:-1]] |= self.filled <= 2  # The row has an empty token, or is blank.
        offsets = offsets_of(kept)
        filled = offsets[self.offsets[:-1] + self.filled] - offsets[self.offsets[:-1]]
        squeezed = replace(self, cells=self.cells.take(kept), offsets=offsets[self.offsets], filled=filled)
        return squeezed if squeezed.fit(rows, rows).sum() > fits.sum() else self

    def check_widths(self, rows: Array, source: str) -> None:
        fits = self.fit(rows, rows)
        usual = self.usual_width(rows)
        for row in rows[~fits][:1]:
            quoting = "put tabs between the columns" if self.delimiter == " " else "take out or quote the extra one"
            remedy = "is its tag missing?" if self.filled[row] < usual else f"if a token holds a separator, {quoting}"
            if 2 * np.count_nonzero(self.filled[rows] == usual) < len(rows):
                remedy = "this looks like raw text, whereas a corpus has a tag for each token"
            found = f"{self.line(row)[:60]!r} has {self.filled[row]} column(s) where most rows have {usual}"
            raise InputError(f"{found}; {remedy}", source, int(self.lines[row]))
        if self.delimiter != "\t" or usual != 2:
            return
        # A stray row without a tab must end in a tag that others have, or it may be "New York" without its tag.
        spaced = self.cells.data[self.cells.ends[self.offsets[rows]]] == ord(" ")
        if 0 < 4 * spaced.sum() < len(rows):
            tags = self.column(1, rows).keys()
            for row in rows[spaced][~np.isin(tags[spaced], tags[~spaced])]:
                if "\t" not in (line := self.line(row)) and not re.search(r" [A-Z]-\S+$|^\S+ +O$", line):
                    raise InputError(f"{line[:60]!r} has no tab; is its tag missing?", source, int(self.lines[row]))


@kernel
def _start_with(data: Array, starts: Array, lines: Array, prefix: Array, matches: Array) -> None:
    """Mark the lines that start with the prefix.

    data: uint8 (bytes,); starts: (all lines,); lines: (rows,), from 1; prefix: uint8 (length,); matches: (rows,).
    """
    for i in range(len(lines)):
        same = 0  # A line's end never matches, so this stays inside the text.
        while same < len(prefix) and data[starts[lines[i] - 1] + same] == prefix[same]:
            same += 1
        matches[i] = same == len(prefix)
