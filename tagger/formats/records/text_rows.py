"""Tables of cells with a text on each row, whose other columns come along."""

from collections.abc import Iterator
from itertools import zip_longest
from statistics import median_high
from typing import Any

import numpy as np

from tagger.data.arrays import Array
from tagger.data.strings import Strings
from tagger.formats.base.columns import TAG_NAME, named_column
from tagger.formats.base.fields import CellFields, unique_names
from tagger.formats.base.format import RowBatch
from tagger.formats.base.source import Source
from tagger.formats.records.text_column import choose_column
from tagger.formats.tables.header import are_tags, is_usual_heading
from tagger.formats.tables.rows import Rows
from tagger.formats.tables.table import Table
from tagger.formats.token_rows.recognising import are_token_names, is_text
from tagger.runtime.errors import InputError, option
from tagger.runtime.notices import log


def holds_texts(table: Table[Any], column: str | int | None = None) -> bool:
    """Return whether a table's first rows have a text each, rather than a token."""
    rows = [row for row in table.top if not row[0].startswith(("# ", "#Text="))]
    columns = [[cell for cell in cells if cell.strip()] for cells in zip_longest(*rows, fillvalue="")]
    columns = [cells for cells in columns if len(cells) >= max(1, len(rows) / 4)]
    if any(map(are_tags, columns)):
        return False
    shares = [sum(map(is_text, cells)) / max(1, len(cells) - 1) for cells in columns]  # One cell may be a heading.
    wordy = [cells for cells, share in zip(columns, shares, strict=True) if share >= 0.5]
    if are_token_names(table.headings):  # Its sentence may stand beside each token.
        return any(2 * len(set(cells[1:])) > len(cells) for cells in wordy)
    if wordy or len(rows) < 2:
        return True
    if named_column(table.headings or [""] * len(rows[0]), column or "text") is None:
        return False
    has_stops = any("." in cells for cells in columns)
    may_have_tokens = column or has_stops or any(map(TAG_NAME.fullmatch, table.headings))
    return max(shares, default=0) >= 0.25 or not may_have_tokens


def text_batches(table: Table[Any], source: Source) -> Iterator[RowBatch]:
    """Yield the texts of the column that is to be tagged, with the other columns as their fields."""
    if table.titles:
        line = table.header.line if table.header else table.first_line
        log.info("%s: the %d row(s) above line %d are left out, as titles.", source.name, len(table.titles), line)
    if not table.sample:
        return
    places = _column_places(table)
    samples = {name: [_cell(row.cells, place) for row in table.sample] for name, place in places.items()}
    chosen = choose_column(samples, source)
    if table.header and source.options.header is None and not any(map(is_usual_heading, table.headings)):
        remedy = f"{option('header', 'none')} tags it too"
        log.info("%s: line %d is taken for the header (%s).", source.name, table.header.line, remedy)
    short_lines = []
    for batch in table.batches:
        rows = table.value_rows(batch)
        if not len(rows):
            continue
        _check_columns(batch, rows, list(places.values()), source.name)
        short_lines += batch.lines[rows[batch.width(rows) <= places[chosen]]].tolist()
        columns = {name: batch.column(place, rows) for name, place in places.items()}
        texts = columns.pop(chosen)
        yield RowBatch(Strings.from_packed(*texts.packed()), fields=CellFields(columns, len(rows)))
    if short_lines:
        cause = f"{len(short_lines):,} row(s) end before column {chosen}, so nothing in them is tagged"
        log.warning("%s, line %d: %s.", source.name, short_lines[0], cause)


def _column_places(table: Table[Any]) -> dict[str, int]:
    """Return the name and the place of each column that has a heading, or has values within a row's usual width."""
    headings = table.headings
    width = len(headings) or median_high(len(row.cells) for row in table.sample)
    places = sorted({place for cells in table.top for place, cell in enumerate(cells[:width]) if cell.strip()}) or [0]
    return dict(zip(unique_names([_cell(headings, place) for place in places]), places, strict=True))


def _cell(cells: list[str], place: int) -> str:
    return cells[place] if place < len(cells) else ""


def _check_columns(batch: Rows, rows: Array, places: list[int], source: str) -> None:
    """Refuse a value outside the table's columns, since it shows a text that was cut in two, or a wrong guess."""
    cells, cell_rows, columns = batch.filled_cells()
    outside = np.flatnonzero(~np.isin(columns, places, kind="table"))
    for stray in outside[np.isin(cell_rows[outside], rows)][:1]:
        cause = f"the cell {batch.cells[cells[stray]][:40]!r} is in none of the table's columns"
        remedy = "give its column a name, put quotes around a text that holds the delimiter"
        remedy += f", or give {option('delimiter')} or {option('header')}"
        raise InputError(f"{cause}; {remedy}", source, int(batch.lines[cell_rows[stray]]))
