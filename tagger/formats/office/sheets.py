"""A workbook's cells as fields, each under its column's heading."""

import re
from collections.abc import Iterator

from tagger.formats.base.editor import FieldKind
from tagger.formats.base.source import ReadOptions
from tagger.formats.office.fields import TEXT, Field, Piece, Role, Slot
from tagger.formats.office.package import Element, Package, local_name
from tagger.formats.office.properties import value_field
from tagger.formats.tables.dialect import SAMPLE_ROWS
from tagger.formats.tables.header import named_header
from tagger.formats.tables.rows import Row, Rows
from tagger.formats.tables.table import read_table

_ESCAPE = re.compile(r"_x(?!0000|[dD][89a-fA-F])([0-9a-fA-F]{4})_")
_NEEDS_ESCAPE = re.compile(r"[\x01-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}_)")

_Cells = dict[int, dict[int, Field]]
"""This holds the cells that are not blank, by row and by column, from 1."""


def cell_fields(package: Package, options: ReadOptions) -> tuple[list[str], list[Field]]:
    """Return the parts that hold cells and shared strings, and their fields, with the strings that no cell uses."""
    book = package.main_part("workbook")
    tables = package.related(book, "sharedStrings")[:1]
    sheets = package.related(book, "worksheet", "dialogsheet", "xlMacrosheet", "xlIntlMacrosheet")
    shared = [_string(item) for part in tables for item in package.root(part).iterfind("{*}si")]
    unused = set(range(len(shared)))
    fields: list[Field] = []
    for number, part in enumerate(sheets, 1):
        try:
            cells = _cells(package.root(part), shared, unused)
        except (ValueError, IndexError):
            raise package.damaged(f"its part {part} has a cell that cannot be read") from None
        fields += _under_headings(cells, number, package.source, options) if cells else []
    return tables + sheets, fields + [shared[index] for index in sorted(unused)]


def _slot(element: Element) -> Slot:
    return Slot(element, TEXT, _ESCAPE.sub(lambda found: chr(int(found[1], 16)), element.text or ""), _escaped)


def _escaped(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def _string(item: Element) -> Field:
    """Return a string's runs as one field, with its phonetic reading on a line of its own."""
    pieces = [Piece("\n") if run.tag.endswith("rPh") else _slot(run).piece() for run in item.iter("{*}t", "{*}rPh")]
    return Field(pieces)


def _cells(sheet: Element, shared: list[Field], unused: set[int]) -> _Cells:
    cells: _Cells = {}
    line = 0
    for row in sheet.iterfind("{*}sheetData/{*}row"):
        line = int(row.get("r", line + 1))
        column = 0
        for cell in row:
            column = _column_number(cell.get("r", "")) or column + 1
            type = cell.get("t", "n")
            for value in cell:
                if (name := local_name(value.tag)) == "is":
                    field = _string(value)
                elif name != "v" or not value.text or type in ("b", "e"):
                    continue
                elif type == "s":
                    field = shared[int(value.text)]
                    unused.discard(int(value.text))
                else:
                    field = value_field(_slot(value)) if type in ("n", "d") else Field([_slot(value).piece()])
                if column in cells.get(line, ()):
                    raise ValueError("a cell has two values")
                if field.text.strip():
                    cells.setdefault(line, {})[column] = field
    return cells


def _column_number(reference: str) -> int:
    letters = reference.rstrip("0123456789")[:3].upper()
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))


def _under_headings(cells: _Cells, sheet: int, source: str, options: ReadOptions) -> Iterator[Field]:
    """Yield the cells with their columns' names. A column without a heading is named by its sheet and its number."""
    top = sorted(cells)[: SAMPLE_ROWS + (named_header(options.header) or 0)]
    columns = sorted({column for line in top for column in cells[line]})
    rows = [Row(line, [cells[line].get(column, Field([])).text for column in columns]) for line in top]
    table = read_table(iter([Rows.from_list(rows)]), source, options)
    headings = dict(zip(columns, table.headings, strict=False))
    for line, row in cells.items():
        for column, field in row.items():
            heading = headings.get(column)
            if field.kind != FieldKind.NUMBER and field.text.strip() == heading:
                yield field._replace(kind=FieldKind.KEY, role=Role.HEADING)
            elif line < table.first_line:
                yield field
            else:
                yield Field(field.pieces, field.kind, name=heading or f"{sheet}:{column}", row=line - table.first_line)
