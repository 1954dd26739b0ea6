"""The text of paragraphs, which is split into runs wherever its formatting or its history changes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from tagger.formats.base.editor import FieldKind
from tagger.formats.office.fields import TEXT, Field, Piece, Role, Slot
from tagger.formats.office.package import Element, Package, local_name

RUN_TEXTS = ("t", "delText")
FIELD_CODES = ("instrText", "delInstrText")
_PARAGRAPHS = ("p", "si", "is", "text")
_MARKS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-", "rPh": "\n"}
_CHANGES = {"ins": "inserted", "moveTo": "inserted", "del": "deleted", "moveFrom": "deleted"}
_STORIES = ("header", "footer", "footnotes", "endnotes", "comments")


@dataclass
class Paragraph:
    is_fallback: bool = False
    """Whether it is a copy for older programs, as Word keeps of each text box."""
    current: list[Piece] = field(default_factory=list)
    """This is the text with its tracked changes accepted, and `original` has them rejected."""
    original: list[Piece] = field(default_factory=list)
    codes: list[Piece] = field(default_factory=list)


def paragraphs_in(root: Element) -> list[Paragraph]:
    """Return the paragraphs in order. Those of a text box follow the one that it is anchored in."""
    found = [Paragraph()]

    def visit(parent: Element, paragraph: Paragraph, change: str | None, is_fallback: bool) -> None:
        for element in parent:
            name = local_name(element.tag)
            if name in RUN_TEXTS or name in _MARKS:
                piece = Piece(_MARKS[name]) if name in _MARKS else Slot(element, TEXT, element.text or "").piece()
                if change != "deleted":
                    paragraph.current.append(piece)
                if change != "inserted" or name in RUN_TEXTS[1:]:
                    paragraph.original.append(piece)
            elif name in FIELD_CODES:
                paragraph.codes.append(Slot(element, TEXT, element.text or "").piece())
            elif name == "fldChar":
                paragraph.codes.append(Piece("\n"))
            if name in _PARAGRAPHS:
                found.append(Paragraph(is_fallback))
                visit(element, found[-1], change, is_fallback)
            elif len(element) and name not in ("pPr", "rPr"):
                visit(element, paragraph, _CHANGES.get(name, change), is_fallback or name == "Fallback")

    visit(root, found[0], None, False)
    return found


def story_parts(package: Package) -> list[str]:
    """Return the parts that hold a Word file's running text, with the body first."""
    body = package.main_part("document")
    return [body, *package.related(body, *_STORIES)]


def shown_text(paragraphs: Iterable[Paragraph]) -> Field:
    """Return what a reader sees as one text, with a blank line after each paragraph."""
    return _joined(paragraph.current for paragraph in paragraphs if not paragraph.is_fallback)


def paragraph_fields(paragraphs: list[Paragraph]) -> Iterator[Field]:
    """Yield the shown text, and then its copies, its earlier wording and its field codes."""
    yield shown_text(paragraphs)
    yield _joined(paragraph.current for paragraph in paragraphs if paragraph.is_fallback)
    yield _joined(paragraph.original for paragraph in paragraphs if paragraph.original != paragraph.current)
    yield from (Field(paragraph.codes, FieldKind.HIDDEN, Role.CODE) for paragraph in paragraphs if paragraph.codes)


def _joined(paragraphs: Iterable[list[Piece]]) -> Field:
    filled = (pieces for pieces in paragraphs if any(piece.text.strip() for piece in pieces))
    return Field([piece for pieces in filled for piece in (*pieces, Piece("\n\n"))])
