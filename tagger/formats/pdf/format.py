"""PDF as a format. Its library is imported only when a PDF comes."""

import os
from collections.abc import Iterator
from dataclasses import replace
from typing import IO, TYPE_CHECKING

import numpy as np

from tagger.data.strings import Strings
from tagger.formats.base.editor import FieldBatch
from tagger.formats.base.edits import Edits
from tagger.formats.base.format import Format
from tagger.formats.base.source import Source
from tagger.runtime.errors import InputError
from tagger.runtime.notices import log
from tagger.text import Passage, Tokenisation, split_stream

if TYPE_CHECKING:
    from tagger.formats.pdf.paragraphs import PagedText

_MOST_LISTED = 20  # pages in a notice


def _recognises(source: Source) -> bool:
    return source.first_bytes.startswith(b"%PDF-") or (source.suffix == ".pdf" and source.options.tokenised is None)


def read_pdf(source: Source) -> tuple["PagedText", list[int]]:
    """Return a PDF's text, and the pages that have none."""
    from tagger.formats.pdf.paragraphs import join_lines
    from tagger.formats.pdf.worker import worker_of

    data = source.as_bytes()
    source.advance(len(data))
    lines, notes, empty_pages, embedded_files = worker_of(os.getpid()).read(data, source.name)
    if embedded_files:
        log.warning("%s: the %d file(s) embedded in this PDF are not read.", source.name, embedded_files)
    if not len(lines.texts):
        raise InputError("no page of this PDF has a text layer; if it is a scan, run OCR on it first", source.name)
    return join_lines(lines, notes), empty_pages


def _report(empty_pages: list[int], source: Source) -> None:
    if empty_pages:
        listed = ", ".join(map(str, empty_pages[:_MOST_LISTED]))
        listed += f" and {more:,} more" if (more := len(empty_pages) - _MOST_LISTED) > 0 else ""
        pages = f"page {listed} has" if len(empty_pages) == 1 else f"pages {listed} have"
        log.warning("%s: %s no text layer to read. A scan needs OCR first.", source.name, pages)


def _read_text(source: Source, tokenisation: Tokenisation) -> Iterator[Passage]:
    (text, starts, pages), empty_pages = read_pdf(source)
    _report(empty_pages, source)
    size = source.options.piece_size
    pieces = (text[start : start + size] for start in range(0, len(text), size))
    for passage in split_stream(pieces, tokenisation, source.name, source.options.lines):
        yield replace(passage, pages=pages[np.searchsorted(starts, passage.starts, "right") - 1])


class _PdfEditor:
    """A PDF is written back as its text alone, since a name could stay in its fonts, pictures and older versions."""

    def __init__(self, source: Source) -> None:
        paged, self._empty_pages = read_pdf(source)
        self._text = paged.text.encode()
        self._file = source.file

    def read(self, source: Source) -> Iterator[FieldBatch]:
        text = self._text if source.file is self._file else source.as_bytes()
        yield FieldBatch.of_texts(Strings.from_packed(text, np.array([0, len(text)])))

    def write(self, edited: Iterator[tuple[FieldBatch, Edits]], source: Source, output: IO[bytes]) -> None:
        _report(self._empty_pages, source)
        output.writelines(edits.apply(batch.texts.data) for batch, edits in edited)


FORMAT = Format((".pdf",), _recognises, read_text=_read_text, editor=_PdfEditor, is_edited_as_text=True)
