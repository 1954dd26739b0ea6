"""Files with a token a row: which rows are tokens, and what their columns hold."""

import re
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from tagger.corpus import schemes
from tagger.corpus.origin import ONTONOTES, Origin
from tagger.data.arrays import Array, run_offsets
from tagger.data.strings import Strings
from tagger.formats.base.columns import (
    GROUP_NAME,
    NUMBERS,
    SPANS,
    WORDS,
    Column,
    find_column,
    is_among,
    passes,
    tag_columns,
    token_column,
)
from tagger.formats.base.documents import DOCUMENT_NAME, documents_from_starts
from tagger.formats.base.source import ReadOptions
from tagger.formats.base.token_table import CONLLU, TokenTable
from tagger.formats.tables.dialect import DECLARATION
from tagger.formats.token_rows import boundaries, dialects, treebanks
from tagger.formats.token_rows.headers import skip_preamble
from tagger.formats.token_rows.ragged import repair_ragged_rows
from tagger.formats.token_rows.splitting import find_delimiter, split_table
from tagger.formats.token_rows.table import FileRows
from tagger.runtime.errors import InputError, option

DOCUMENT_MARK = "-DOCSTART-"
_DOCUMENT_COMMENTS = ("# newdoc", "#begin document", "# document_id", "# hipe2022:document_id")
_BETWEEN_SENTENCES = re.compile(r"</?[A-Za-z][^<>]*>|[;$].+")
_PROSE = ("# ", "## ", "#begin document", "#end document")
_MOST_COLUMNS = 1000
_DELIMITER_NAMES = {"\t": "tabs", " ": "spaces", ",": "commas", ";": "semicolons", "|": "bars"}


class ColumnFile(NamedTuple):
    table: FileRows
    tokens: TokenTable
    header: int | None
    """This is the header's row in `table`."""


def read_columns(text: bytes, source: str, options: ReadOptions) -> ColumnFile:
    """Read a file of columns from UTF-8 with LF line ends."""
    table = split_table(text, find_delimiter(text, options.delimiter), source)
    origin = Origin(source, f"columns split at {_DELIMITER_NAMES.get(table.delimiter, repr(table.delimiter))}")
    is_blank = table.blank_rows()
    is_break = is_blank.copy()
    document_rows = _document_marks(table) if DOCUMENT_MARK.encode() in text else np.empty(0, np.int64)
    is_break[document_rows] = True
    is_break[0] |= bool(DECLARATION.match(text))
    is_break[_rows_between_sentences(table)] = True
    rows, comments = _split_off_comments(table, is_break)
    document_rows = np.concatenate([document_rows, *(table.starting_with(c, comments) for c in _DOCUMENT_COMMENTS)])
    if not len(rows):
        raise InputError("there are no tokens here", source)

    header = None
    if names := treebanks.column_names(table, rows, comments):
        origin.layout = CONLLU
        rows = treebanks.word_rows(table, rows, names, source)
        columns = _make_columns(table, rows, names, origin)
        words = find_column(columns, options.token_column or "form", source)
        layers = treebanks.layers(columns, table)
    elif dialects.is_ontonotes(table, rows):
        origin.layout = ONTONOTES
        comments = comments[:0]
        columns = _make_columns(table, rows, dialects.ONTONOTES_COLUMNS, origin)
        words, *layers = (find_column(columns, name, source) for name in (options.token_column or "word", "pos", "ner"))
        dialects.unbracket(layers[-1], origin, table.lines[rows])
    else:
        table = table.aligned(rows)
        rows, header = skip_preamble(table, rows, is_break, options, origin)
        names = [] if header is None else table.row(header)
        comments = comments if header is None else comments[comments > header]
        widest = table.filled[rows].max()
        table = repair_ragged_rows(table, rows, options.tag_column, origin)
        names = names if table.filled[rows].max() == widest else names[: table.filled[rows].max()]
        table.check_widths(rows, source)
        rows = treebanks.without_multiword_rows(table, rows, origin)
        columns = _make_columns(table, rows, names, origin)
        words = token_column(columns, options.token_column, options.tag_column, source)
        groups = [column for column in columns if GROUP_NAME.fullmatch(column.name)]
        layers = tag_columns([column for column in columns if column not in groups], words)
        judges = layers or ([find_column(columns, options.tag_column, source)] if options.tag_column else [])
        if len(hashtags := _tokens_among(comments, table, rows, columns, judges, is_break, origin)):
            rows = np.sort(np.concatenate([rows, hashtags]), kind="stable")
            table.check_widths(rows, source)
            _point_at(columns, table, rows)
        has_sentence_ids = not all(DOCUMENT_NAME.fullmatch(column.name) for column in groups)
        if not has_sentence_ids and len(separators := _empty_separators(words, layers, rows, is_blank)):
            origin.note("rows with an empty token, taken for the ends of sentences", table.lines[separators])
            is_break[separators] = True
            rows = rows[~is_break[rows]]
            _point_at(columns, table, rows)
        if options.token_column is None and len(rows) > 20 and _lacks_words(words):
            message = f"column {words.name} holds no words; name the tokens' column with {option('token_column')}"
            if words.holds == WORDS:
                message = "both blank rows and rows with an empty token seem to end sentences; keep to one of the two"
            raise origin.error(message, table.lines[rows[0]])

    tokens = TokenTable(origin, columns, run_offsets(np.cumsum(is_break)[rows]), table.lines[rows], words, layers)
    starts = tokens.offsets[:-1]
    id_columns: list[Column] = []
    if origin.layout != CONLLU:
        starts, id_columns = boundaries.find_sentences(tokens, has_breaks=bool(is_break[rows[0] :].any()))
        tokens.offsets = np.append(starts, len(rows))
    dialects.drop_language(words, origin, tokens.lines)
    tokens.texts, tokens.paragraph_starts = treebanks.texts_and_paragraphs(table, comments, rows[starts])
    treebank_columns = columns if origin.layout == CONLLU else []
    tokens.treebank = partial(treebanks.gather, table, treebank_columns, rows, starts, comments)
    marked = np.searchsorted(rows[starts], document_rows)
    numbered = np.searchsorted(starts, boundaries.document_starts(columns))
    tokens.documents = documents_from_starts(np.append(marked, numbered), len(starts))
    if options.label_names:
        tokens.name_tags(options.label_names, options.tag_column, id_columns)
    return ColumnFile(table, tokens, header)


def parse_cells(rows: list[list[str]], source: str, options: ReadOptions) -> TokenTable:
    """Parse rows that are cut into cells already, and are numbered from 1."""
    lines = ("\t".join(re.sub(r"[\t\r\n]", " ", cell) for cell in row) for row in rows)
    text = "".join(line + "\n" for line in lines).encode()
    return read_columns(text, source, replace(options, delimiter="\t")).tokens


def _rows_between_sentences(table: FileRows) -> Array:
    """Return the lines without a tab that part sentences: <s>, MeCab's EOS, or the sentence itself after ; or $."""
    if table.delimiter != "\t" or not _BETWEEN_SENTENCES.fullmatch(first := table.line(0).rstrip()) or "\t" in first:
        lone = np.flatnonzero(table.filled == 1) if table.delimiter == "\t" else np.empty(0, np.int64)
        return lone[is_among(table.column(0, lone), "EOS", "</s>")] if len(lone) > 1 else lone[:0]
    rows = np.flatnonzero(table.filled)
    marked = np.concatenate(
        [table.starting_with(mark, rows) for mark in ("<", ";", "$") if mark == "<" or first[0] in ";$"]
    )
    lines = [line.rstrip() for line in table.text.take(table.lines[marked] - 1).to_list()]
    return marked[np.array(["\t" not in line and bool(_BETWEEN_SENTENCES.fullmatch(line)) for line in lines], bool)]


def _split_off_comments(table: FileRows, is_break: Array) -> tuple[Array, Array]:
    """Return the plain rows, and those that start with #, of which some may yet turn out to be tokens."""
    is_plain = ~is_break
    for mark in ("#", '"#') if table.quoted else "#":
        is_plain[table.starting_with(mark, np.flatnonzero(is_plain))] = False
    comments = np.flatnonzero(~is_plain & ~is_break)
    if not is_plain.any():  # nothing but hashtags and comments
        is_plain[comments] = [not re.match(r"#+ \S+ ", table.line(row)) for row in comments.tolist()]
    return np.flatnonzero(is_plain), comments[~is_plain[comments]]


def _make_columns(table: FileRows, rows: Array, names: list[str], origin: Origin) -> list[Column]:
    """Return the rows' columns. One without a name is called by its number."""
    width = max(len(names), table.filled[rows].max())
    if width > _MOST_COLUMNS:
        message = f"this row has {width:,} columns, over the limit of {_MOST_COLUMNS:,}; a corpus has a token a row"
        raise origin.error(message, table.lines[rows[table.filled[rows].argmax()]])
    names = [*names, *[""] * (width - len(names))]
    return [Column(name or str(i + 1), partial(_cells, table, i, rows), len(rows)) for i, name in enumerate(names)]


def _cells(table: FileRows, column: int, rows: Array, chosen: slice) -> Strings:
    return table.column(column, rows[chosen])


def _point_at(columns: list[Column], table: FileRows, rows: Array) -> None:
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
    """Return whether a column is blank, or only counts the tokens."""
    counts = column.holds == NUMBERS and column.cells(slice(3)).to_list() in (["0", "1", "2"], ["1", "2", "3"])
    return counts or column.commonest == ""


def _document_marks(table: FileRows) -> Array:
    cells = np.flatnonzero(table.cells.ends - table.cells.starts == len(DOCUMENT_MARK))
    return np.searchsorted(table.offsets, cells[is_among(table.cells.take(cells), DOCUMENT_MARK)], "right") - 1


def _tokens_among(
    comments: Array,
    table: FileRows,
    rows: Array,
    columns: list[Column],
    layers: list[Column],
    is_break: Array,
    origin: Origin,
) -> Array:
    """Return the rows that start with # and yet are tokens, since they have a tag or stand inside a sentence."""
    if not len(comments) or (columns[0].holds == NUMBERS and len(columns) > 2):
        return comments[:0]
    fits = table.fit(comments, rows)
    if not layers:
        return comments[fits]
    prose = np.isin(comments, np.concatenate([table.starting_with(mark, comments) for mark in _PROSE]), kind="table")
    before = rows[np.maximum(np.searchsorted(rows, comments) - 1, 0)]
    breaks = np.cumsum(is_break)
    inside = (before < comments) & (breaks[before] == breaks[comments])
    layer = max(layers, key=lambda column: column.holds)
    tags = table.column(columns.index(layer), comments)
    if layer.holds == SPANS and all(schemes.is_prefixed(tag) for tag in layer.sample.names if tag not in ("_", "?")):
        tagged = passes(tags, lambda tag: tag in ("_", "?") or schemes.is_prefixed(tag))
    else:
        seen = np.isin(tags.keys(), layer.cells(slice(None)).distinct()[0].keys())
        one_word = passes(tags, lambda tag: len(tag.split()) == 1)
        capitals = passes(tags, lambda tag: tag == tag.upper() and not tag.isdigit())
        tagged = seen | one_word & (capitals | ~prose)
    is_token = fits & tagged | inside & ~prose
    doubtful = ~is_token & ~prose & (fits | (table.filled[comments] == 1))
    origin.note("rows that start with # and have no tag, taken for comments", table.lines[comments[doubtful]])
    return comments[is_token]
