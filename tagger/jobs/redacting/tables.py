"""CSV and JSON, edited where they stand, so that quoting, spacing and numbers stay as written. A row is a document."""

import re

import numpy as np

from tagger.data.strings import Strings
from tagger.formats.tables.dialect import find_dialect, named_dialect
from tagger.jobs.redacting.cells import Cells, Find
from tagger.jobs.redacting.views import JSON_ESCAPE, View
from tagger.runtime.errors import InputError

_JSON_PART = re.compile(rb'"((?:[^"\\\n]++|\\.)*+)"(\s*:)?|[{}"]')
_HEADING = re.compile(rb"[^\d\s@]*(?: [^\d\s@]+){0,2} ?\d?")
_DECLARATION = re.compile(rb'"?sep=.*\n')


def redact_delimited(source: bytes, find: Find) -> bytes:
    delimiter = re.escape(
        (named_dialect(source, None) or find_dialect(source[: 1 << 18], len(source) < 1 << 18))[0].encode()
    )
    cell = re.compile(rb'(?: *"((?:[^"]++|"")*+)"|([^\r\n%b]*))(?:(%b)|\r\n?|\n|\Z)' % (delimiter, delimiter))
    places, quotes = [], []
    row = column = 0
    declaration = _DECLARATION.match(source)
    for found in cell.finditer(source, declaration.end() if declaration else 0):
        start, end = found.span(2 if found.start(1) < 0 else 1)
        if start < end:
            places.append((start, end, row, column))
            if b'""' in (found[1] or b""):
                quotes += [(start + each.start(), start + each.end(), b'"') for each in re.finditer(b'""', found[1])]
        row, column = (row, column + 1) if found[3] else (row + 1, 0)
    if not places:
        return source
    starts, ends, rows, columns = np.array(places).T
    top = {column: source[start:end] for start, end, _, column in places[: np.count_nonzero(rows == rows[0])]}
    has_header = rows[-1] > rows[0] and all(map(_HEADING.fullmatch, top.values()))
    headings = tuple(top.get(column, b"").decode() * bool(has_header) for column in range(columns.max() + 1))
    view = View.replacing(source, quotes)
    texts = Strings(view.text, view.of_source(starts), view.of_source(ends))
    cells = Cells(texts, rows, texts, (rows == rows[0]) & has_header, columns, headings)
    return view.in_source(find(cells)).apply(source)


def redact_json(source: bytes, find: Find) -> bytes:
    """Every string, at any depth. A key is searched only if it is no identifier, and so may be data."""
    places = []
    keys = {b"": 0}
    record = depth = column = 0
    for found in _JSON_PART.finditer(source):
        text, is_key = found.groups()
        if text is None:
            if found[0] == b'"':
                line = source.count(b"\n", 0, found.start()) + 1
                raise InputError(f"this is not valid JSON: a string on line {line} is never closed")
            depth += 1 if found[0] == b"{" else -1
        elif is_key:
            column = keys.setdefault(text, len(keys))
            if not text.replace(b"_", b"").replace(b"-", b"").isalnum():
                places.append((*found.span(1), record, 0, True))
        elif text:
            places.append((*found.span(1), record, column, False))
        record += depth == 0
    if not places:
        return source
    starts, ends, records, columns, is_key = np.array(places).T
    view = View.unescaped(source, JSON_ESCAPE)
    texts = Strings(view.text, view.of_source(starts), view.of_source(ends))
    cells = Cells(texts, records, texts, is_key > 0, columns, tuple(key.decode() for key in keys))
    return view.in_source(find(cells)).apply(source)
