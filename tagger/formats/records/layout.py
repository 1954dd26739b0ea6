"""From rows of cells, as people keep them, to a table: its titles, its header and its empty rows and columns."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice, zip_longest
from statistics import median, median_high

from tagger.corpus import schemes
from tagger.data.strings import Strings
from tagger.formats.base.columns import TAG_NAME, named_column
from tagger.formats.base.fields import CellFields, unique_names
from tagger.formats.base.format import RowBatch
from tagger.formats.base.source import Source
from tagger.formats.records.rows import SAMPLE_ROWS, choose_column, word_count
from tagger.formats.token_rows.recognising import are_token_names, is_text
from tagger.runtime.errors import InputError
from tagger.runtime.notices import log

Row = tuple[int, list[str]]
"""The line on which it starts, and its cells."""

TEXT_NAME = re.compile(
    r"(\w+[ _-])?(text|body|content|sentence|comment|review|message|description|note|tweet|abstract)s?", re.IGNORECASE
)
_MOST_TITLES = 20
_DIGITS = re.compile(r"\d+")


def holds_texts(rows: list[list[str]], column: str | int | None = None) -> bool:
    """Whether a table's first rows have a text each, rather than a token."""
    rows = [row for row in rows if _filled(row) and not row[0].startswith(("# ", "#Text="))]
    columns = [[cell for cell in cells if cell.strip()] for cells in zip_longest(*rows, fillvalue="")]
    columns = [cells for cells in columns if len(cells) >= max(1, len(rows) / 4)]
    top = [[cell.strip() for cell in row] for row in rows[:_MOST_TITLES]]
    if any(_are_tags(cells) for cells in columns):
        return False
    shares = [sum(map(is_text, cells)) / max(1, len(cells) - 1) for cells in columns]  # one cell may be a name
    wordy = [cells for cells, share in zip(columns, shares, strict=True) if share >= 0.5]
    if any(map(are_token_names, top)):  # its sentence may stand beside each token
        return any(2 * len(set(cells[1:])) > len(cells) for cells in wordy)
    if wordy or len(rows) < 2:
        return True
    header = next((row for row in top if named_column(row, column or "text") is not None), None)
    if header is None:
        return False
    may_have_tokens = column or any(map(TAG_NAME.fullmatch, header)) or any("." in cells for cells in columns)
    return max(shares, default=0) >= 0.25 or not may_have_tokens


def _are_tags(cells: list[str]) -> bool:
    """A lone letter or a code such as B-17 is a value like any other."""
    spans = [cell for cell in cells if schemes.is_prefixed(cell) and cell[2:3].isalpha()]
    are_spans = bool(spans) and 10 * (len(spans) + cells.count("O")) >= 7 * (len(cells) - 1)
    return are_spans or (len(set(cells)) > 3 and schemes.are_parts_of_speech(cells))


def batches_of_cells(rows: Iterable[Row], source: Source) -> Iterator[RowBatch]:
    rows = (row for row in rows if any(row[1]) and not "".join(row[1]).isspace())
    if not (top := list(islice(rows, SAMPLE_ROWS))):
        return
    header_place = _find_header(top, source.options.token_column)
    has_header = header_place is not None
    first = _count_titles(top) if header_place is None else header_place
    if first:
        log.info("%s: the %d row(s) above line %d are left out, as titles.", source.name, first, top[first][0])
    header = top[first][1] if has_header else []
    top = top[first + has_header :]
    places = _find_columns(header, [cells for _, cells in top])
    names = unique_names([header[place].strip() if place < len(header) else "" for place in places])
    width = places[-1] + 1
    empty = sorted(set(range(width)) - set(places))

    def fitted(line: int, cells: list[str]) -> list[str]:
        cells = cells + [""] * (width - len(cells))
        if strays := [cell for cell in chain((cells[place] for place in empty), cells[width:]) if cell.strip()]:
            remedy = "give its column a name, or put quotes around a text that holds the delimiter"
            raise InputError(
                f"the cell {strays[0][:40]!r} is in none of the table's columns; {remedy}", source.name, line
            )
        return cells[:width]

    sample = [fitted(*row) for row in top if row[1] != header]
    if not top:
        return
    samples = {name: [cells[place] for cells in sample] for name, place in zip(names, places, strict=True)}
    chosen = choose_column(samples, source)
    text_place = places[names.index(chosen)]

    def batch(some: list[list[str]]) -> RowBatch:
        columns = list(zip(*some, strict=True))
        others = {n: Strings.from_list(columns[place]) for n, place in zip(names, places, strict=True) if n != chosen}
        return RowBatch(Strings.from_list(columns[text_place]), fields=CellFields(others, len(some)))

    some = []
    size = 0
    short_rows = first_short_line = 0
    for line, cells in chain(top, rows):
        if cells == header:
            continue
        if len(cells) != width or empty:
            if len(cells) <= text_place:
                short_rows += 1
                first_short_line = first_short_line or line
            cells = fitted(line, cells)
        some.append(cells)
        size += len("".join(cells)) + width
        if size >= source.options.piece_size:
            yield batch(some)
            some = []
            size = 0
    if some:
        yield batch(some)
    if short_rows:
        cause = f"{short_rows:,} row(s) end before column {chosen}, so nothing in them is tagged"
        log.warning("%s, line %d: %s.", source.name, first_short_line, cause)


def _filled(cells: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in cells)


def _find_header(top: list[Row], column: str | int | None) -> int | None:
    """The row with the wanted column's name, or else the first that is unlike those below it as a header is."""
    rows = [cells for _, cells in top]
    usual = median_high(map(_filled, rows))
    fewest = 1 if all(_filled(row) == 1 for row in rows) else max(2, usual - 1)  # an index may have no name
    wanted = str(column or "text").strip().casefold()
    header = None
    for number, cells in enumerate(rows[:_MOST_TITLES]):
        if _filled(cells) < fewest:
            continue
        below = [row for row in rows[number + 1 :] if row != cells]
        columns = [
            (cell.strip(), [row[place].strip() for row in below if place < len(row) and row[place].strip()])
            for place, cell in enumerate(cells)
            if cell.strip()
        ]
        recurring = [cell.casefold() for cell, values in columns if _shape(cell) in map(_shape, values)]
        has_sentence = any(cell.endswith((".", "!", "。")) and word_count(cell) > 2 for cell, _ in columns)
        if not wanted.isdecimal() and any(cell.casefold() == wanted for cell, _ in columns):
            is_value = (has_sentence and not column) or (wanted in recurring and len(recurring) > 1)
            return header if is_value or (header is not None and recurring) else number
        if recurring or has_sentence:
            break
        # A title may be as wide as a narrow table, and look like its header.
        if any(_is_name(*each) for each in columns) and (header is None or _is_set_off(top, header)):
            header = number
        elif any(word_count(cell) > 3 for cell, _ in columns) and not _is_set_off(top, number):
            break  # the texts have begun
    if header and not _is_set_off(top, header - 1) and any(_filled(row) >= usual for row in rows[:header]):
        return None  # only a short text among others
    return header


def _is_set_off(rows: list[Row], number: int) -> bool:
    """Whether an empty row follows this one."""
    line, cells = rows[number]
    return number + 1 < len(rows) and rows[number + 1][0] > line + 1 + "".join(cells).count("\n")


def _count_titles(rows: list[Row]) -> int:
    """Without a header, they are lone cells, set off by an empty row from a table that has none."""
    lone = [number for number, (_, cells) in enumerate(rows) if _filled(cells) == 1]
    count = len(lone)
    return count if 0 < count < _MOST_TITLES and lone[-1] == count - 1 and _is_set_off(rows, count - 1) else 0


def _is_name(cell: str, below: list[str]) -> bool:
    """Whether it is a usual name, a word above numbers, or a few words above texts."""
    if TEXT_NAME.fullmatch(cell):
        return True
    if not below or not word_count(cell):
        return False
    if "0" not in _shape(cell) and all("0" in _shape(value) and not is_text(value) for value in below):
        return True
    is_short = cell.isidentifier() or 2.5 * len(cell) < median(map(len, below))
    return is_short and word_count(cell) <= 4 and median(map(word_count, below)) >= max(2, 2 * word_count(cell))


def _shape(cell: str) -> str:
    return _DIGITS.sub("0", cell[:40])


def _find_columns(header: list[str], rows: list[list[str]]) -> list[int]:
    """The places of those with a name, and of those within the usual width of a row that hold anything."""
    width = len(header) or median_high(map(len, rows))
    filled = {place for cells in [header, *rows] for place, cell in enumerate(cells[:width]) if cell.strip()}
    return sorted(filled) or [0]
