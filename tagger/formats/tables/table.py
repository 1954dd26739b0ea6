"""A table as it is read for training, tagging and redaction: its header, its titles, and its rows in batches."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Generic, TypeVar

import numpy as np

from tagger.data.arrays import Array
from tagger.formats.base.source import TABLE_SUFFIXES, ReadOptions, Source
from tagger.formats.tables.dialect import DECLARATION, SAMPLE_ROWS, find_dialect, named_dialect
from tagger.formats.tables.header import NO_HEADER, count_titles, find_header, named_header
from tagger.formats.tables.rows import DelimitedRows, Dialect, Row, Rows, stream_cells
from tagger.runtime.errors import InputError, option

_SAMPLE_SIZE = 1 << 17  # bytes

Batch = TypeVar("Batch", bound=Rows)


@dataclass
class Table(Generic[Batch]):
    titles: list[Row]
    """The rows above the header, or above the values if there is none."""
    header: Row | None
    sample: list[Row]
    """The first rows of values that are not blank."""
    batches: Iterator[Batch]
    """All the rows, titles and blank ones too. They can be read once."""
    first_line: int
    """The values start on this line or after it."""
    dialect: Dialect | None = None
    """A sheet has none."""

    @property
    def headings(self) -> list[str]:
        return [cell.strip() for cell in self.header.cells] if self.header else []

    @property
    def top(self) -> list[list[str]]:
        """The cells of the header and of the sample."""
        return [row.cells for row in [self.header, *self.sample] if row]

    def value_rows(self, batch: Rows) -> Array:
        """Return the rows of a batch that are not blank, nor titles, nor the header or a repeat of it."""
        rows = batch.filled_rows()
        rows = rows[batch.lines[rows] >= self.first_line]
        if self.header:
            repeats = batch.matching(self.header.cells, rows[batch.width(rows) == len(self.header.cells)])
            rows = np.setdiff1d(rows, repeats, assume_unique=True) if len(repeats) else rows
        return rows


def is_named_table(source: Source) -> bool:
    """Return whether the source's suffix, or an option that only a table has, says that it is delimited text."""
    return source.suffix in TABLE_SUFFIXES or source.options.delimiter is not None or source.options.header is not None


def read_delimited(pieces: Iterable[str], source: str, options: ReadOptions) -> Table[DelimitedRows]:
    """Start to read a text as a table. Its first rows decide the dialect and the header for all the rest."""
    encoded = map(str.encode, pieces)
    lines_above = max((named_header(options.header) or 1) - 1, 0)
    held: list[bytes] = []
    sample = b""
    while len(sample) <= _SAMPLE_SIZE and (piece := next(encoded, None)) is not None:
        held.append(piece)
        lines = piece.splitlines(keepends=True) if lines_above else [piece]
        sample += b"".join(lines[lines_above:])
        lines_above -= min(lines_above, sum(line.endswith((b"\n", b"\r")) for line in lines))
    start = b"".join(held)[:_SAMPLE_SIZE]
    dialect = named_dialect(start, options.delimiter) or find_dialect(sample, len(sample) <= _SAMPLE_SIZE)
    batches = stream_cells(chain(held, encoded), dialect, source)
    table = read_table(batches, source, options, first_line=2 if DECLARATION.match(start) else 1)
    return replace(table, dialect=dialect)


def read_table(batches: Iterator[Batch], source: str, options: ReadOptions, first_line: int = 1) -> Table[Batch]:
    """Find the header and the titles in rows that are cut already. Those before `first_line` are neither."""
    named = named_header(options.header)
    held = []
    top: list[Row] = []
    wanted = SAMPLE_ROWS + (named or 0)
    while len(top) < wanted and (batch := next(batches, None)) is not None:
        held.append(batch)
        rows = batch.filled_rows()
        top += batch.to_list(rows[batch.lines[rows] >= first_line][: wanted - len(top)])
    if named is None:
        place = find_header(top, wanted_columns(options))
    else:
        place = header_on_line([row.line for row in top], named, source)
    if place is None:
        count = count_titles(top) if named is None else 0
        return Table(top[:count], None, top[count:], chain(held, batches), top[count].line if top else first_line)
    header = top[place]
    sample = [row for row in top[place + 1 :] if row.cells != header.cells]
    return Table(top[:place], header, sample, chain(held, batches), header.line + 1)


def wanted_columns(options: ReadOptions) -> list[str]:
    return [str(column) for column in (options.token_column, options.tag_column) if column]


def header_on_line(lines: list[int], named: int, source: str) -> int | None:
    """Return which of the rows on these lines is the header that the user named, or None for NO_HEADER."""
    if named == NO_HEADER:
        return None
    if named not in lines:
        raise InputError(f"{option('header')} names this line, but no row of headings starts on it", source, named)
    return lines.index(named)
