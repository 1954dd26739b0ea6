"""Finding a table's header: the row near its top that is most unlike the values below it."""

import re
from collections.abc import Callable, Collection, Iterator
from itertools import pairwise
from statistics import median, median_high

from tagger.corpus import schemes
from tagger.formats.base.columns import GROUP_NAME, TAG_NAME, TOKEN_NAME
from tagger.formats.tables.rows import Row
from tagger.runtime.errors import InputError, option

MOST_TITLES = 20  # rows
NO_HEADER = 0
"""This stands for the header's line in a table that has none."""

_Column = tuple[str, list[str]]
"""This is a cell with the values below it."""

_WEAK, _FAIR, _FIRM = 1, 2, 3
"""These are the votes of a sign that a cell is a heading, or that it is a value."""
_MOST_WIDE_TITLES = 3  # rows
_NAME = r"(first|last|full|sur|fore|user|vor|nach)?name|(pré)?nom|nombre|apellidos?|(cog)?nome|(voor|achter)?naam"
_NAME_WORD = re.compile(rf"\b({_NAME})\b", re.IGNORECASE)
_KEY_HEADING = re.compile(rf"(\w+[ _-]){{0,2}}(id|{_NAME})", re.IGNORECASE)
_PART_OF_NAME = re.compile(r"(first|last|full|sur|fore) ?name", re.IGNORECASE)
_USUAL_HEADING = re.compile(
    r"(\w+[ _-])?(text|body|content|sentence|comment|review|message|description|note|tweet|abstract|title|subject"
    r"|question|answer|label|category|status|date|e-?mail|phone|address|city|country|company|author|owner|customer"
    r"|client|patient|employee|contact|user|sender|recipient|name)s?|first|last|given|family|field|value",
    re.IGNORECASE,
)
_MISSING = frozenset({"n/a", "na", "nan", "none", "null", "unknown", "missing", "tbd", "#n/a"})
_IDENTIFIER = re.compile(r"[^\W\d]\w*_\w+|[a-z]{2,}[A-Z][a-z]\w*")
# In scripts without spaces, a few characters count as a word.
_WORD = re.compile(r"[\u0e00-\u109f\u1780-\u17ff]{1,5}|[\u3040-\u9fff]{1,2}|[^\W\d_]\S*")
_DIGITS = re.compile(r"\d+")
_YEAR = re.compile(r"(19|20)\d\d")


def named_header(header: int | str | None) -> int | None:
    """Return the line that the user gave for the header, or NO_HEADER. None leaves it to be worked out."""
    if header is None:
        return None
    if header is False or str(header).lower() == "none":
        return NO_HEADER
    if not str(header).isdecimal() or int(header) < 1:
        raise InputError(f"{option('header')} takes the number of a row, counted from 1, or none, but not {header!r}")
    return int(header)


def find_header(rows: list[Row], wanted: Collection[str] = ()) -> int | None:
    """Return the place of the header among a table's first rows, which are not blank, or None if it has none.

    Each cell votes for its row if it looks like a heading, and against it if it looks like the values below it.
    `wanted` are the columns that the user named.
    """
    header = None
    best = full_rows = 0
    for place, cells, columns, usual_width in _top_rows(rows):
        are_all_usual = len(cells) >= max(usual_width, 2) and all(map(is_usual_heading, cells))
        if are_token_headings(cells) or _names_any(columns, wanted) or (are_all_usual and not is_set_off(rows, place)):
            return place
        against = _votes_against(columns)
        votes = sum(_heading_votes(*column) for column in columns) - against
        follows_titles = _are_titles(rows[: place + 1])
        is_firm = votes >= _FIRM or "text" in map(str.casefold, cells)
        if votes > 0 and (votes >= best if follows_titles else votes > best and is_firm):
            header = place
            best = votes
        elif len(cells) >= usual_width and not is_set_off(rows, place):
            full_rows += 1
            if against > _WEAK or full_rows > _MOST_WIDE_TITLES:  # The values have begun.
                break
    return header


def find_token_header(rows: list[Row], wanted: Collection[str]) -> int | None:
    """Do as `find_header` for a table of tokens. Any word may be a token, so only the other columns can tell."""
    header = None
    best = 0
    for place, cells, columns, usual_width in _top_rows(rows):
        if are_token_headings(cells) or (len(cells) > 1 and _names_any(columns, wanted)):
            return place
        if _votes_against(columns):
            break
        # A cell in capitals may be a tag that is rare.
        votes = sum(_is_word_above_codes(cell, values) and not cell.isupper() for cell, values in columns)
        if votes and votes >= best and len(cells) >= usual_width and all(values for _, values in columns[usual_width:]):
            header = place
            best = votes
    return header


def count_titles(rows: list[Row]) -> int:
    """Count the titles of a table without a header. They are lone cells, set off by a blank row from wider rows."""
    lone = [place for place, row in enumerate(rows) if sum(map(bool, _trimmed(row.cells))) == 1]
    count = len(lone)
    return count if 0 < count < MOST_TITLES and lone[-1] == count - 1 and is_set_off(rows, count - 1) else 0


def is_set_off(rows: list[Row], place: int) -> bool:
    """Return whether a blank row stands between this row and the next."""
    line, cells = rows[place]
    return place + 1 < len(rows) and rows[place + 1].line > line + 1 + "".join(cells).count("\n")


def are_token_headings(cells: list[str]) -> bool:
    """Return whether the cells name a column of tokens, and one of tags or of sentence ids."""
    has_tokens = any(map(TOKEN_NAME.fullmatch, cells))
    return has_tokens and any(TAG_NAME.fullmatch(cell) or GROUP_NAME.fullmatch(cell) for cell in cells)


def is_usual_heading(cell: str) -> bool:
    return bool(_KEY_HEADING.fullmatch(cell) or _USUAL_HEADING.fullmatch(cell))


def are_tags(cells: list[str]) -> bool:
    """Return whether most cells are span tags or parts of speech. A lone letter or a code such as B-17 is neither."""
    spans = [cell for cell in cells if schemes.is_prefixed(cell) and cell[2:3].isalpha()]
    are_spans = bool(spans) and 10 * (len(spans) + cells.count("O")) >= 7 * (len(cells) - 1)
    return are_spans or (len(set(cells)) > 3 and schemes.are_parts_of_speech(cells))


def word_count(cell: str) -> int:
    """Count the words in a cell's first 400 characters. A number is no word."""
    return len(_WORD.findall(cell, 0, 400))


def _top_rows(rows: list[Row]) -> Iterator[tuple[int, list[str], list[_Column], int]]:
    """Yield the place, the cells and the columns of each row that is wide enough for a header, and the usual width."""
    table = [_trimmed(row.cells) for row in rows]
    usual_width = median_high(map(len, table)) if table else 0
    for place, cells in enumerate(table[:MOST_TITLES]):
        if 2 * len(cells) > usual_width:
            below = [row for row in table[place + 1 :] if row != cells]
            columns = [(cell, [row[i] for row in below if i < len(row) and row[i]]) for i, cell in enumerate(cells)]
            yield place, cells, [column for column in columns if column[0]], usual_width


def _names_any(columns: list[_Column], wanted: Collection[str]) -> bool:
    names = {name.strip().casefold() for name in wanted if not name.isdecimal()}
    return any(cell.casefold() in names and cell not in values for cell, values in columns)


def _votes_against(columns: list[_Column]) -> int:
    """Add up the signs that a row holds values. Three or more numbers that count up may be headings."""
    numbers = [int(cell) for cell, _ in columns if cell.isdecimal() and len(cell) < 5]
    count_up = len(numbers) > 2 and all(later == earlier + 1 for earlier, later in pairwise(numbers))
    return sum(_value_votes(cell, values) for cell, values in columns if not (count_up and cell.isdecimal()))


def _trimmed(cells: list[str]) -> list[str]:
    """Strip the cells, and drop the blank ones at the row's end."""
    cells = [cell.strip() for cell in cells]
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _are_titles(rows: list[Row]) -> bool:
    """Return whether the rows above the last one are narrower than it, or are set off from it by a blank row."""
    *above, width = (sum(map(bool, _trimmed(row.cells))) for row in rows)
    return max(above, default=-1) < width or is_set_off(rows, len(rows) - 2)


def _value_votes(cell: str, values: list[str]) -> int:
    """Return the votes for a cell's being a value, as it is if it comes again below with only its digits changed."""
    if _YEAR.fullmatch(cell):  # A year may head a column of other numbers.
        return _FAIR * any(map(_YEAR.fullmatch, values))
    if _PART_OF_NAME.fullmatch(cell) and 3 * sum(map(is_usual_heading, values)) > len(values) > 1:
        return _FIRM  # It is one of the labels of a form, whose values stand beside them.
    words = word_count(cell)
    is_sentence = cell.endswith((".", "!", "。")) and words > 2
    is_span_tag = schemes.is_prefixed(cell) and any(map(schemes.is_prefixed, values))
    is_tag = is_span_tag or (schemes.are_parts_of_speech([cell]) and schemes.are_parts_of_speech(values))
    is_list_or_address = _is_code(cell) and (cell[0] in "[{" or "@" in cell)
    if is_sentence or is_tag or is_list_or_address or _shape(cell) in map(_shape, values):
        return _FAIR
    is_among_texts = words > 3 and bool(values) and 3 < median(map(word_count, values)) < 2 * words
    return _WEAK * (is_among_texts and not cell.endswith(("?", ":")))


def _heading_votes(cell: str, values: list[str]) -> int:
    """Return the votes for a cell's being a heading."""
    if cell.casefold() in _MISSING or _value_votes(cell, values):
        return 0
    if _KEY_HEADING.fullmatch(cell) and not _most(_KEY_HEADING.fullmatch, values):
        return _FIRM
    if _is_word_above_codes(cell, values):
        return _FIRM if all(map(_is_number, values)) else _FAIR
    if is_usual_heading(cell):
        return _FAIR * (not _most(is_usual_heading, values))
    words = word_count(cell)
    if values and words:
        usual_words = median(map(word_count, values))
        asks_for_names = (cell.endswith("?") or _NAME_WORD.search(cell)) and usual_words <= min(3, words - 1)
        is_short = cell.isidentifier() or 2.5 * len(cell) < median(map(len, values))
        if asks_for_names or (is_short and words <= 4 and usual_words >= 2 * words):
            return _FAIR
        if cell.islower() and cell.isalpha() and all(value[0].isupper() for value in values):
            return _WEAK
    return _WEAK * bool(_IDENTIFIER.fullmatch(cell) and not _most(_IDENTIFIER.fullmatch, values))


def _is_word_above_codes(cell: str, values: list[str]) -> bool:
    """Return whether a cell has words where its column has tags, numbers, dates, addresses or lists."""
    if not word_count(cell):
        return False
    if are_tags(values) or (len(set(values)) > 2 and schemes.are_parts_of_speech(values)):
        return len(cell) > 1 and not cell.isupper()
    if _most(_is_number, values):
        return not cell[0].isdigit()
    return not _is_code(cell) and _most(_is_code, values)


def _is_number(cell: str) -> bool:
    return bool(_DIGITS.search(cell)) and not word_count(cell)


def _is_code(cell: str) -> bool:
    """Return whether a cell is a list, or a number, a date, an id or an e-mail address rather than words."""
    return cell[0] + cell[-1] in ("[]", "{}") or (bool(_DIGITS.search(cell) or "@" in cell) and word_count(cell) <= 1)


def _most(test: Callable[[str], object], values: list[str]) -> bool:
    return 2 * sum(bool(test(value)) for value in values) > len(values)


def _shape(cell: str) -> str:
    return _DIGITS.sub("0", cell[:40])
