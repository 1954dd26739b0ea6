"""Word files, whose offsets count the characters of the text that a reader sees."""

from collections.abc import Iterator

from tagger.formats.base.format import Format
from tagger.formats.base.source import Source
from tagger.formats.office.editor import OfficeEditor
from tagger.formats.office.package import Package
from tagger.formats.office.paragraphs import paragraphs_in, shown_text, story_parts
from tagger.text import Passage, Tokenisation, split_stream


def _read_text(source: Source, tokenisation: Tokenisation) -> Iterator[Passage]:
    package = Package(source)
    text = "".join(shown_text(paragraphs_in(package.root(part))).text for part in story_parts(package))
    size = source.options.piece_size
    pieces = (text[start : start + size] for start in range(0, len(text), size))
    return split_stream(pieces, tokenisation, source.name, source.options.lines)


FORMAT = Format((".docx", ".docm", ".dotx"), read_text=_read_text, editor=lambda _: OfficeEditor(is_workbook=False))
