"""What is particular to CoNLL-U: its columns, the rows that are not words, and its comments."""

import re
from functools import partial

import numpy as np

from tagger.corpus.origin import Origin
from tagger.corpus.treebank import Treebank
from tagger.data import render
from tagger.data.arrays import Array
from tagger.data.strings import Strings
from tagger.formats.base.columns import EMPTY, Column, passes
from tagger.formats.token_rows.table import FileRows
from tagger.runtime.errors import InputError

NAMES = ["id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc"]
ENTITY_KEY = "NE"
"""`spacy convert` looks for this key in MISC."""
_OUR_KEYS = (ENTITY_KEY, "NER")
"""Tagging replaces the entities under these, and leaves those under any other."""
_ID = re.compile(r"\d+([-.]\d+)?")
_ENTITY_IN_MISC = re.compile(r"(?:^|\|)(?:((?i:ner?|name))=([^|]+)|([BIELSU]-[^|=]+|O)(?=$|\|))")


def column_names(table: FileRows, rows: Array, comments: Array) -> list[str]:
    """Return the names of the columns if this is CoNLL-U, or CoNLL-U Plus, which lists its own."""
    for row in table.starting_with("# global.columns", comments[:1]):
        if "form" in (names := table.line(row).partition("=")[2].lower().split()):
            return names
    top = rows[:20]
    first = table.row(top[table.filled[top].argmax()])
    regular = len(first) == len(NAMES) and _ID.fullmatch(first[0]) and re.fullmatch(r"\d+|_", first[6])
    return NAMES if regular else []


def word_rows(table: FileRows, rows: Array, names: list[str], source: str) -> Array:
    """Check the rows, and return them without multiword tokens (2-3) and empty nodes (4.1)."""
    for row in rows[table.filled[rows] != len(names)][:1]:
        message = f"{table.line(row)[:60]!r} has {table.filled[row]} column(s) where this CoNLL-U file has {len(names)}"
        raise InputError(message, source, int(table.lines[row]))
    if names[0] != "id":
        return rows
    ids = table.column(0, rows)
    for at in np.flatnonzero(~passes(ids, _ID.fullmatch))[:1]:
        raise InputError(f"{ids[at]!r} is not a word's number", source, int(table.lines[rows[at]]))
    rows = rows[passes(ids, str.isdecimal)]
    if not len(rows):
        raise InputError("there are no words here", source)
    return rows


def without_multiword_rows(table: FileRows, rows: Array, origin: Origin) -> Array:
    """Leave out multiword tokens and empty nodes from columns that are cut from CoNLL-U, and start with its ids."""
    if table.filled[rows[0]] < 3 or not re.fullmatch(r"1|1-\d", table.row(rows[0])[0]):
        return rows
    values, ids = table.column(0, rows).distinct()
    spelled = values.to_list()
    if not all(map(_ID.fullmatch, spelled)) or not {"1", "2"}.issubset(spelled):
        return rows
    is_word = np.array([value.isdecimal() for value in spelled])[ids]
    origin.note("multiword tokens and empty nodes, left out", table.lines[rows[~is_word]])
    return rows[is_word]


def layers(columns: list[Column], table: FileRows) -> list[Column]:
    """Return the columns of tags. Entities kept in MISC, as NE=B-PER, are added to `columns` as one named ner.

    Where MISC has them under several keys, each is a column named by its key.
    """
    for misc in [column for column in columns if column.name == "misc"][:1]:
        keys = _entity_keys(misc, table)
        for key in keys:
            name = (key or "bare") if len(keys) > 1 else "ner"
            columns.append(Column(name, partial(_entity_tags, misc, key), misc.size))
    found = [column for column in columns if column.name in ("upos", "xpos") or column.name not in NAMES]
    features = (column for column in columns if column.name == "feats" and column.holds != EMPTY)
    return [column for column in found if column.holds != EMPTY] or [*features] or found


def _entities(misc: str) -> dict[str, str]:
    """Return the tag under each key of a MISC cell. A bare tag has an empty key."""
    return {key: tag or bare for key, tag, bare in reversed(_ENTITY_IN_MISC.findall(misc))}


def _entity_keys(misc: Column, table: FileRows) -> list[str]:
    """Return the keys that hold entities. The one that tagging writes comes last, as an appended column does."""
    keys = {key for cell in misc.sample.names for key in _entities(cell)}
    if keys:  # a sample may miss a key that only the entities' own tokens have
        unmet = {"name", "ner", *_OUR_KEYS} - keys
        keys |= {key for key in unmet if re.search(f"{key}=(?<=[\t|]{key}=)[BISU]-".encode(), table.text.data.data)}
    return sorted(keys, key=lambda key: (key in _OUR_KEYS, key))


def _entity_tags(misc: Column, key: str, chosen: slice) -> Strings:
    values, ids = misc.cells(chosen).distinct()
    return Strings.from_list(_entities(cell).get(key, "O") for cell in values.to_list()).take(ids)


def texts_and_paragraphs(table: FileRows, comments: Array, firsts: Array) -> tuple[Strings | None, Array | None]:
    """Return the texts and the paragraphs' starts from the comments above the sentences' first rows, `firsts`."""
    texts = paragraphs = None
    rows = table.starting_with(prefix := "# text = ", comments)
    if np.array_equal(np.searchsorted(firsts, rows), np.arange(len(firsts))):
        lines = table.text.take(table.lines[rows] - 1)
        texts = Strings(lines.data, lines.starts + len(prefix), lines.ends)
    marks = np.concatenate([table.starting_with(mark, comments) for mark in ("# newpar", "# newdoc")])
    if len(marks):
        paragraphs = np.flatnonzero(np.bincount(np.append(0, np.searchsorted(firsts, marks[marks < firsts[-1]]))))
    return texts, paragraphs


def with_entities(misc: Strings, tags: Strings) -> Strings:
    """Append the tags to MISC cells, which may be empty."""
    return render.join(
        misc, render.choose([f"{ENTITY_KEY}=", f"|{ENTITY_KEY}="], (misc.ends > misc.starts).astype(int)), tags
    )


def without_entities(misc: Strings, any_key: bool = False) -> Strings:
    """Remove the entities under our own keys, or under any, from MISC cells. A cell with nothing left is empty."""

    def stays(item: str) -> bool:
        is_entity = _ENTITY_IN_MISC.match(item) if any_key else item.partition("=")[0] in _OUR_KEYS
        return item != "_" and not is_entity

    values, ids = misc.distinct()
    return Strings.from_list("|".join(filter(stays, value.split("|"))) for value in values.to_list()).take(ids)


def gather(table: FileRows, columns: list[Column], rows: Array, starts: Array, comments: Array) -> Treebank:
    """Collect what CoNLL-U can keep. Without its `columns`, that is the comments on sentences and documents."""
    if columns:
        comments = np.setdiff1d(comments, table.starting_with("# global.columns", comments))
    else:
        comments = np.sort(np.concatenate([table.starting_with(mark, comments) for mark in ("# sent_id", "# new")]))
    lines = render.join(table.text.take(table.lines[comments] - 1), "\n")
    above = render.join_rows(lines, np.append(0, np.searchsorted(comments, rows[starts])))
    cells = {c.name: c.cells(slice(None)) for c in columns if c.name in ("lemma", "head", "deprel", "misc")}
    if [column.name for column in columns[: len(NAMES)]] == NAMES:
        before = np.setdiff1d(rows - 1, np.append(rows, -1))
        ranges = [row for row in before.tolist() if re.match(r"\d+-\d+\s", table.line(row))]
        ids = np.zeros(len(rows), np.int64)
        ids[np.searchsorted(rows, ranges)] = np.arange(1, len(ranges) + 1)
        cells["multiword"] = render.choose(["", *("\t".join(table.row(row)) + "\n" for row in ranges)], ids)
    return Treebank(above, cells)
