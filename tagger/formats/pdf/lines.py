"""The lines of a PDF's text layer, in reading order and with their places."""

import ctypes
import re
import threading
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import pairwise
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
_LEAST_COLUMN = 10  # heights of its letters; a table's cells are mostly narrower
_LEAST_ROW = 50  # characters in a line that runs across two columns
_SAMPLED_ROWS = 4
_MOST_STAMPED = 4  # lines of text that may be stamped on a scan
_PDFIUM = threading.Lock()  # The library is not safe on several threads.

Span = tuple[int, int]


class Lines(NamedTuple):
    """Each array is (lines,). Places are in points, on the page as it is shown, and grow to the right and down."""

    texts: Array
    pages: Array
    lefts: Array
    rights: Array
    bottoms: Array
    heights: Array
    levels: Array
    """These go from 0 at the top of the page to 1 at its bottom."""

    def take(self, which: Array) -> "Lines":
        return Lines(*(column[which] for column in self))


def read_lines(data: bytes, name: str) -> tuple[Lines, list[int]]:
    """Return the lines of a PDF, and the pages that have no text layer."""
    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(data)) as document:
            read = [_read_page(document, number) for number in range(len(document))]
    except pypdfium2.PdfiumError as error:
        if error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
            raise InputError("this PDF is encrypted; save a copy without its password", name) from None
        raise InputError("this PDF is damaged, or is no PDF", name) from None
    pages = np.repeat(np.arange(len(read)), [len(page.lines) for page in read])
    turns = np.array([page.quarter_turns for page in read])[pages]
    lefts, tops, rights, bottoms = _as_shown(np.concatenate([page.boxes for page in read]).reshape(-1, 2, 4), turns)
    _, (page_tops,), _, (page_bottoms,) = _as_shown(np.array([[page.frame] for page in read])[pages], turns)
    heights = bottoms - tops
    bottom = np.where(heights[0] >= heights[1], *bottoms)  # The smaller character may be a superscript.
    levels = (bottom - page_tops) / np.maximum(page_bottoms - page_tops, 1)
    texts = np.array([line for page in read for line in page.lines], object)
    lines = Lines(texts, pages + 1, lefts.min(0), rights.max(0), bottom, heights.max(0), levels)
    return lines, [number for number, page in enumerate(read, 1) if page.is_scan or not page.lines]


def _as_shown(boxes: Array, quarter_turns: Array) -> Array:
    """Return boxes of the shape (lines, characters, 4) as (4, characters, lines), turned as their pages are shown."""
    sides = (np.arange(4) - quarter_turns[:, None, None]) % 4
    return (np.take_along_axis(boxes * (-1, 1, 1, -1), sides, 2) * (-1, -1, 1, 1)).T


class _Page(NamedTuple):
    """A box is a left, top, right and bottom, in the file's own coordinates."""

    lines: list[str]
    boxes: Array
    """(2 * lines, 4): the box of each line's first character, and that of its last."""
    frame: tuple[float, ...]
    quarter_turns: int
    is_scan: bool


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
        return _Page(
            [layer.text[start:end] for start, end in spans],
            layer.boxes([place for start, end in spans for place in (start, end - 1)]),
            (frame.left, frame.top, frame.right, frame.bottom),
            raw.FPDFPage_GetRotation(page),
            len(spans) <= _MOST_STAMPED and _is_mostly_picture(page),
        )
    finally:
        raw.FPDFText_ClosePage(handle)
        raw.FPDF_ClosePage(page)


def _is_mostly_picture(page: Any) -> bool:
    left, bottom, right, top = sides = [ctypes.c_float() for _ in range(4)]
    area = 0.0
    for item in map(partial(raw.FPDFPage_GetObject, page), range(raw.FPDFPage_CountObjects(page))):
        if raw.FPDFPageObj_GetType(item) == raw.FPDF_PAGEOBJ_IMAGE and raw.FPDFPageObj_GetBounds(item, *sides):
            area += (right.value - left.value) * (top.value - bottom.value)
    return 2 * area > raw.FPDF_GetPageWidthF(page) * raw.FPDF_GetPageHeightF(page)


class _TextLayer:
    """A page's text comes in the order in which it was drawn, which is nearly always column by column."""

    def __init__(self, handle: Any) -> None:
        self._handle = handle
        count = raw.FPDFText_CountChars(handle)
        units = (ctypes.c_ushort * (2 * count + 1))()
        size = max(raw.FPDFText_GetText(handle, 0, count, units) - 1, 0)
        # Each half of a surrogate pair stays a character, since PDFium counts it as one.
        self.text = np.frombuffer(units, np.uint16, size).astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")
        self._character = int if size == count else partial(raw.FPDFText_GetCharIndexFromTextIndex, handle)

    def lines(self) -> list[Span]:
        spans = []
        start = 0
        for run in self.text.split(HYPHEN):
            end = start + len(run) + 1
            spans += [line.span() for line in _LINE.finditer(self.text, start, end)]
            start = end
        return spans

    def boxes(self, places: list[int]) -> Array:
        """Return (places, 4): the left, top, right and bottom of the characters at these places in the text."""
        boxes = (raw.FS_RECTF * len(places))()
        for character, box in zip(map(self._character, places), boxes, strict=True):
            raw.FPDFText_GetLooseCharBox(self._handle, character, box)
        return np.frombuffer(boxes, np.float32).reshape(-1, 4)

    def gutters(self, lines: list[Span]) -> list[float]:
        """Return where each column but the first starts, if the page was drawn row by row across its columns."""
        rows = [(start, end) for start, end in lines if end - start >= _LEAST_ROW]
        sample = rows[:: len(rows) // _SAMPLED_ROWS or 1]
        gaps = [gap for row in sample for gap in self._gaps(*row)]
        shared = [x for _, x in gaps if sum(left < x <= right + 1 for left, right in gaps) >= max(2, len(sample) / 2)]
        return sorted({round(x) - 2 for x in shared})

    def _gaps(self, start: int, end: int) -> Iterator[tuple[float, float]]:
        """Yield each gap in a line that is wider than a space and has a column's width of text on both sides."""
        first, last = self._character(start), self._character(end - 1)
        left, top, right, bottom = sides = [ctypes.c_double() for _ in range(4)]
        runs: list[list[float]] = []
        height = 0.0
        for number in range(raw.FPDFText_CountRects(self._handle, first, last + 1 - first)):
            raw.FPDFText_GetRect(self._handle, number, *sides)
            height = max(height, top.value - bottom.value)
            if not runs or left.value - runs[-1][1] > height:
                runs.append([left.value, right.value])
            runs[-1][1] = right.value
        for before, after in pairwise(runs):
            if min(before[1] - before[0], after[1] - after[0]) > _LEAST_COLUMN * height:
                yield before[1], after[0]

    def in_columns(self, lines: list[Span], gutters: list[float]) -> list[Span]:
        """Cut the lines at the gutters, and order them by column between any lines that run across, as titles do."""
        box = raw.FS_RECTF()

        def left_of(place: int) -> float:
            raw.FPDFText_GetLooseCharBox(self._handle, self._character(place), box)
            return box.left

        ordered: list[Span] = []
        columns: list[list[Span]] = [[] for _ in range(len(gutters) + 1)]
        for start, end in lines:
            words = [word.span() for word in _WORD.finditer(self.text, start, end)]
            cuts = [bisect_left(words, x, key=lambda word: left_of(word[0])) for x in gutters]
            crossed = zip(cuts, gutters, strict=True)
            if any(cut and left_of(words[cut - 1][1] - 1) + (box.top - box.bottom) / 2 > x for cut, x in crossed):
                ordered += [*(span for column in columns for span in column), (start, end)]
                columns = [[] for _ in columns]
                continue
            for column, (first, stop) in zip(columns, pairwise([0, *cuts, len(words)]), strict=True):
                if first < stop:
                    column.append((words[first][0], words[stop - 1][1]))
        return ordered + [span for column in columns for span in column]
