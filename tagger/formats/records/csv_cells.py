"""Writing the cells of a CSV file that a spreadsheet opens safely."""

import re

import numpy as np

from tagger.data import render
from tagger.data.arrays import Array
from tagger.data.strings import Strings
from tagger.formats.base.fields import RowPassage
from tagger.formats.base.listing import Heading, Listing, titles
from tagger.text import Passage
from tagger.values.mentions import Mentions, Values

_FORMULA_STARTS = np.isin(np.arange(256), [*b"=+-@ \t\r\n"])
_NO_FORMULA = re.compile(r"[ \n]*([^=+\-@\s].*|[-+][\d\s.,()%/-]*|[-+][\d.]+[eE][-+]?\d+)?", re.DOTALL)


def csv_quoted(texts: Strings) -> Strings:
    """Quote cells, with an apostrophe before whatever a spreadsheet would run. A number such as -5 gets none."""
    filled = np.flatnonzero(texts.ends > texts.starts)
    candidates = filled[_FORMULA_STARTS[texts.data[texts.starts[filled]]]]
    is_formula = np.zeros(len(texts), int)
    is_formula[candidates] = [not _NO_FORMULA.fullmatch(text) for text in texts.take(candidates).to_list()]
    return render.join(render.choose(['"', "\"'"], is_formula), render.replace_ascii(texts, {'"': '""'}), '"')


def cells_of_fields(passage: Passage, sentences: Array) -> dict[str, Strings]:
    """Return the quoted cells in the other columns of these sentences' rows."""
    if not isinstance(passage, RowPassage):
        return {}
    rows = passage.field_rows[sentences]
    return {name: csv_quoted(cells).take(rows) for name, cells in passage.fields.as_text().items()}


def header_line(headings: list[Heading]) -> bytes:
    names = titles(headings)
    cells = [
        n if n.isidentifier() else cell
        for n, cell in zip(names, csv_quoted(Strings.from_list(names)).to_list(), strict=True)
    ]
    return f"\ufeff{','.join(cells)}\r\n".encode()  # Excel needs the mark to read UTF-8.


def joined_cells(listing: Listing, headings: list[Heading], end: str = "") -> Strings:
    """Join each row's cells with commas. A column that these rows lack is empty."""
    blank = render.choose([""], np.zeros(len(next(iter(listing.columns.values()))), int))
    cells = [part for heading in headings for part in (",", listing.columns.get(heading, blank))]
    return render.join(*cells[1:], end)


def add_value_cells(listing: Listing, mentions: Mentions, values: Values) -> Listing:
    return listing.with_columns({"value": csv_quoted(values.texts), "currency": csv_quoted(values.currencies)})
