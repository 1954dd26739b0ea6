"""What stands above a table's first token: titles, and the header."""

from itertools import takewhile

import numpy as np

from tagger.corpus import schemes
from tagger.corpus.origin import Origin
from tagger.data.arrays import Array
from tagger.formats.base.source import ReadOptions
from tagger.formats.tables.dialect import SAMPLE_ROWS
from tagger.formats.tables.header import MOST_TITLES, are_token_headings, find_token_header, named_header
from tagger.formats.tables.table import header_on_line, wanted_columns
from tagger.formats.token_rows.table import FileRows
from tagger.runtime.errors import InputError, option


def skip_preamble(
    table: FileRows, rows: Array, is_break: Array, options: ReadOptions, origin: Origin
) -> tuple[Array, int | None]:
    """Return the rows of tokens and the header's row. A header that comes again is marked in `is_break`."""
    named = named_header(options.header)
    if named is None:
        place = find_token_header(table.to_list(rows[:SAMPLE_ROWS]), wanted_columns(options))
    else:
        rows = np.union1d(rows, np.flatnonzero((table.lines == named) & ~is_break))  # It may start with #.
        place = header_on_line(table.lines[rows[:named]].tolist(), named, origin.name)
    titles = place or 0
    if place is None:
        is_title = (_is_title(table, rows[number:], is_break) for number in range(min(MOST_TITLES, len(rows) - 1)))
        titles = len(list(takewhile(bool, is_title)))
    origin.note("rows above the table left out, as titles", table.lines[rows[:titles]])
    if place is None:
        return rows[titles:], None
    header = int(rows[place])
    if named is None and not are_token_headings(table.row(header)):
        origin.note(f"rows taken for the header, unless you give {option('header', 'none')}", table.lines[[header]])
    rows = rows[place + 1 :]
    is_break[table.matching(table.row(header), rows)] = True
    rows = rows[~is_break[rows]]
    if not len(rows):
        raise InputError("there are no tokens under the header", origin.name)
    return rows, header


def _is_title(table: FileRows, rows: Array, is_break: Array) -> bool:
    """Return whether the first row has another width than the others, and is prose or stands apart."""
    cells = table.row(rows[0])
    sample = rows[:SAMPLE_ROWS]
    usual = table.usual_width(sample)
    fits = table.fit(rows[:1], sample)[0] and (len(cells) > 1 or usual == 1)
    if fits or any(map(schemes.is_prefixed, cells[1:])):
        return False
    return bool(is_break[rows[0] + 1]) or len(" ".join(cells).split()) > usual
