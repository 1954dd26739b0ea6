"""Workbooks of Excel and LibreOffice."""

import datetime
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any

from tagger.corpus.corpus import format_names
from tagger.formats.base.format import Format, RowBatch
from tagger.formats.base.source import Source
from tagger.formats.office.editor import OfficeEditor
from tagger.formats.records.text_rows import holds_texts, text_batches
from tagger.formats.tables.rows import Row, Rows
from tagger.formats.tables.table import Table, read_table
from tagger.formats.token_rows.column_files import parse_cells
from tagger.runtime.errors import InputError, option
from tagger.runtime.files import check_unpacked_size
from tagger.runtime.notices import log

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_LONGEST_NOTE = 10  # rows
_BATCH_ROWS = 2048


def open_sheet(source: Source, name: str | None = None) -> "CalamineSheet":
    """Return the sheet of that name, or else the only one that is shown and holds more than a note."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    file = source.binary()
    try:
        if zipfile.is_zipfile(file):
            size = sum(member.file_size for member in zipfile.ZipFile(file).infolist())
            check_unpacked_size(size, source.path, source.name)
        file.seek(0)
        book = CalamineWorkbook.from_filelike(file)
        if name is not None:
            if name not in book.sheet_names:
                raise InputError(
                    f"there is no sheet {name!r}; the sheets are {format_names(book.sheet_names, 30)}", source.name
                )
            return book.get_sheet_by_name(name, load_merged_cells=False)
        shown = [
            book.get_sheet_by_name(sheet.name, load_merged_cells=False)
            for sheet in book.sheets_metadata
            if sheet.visible == SheetVisibleEnum.Visible and sheet.typ == SheetTypeEnum.WorkSheet
        ]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"this cannot be read as a workbook ({error})", source.name) from None
    if not shown:
        raise InputError(f"this workbook shows no sheet of cells; name one with {option('sheet')}", source.name)
    filled = [sheet for sheet in shown if sheet.height] or shown[:1]
    tables = [sheet for sheet in filled if sheet.width > 1 or sheet.height > _LONGEST_NOTE] or filled
    if len(tables) > 1:
        names = format_names([sheet.name for sheet in filled], 30)
        raise InputError(f"several sheets are filled, so name one with {option('sheet')}: {names}", source.name)
    if len(filled) > 1:
        log.info(
            "%s: reading sheet %s (%s takes another).", source.name, format_names([tables[0].name]), option("sheet")
        )
    return tables[0]


def sheet_rows(sheet: "CalamineSheet") -> Iterator[Row]:
    """Yield each row's number as the sheet shows it, and its cells as text. An empty cell is ""."""
    if sheet.height:
        rows: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
        for number, row in enumerate(rows, 1):
            yield Row(number, [cell if type(cell) is str else _format_cell(cell) for cell in row])


def sheet_table(sheet: "CalamineSheet", source: Source) -> Table[Rows]:
    rows = sheet_rows(sheet)
    batches = iter(lambda: list(islice(rows, _BATCH_ROWS)), [])
    return read_table(map(Rows.from_list, batches), source.name, source.options)


def _format_cell(cell: Any) -> str:
    """Return a number as the General format shows it, and a date as in ISO 8601."""
    match cell:
        case bool():
            return str(cell).upper()
        case float():
            return str(int(cell)) if cell.is_integer() and abs(cell) < 1e20 else f"{cell:.15g}"
        case int() | datetime.date() | datetime.time() | datetime.timedelta():
            return str(cell)
    return cell.value  # It is an error, such as #N/A.


def _read_rows(source: Source) -> Iterator[RowBatch]:
    options = source.options
    sheet = open_sheet(source, options.sheet)
    table = sheet_table(sheet, source)
    if holds_texts(table, options.token_column):
        yield from text_batches(table, source)
    else:
        log.info("%s: read as columns with a token on each row.", source.name)
        sentences = parse_cells([cells for _, cells in sheet_rows(sheet)], source.name, options).sentences
        yield RowBatch(sentences, None if sentences.documents is None else sentences.documents.tolist())


def _editor(source: Source) -> OfficeEditor:
    if source.suffix not in (".xlsx", ".xlsm"):
        raise InputError("a workbook of this format cannot be redacted safely; save it as .xlsx", source.name)
    return OfficeEditor(is_workbook=True)


FORMAT = Format(WORKBOOK_SUFFIXES, read_rows=_read_rows, editor=_editor)
