"""A field is a text that is pieced together from strings in the XML, and knows its way back to them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from tagger.formats.base.editor import FieldKind
from tagger.formats.base.edits import Edit
from tagger.formats.office.package import Element

TEXT, TAIL = "<text>", "<tail>"
"""These stand in place of an attribute's name for the text inside an element, and for that after it."""
_XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"


def with_edits(text: str, edits: Iterable[Edit]) -> str:
    """Return the edited text. Edits that overlap become one, with the text of the first and longest."""
    parts = []
    done = 0
    for start, end, new in sorted(edits, key=lambda edit: (edit[0], -edit[1], -len(edit[2]), edit[2])):
        if start >= done:
            parts += [text[done:start], new]
        done = max(done, end)
    return "".join(parts) + text[done:]


@dataclass(eq=False, slots=True)
class Slot:
    """A slot is one string of the XML. `text` is decoded, and `encode` turns an edited text into what is stored."""

    element: Element
    attribute: str
    text: str
    encode: Callable[[str], str] = str

    def piece(self) -> "Piece":
        return Piece(self.text, self, 0, len(self.text))

    def write(self, edits: Iterable[Edit]) -> None:
        value = self.encode(with_edits(self.text, edits))
        if self.attribute == TEXT:
            self.element.text = value
            if value != value.strip() and self.element.tag.endswith(("}t", "Text")) and self.element.prefix != "a":
                self.element.set(_XML_SPACE, "preserve")
        elif self.attribute == TAIL:
            self.element.tail = value
        else:
            self.element.set(self.attribute, value)


class Piece(NamedTuple):
    """A piece shows the characters `start:end` of a slot. One without a slot, such as a tab, cannot be edited."""

    text: str
    slot: Slot | None = None
    start: int = 0
    end: int = 0


class Role(Enum):
    """A field's role decides how it is written once something is found in it."""

    TEXT = auto()
    CODE = auto()
    """It is a link's target or a field code, where a placeholder can have no space or bracket."""
    AUTHOR = auto()
    """It names whoever wrote something, so none of it stays, whatever is found."""
    FIXED = auto()
    """It is the name of a part or of an element, so the file is refused."""
    IDENTIFIER = auto()
    """Like the next two, it must stay distinct from the others of its role, and the same wherever it is used."""
    SHEET = auto()
    HEADING = auto()


class Field(NamedTuple):
    pieces: list[Piece]
    kind: FieldKind = FieldKind.SHOWN
    role: Role = Role.TEXT
    name: str = ""
    row: int = -1
    """A cell's row is counted from 0 below the headings."""
    escape: Callable[[str], str] = str
    """It spells a new name as a formula needs it."""

    @property
    def text(self) -> str:
        return "".join([piece.text for piece in self.pieces])
