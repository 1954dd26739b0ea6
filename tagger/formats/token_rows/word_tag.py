"""Lines of word/TAG pairs."""

import re

import numpy as np

from tagger.corpus.origin import Origin
from tagger.data.arrays import ranges
from tagger.data.strings import Strings
from tagger.formats.base.columns import Column
from tagger.formats.base.foreign import refuse_foreign_text
from tagger.formats.base.format import Format
from tagger.formats.base.source import Source
from tagger.formats.base.token_table import TokenTable, check_token_column
from tagger.formats.token_rows.splitting import first_lines, split_table
from tagger.runtime.errors import InputError

_CHUNK = re.compile(rb"(?m)^\[ \S+/\S+ .*\] *$")
_CHUNK_MARKS = re.compile(rb"(?m)^\[ | \] *$|^=+ *$")
_COMPOUND = re.compile(rb"(?<!\S)\[((?:[^\s/\[]\S*/\w+ +){1,30}?[^\s/]\S*/\w+)\]/?\w+")
_LINE_NUMBER = re.compile(rb"(?m)^\d{8}-\d\d-\d{3}-\d{3}/m +")


def _has_chunks(text: bytes) -> bool:
    """Return whether brackets mark chunks, as in the Penn Treebank's .pos files, where a sentence takes many lines."""
    return bool(_CHUNK.search(text, 0, 4096))


def _without_brackets(text: bytes) -> bytes:
    """Remove the brackets around chunks, or around compounds as in the People's Daily, and its line numbers."""
    if _has_chunks(text):
        return _CHUNK_MARKS.sub(b"", text)
    text = _LINE_NUMBER.sub(b"", text) if _LINE_NUMBER.match(text) else text
    return _COMPOUND.sub(rb"\1", text) if b"]" in text else text


def _find_joiner(source: Source) -> str | None:
    """Return the character between word and tag, if nearly every item of the first lines has one."""
    lines = first_lines(_without_brackets(source.utf8[: 1 << 14]))
    items = " ".join(lines).split()[:100]
    for mark in "/_|":
        pairs = sum(mark in item[1:-1] for item in items)
        if items and pairs >= 0.8 * len(items) and (len(items) > len(lines) or not re.search("[,;|]", items[-1][1:])):
            return mark
    return None


def _recognises(source: Source) -> bool:
    """Recognise corpora alone, since a list of dates or of paths that is to be tagged looks the same."""
    return bool(source.options.tokenised and _find_joiner(source))


def _read_corpus(source: Source) -> TokenTable:
    """Read a sentence a line or, where each line has one pair, up to a blank line. The last joiner splits a pair."""
    refuse_foreign_text(source.head, source.name)
    check_token_column("word", source)
    joiner = _find_joiner(source) or "/"
    table = split_table(_without_brackets(source.utf8), " ", source.name)
    rows = np.flatnonzero(table.filled)
    rows = np.setdiff1d(rows, table.starting_with("# ", rows), assume_unique=True)
    cells, offsets = ranges(table.offsets[rows], table.offsets[rows + 1])
    pairs = table.cells.take(cells)
    lines = np.repeat(table.lines[rows], np.diff(offsets))
    real = np.flatnonzero(pairs.data[pairs.starts] > ord(" "))  # not a line's indent
    pairs = pairs.take(real)
    lines = lines[real]
    marks = np.append(-1, np.flatnonzero(pairs.data == ord(joiner)))
    cuts = marks[np.searchsorted(marks, pairs.ends) - 1]
    for at in np.flatnonzero(cuts < pairs.starts)[:1]:
        raise InputError(f"{pairs[at]!r} has no tag; write it as word{joiner}TAG", source.name, int(lines[at]))
    gap = 1 if len(pairs) == len(rows) or _has_chunks(source.utf8) else 0
    offsets = np.append(np.flatnonzero(np.diff(lines, prepend=-2) > gap), len(pairs))
    columns = [Column.of("tag", Strings(pairs.data, cuts + 1, pairs.ends))]
    earlier = marks[np.searchsorted(marks, cuts) - 1]
    if len(pairs) > 2 and (earlier > pairs.starts).all():  # word|POS|TAG, as in WikiNER
        columns.insert(0, Column.of("middle", Strings(pairs.data, earlier + 1, cuts)))
        cuts = earlier
    words = Column.of("word", Strings(pairs.data, pairs.starts, cuts))
    return TokenTable(Origin(source.name, f"word{joiner}TAG"), [words, *columns], offsets, lines, words, columns)


FORMAT = Format(recognises=_recognises, read_corpus=_read_corpus)
