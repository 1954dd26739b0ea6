"""The cells of the tables and definition lists in HTML and Markdown, under their headings."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tagger.formats.base.shown import ShownText
from tagger.formats.tables.header import MOST_TITLES, find_header, is_usual_heading
from tagger.formats.tables.rows import Row

TABLE_TAGS = frozenset(["table", "tr", "th", "td", "dl", "dt", "dd"])


class _Cell(NamedTuple):
    start: int
    end: int
    text: str
    is_heading: bool


def cut_at_cells(prose: ShownText, tags: list[tuple[int, str]]) -> list[tuple[int, int, str]]:
    """Return the start, the end and the name of each part of the prose. Only a cell under a heading has a name.

    `tags` are the places in the source of the `TABLE_TAGS`, of which an end tag starts with a slash.
    """
    names: dict[int, str] = {}
    for rows in _tables(prose, tags):
        for heading, cell in _headed_cells(rows):
            if heading.text and cell.text:
                names |= {heading.start: "", heading.end: "", cell.start: heading.text, cell.end: ""}
    parts = pairwise(sorted({0, *names, len(prose.text)}))
    return [(start, end, names.get(start, "")) for start, end in parts if prose.text[start:end].strip()]


def _tables(prose: ShownText, tags: list[tuple[int, str]]) -> Iterator[list[list[_Cell]]]:
    """Yield the rows of each table. A table inside a cell parts the outer one in two."""
    if not tags:
        return
    reached = np.maximum.accumulate(prose.starts)  # The hidden prose comes last, wherever it stands in the source.
    places = np.searchsorted(reached, [place for place, _ in tags]).tolist()
    rows: list[list[_Cell]] = [[]]
    for (_, tag), (start, end) in zip(tags, pairwise(places), strict=False):
        if tag.lstrip("/") in ("table", "dl"):
            yield rows
            rows = [[]]
        if tag in ("tr", "dt"):
            rows.append([])
        if tag in ("th", "td", "dt", "dd"):
            text = prose.text[start:end].lstrip()
            start, text = end - len(text), text.rstrip()
            rows[-1].append(_Cell(start, start + len(text), text.decode(), tag in ("th", "dt")))
    yield rows


def _headed_cells(rows: list[list[_Cell]]) -> Iterator[tuple[_Cell, _Cell]]:
    """Yield each cell after the heading above it or, in a table without a header, the one to its left."""
    headers: dict[int, list[_Cell]] = {}  # They are kept by their width, since a row of another has merged cells.
    rows = [row for row in rows if row]
    is_unmarked = len(rows) > 1 and not any(cell.is_heading for row in rows for cell in row)
    top = [Row(line, [cell.text for cell in row]) for line, row in enumerate(rows[:MOST_TITLES])]
    if is_unmarked and (place := find_header(top)) is not None:
        header, *rows = rows[place:]
        headers[len(header)] = header
    is_form = is_unmarked and all(len(row) == 2 for row in rows) and any(is_usual_heading(row[0].text) for row in rows)
    for row in rows:
        if row[-1].is_heading:
            headers[len(row)] = row
        elif len(row) in headers:
            yield from zip(headers[len(row)], row, strict=True)
        else:
            yield from ((left, cell) for left, cell in pairwise(row) if left.is_heading or is_form)
