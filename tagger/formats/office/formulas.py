"""The strings, names and long numbers in a spreadsheet's formula."""

import re
from collections.abc import Iterator

from tagger.formats.base.editor import FieldKind
from tagger.formats.office.fields import Field, Piece, Role, Slot

_STRING = r'"(?P<string>[^"]*)"'
_COLUMN = r"\[(?P<column>(?![#@]|\d+\])(?:'.|[^\[\]'])++)\]"
_SHEETS = r"'(?P<sheets>(?:[^']|'')++)'"
_BARE_SHEETS = re.compile(
    rf"{_STRING}|{_COLUMN}|{_SHEETS}|(?<![\w.!$#/])(?P<bare>(?:\[\d+\])?[\w.]++(?::[\w.]++)?)(?=!)"
)
_TOKEN = re.compile(
    rf"{_STRING}|{_COLUMN}|{_SHEETS}|\[#[^\]]*\]|#[A-Z/]+|(?:[A-Z]{{1,3}}\d*|TRUE|FALSE)(?![\w.])|[\w.]++\("
    r"|(?P<name>[^\W\d][\w.]*)|(?P<number>(?:\A\+)?\d[\d.-]{5,}\d)"
)
_SHEET = re.compile(r"\[\d+\]|([^:\[\]]+)")


def formula_fields(slot: Slot) -> Iterator[Field]:
    # A sheet's new name may have a space, so any formula that is edited gets quotes around its sheets.
    slot.text = _BARE_SHEETS.sub(lambda found: f"'{found[0]}'" if found["bare"] else found[0], slot.text)
    for token in _TOKEN.finditer(slot.text):
        if not token.lastgroup:
            continue
        piece = Piece(token[token.lastgroup], slot, *token.span(token.lastgroup))
        match token.lastgroup:
            case "string":
                yield Field([piece], FieldKind.HIDDEN)
            case "number":
                yield Field([piece], FieldKind.NUMBER)
            case "name":
                yield Field([piece], FieldKind.KEY, Role.IDENTIFIER)
            case "column":
                piece = piece._replace(text=re.sub("'(.)", r"\1", piece.text))
                yield Field(
                    [piece], FieldKind.KEY, Role.HEADING, escape=lambda new: re.sub(r"[\[\]#']", r"'\g<0>", new)
                )
            case "sheets":
                for sheet in _SHEET.finditer(slot.text, piece.start, piece.end):
                    if sheet[1]:
                        piece = Piece(sheet[1].replace("''", "'"), slot, *sheet.span())
                        yield Field([piece], FieldKind.KEY, Role.SHEET, escape=lambda new: new.replace("'", "''"))
