"""Delimited text as named fields, which are written back where they stand, so that every other byte stays."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

import numpy as np

from tagger.data import render
from tagger.data.arrays import Array, row_of
from tagger.data.strings import Strings
from tagger.formats.base.editor import FieldBatch, FieldKind
from tagger.formats.base.edits import Edits
from tagger.formats.base.fields import unique_names
from tagger.formats.base.source import Source
from tagger.formats.tables.rows import QUOTED, DelimitedRows, Dialect, stream_cells
from tagger.formats.tables.table import read_delimited


@dataclass(eq=False, kw_only=True)
class CellBatch(FieldBatch):
    rows: DelimitedRows
    cells: Array
    """(fields,): each field's place among the cells of `rows`."""


@dataclass
class DelimitedEditor:
    """Each cell that is not blank is a field, and each row is a document."""

    dialect: Dialect
    rows_above: int
    """How many rows, blank ones too, stand above the values."""
    has_header: bool
    """Whether the last of those rows is the header."""

    @staticmethod
    def of(source: Source) -> "DelimitedEditor":
        table = read_delimited(source.pieces(), source.name, source.options)
        assert table.dialect is not None
        # Rows are counted rather than lines, since an edit may take a line break out of a title.
        rows_above = 0
        for batch in table.batches:
            rows_above += int(np.count_nonzero(batch.lines < table.first_line))
            if batch.next_line >= table.first_line:
                break
        return DelimitedEditor(table.dialect, rows_above, table.header is not None)

    def read(self, source: Source) -> Iterator[CellBatch]:
        header: list[str] = []
        first_row = -self.rows_above  # The first row of values has the number 0.
        for rows in stream_cells(map(str.encode, source.pieces()), self.dialect, source.name):
            numbers = first_row + np.arange(len(rows.lines))
            first_row += len(rows.lines)
            is_header = np.zeros(len(numbers), bool)
            if self.has_header and (numbers == -1).any():
                header = rows.to_list(np.flatnonzero(numbers == -1))[0].cells
            if header:
                is_header[rows.matching(header, np.flatnonzero(np.diff(rows.offsets) == len(header)))] = True
            yield _fields(rows, numbers, is_header, [heading.strip() for heading in header])

    def write(self, edited: Iterator[tuple[CellBatch, Edits]], source: Source, output: IO[bytes]) -> None:
        blocks = (self._in_source(batch, edits).apply(batch.rows.written.data) for batch, edits in edited)
        source.write_back(blocks, output)

    def _in_source(self, batch: CellBatch, edits: Edits) -> Edits:
        """Return edits that write each changed cell anew. A bare cell gets quotes only if it now needs them."""
        fields = np.unique(batch.fields_at(edits.starts))
        cells = batch.cells[fields]
        texts = edits.apply_to(batch.texts.take(fields))
        had_quotes = batch.rows.quoting[cells] == QUOTED
        breaks_cell = _holds_any(edits.texts, f'"\r\n{self.dialect.delimiter}')
        removed = Strings(batch.texts.data, edits.starts, edits.ends)
        breaks_cell |= _holds_any(removed, '"')  # The quote may have had a partner.
        gets_quotes = np.isin(fields, batch.fields_at(edits.starts[breaks_cell])) & ~had_quotes
        spellings = Strings.concat([texts, render.replace_ascii(texts, {'"': '""'})])
        escaped = spellings.take(np.arange(len(texts)) + len(texts) * (had_quotes | gets_quotes))
        quotes = render.choose(["", '"'], gets_quotes.astype(int))
        written = batch.rows.written.take(cells)
        return Edits(written.starts, written.ends, render.join(quotes, escaped, quotes))


def _fields(rows: DelimitedRows, numbers: Array, is_header: Array, headings: list[str]) -> CellBatch:
    """Return the cells as fields. Titles and headings have no name.

    numbers, is_header: (rows,).
    """
    cells, cell_rows, columns = rows.filled_cells()
    # Without a heading a column still needs a name of its own, so that its values are judged together.
    width = max(len(headings), int(columns.max(initial=0)) + 1)
    names = unique_names([*headings, *[""] * (width - len(headings))])
    is_key = is_header[cell_rows]
    documents = np.maximum(numbers, -1)[cell_rows]
    return CellBatch(
        rows.cells.take(cells),
        np.where(is_key, FieldKind.KEY, FieldKind.SHOWN).astype(np.uint8),
        documents,
        np.where(is_key | (documents < 0), 0, columns + 1),
        ("", *names),
        {"rows": np.diff(rows.offsets).tobytes()},
        rows=rows,
        cells=cells,
    )


def _holds_any(texts: Strings, characters: str) -> Array:
    data, bounds = texts.packed()
    is_found = np.isin(data, np.frombuffer(characters.encode(), np.uint8), kind="table")
    return np.bincount(row_of(bounds)[is_found], minlength=len(texts)) > 0
