"""Rows of varying width, which are read only where every row has a span tag in the same place."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from tagger.corpus.origin import Origin
from tagger.data.arrays import Array, offsets_of, ranges, row_of
from tagger.data.strings import Strings
from tagger.formats.base.columns import is_among, passes
from tagger.formats.token_rows.table import FileRows
from tagger.runtime.errors import InputError, option

_SPAN_TAG = re.compile(r"O|[BIESLUM][-_].+")
_WORD_OF_A_TYPE = re.compile(r"[&/-]|\(?[^\W\d_][^\d]*")


def repair_ragged_rows(table: FileRows, rows: Array, tag_column: str | int | None, origin: Origin) -> FileRows:
    """Return the table with rows of one width, or as it is if its tags do not explain their widths.

    A lone odd row is likelier a slip than a layout, so it loses cells only if the user named the tags' column.
    """
    widths = table.filled[rows]
    least = int(widths.min())
    if least < 2 or table.fit(rows, rows).all():
        return table
    wide = rows[widths > least]
    ends = table.offsets[wide] + table.filled[wide]
    extras = table.cells.take(ranges(table.offsets[wide] + least, ends)[0])
    odd = rows[widths != table.usual_width(rows)]
    tagged = [number for number in range(1, least) if _are_tags(table.column(number, rows)).all()]
    only_entities_are_wide = bool(tagged) and not is_among(table.column(tagged[-1], wide), "O").any()

    # An inner layer of entities. An O in it would show a full column, which the short rows lack by mistake.
    if only_entities_are_wide and _are_tags(extras).all() and not is_among(extras, "O").any():
        return _pad_with_outside(table, rows, tagged[-1])

    # Types with spaces, or notes after the tags.
    if tagged and not _are_tags(extras).any():
        may_be_types = only_entities_are_wide and table.delimiter == " " and tagged[-1] == least - 1
        if may_be_types:
            joined = _truncate(table, least, wide, table.offsets[wide] + least - 1)
            if _are_spaced_types(joined.column(least - 1, rows), extras):
                return joined
        if tag_column is None and (may_be_types or len(odd) == 1):
            raise _ambiguous(table, rows, odd[0], str(tagged[-1] + 1), origin)
        origin.note("rows with further cells after their tags, read without those", table.lines[wide])
        return _truncate(table, least, wide[:0], ends[:0])

    # Features before a last tag. Where the wide rows end in two tags, the others lack one.
    last_cells = table.cells.take(table.offsets[rows] + widths - 1)
    if least > 2 and _are_tags(last_cells).all() and not _are_tags(table.cells.take(ends - 2)).all():
        if str(tag_column) != "-1" and (table.delimiter != "\t" or len(odd) == 1):  # a token may hold the separator
            raise _ambiguous(table, rows, odd[0], "-1", origin)
        origin.note("rows of another width, whose last cell is taken as their tag", table.lines[odd])
        return _truncate(table, least, wide, ends - 1)
    return table


def _ambiguous(table: FileRows, rows: Array, row: int, tag_column: str, origin: Origin) -> InputError:
    found = f"{table.line(row)[:60]!r} has {table.filled[row]} column(s) where most rows have {table.usual_width(rows)}"
    remedy = "put tabs between the columns" if table.delimiter == " " else "take out or quote any extra separator"
    message = f"{found}; {remedy} or, if rows are meant to differ, give {option('tag_column', tag_column)}"
    return origin.error(message, table.lines[row])


def _are_tags(cells: Strings) -> Array:
    return passes(cells, _SPAN_TAG.fullmatch)


def _are_spaced_types(tags: Strings, extras: Strings) -> bool:
    """Return whether the tags have types such as Full Name, and none is another type with a stray word after it."""
    counts = Counter(tag[2:] for tag in tags.to_list())
    has_stray = any(" " in name and count == 1 and name.split()[0] in counts for name, count in counts.items())
    return not has_stray and bool(passes(extras, _WORD_OF_A_TYPE.fullmatch).all())


def _truncate(table: FileRows, width: int, rows: Array, firsts: Array) -> FileRows:
    """Keep `width` cells of each row. The last cell of each of `rows` runs from its cell in `firsts` to its end."""
    kept, offsets = ranges(table.offsets[:-1], np.minimum(table.offsets[:-1] + width, table.offsets[1:]))
    starts, ends = table.cells.starts[kept], table.cells.ends[kept]
    starts[offsets[rows + 1] - 1] = table.cells.starts[firsts]
    ends[offsets[rows + 1] - 1] = table.cells.ends[table.offsets[rows] + table.filled[rows] - 1]
    cells = Strings(table.cells.data, starts, ends)
    return replace(table, cells=cells, offsets=offsets, filled=np.minimum(table.filled, width))


def _pad_with_outside(table: FileRows, rows: Array, tag_column: int) -> FileRows:
    """Write O in the layers that a row leaves out."""
    outside = rows[is_among(table.column(tag_column, rows), "O")]
    if not len(outside):
        return table
    filled = np.where(table.filled > tag_column, np.maximum(table.filled, table.filled[rows].max()), table.filled)
    offsets = offsets_of(np.maximum(filled, 1))
    owners = row_of(offsets)
    columns = np.arange(len(owners)) - offsets[owners]
    is_own = columns < np.maximum(table.filled, 1)[owners]
    places = np.where(is_own, table.offsets[owners] + columns, table.offsets[outside[0]] + tag_column)
    return replace(table, cells=table.cells.take(places), offsets=offsets, filled=filled)
