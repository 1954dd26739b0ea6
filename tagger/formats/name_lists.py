"""Lists of names: one on each line, or in a column of a table."""

from collections.abc import Iterable
from itertools import zip_longest

from tagger.data.strings import Strings
from tagger.formats.base.format import RowBatch
from tagger.formats.base.source import TABLE_SUFFIXES, ReadOptions, Source, open_source
from tagger.formats.records.excel import WORKBOOK_SUFFIXES
from tagger.formats.registry import format_named, recognise
from tagger.formats.tables.table import read_delimited
from tagger.runtime.errors import InputError
from tagger.runtime.files import PathLike
from tagger.runtime.notices import log


def read_names(path: PathLike, encoding: str | None = None, may_be_empty: bool = False) -> list[str]:
    """Read a gazetteer."""
    with open_source(path, ReadOptions(encoding=encoding, tokenised=True)) as source:  # names are no running text
        read_rows = (format_named("excel") if source.suffix in WORKBOOK_SUFFIXES else recognise(source)).read_rows
        names = _in_rows(read_rows(source)) if read_rows else _in_text(source)
    if not (names or may_be_empty):
        raise InputError("this gazetteer holds no names", path)
    return names


def _in_rows(rows: Iterable[RowBatch]) -> list[str]:
    batches = (cells.to_list() if isinstance(cells, Strings) else map(" ".join, cells) for cells, *_ in rows)
    return [name for names in batches for name in names if name.strip()]


def _in_text(source: Source) -> list[str]:
    text = source.utf8.decode()
    lines = [line for line in text.splitlines() if line.strip()]
    is_table = source.suffix in TABLE_SUFFIXES or all("\t" in line.strip() for line in lines[:20])
    return _main_column(text, source.name) if is_table else lines


def _main_column(text: str, source: str) -> list[str]:
    """Return the first column that is about as varied in words as any, and so not one of numbers or types."""
    table = read_delimited([text], source, ReadOptions(header="none"))
    rows = [row.cells for batch in table.batches for row in batch.to_list(table.value_rows(batch))]
    columns = [[cell for cell in column if cell.strip()] for column in zip_longest(*rows, fillvalue="")]
    sizes = [sum(sum(map(str.isalpha, cell)) for cell in set(column[:2000])) for column in columns]
    if not any(sizes):
        return []
    number = next(i for i, size in enumerate(sizes) if 2 * size >= max(sizes))
    if len(columns) > 1:
        log.info("%s: taking column %d, which starts with %r.", source, number + 1, columns[number][0][:40])
    return columns[number]
