"""Where sentences start in a file of columns: after a break, where an id changes, or else after a full stop."""

import numpy as np

from tagger.data.arrays import Array, run_offsets
from tagger.formats.base.columns import GROUP_NAME, NUMBERS, SPANS, Column, is_among, passes
from tagger.formats.base.documents import DOCUMENT_NAME
from tagger.formats.base.plausibility import LONGEST_LONE_SENTENCE
from tagger.formats.base.token_table import TokenTable

_FULL_STOPS = ".!?。！？｡।॥۔؟።፧։။។།"


def find_sentences(table: TokenTable, has_breaks: bool) -> tuple[Array, list[Column]]:
    """Return the tokens that start a sentence, and the columns that number documents, sentences or tokens.

    The table's offsets are those of its breaks, such as blank lines. `has_breaks` counts one after the last token too.
    """
    starts = np.union1d(table.offsets[:-1], _after_flags(table.columns, table.layers))
    is_unbroken = len(starts) == 1
    groups = [column for column in table.columns if GROUP_NAME.fullmatch(column.name)]
    has_sentence_ids = not all(DOCUMENT_NAME.fullmatch(column.name) for column in groups)
    others = [column for column in table.columns if column not in [table.tokens, *table.layers, *groups]]
    ids = _numbered_starts(groups, others) if groups or is_unbroken else {}
    if ids and is_unbroken and not has_sentence_ids:
        ids |= _restarting_ids([column for column in others if column not in ids], _union(ids))
    if ids:
        starts = _union(ids) if has_sentence_ids else np.union1d(starts, _union(ids))
    elif (is_unbroken and not has_breaks) or len(table.lines) > LONGEST_LONE_SENTENCE // 2 * len(starts):
        cuts = _after_full_stops(table.tokens, table.layers)
        table.origin.note("sentences cut after . ! or ?, as nothing else marks their ends", table.lines[cuts])
        starts = np.union1d(starts, cuts)
    return starts, [*groups, *ids]


def document_starts(columns: list[Column]) -> Array:
    """Return the tokens at which a column such as doc_id changes."""
    return _union(_numbered_starts([column for column in columns if DOCUMENT_NAME.fullmatch(column.name)], []))


def _numbered_starts(groups: list[Column], others: list[Column]) -> dict[Column, Array]:
    """Return the columns of ids, each with the tokens at which its id changes or its count of tokens starts again."""
    starts = {}
    for column in groups or [column for column in others if column.holds == NUMBERS]:
        cells = column.cells(slice(None))
        values, ids = cells.distinct()
        filled = np.flatnonzero(cells.ends > cells.starts)  # An id may stand on a sentence's first row alone.
        if not len(filled):
            continue
        changes = filled[run_offsets(ids[filled])[:-1]]
        in_runs = len(changes) == len(values) - (len(filled) < len(ids)) and 2 * len(changes) <= len(ids)
        if groups or (in_runs and filled[0] == 0 and len(changes) > 1):
            starts[column] = np.append(0, changes)
        elif values[0] in ("0", "1") and np.all((ids[1:] == ids[:-1] + 1) | (ids[1:] == 0)) and (ids[1:] == 0).any():
            starts[column] = np.flatnonzero(ids == 0)
    return starts


def _restarting_ids(columns: list[Column], documents: Array) -> dict[Column, Array]:
    """Return the columns of sentence numbers that rise within each document, with the tokens at which they change."""
    starts = {}
    for column in [column for column in columns if column.holds == NUMBERS]:
        values, ids = column.cells(slice(None)).distinct()
        if not all(value.isdecimal() and len(value) < 19 for value in values.to_list()):
            continue
        numbers = np.array([int(value) for value in values.to_list()])[ids]
        changes = run_offsets(numbers)[:-1]
        falls = np.flatnonzero(np.diff(numbers) < 0) + 1
        start_alike = len(set(numbers[documents].tolist())) == 1
        if start_alike and np.isin(falls, documents).all() and 2 < 2 * len(changes) <= len(ids):
            starts[column] = changes
    return starts


def _union(starts: dict[Column, Array]) -> Array:
    return np.unique(np.concatenate([np.empty(0, np.int64), *starts.values()]))


def _after_flags(columns: list[Column], layers: list[Column]) -> Array:
    """Return where sentences start by HIPE's MISC column, which is never inside a span."""
    for misc in [column for column in columns if column.name == "MISC"]:
        ends = passes(misc.cells(slice(None)), lambda cell: "EndOfSentence" in cell or "PySBDSegment" in cell)
        for layer in [layer for layer in layers if layer.holds == SPANS][:1]:
            ends[:-1] &= ~passes(layer.cells(slice(1, None)), lambda tag: tag.startswith("I-"))
        return np.flatnonzero(ends[:-1]) + 1
    return np.empty(0, np.int64)


def _after_full_stops(words: Column, layers: list[Column]) -> Array:
    tokens = words.cells(slice(None))
    stops = is_among(tokens, *_FULL_STOPS)
    for layer in [layer for layer in layers if layer.holds == SPANS][:1]:
        cells = layer.cells(slice(None))
        stops &= is_among(cells, "O") | is_among(cells, layer.commonest)
    return np.flatnonzero(stops[:-1] & ~is_among(tokens, *_FULL_STOPS, *")]”’»」』）", "''")[1:]) + 1
