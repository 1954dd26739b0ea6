"""The lines of a PDF's text layer, in reading order and with their places."""

import ctypes
import itertools
import re
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pypdfium2
from pypdfium2 import raw

from tagger.data.arrays import Array
from tagger.runtime.errors import InputError

HYPHEN = "\ufffe"
"""PDFium puts this for a hyphen at a line's end, and no line break after it."""
_LINE = re.compile(r"\S(?:[^\n]*\S)?")
_WORD = re.compile(r"\S+")
_LEAST_COLUMN = 120  # points; a table's cells are mostly narrower
_LEAST_ROW = 50  # characters in a line that runs across two columns
_LEAST_GUTTER = 2.6  # letters' widths, from the start of the letter before it
_SAMPLED_ROWS = 4
_MOST_STAMPED = 4  # lines of text that may be stamped on a scan
_GROUPING_SPACE = re.compile(r" (?<=\d )(?=\d\d\d(?:[.,]\d| ?[$€£]| [A-Z]{3}\b))")  # A phone number stays whole.
_LEAST_CELL_STEP = 1.3  # ems from the start of a cell's last digit to the next cell
_TEXT_FIELDS = (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)


def _unchecked(function: Any, result: Any, pointers: int) -> Any:
    """Return a function of a text layer and a character that takes plain addresses, which is several times as quick."""
    return ctypes.cast(
        function, ctypes.PYFUNCTYPE(result, ctypes.c_void_p, ctypes.c_int, *[ctypes.c_void_p] * pointers)
    )


_get_origin = _unchecked(raw.FPDFText_GetCharOrigin, ctypes.c_int, 2)
_get_matrix = _unchecked(raw.FPDFText_GetMatrix, ctypes.c_int, 1)
_get_font_size = _unchecked(raw.FPDFText_GetFontSize, ctypes.c_double, 0)

Span = tuple[int, int]


class Lines(NamedTuple):
    """Each array is (lines,). Places are in points, and grow along the text and down from line to line."""

    texts: Array
    pages: Array
    lefts: Array
    rights: Array
    baselines: Array
    heights: Array
    """These are the sizes of the fonts."""
    levels: Array
    """These go from 0 at the top of the page to 1 at its bottom."""

    def take(self, which: Array) -> "Lines":
        return Lines(*(column[which] for column in self))


class PdfContent(NamedTuple):
    lines: Lines
    notes: dict[int, str]
    """These are the filled fields and the comments, by their page."""
    empty_pages: list[int]
    """These have no text layer."""
    embedded_files: int


def read_lines(data: bytes, name: str) -> PdfContent:
    """Read a PDF with PDFium, which is not safe on several threads. `worker` calls this."""
    try:
        with closing(pypdfium2.PdfDocument(data)) as document:
            if document.get_formtype() == raw.FORMTYPE_ACRO_FORM:
                document.init_forms()
            embedded_files = document.count_attachments()
            read = [_read_page(document, number) for number in range(len(document))]
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise InputError("this PDF is encrypted; save a copy without its password", name) from None
        raise InputError("this PDF is damaged, or is no PDF", name) from None
    pages = np.repeat(np.arange(len(read)), [len(page.lines) for page in read])
    origins, matrices, sizes = (np.concatenate(arrays) for arrays in zip(*(page.places for page in read), strict=True))
    origins, matrices = (np.nan_to_num(each, posinf=0, neginf=0) for each in (origins, matrices.astype(float)))
    a, b, c, d = matrices[:, :4].T
    turns = np.exp(-1j * np.arctan2(b, a))[:, None]  # These make each line run to the right.
    first, last = (origins * turns).T
    corners = -(np.array([page.corners for page in read])[pages] * turns).imag
    levels = (-first.imag - corners.min(1)) / np.maximum(np.ptp(corners, axis=1), 1)
    heights = np.maximum(np.abs(sizes) * np.sqrt(np.abs(a * d - b * c)), 1)
    texts = np.array([line for page in read for line in page.lines], object)
    lefts, rights = np.sort([first.real, last.real], axis=0)
    lines = Lines(texts, pages + 1, lefts, rights + heights / 2, -first.imag, heights, levels)
    notes = {number: page.notes for number, page in enumerate(read, 1) if page.notes}
    empty_pages = [number for number, page in enumerate(read, 1) if page.is_scan or not page.lines]
    return PdfContent(lines, notes, empty_pages, embedded_files)


class _Page(NamedTuple):
    """A point is a complex number, in the file's own coordinates."""

    lines: list[str]
    places: tuple[Array, Array, Array]
    corners: tuple[complex, complex]
    is_scan: bool
    notes: str


def _read_page(document: pypdfium2.PdfDocument, number: int) -> _Page:
    page = raw.FPDF_LoadPage(document, number)
    handle = raw.FPDFText_LoadPage(page)
    try:
        if not handle:
            raise pypdfium2.PdfiumError("The page cannot be loaded.")
        layer = _TextLayer(handle)
        spans = layer.lines()
        if gutters := layer.gutters(spans):
            spans = layer.in_columns(spans, gutters)
        raw.FPDF_GetPageBoundingBox(page, frame := raw.FS_RECTF())
        corners = complex(frame.left, frame.top), complex(frame.right, frame.bottom)
        is_scan = len(spans) <= _MOST_STAMPED and _is_mostly_picture(page)
        text = layer.with_cells_parted()
        notes = "".join(f"{note}\n\n" for note in _notes(document, page) if note)
        return _Page([text[start:end] for start, end in spans], layer.places(spans), corners, is_scan, notes)
    finally:
        raw.FPDFText_ClosePage(handle)
        raw.FPDF_ClosePage(page)


def _notes(document: pypdfium2.PdfDocument, page: Any) -> Iterator[str]:
    """Yield what is typed into a page's form fields and comments, which is no part of its text layer."""
    for annotation in map(partial(raw.FPDFPage_GetAnnot, page), range(raw.FPDFPage_GetAnnotCount(page))):
        entry = partial(raw.FPDFAnnot_GetStringValue, annotation)
        if document.formenv and raw.FPDFAnnot_GetFormFieldType(document.formenv, annotation) in _TEXT_FIELDS:
            yield _string(partial(raw.FPDFAnnot_GetFormFieldValue, document.formenv, annotation))
        elif _string(partial(entry, b"FT")) in ("Tx", "Ch"):  # Merging files may leave a field without its form.
            yield _string(partial(entry, b"V"))
        elif raw.FPDFAnnot_GetSubtype(annotation) not in (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP):
            yield _string(partial(entry, b"Contents"))
        raw.FPDFPage_CloseAnnot(annotation)


def _string(get: Any) -> str:
    units = (ctypes.c_ushort * (get(None, 0) // 2))()
    get(units, ctypes.sizeof(units))
    return "\n".join(bytes(units)[:-2].decode("utf-16-le", "replace").strip().splitlines())


def _is_mostly_picture(page: Any) -> bool:
    left, bottom, right, top = sides = [ctypes.c_float() for _ in range(4)]
    area = 0.0
    for item in map(partial(raw.FPDFPage_GetObject, page), range(raw.FPDFPage_CountObjects(page))):
        if raw.FPDFPageObj_GetType(item) == raw.FPDF_PAGEOBJ_IMAGE and raw.FPDFPageObj_GetBounds(item, *sides):
            area += (right.value - left.value) * (top.value - bottom.value)
    return 2 * area > raw.FPDF_GetPageWidthF(page) * raw.FPDF_GetPageHeightF(page)


def _addresses(rows: Array) -> Iterator[int]:
    return itertools.count(rows.ctypes.data, rows.strides[0])


class _TextLayer:
    """A page's text comes in the order in which it was drawn, which is nearly always column by column."""

    def __init__(self, handle: Any) -> None:
        self._handle = handle
        count = raw.FPDFText_CountChars(handle)
        units = (ctypes.c_ushort * (2 * count + 1))()
        size = max(raw.FPDFText_GetText(handle, 0, count, units) - 1, 0)
        # Each half of a surrogate pair stays a character, since PDFium counts it as one.
        self.text = np.frombuffer(units, np.uint16, size).astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")
        self._is_whole = size == count

    def lines(self) -> list[Span]:
        spans = []
        start = 0
        for run in self.text.split(HYPHEN):
            end = start + len(run) + 1
            spans += [line.span() for line in _LINE.finditer(self.text, start, end)]
            start = end
        return spans

    def with_cells_parted(self) -> str:
        """Return the text with a tab in each wide gap before an amount, so that cells 3 and 100 € are not 3 100 €."""

        def gap(space: re.Match[str]) -> str:
            origins, matrices, sizes = self.places([(space.start() - 1, space.end() + 1)])
            em = abs(sizes[0] * complex(*matrices[0, :2]))
            return "\t" if abs(origins[0, 1] - origins[0, 0]) > _LEAST_CELL_STEP * em else " "

        return _GROUPING_SPACE.sub(gap, self.text)

    def places(self, lines: list[Span]) -> tuple[Array, Array, Array]:
        """Return the origins of each line's first and last characters, and the first one's matrix and font size."""
        characters = self._characters([place for start, end in lines for place in (start, end - 1)])
        origins, matrices = np.zeros(len(characters), complex), np.zeros((len(lines), 6), np.float32)
        handle = itertools.repeat(ctypes.addressof(self._handle.contents))
        list(map(_get_origin, handle, characters, _addresses(origins.real), _addresses(origins.imag)))
        list(map(_get_matrix, handle, characters[::2], _addresses(matrices)))
        return origins.reshape(-1, 2), matrices, np.fromiter(map(_get_font_size, handle, characters[::2]), float)

    def _characters(self, places: list[int]) -> list[int]:
        """Return PDFium's numbers for these places, which also count the characters that it leaves out of the text."""
        if self._is_whole:
            return places
        return [raw.FPDFText_GetCharIndexFromTextIndex(self._handle, place) for place in places]

    def gutters(self, lines: list[Span]) -> list[float]:
        """Return where each column but the first starts, if the page was drawn row by row across its columns."""
        rows = [(start, end) for start, end in lines if end - start >= _LEAST_ROW]
        sample = rows[:: len(rows) // _SAMPLED_ROWS or 1]
        gaps = [gap for row in sample for gap in self._gaps(*row)]
        shared = [x for _, x in gaps if sum(left < x <= right + 1 for left, right in gaps) >= max(2, len(sample) / 2)]
        return sorted({round(x) - 2 for x in shared})

    def _gaps(self, start: int, end: int) -> Iterator[tuple[float, float]]:
        """Yield each gap in a line that is wider than a space and has a column's width of text on both sides."""
        first, last = self._characters([start, end - 1])
        left, top, right, bottom = sides = [ctypes.c_double() for _ in range(4)]
        runs: list[list[float]] = []
        height = 0.0
        for number in range(raw.FPDFText_CountRects(self._handle, first, last + 1 - first)):
            raw.FPDFText_GetRect(self._handle, number, *sides)
            height = max(height, top.value - bottom.value)
            if not runs or left.value - runs[-1][1] > height:
                runs.append([left.value, right.value])
            runs[-1][1] = right.value
        for before, after in itertools.pairwise(runs):
            if min(before[1] - before[0], after[1] - after[0]) > _LEAST_COLUMN:
                yield before[1], after[0]

    def in_columns(self, lines: list[Span], gutters: list[float]) -> list[Span]:
        """Cut the lines at the gutters, and order them by column between any lines that run across, as titles do."""
        handle = ctypes.addressof(self._handle.contents)
        origin = np.zeros(2)
        x_address, y_address = itertools.islice(_addresses(origin), 2)

        def left_of(place: int) -> float:
            _get_origin(handle, *self._characters([place]), x_address, y_address)
            return origin.item(0)

        def crosses(words: list[Span], cut: int, gutter: float) -> bool:
            last = words[cut - 1][1] - 1
            if cut == len(words):
                return left_of(last) > gutter
            letter = (left_of(last) - left_of(words[0][0])) / max(last - words[0][0], 1)
            return left_of(last) > gutter or left_of(words[cut][0]) - left_of(last) < _LEAST_GUTTER * letter

        ordered: list[Span] = []
        columns: list[list[Span]] = [[] for _ in range(len(gutters) + 1)]
        for start, end in lines:
            words = [word.span() for word in _WORD.finditer(self.text, start, end)]
            cuts = [bisect_left(words, x, key=lambda word: left_of(word[0])) for x in gutters]
            if any(cut and crosses(words, cut, x) for cut, x in zip(cuts, gutters, strict=True)):
                ordered += [*(span for column in columns for span in column), (start, end)]
                columns = [[] for _ in columns]
                continue
            for column, (first, stop) in zip(columns, itertools.pairwise([0, *cuts, len(words)]), strict=True):
                if first < stop:
                    column.append((words[first][0], words[stop - 1][1]))
        return ordered + [span for column in columns for span in column]
