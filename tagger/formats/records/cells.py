"""Tables whose cells hold lists or spans, as pandas and Label Studio write them, and workbooks as corpora."""

from typing import Any

import numpy as np

from tagger.corpus.origin import Origin
from tagger.formats.base.fields import unique_names
from tagger.formats.base.format import Format
from tagger.formats.base.source import Source
from tagger.formats.base.token_table import TokenTable
from tagger.formats.records import label_studio, shapes
from tagger.formats.records.corpora import parse_records
from tagger.formats.records.excel import WORKBOOK_SUFFIXES, open_sheet, sheet_rows, sheet_table
from tagger.formats.tables.header import named_header
from tagger.formats.tables.rows import Row
from tagger.formats.tables.table import Table, is_named_table, read_delimited
from tagger.formats.token_rows.column_files import parse_cells


def _records(table: Table[Any], rows: list[Row]) -> shapes.Records:
    """Return the rows' cells under their headings, or under their columns' numbers."""
    names = unique_names(table.headings or [""] * max((len(row.cells) for row in rows), default=0))
    return [dict(zip(names, row.cells, strict=False)) for row in rows]


def _holds_lists(table: Table[Any]) -> bool:
    records = _records(table, table.sample[:30])
    records = records[:-1] or records  # A file's head may end inside a row.
    bracketed, spaced = shapes.text_lists(records)
    has_texts = any(" " in cell for record in records for key, cell in record.items() if key not in bracketed)
    return bool(spaced) or len(bracketed) + has_texts > 1 or any(map(label_studio.is_row, records))


def _recognises(source: Source) -> bool:
    if not source.options.tokenised or source.suffix in WORKBOOK_SUFFIXES:
        return bool(source.options.tokenised)
    head = source.head[: 1 << 16]
    first = head.lstrip().partition("\n")[0]
    if not is_named_table(source) and ("\t" not in first or first[0] in "{#"):
        return False
    lines_above = named_header(source.options.header) or 0
    top = "".join(head.splitlines(keepends=True)[: lines_above + 100])
    may_hold_lists = "[" in top or " " in top  # Most files of tokens have neither, which saves cutting them twice.
    return may_hold_lists and _holds_lists(read_delimited([top], source.name, source.options))


def _read_corpus(source: Source) -> TokenTable:
    options = source.options
    table: Table[Any]
    if source.suffix in WORKBOOK_SUFFIXES:
        sheet = open_sheet(source, options.sheet)
        table = sheet_table(sheet, source)
        if not _holds_lists(table):
            tokens = parse_cells([row.cells for row in sheet_rows(sheet)], source.name, options)
            tokens.origin.layout = "columns of a sheet"
            return tokens
    else:  # Line ends stay as they are, since offsets count them.
        table = read_delimited([source.as_written().decode()], source.name, options)
    rows = [row for batch in table.batches for row in batch.to_list(table.value_rows(batch))]
    lines = np.array([row.line for row in rows], np.int32)
    return parse_records(_records(table, rows), lines, Origin(source.name, "lists in cells"), options, source.path)


FORMAT = Format(recognises=_recognises, read_corpus=_read_corpus)
