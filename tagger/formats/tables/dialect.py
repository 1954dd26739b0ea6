"""Finding the delimiter of a table, by trying each on its first rows."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from tagger.data.arrays import ranges
from tagger.formats.tables.header import are_tags, count_titles, find_header, is_usual_heading, word_count
from tagger.formats.tables.rows import NO_DELIMITER, QUOTED, STRAY_QUOTE, Dialect, Row, split_cells
from tagger.runtime.errors import InputError, option
from tagger.runtime.lazy import lazy

SAMPLE_ROWS = 200
BLANKS = " "
"""In a table of tokens, this delimiter stands for any run of spaces and tabs."""
DECLARATION = re.compile(rb'"?sep=([^"\r\n][\x80-\xbf]*)"?[\t;,]*(\r\n?|\n)')
"""Excel lets a file's first line name its delimiter."""

_DELIMITERS = "\t;,|"
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";", "none": NO_DELIMITER}
_GAP = re.compile(r"[^ \t,;|][,;|]*[ \t]+[^ \t]")


@dataclass
class _Candidate:
    delimiter: str
    is_spaced: bool
    """Whether a space follows most delimiters."""
    rows: list[Row]
    """The first rows that are not blank, as the dialect cuts them."""
    width: int
    """The commonest number of cells in the rows that it cuts at all."""
    even_rows: int
    """How many rows have that width."""
    stray_quotes: int

    @lazy
    def header(self) -> int | None:
        place = find_header(self.rows)
        return place if place is not None and len(self.rows[place].cells) > 1 else None

    @property
    def dialect(self) -> Dialect:
        """Spaces are padding only if the header has them too."""
        is_header_tight = self.header is not None and not self.rows[self.header].cells[1].startswith(" ")
        return Dialect(self.delimiter, self.is_spaced and not is_header_tight)

    @property
    def share_cut(self) -> float:
        """The share of the rows that it cuts, leaving out the titles above its header."""
        rows = self.rows[self.header :]
        return sum(len(row.cells) > 1 for row in rows) / len(rows)

    @property
    def evenness(self) -> float:
        return self.even_rows / len(self.rows)


def named_dialect(sample: bytes, delimiter: str | None) -> Dialect | None:
    """Return the dialect whose delimiter the user or the text's first line names, if either does."""
    if delimiter is None:
        declared = DECLARATION.match(sample)
        if not declared:
            return None
        delimiter = declared[1].decode()
    delimiter = _DELIMITER_NAMES.get(delimiter.lower(), delimiter)
    if not delimiter or re.search(r'["\r\n]|[^\W_]', delimiter):
        raise InputError(f"{option('delimiter')} takes a mark such as ; or |, or tab or none, but not {delimiter!r}")
    candidate = _try_delimiter(sample, delimiter, is_whole=False)
    return candidate.dialect if candidate else Dialect(delimiter)


def find_dialect(sample: bytes, is_whole: bool) -> Dialect:
    """Return the dialect that cuts a text's first rows most evenly, unless it only cuts one column's punctuation."""
    candidates = [candidate for candidate in _candidates(sample, is_whole) if _is_plausible(candidate)]
    return max(candidates, key=_merit).dialect if candidates else Dialect(NO_DELIMITER)


def find_token_delimiter(lines: list[str]) -> str:
    """Return the delimiter of a table with a token on each line, whose columns may also be parted by BLANKS."""
    if 3 * sum("\t" in line.rstrip(" \t") or line.count("\t") > 1 for line in lines) > len(lines):
        return "\t"  # No token holds a tab, so it counts even where people typed spaces on other lines.
    candidates = [
        candidate
        for candidate in _candidates("\n".join(lines).encode(), is_whole=True)
        if candidate.delimiter != "\t" and candidate.evenness > 0.5
    ]
    if not candidates:
        return BLANKS
    best = max(candidates, key=lambda candidate: (candidate.evenness, candidate.width))
    gaps, even_lines = Counter(len(_GAP.findall(line)) for line in lines).most_common(1)[0]
    by_blanks = (even_lines / len(lines), gaps + 1)
    by_best = (best.evenness, best.width + best.is_spaced)
    return BLANKS if gaps and by_blanks >= by_best else best.delimiter


def _candidates(sample: bytes, is_whole: bool) -> list[_Candidate]:
    return [candidate for delimiter in _DELIMITERS if (candidate := _try_delimiter(sample, delimiter, is_whole))]


def _try_delimiter(sample: bytes, delimiter: str, is_whole: bool) -> _Candidate | None:
    """Cut a sample at a delimiter. Return None if no row is cut."""
    if delimiter.encode() not in sample:
        return None
    split = split_cells(sample, Dialect(delimiter), is_final=is_whole)
    first = split.filled_rows()[:SAMPLE_ROWS]
    widths = split.width(first)
    if not (widths > 1).any():
        return None
    width, even_rows = Counter(widths[widths > 1].tolist()).most_common(1)[0]
    later = ranges(split.offsets[first] + 1, split.offsets[first + 1])[0]
    later = later[split.written.ends[later] > split.written.starts[later]]
    # A space would be the cell's first byte, or stand before its opening quote.
    places = split.written.starts[later] - 2 * (split.quoting[later] == QUOTED)
    is_spaced = delimiter not in "\t " and 2 * np.count_nonzero(split.written.data[places] == ord(" ")) > len(places)
    stray_quotes = np.count_nonzero(split.quoting[: split.offsets[first[-1] + 1]] == STRAY_QUOTE)
    return _Candidate(delimiter, bool(is_spaced), split.to_list(first), width, even_rows, int(stray_quotes))


def _merit(candidate: _Candidate) -> tuple[float, ...]:
    has_header = candidate.header is not None
    is_tab = candidate.delimiter == "\t"
    return candidate.share_cut, has_header, candidate.evenness, -candidate.stray_quotes, is_tab, candidate.width


def _is_plausible(candidate: _Candidate) -> bool:
    """Return whether the cut shows a table. Commas that have spaces after them may just as well be prose."""
    rows = candidate.rows
    cuts_most_rows = candidate.share_cut > 0.5
    if candidate.header is not None:
        headings = rows[candidate.header].cells
        if headings[1].startswith(" "):
            return cuts_most_rows and len(headings) == candidate.width
        return cuts_most_rows or any(map(is_usual_heading, headings))
    if not cuts_most_rows:
        return False
    columns = zip_longest(*(row.cells for row in rows), fillvalue="")
    if any(are_tags([cell.strip() for cell in column]) for column in columns):
        return True
    first = rows[count_titles(rows)].cells
    has_lone_heading = len(first) == 1 and word_count(first[0]) == 1
    return not candidate.is_spaced and not has_lone_heading
