"""Joining a PDF's lines into paragraphs, which run on over columns, pages and running heads."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array, offsets_of, run_offsets
from tagger.formats.pdf.lines import HYPHEN, Lines

_EDGE_LINES = 3  # at the top of a page and at its bottom, which may be running heads
_MARGIN = 0.15  # of a page's height, within which running heads stand
_OTHER_SIZE = 1.15  # times the height of the smaller letters
_PARAGRAPH_GAP = 1.25  # times the usual step from line to line
_FULL = 0.85  # of a column's width
_LEAST_WIDTH = 20  # ems of a column whose margin no wrapped line shows
_LEAST_WRAPPED = 20  # characters
_NUMBER = re.compile(r"\d{1,9}")
_ROMAN = re.compile("x{0,3}(?:i[vx]|v?i{0,3})")
_NON_WORD = re.compile(r"\W")
_PAGE_NUMBER = re.compile(r"\W*(?:(?:page|p\.) ?)?\d+(?: ?(?:of|/) ?\d+)?\W*", re.IGNORECASE)
_COMPOUND = re.compile(r"\b(?=(\w++-\w+))")
_COMPOUND_ENDS = ("based", "backed", "born", "owned", "speaking")


class PagedText(NamedTuple):
    """The characters from `starts[i]` to the next start are on page `pages[i]`."""

    text: str
    starts: Array
    pages: Array


def join_lines(lines: Lines, notes: dict[int, str]) -> PagedText:
    """Return the paragraphs, with a blank line after each, and then the pages' notes."""
    is_head, is_repeat = _running_heads(lines)
    body = np.flatnonzero(~is_head)
    wraps = _wraps(lines.take(body))
    pieces = lines.texts + "\n\n"
    pieces[body[wraps]] = _wrapped(lines.texts[body[wraps]], lines.texts[body[wraps + 1]], lines.texts)

    # A running head stands once, after the paragraph in which it first comes.
    heads = np.flatnonzero(is_head & ~is_repeat)
    paragraph_starts = np.setdiff1d(np.arange(len(body) + 1), wraps + 1, assume_unique=True)
    order = np.insert(body, paragraph_starts[np.searchsorted(paragraph_starts, np.searchsorted(body, heads))], heads)
    pages = lines.pages[order]
    runs = run_offsets(pages)
    texts = [_clean("".join(part)) for part in np.split(pieces[order], runs[1:-1])] + [*notes.values()]
    return PagedText("".join(texts), offsets_of([*map(len, texts)])[:-1], np.array([*pages[runs[:-1]], *notes]))


def _clean(text: str) -> str:
    """Return the text with its surrogate pairs joined, and without PDFium's own marks."""
    text = text.replace(HYPHEN, "-").replace("\r", " ").replace("\0", "")
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _running_heads(lines: Lines) -> tuple[Array, Array]:
    """Return whether each line is a running head or foot, and whether it only numbers its page or repeats another."""
    is_head, is_repeat = np.zeros((2, len(lines.texts)), bool)
    height = float(np.median(lines.heights))
    earlier: defaultdict[tuple[str, int], list[tuple[int, int, list[int]]]] = defaultdict(list)
    for line, is_apart in _edge_lines(lines, height):
        text, page = lines.texts[line], int(lines.pages[line])
        numbers = [*map(int, _NUMBER.findall(text))]
        alike = earlier[_NUMBER.sub("0", text), round(lines.baselines[line] / height)]
        for other, other_page, other_numbers in alike[-2:]:
            if {ours - theirs for ours, theirs in zip(numbers, other_numbers, strict=True)} <= {0, page - other_page}:
                is_head[line] = is_head[other] = is_repeat[line] = True
                is_repeat[other] |= numbers != other_numbers and bool(_PAGE_NUMBER.fullmatch(text))
        alike.append((line, page, numbers))
        if is_apart and not is_head[line]:
            is_repeat[line] = bool(_ROMAN.fullmatch(text) or (page in numbers and _PAGE_NUMBER.fullmatch(text)))
            is_head[line] = is_repeat[line] or page in numbers or lines.heights[line] < 0.95 * height
    return is_head, is_repeat


def _edge_lines(lines: Lines, height: float) -> Iterator[tuple[int, bool]]:
    """Yield each line that stands where a running head may, and whether a wide gap parts it from the page's middle."""
    for page in np.split(np.lexsort((lines.baselines, lines.pages)), run_offsets(lines.pages)[1:-1]):
        top = page[lines.levels[page] < 1 - _MARGIN][: _EDGE_LINES + 1]
        for edge in top, page[::-1][: _EDGE_LINES + 1]:
            gaps = [abs(outer - inner) / height for outer, inner in pairwise(lines.baselines[edge].tolist())]
            for depth, level in enumerate(lines.levels[edge[:-1]].tolist()):
                is_at_edge = level < _MARGIN if edge is top else level > 1 - _MARGIN
                if is_at_edge and (len(page) > 3 * _EDGE_LINES or max(gaps[depth:]) > 1.7):
                    yield int(edge[depth]), gaps[depth] > 2 and sum(gaps[:depth]) < 0.5


def _wraps(lines: Lines) -> Array:
    """Return the lines whose paragraph goes on in the next line."""
    texts, pages, lefts, rights, baselines, heights, _ = lines
    if len(texts) < 2:
        return np.zeros(0, np.int64)
    sizes = np.fromiter(map(len, texts), np.int64, len(texts))
    runs_on = np.array([text[0].islower() for text in texts[1:]])
    is_hyphenated = np.array([text[-1] == HYPHEN for text in texts[:-1]])
    steps = np.diff(baselines) / heights[:-1]
    in_column = (np.diff(pages) == 0) & (steps > -1) & (lefts[1:] < rights[:-1])
    columns = offsets_of(~in_column)

    # A line that is followed by a small letter has wrapped, so it shows the spacing and the margin around it.
    known = np.flatnonzero(runs_on & in_column & (sizes[:-1] >= _LEAST_WRAPPED) & (steps > 0.5))
    usual_step = np.median(steps[known]) if len(known) else steps[steps > 0.5].min(initial=2.0)
    is_close = ~in_column | (steps < _PARAGRAPH_GAP * usual_step) | (runs_on & (steps < 3))
    margins = np.maximum.reduceat(rights, run_offsets(columns)[:-1])[columns]
    margins = np.maximum(margins, lefts + _LEAST_WIDTH * heights)
    if len(known):
        after = np.searchsorted(known, np.arange(len(texts)))
        near = known.take([after - 1, after], mode="clip")  # (2, lines)
        near_margins = np.where(columns[near] == columns, rights[near], -np.inf).max(0)
        margins = np.where(np.isfinite(near_margins), near_margins, margins)

    next_words = np.array([text.find(" ") + 1 or len(text) for text in texts[1:]])
    needed = (rights - lefts)[:-1] * (1 + next_words / sizes[:-1])
    is_full = (needed > _FULL * (margins - lefts)[:-1]) & (sizes[:-1] >= _LEAST_WRAPPED)
    is_same_size = np.maximum(heights[1:], heights[:-1]) < _OTHER_SIZE * np.minimum(heights[1:], heights[:-1])
    return np.flatnonzero(is_close & (runs_on | is_hyphenated | (is_full & is_same_size)))


def _wrapped(lines: Array, following: Array, all_lines: Array) -> Array:
    """Return the lines as they join the following ones: with a space, a hyphen, or neither within a word."""
    joined = lines + " "
    broken = [at for at, line in enumerate(lines.tolist()) if line[-1] in "-\xad\u2010\ufffe" and line[-2:-1].isalnum()]
    hyphenated = {word for line in all_lines.tolist() if "-" in line for word in line.split() if "-" in word}
    compounds = set(_COMPOUND.findall(" ".join(hyphenated).lower())) if broken else set()
    for number in broken:
        line = lines[number][:-1]
        head = _NON_WORD.split(line.rpartition(" ")[2])[-1]
        tail = _NON_WORD.split(following[number], maxsplit=1)[0]
        joined[number] = line + "-" * (f"{head}-{tail}".lower() in compounds or _is_compound(head, tail))
    return joined


def _is_compound(head: str, tail: str) -> bool:
    """Return whether the two sides of a hyphen show that it belongs to their word, as in "Jean-Pierre" or "UN-led"."""
    if not (head + tail).isalpha() or (head.isupper() and len(head) > 1) != tail.isupper():
        return True
    return (tail.istitle() and head not in ("Mc", "Mac")) or tail in _COMPOUND_ENDS
