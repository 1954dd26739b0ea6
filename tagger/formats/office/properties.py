"""The text outside paragraphs and cells: properties, authors, links, alt text, formulas, names and custom XML."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache, partial
from urllib.parse import quote, unquote

from tagger.formats.base.editor import FieldKind
from tagger.formats.office.fields import TAIL, TEXT, Field, Piece, Role, Slot
from tagger.formats.office.formulas import formula_fields
from tagger.formats.office.package import Element, local_name
from tagger.formats.office.paragraphs import FIELD_CODES, RUN_TEXTS

_PLACES = {
    "syntax": r"(font|rFonts?|altName|lsdException|Override|Default|Application|AppVersion|c|row)(@.*)?|font/name@val"
    r"|Relationship@(?!Target$).*|.*@(typeface|script|style|uri|namespace|schemaLocation|prefixMappings)"
    rf"|c/v|{'|'.join(RUN_TEXTS + FIELD_CODES)}",
    "encoded": r"fldData|binData",
    "copy": r".*@gfxdata|date@fullDate",
    "author": r"creator|lastModifiedBy|Manager|author|.*@(author|initials|userId|userName|refreshedBy|ed)"
    r"|(person|userInfo)@(displayName|name)",
    "link": r"Relationship@Target|.*@href",
    "formula": r"f|formula[12]?|definedName|\w+Formula|Fmla\w+|.*@(location|fmla[A-Z]\w+|refersTo|textlink|formula)",
    "number format": r"(.*@)?formatCode",
    "page header": r"(odd|even|first)(Header|Footer)",
    "sheet": r"sheet@name|sheetName@val|.*@sheet",
    "identifier": r"(definedName|table|bookmarkStart|worksheetSource)@(name|displayName)|hyperlink@anchor",
    "heading": r"(tableColumn|cacheField)@name",
    "code": r".*@instr",
    "data": r"sharedItems/.@v|sharedItems@m(in|ax)(Value|Date)|property/\w+",
    "prose": r"title|subject|description|keywords|text|v|div|(tblCaption|tblDescription|default|listEntry)@val"
    r"|.*@(descr|title|alt|tooltip|prompt|promptTitle|error|errorTitle|string|display|displayText|comment)",
    "hidden": r"(tag|alias|docVar|attr|filter|customFilter|helpText|statusText|connectString|query)@val"
    r"|.*@(value|text|url|connection|command)|lpw?str|HyperlinkBase|category|contentStatus|identifier",
    "company": r"Company",
    "style": r"style/name@val",
    "name": r".*@name|name@val",
}
"""These say what stands at each place, which is written as `parent/element@attribute`. The first match holds."""
_FIELDS = {
    "author": (FieldKind.HIDDEN, Role.AUTHOR, "author"),
    "company": (FieldKind.SHOWN, Role.TEXT, "company"),
    "sheet": (FieldKind.HIDDEN, Role.SHEET, ""),
    "identifier": (FieldKind.KEY, Role.IDENTIFIER, ""),
    "heading": (FieldKind.KEY, Role.HEADING, ""),
    "code": (FieldKind.HIDDEN, Role.CODE, ""),
    "hidden": (FieldKind.HIDDEN, Role.TEXT, ""),
}
_LITERALS = {
    "number format": re.compile(r'"([^"]+)"'),
    "page header": re.compile(r'&"[^"]*"|&K[\w+-]{6}|&\d+|&.|([^&]+)'),
}
_WORDS = re.compile(r"\b[A-Z][a-z]|[A-Z]{2} [A-Z]{2}|[^\W\x00-\x7f]|\w@\w+[.-]|://")
"""The standard's own values are numbers, codes and keywords in lower case, so any other is searched."""
_NUMBER = re.compile(r"-?\d+(\.\d+)?([eE][+-]?\d{1,3})?")
_DATE = re.compile(r"\d{4}-\d\d-\d\d(T[\d:.]+Z?)?")
_BASE64 = re.compile(r"\s*(?:[A-Za-z\d+/]\r?\n?){120,}+={0,2}\s*")
_SCHEMAS = ("http://schemas.", "http://purl.", "http://www.w3.org/")
_quote_link = partial(quote, safe="/:?#@!$&'()*+,;=\\")


@lru_cache(1 << 14)
def _content_at(parent: str, element: str, attribute: str) -> str | None:
    place = local_name(element) + ("" if attribute in (TEXT, TAIL) else f"@{local_name(attribute)}")
    for content, pattern in _PLACES.items() if attribute != TAIL else ():
        if re.fullmatch(pattern, place) or re.fullmatch(pattern, f"{local_name(parent)}/{place}"):
            return content
    return None


def _strings(root: Element) -> Iterator[tuple[Element, str, str]]:
    for element in root.iter():
        for attribute, value in (*element.items(), (TEXT, element.text), (TAIL, element.tail)):
            if value and not value.isspace():
                yield element, attribute, value


def property_fields(root: Element) -> Iterator[Field]:
    """Yield the fields of one of the standard's parts. Encoded data cannot be searched, and is emptied."""
    for element, attribute, value in _strings(root):
        parent = element.getparent()
        content = _content_at("" if parent is None else parent.tag, element.tag, attribute)
        if content == "syntax" or _is_built_in(element, parent, content, value):
            continue
        slot = Slot(element, attribute, value)
        if content == "copy":  # It repeats a shape or a date that is searched where it is shown.
            del element.attrib[attribute]
        elif content == "encoded" or _BASE64.fullmatch(value):
            slot.write([(0, len(value), "")])
        elif content == "formula" or (content == "link" and value.startswith("#") and "!" in value):
            slot.text = unquote(value) if content == "link" else value
            yield from formula_fields(slot)
        elif content == "link":
            slot = Slot(element, attribute, unquote(value), _quote_link)
            yield Field([slot.piece()], FieldKind.HIDDEN, Role.CODE)
        elif content in _LITERALS:
            literals = (found for found in _LITERALS[content].finditer(value) if found[1])
            yield from (Field([Piece(found[1], slot, *found.span(1))]) for found in literals)
        elif content in _FIELDS:
            yield Field([slot.piece()], *_FIELDS[content])
        elif content == "data":
            yield value_field(
                slot, next(element.iterancestors("{*}cacheField", "{*}property"), element).get("name", "")
            )
        elif content == "prose":
            yield value_field(slot)
        elif content == "style":  # The model would take "Footer Char" for a person, so it sees one word at a time.
            yield Field([Piece(value.replace(" ", "\n"), slot, 0, len(value))], FieldKind.KEY)
        elif content == "name" or _WORDS.search(value):
            yield Field([slot.piece()], FieldKind.KEY)


def _is_built_in(element: Element, parent: Element, content: str | None, value: str) -> bool:
    """Return whether a value names a part, one of Word's own styles, or the thread that a comment stands for."""
    if content == "link":
        return element.get("TargetMode") != "External" and element.get("Target") == value and value[0] != "#"
    if content == "style":
        return not any(local_name(key) == "customStyle" for key in parent.attrib)
    return content == "author" and value.startswith("tc={")


def custom_fields(root: Element) -> Iterator[Field]:
    """Yield all the strings of custom XML, in which a name decides its value as a JSON key does."""
    names = {name for element in root.iter() for name in (element.tag, *element.attrib)}
    yield from (fixed_field(name) for name in sorted(names))
    for element, attribute, value in _strings(root):
        slot = Slot(element, attribute, value)
        if _BASE64.fullmatch(value):
            slot.write([(0, len(value), "")])
        elif attribute in (TEXT, TAIL):
            yield value_field(slot, local_name(element.tag) if attribute == TEXT else "")
        elif not value.startswith(_SCHEMAS) and local_name(attribute) not in ("uri", "itemID"):
            yield Field([slot.piece()], FieldKind.HIDDEN, name=local_name(attribute))


def fixed_field(name: str) -> Field:
    return Field([Piece(re.sub(r"[\W\d_]+", "\n", name))], FieldKind.KEY, Role.FIXED)


def value_field(slot: Slot, name: str = "") -> Field:
    """Return a value as a field. A number or a date stays one, and a long number is read without its exponent."""
    if _DATE.fullmatch(slot.text):
        slot.encode = lambda _: "1900-01-01" + slot.text[10:]
    elif not _NUMBER.fullmatch(slot.text):
        return Field([slot.piece()], name=name)
    elif "e" in slot.text.lower():
        slot.text = f"{Decimal(slot.text):f}"
    return Field([slot.piece()], FieldKind.NUMBER, name=name)
