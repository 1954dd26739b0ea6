"""Tables whose cells hold lists or spans, as pandas and Label Studio write them, and workbooks as corpora."""

import numpy as np

from tagger.corpus.origin import Origin
from tagger.formats.base.columns import TAG_NAME
from tagger.formats.base.fields import unique_names
from tagger.formats.base.format import Format
from tagger.formats.base.source import TABLE_SUFFIXES, Source
from tagger.formats.base.token_table import TokenTable
from tagger.formats.records import label_studio, shapes
from tagger.formats.records.corpora import parse_records
from tagger.formats.records.delimited import delimited_rows
from tagger.formats.records.excel import WORKBOOK_SUFFIXES, open_sheet, sheet_rows
from tagger.formats.records.layout import Row
from tagger.formats.token_rows.column_files import parse_cells


def _records(rows: list[Row]) -> tuple[list[int], shapes.Records]:
    """Under the names in the first row, or under the columns' numbers if that holds lists or sentences."""
    filled = [(line, row) for line, row in rows if "".join(row).strip()]
    widths = [sum(map(bool, row)) for _, row in filled[:10]]
    titles = next((i for i, width in enumerate(widths) if width > 1 and width + 1 >= max(widths)), 0)
    filled = filled[titles:]
    names = [name.strip() for name in filled[0][1]] if filled else []
    are_sentences = sum(" " in name for name in names) > 1 and not any(map(TAG_NAME.fullmatch, names))
    if are_sentences or any(name.startswith("[") for name in names):
        names = [str(number) for number in range(1, len(names) + 1)]
    else:
        names = unique_names(names)
        filled = filled[1:]
    return [line for line, _ in filled], [dict(zip(names, row, strict=False)) for _, row in filled]


def _hold_lists(rows: list[Row]) -> bool:
    records = _records(rows[:30])[1]
    records = records[:-1] or records  # a file's head may end inside a row
    bracketed, spaced = shapes.text_lists(records)
    has_texts = any(" " in cell for record in records for key, cell in record.items() if key not in bracketed)
    return bool(spaced) or len(bracketed) + has_texts > 1 or any(map(label_studio.is_row, records))


def _recognises(source: Source) -> bool:
    if not source.options.tokenised or source.suffix in WORKBOOK_SUFFIXES:
        return bool(source.options.tokenised)
    head = source.head[: 1 << 16]
    first = head.lstrip().partition("\n")[0]
    is_table = source.suffix in TABLE_SUFFIXES or ("\t" in first and first[0] not in "{#")
    top = "\n".join(head.split("\n", 100)[:100])
    return is_table and _hold_lists(list(delimited_rows([top], source.name)))


def _read_corpus(source: Source) -> TokenTable:
    options = source.options
    if source.suffix in WORKBOOK_SUFFIXES:
        rows = list(sheet_rows(open_sheet(source, options.sheet)))
        if not _hold_lists(rows):
            sheet = parse_cells([row for _, row in rows], source.name, options)
            sheet.origin.layout = "columns of a sheet"
            return sheet
    else:  # with its line ends as they are, since offsets count them
        rows = list(delimited_rows([source.as_written().decode()], source.name))
    lines, records = _records(rows)
    origin = Origin(source.name, "lists in cells")
    return parse_records(records, np.array(lines, np.int32), origin, options, source.path)


FORMAT = Format(recognises=_recognises, read_corpus=_read_corpus)
