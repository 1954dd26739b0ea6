"""The habits of two families of column files: OntoNotes' brackets, and WikiANN's language codes."""

import re

import numpy as np

from tagger.corpus.origin import Origin
from tagger.data.arrays import Array
from tagger.data.strings import Strings
from tagger.formats.base.columns import Column, is_among
from tagger.formats.token_rows.table import FileRows

ONTONOTES_COLUMNS = [
    "document",
    "part",
    "number",
    "word",
    "pos",
    "parse",
    "lemma",
    "frameset",
    "sense",
    "speaker",
    "ner",
]
"""After these columns of CoNLL-2012 come one for each of a sentence's predicates, and one for coreference."""

_BRACKETS = re.compile(r"\(([^()*]+)(?:\*|\*?\))|\*\)?")
_LANGUAGE = re.compile(r"[a-z]{2,3}(-[a-z]+)*:")


def is_ontonotes(table: FileRows, rows: Array) -> bool:
    return all(map(_BRACKETS.fullmatch, table.column(ONTONOTES_COLUMNS.index("ner"), rows[:50]).to_list()))


def unbracket(column: Column, origin: Origin, lines: Array) -> None:
    """Respell the cells (PERSON*, * and *) as IOB2."""
    values, ids = column.cells(slice(None)).distinct()
    cells = values.to_list()
    matches = [*map(_BRACKETS.fullmatch, cells)]
    kinds = [match and match[1] for match in matches]
    opens = np.array([*map(bool, kinds)])[ids]
    closes = np.array([cell.endswith(")") for cell in cells])[ids]
    inside = np.cumsum(opens) - np.cumsum(closes) + closes
    for at in np.flatnonzero(~np.array([*map(bool, matches)])[ids] | (inside < closes) | (inside > 1))[:1]:
        raise origin.error(f"{cells[ids[at]]!r} does not pair up as (PERSON*, * and *) do", lines[at])
    opener = ids[np.maximum.accumulate(np.where(opens, np.arange(len(ids)), 0))]
    names = Strings.from_list(["O", *(f"{prefix}-{kind}" for kind in kinds for prefix in "IB")])
    column.cells = names.take(inside * (1 + 2 * opener + opens)).take


def drop_language(words: Column, origin: Origin, lines: Array) -> None:
    """Take off a code such as en: that every token starts with."""
    if words.size < 3 or not (code := _LANGUAGE.match(words.cells(slice(1))[0])):
        return
    cells = words.cells(slice(None))
    cuts = np.minimum(cells.starts + len(code[0]), cells.ends)
    coded = is_among(Strings(cells.data, cells.starts, cuts), code[0])
    if coded.all():
        words.cells = Strings(cells.data, cuts, cells.ends).take
        origin.note(f"tokens read without the {code[0]!r} that they start with", lines)
    elif 2 * coded.sum() > len(coded):
        at = int(coded.argmin())
        raise origin.error(f"{cells[at]!r} lacks the {code[0]!r} that most tokens start with", lines[at])
