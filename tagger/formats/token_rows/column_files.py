"""Files with a token a row: which rows are tokens, and where their sentences start."""

import re
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from tagger.corpus import schemes
from tagger.corpus.origin import Origin
from tagger.data.arrays import Array
from tagger.data.strings import Strings
from tagger.formats.base.columns import (
    GROUP_NAME,
    NUMBERS,
    SPANS,
    Column,
    find_column,
    is_among,
    tag_columns,
    token_column,
)
from tagger.formats.base.documents import DOCUMENT_NAME, documents_from_starts
from tagger.formats.base.plausibility import LONGEST_LONE_SENTENCE
from tagger.formats.base.source import ReadOptions
from tagger.formats.base.token_table import CONLLU, TokenTable
from tagger.formats.tables.dialect import DECLARATION
from tagger.formats.token_rows import dialects, treebanks
from tagger.formats.token_rows.headers import skip_preamble
from tagger.formats.token_rows.separators import find_separator, split_table
from tagger.formats.token_rows.table import Table
from tagger.formats.token_rows.uneven import evened
from tagger.runtime.errors import InputError, option

DOCUMENT_MARK = "-DOCSTART-"
_DOCUMENT_COMMENTS = ("# newdoc", "#begin document", "# document_id", "# hipe2022:document_id")
_FULL_STOPS = ".!?。！？｡।॥۔؟።፧։။។།"
_BETWEEN_SENTENCES = re.compile(r"</?[A-Za-z][^<>]*>|[;$].+")
_MOST_COLUMNS = 1000
_ONTONOTES = "OntoNotes"
_SEPARATORS = {"\t": "tabs", " ": "spaces", ",": "commas", ";": "semicolons", "|": "bars"}


class ColumnFile(NamedTuple):
    table: Table
    sheet: TokenTable
    header: int | None
    """The header's row."""


def read_columns(text: bytes, source: str, options: ReadOptions) -> ColumnFile:
    """Read a file of columns from UTF-8 with LF line ends."""
    tokens, tags = options.token_column, options.tag_column
    table = split_table(text, find_separator(text, options.delimiter), source)
    origin = Origin(source, f"columns split at {_SEPARATORS.get(table.separator, repr(table.separator))}")
    is_blank = table.blank_rows()
    is_break = is_blank.copy()
    marks = _document_marks(table) if DOCUMENT_MARK.encode() in text else np.empty(0, np.int64)
    is_break[marks] = True
    is_break[0] |= bool(DECLARATION.match(text))
    is_break[_rows_between_sentences(table)] = True
    is_plain = ~is_break
    for mark in ("#", '"#') if table.quoted else "#":
        is_plain[table.starting_with(mark, np.flatnonzero(is_plain))] = False
    hashed = np.flatnonzero(~is_plain & ~is_break)
    if not is_plain.any():  # nothing but hashtags and comments
        is_plain[hashed] = [not re.match(r"#+ \S+ ", table.line(row)) for row in hashed.tolist()]
    rows = np.flatnonzero(is_plain)
    hashed = hashed[~is_plain[hashed]]
    marks = np.concatenate([marks, *(table.starting_with(comment, hashed) for comment in _DOCUMENT_COMMENTS)])
    if not len(rows):
        raise InputError("there are no tokens here", source)

    names = treebanks.column_names(table, rows, hashed)
    header = None
    if names:
        origin.layout = CONLLU
        rows = treebanks.word_rows(table, rows, names, source)
    elif dialects.is_ontonotes(table, rows):
        origin.layout = _ONTONOTES
        names = dialects.ONTONOTES
        hashed = hashed[:0]
    else:
        table = table.aligned(rows)
        rows, header = skip_preamble(table, rows, is_break, options, origin)
        names = [] if header is None else table.row(header)
        hashed = hashed if header is None else hashed[hashed > header]
        widest = table.filled[rows].max()
        table = evened(table, rows, origin)
        names = names if table.filled[rows].max() == widest else names[: table.filled[rows].max()]
        table.check_widths(rows, source)

    width = max(len(names), table.filled[rows].max())
    if width > _MOST_COLUMNS:
        message = f"this row has {width:,} columns, over the limit of {_MOST_COLUMNS:,}; a corpus has a token a row"
        raise origin.error(message, table.lines[rows[table.filled[rows].argmax()]])
    names = [*names, *[""] * (width - len(names))]
    columns = [Column(name or str(i + 1), partial(_cells, table, i, rows), len(rows)) for i, name in enumerate(names)]
    groups = [column for column in columns if GROUP_NAME.fullmatch(column.name)]
    document_ids = [column for column in groups if DOCUMENT_NAME.fullmatch(column.name)]
    if origin.layout == CONLLU:
        words = find_column(columns, tokens or "form", source)
        layers = treebanks.layers(columns, table)
    elif origin.layout == _ONTONOTES:
        words, *layers = (find_column(columns, name, source) for name in (tokens or "word", "pos", "ner"))
        dialects.unbracket(layers[-1], origin, table.lines[rows])
    else:
        words = token_column(columns, tokens, tags, source)
        layers = tag_columns([column for column in columns if column not in groups], words)
        judges = layers or ([find_column(columns, tags, source)] if tags else [])
        if len(hashtags := _tokens_among(hashed, table, rows, columns, judges, is_break, origin)):
            rows = np.sort(np.concatenate([rows, hashtags]), kind="stable")
            table.check_widths(rows, source)
            _point_at(columns, table, rows)
        if groups == document_ids and len(separators := _empty_separators(words, layers, rows, is_blank)):
            origin.note("rows with an empty token, taken for the ends of sentences", table.lines[separators])
            is_break[separators] = True
            rows = rows[~is_break[rows]]
            _point_at(columns, table, rows)
        if tokens is None and len(rows) > 20 and _lacks_words(words):
            message = f"column {words.name} holds no words; name the tokens' column with {option('token_column')}"
            raise origin.error(message, table.lines[rows[0]])

    starts = _changes(np.cumsum(is_break)[rows])
    ids: dict[Column, Array] = {}
    if origin.layout != CONLLU:
        starts = np.union1d(starts, flagged) if len(flagged := _after_flags(columns, layers)) else starts
        too_long = len(rows) > LONGEST_LONE_SENTENCE // 2 * len(starts)
        others = [column for column in columns if column is not words and column not in [*layers, *groups]]
        are_documents = bool(groups) and groups == document_ids
        ids = _numbered_starts(groups, others) if groups or len(starts) == 1 else {}
        if ids and len(starts) == 1 and groups == document_ids:
            ids |= _restarting_ids([column for column in others if column not in ids], _union(ids))
        if ids:
            starts = np.union1d(starts, _union(ids)) if are_documents else _union(ids)
        elif too_long or (len(starts) == 1 and not is_break[rows[0] :].any()):
            cuts = _after_full_stops(words, layers)
            origin.note("sentences cut after . ! or ?, as nothing else marks their ends", table.lines[rows[cuts]])
            starts = np.union1d(starts, cuts)
    dialects.drop_language(words, origin, table.lines[rows])
    sheet = TokenTable(origin, columns, np.append(starts, len(rows)), table.lines[rows], words, layers)
    sheet.texts, sheet.paragraph_starts = treebanks.texts_and_paragraphs(table, hashed, rows[starts])
    sheet.treebank = partial(treebanks.gather, table, columns if origin.layout == CONLLU else [], rows, starts, hashed)
    openers = [np.searchsorted(rows[starts], marks)]
    if document_ids:
        openers.append(np.searchsorted(starts, _union(_numbered_starts(document_ids, []))))
    sheet.documents = documents_from_starts(np.concatenate(openers), len(starts))
    if options.label_names:
        sheet.name_tags(options.label_names, tags, [*groups, *ids])
    return ColumnFile(table, sheet, header)


def parse_columns(text: bytes, source: str, options: ReadOptions) -> TokenTable:
    return read_columns(text, source, options).sheet


def parse_cells(rows: list[list[str]], source: str, options: ReadOptions) -> TokenTable:
    """From rows that are cut already, which are numbered from 1."""
    lines = ("\t".join(re.sub(r"[\t\r\n]", " ", cell) for cell in row) for row in rows)
    return parse_columns("".join(line + "\n" for line in lines).encode(), source, replace(options, delimiter="\t"))


def _rows_between_sentences(table: Table) -> Array:
    """Lines without a tab such as <s>, MeCab's EOS, or the sentence again after a ; or a $, where that is a habit."""
    if table.separator != "\t" or not _BETWEEN_SENTENCES.fullmatch(first := table.line(0).rstrip()) or "\t" in first:
        lone = np.flatnonzero(table.filled == 1) if table.separator == "\t" else np.empty(0, np.int64)
        return lone[is_among(table.column(0, lone), "EOS", "</s>")] if len(lone) > 1 else lone[:0]
    rows = np.flatnonzero(table.filled)
    marked = np.concatenate(
        [table.starting_with(mark, rows) for mark in ("<", ";", "$") if mark == "<" or first[0] in ";$"]
    )
    lines = [line.rstrip() for line in table.text.take(table.lines[marked] - 1).to_list()]
    return marked[np.array(["\t" not in line and bool(_BETWEEN_SENTENCES.fullmatch(line)) for line in lines], bool)]


def _cells(table: Table, column: int, rows: Array, chosen: slice) -> Strings:
    return table.column(column, rows[chosen])


def _point_at(columns: list[Column], table: Table, rows: Array) -> None:
    """Make the columns give the cells of other rows."""
    for number, column in enumerate(columns):
        column.cells = partial(_cells, table, number, rows)
        column.size = len(rows)
        vars(column).pop("sample", None)


def _empty_separators(words: Column, layers: list[Column], rows: Array, is_blank: Array) -> Array:
    """Return the rows without a token or an entity, in a file that does not end its sentences with blank rows."""
    if is_blank[rows[0] : rows[-1]].any():
        return rows[:0]
    tokens = words.cells(slice(None))
    is_empty = tokens.starts == tokens.ends
    for layer in layers:
        if layer.holds == SPANS:
            is_empty &= is_among(layer.cells(slice(None)), "O", "")
    # A blank row at the end is as good a sign of the file's habit as one empty token is.
    return rows[is_empty] if is_blank[rows[-1] :].any() < is_empty.sum() < len(rows) else rows[:0]


def _lacks_words(column: Column) -> bool:
    """Whether it is blank, or only counts the tokens."""
    counts = column.holds == NUMBERS and column.cells(slice(3)).to_list() in (["0", "1", "2"], ["1", "2", "3"])
    return counts or column.commonest == ""


def _changes(values: Array) -> Array:
    """Where each run of equal values starts."""
    return np.append(0, np.flatnonzero(values[1:] != values[:-1]) + 1)


def _document_marks(table: Table) -> Array:
    cells = np.flatnonzero(table.cells.ends - table.cells.starts == len(DOCUMENT_MARK))
    return np.searchsorted(table.offsets, cells[is_among(table.cells.take(cells), DOCUMENT_MARK)], "right") - 1


def _tokens_among(
    hashed: Array,
    table: Table,
    rows: Array,
    columns: list[Column],
    layers: list[Column],
    is_break: Array,
    origin: Origin,
) -> Array:
    """The rows that start with # and yet are tokens: they have a tag, or stand inside a sentence."""
    if not len(hashed) or (columns[0].holds == NUMBERS and len(columns) > 2):
        return hashed[:0]
    fits = table.fit(hashed, rows)
    if not layers:
        return hashed[fits]
    prose = np.isin(hashed, np.concatenate([table.starting_with(mark, hashed) for mark in ("# ", "## ")]), kind="table")
    before = rows[np.maximum(np.searchsorted(rows, hashed) - 1, 0)]
    breaks = np.cumsum(is_break)
    inside = (before < hashed) & (breaks[before] == breaks[hashed])
    layer = max(layers, key=lambda column: column.holds)
    values, ids = table.column(columns.index(layer), hashed).distinct()
    if layer.holds == SPANS and all(schemes.is_prefixed(tag) for tag in layer.sample.names if tag not in ("_", "?")):
        tagged = np.array([tag in ("_", "?") or schemes.is_prefixed(tag) for tag in values.to_list()])[ids]
    else:
        seen = np.isin(values.keys(), layer.cells(slice(None)).distinct()[0].keys())
        one_word = np.array([len(tag.split()) == 1 for tag in values.to_list()])
        capitals = np.array([tag == tag.upper() and not tag.isdigit() for tag in values.to_list()])
        tagged = seen[ids] | one_word[ids] & (capitals[ids] | ~prose)
    is_token = fits & tagged | inside & ~prose
    doubtful = ~is_token & ~prose & (fits | (table.filled[hashed] == 1))
    origin.note("rows that start with # and have no tag, taken for comments", table.lines[hashed[doubtful]])
    return hashed[is_token]


def _numbered_starts(groups: list[Column], others: list[Column]) -> dict[Column, Array]:
    """Return the columns of ids, each with the tokens at which its id changes or its count of tokens starts again."""
    starts = {}
    for column in groups or [column for column in others if column.holds == NUMBERS]:
        cells = column.cells(slice(None))
        values, ids = cells.distinct()
        filled = np.flatnonzero(cells.ends > cells.starts)  # An id may stand on a sentence's first row alone.
        if not len(filled):
            continue
        changes = filled[_changes(ids[filled])]
        in_runs = len(changes) == len(values) - (len(filled) < len(ids)) and 2 * len(changes) <= len(ids)
        if groups or (in_runs and filled[0] == 0 and len(changes) > 1):
            starts[column] = np.append(0, changes)
        elif values[0] in ("0", "1") and np.all((ids[1:] == ids[:-1] + 1) | (ids[1:] == 0)) and (ids[1:] == 0).any():
            starts[column] = np.flatnonzero(ids == 0)
    return starts


def _restarting_ids(columns: list[Column], document_starts: Array) -> dict[Column, Array]:
    """Return the columns of sentence numbers that rise within each document, with the tokens at which they change."""
    starts = {}
    for column in [column for column in columns if column.holds == NUMBERS]:
        values, ids = column.cells(slice(None)).distinct()
        if not all(value.isdecimal() and len(value) < 19 for value in values.to_list()):
            continue
        numbers = np.array([int(value) for value in values.to_list()])[ids]
        changes = _changes(numbers)
        falls = np.flatnonzero(np.diff(numbers) < 0) + 1
        start_alike = len(set(numbers[document_starts].tolist())) == 1
        if start_alike and np.isin(falls, document_starts).all() and 2 < 2 * len(changes) <= len(ids):
            starts[column] = changes
    return starts


def _union(starts: dict[Column, Array]) -> Array:
    return np.unique(np.concatenate([np.empty(0, np.int64), *starts.values()]))


def _after_flags(columns: list[Column], layers: list[Column]) -> Array:
    """Where sentences start by HIPE's MISC column, though never inside a span."""
    for misc in [column for column in columns if column.name == "MISC"]:
        values, ids = misc.cells(slice(None)).distinct()
        ends = np.array(["EndOfSentence" in cell or "PySBDSegment" in cell for cell in values.to_list()])[ids]
        for layer in [layer for layer in layers if layer.holds == SPANS][:1]:
            values, ids = layer.cells(slice(1, None)).distinct()
            ends[:-1] &= np.array([not tag.startswith("I-") for tag in values.to_list()], bool)[ids]
        return np.flatnonzero(ends[:-1]) + 1
    return np.empty(0, np.int64)


def _after_full_stops(words: Column, layers: list[Column]) -> Array:
    tokens = words.cells(slice(None))
    stops = is_among(tokens, *_FULL_STOPS)
    for layer in [layer for layer in layers if layer.holds == SPANS][:1]:
        cells = layer.cells(slice(None))
        stops &= is_among(cells, "O") | is_among(cells, layer.commonest)
    return np.flatnonzero(stops[:-1] & ~is_among(tokens, *_FULL_STOPS, *")]”’»」』）", "''")[1:]) + 1
