"""Running regular expressions over many texts at once, by Arrow's RE2 (Cox 2007), in time linear in the text.

One search is linear, but finding all matches is not: for `a*b|a`, each reads a run of "a" to its end. So a long text is
searched in overlapping windows, which lie at fixed distances from its start.
"""

from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array, ranges, row_of
from tagger.data.characters import DIGIT, LOWER, MARK, SPACE
from tagger.data.strings import Strings
from tagger.features.rules.atoms import atom_classes
from tagger.features.rules.syntax import EDGE, for_ascii, in_re2
from tagger.runtime.jit import inline, kernel
from tagger.text.character_classes import APART, class_at, read_class, step_back

_LONGEST_MATCH = 2048  # A match is found if this many of its first bytes are a match too.
_STEP, _LEAD_IN = 3 * _LONGEST_MATCH, 256
_OPEN, _CLOSE, _STAND_IN = 2, 3, 4  # RE2 puts the first two around each match; the text's own become the third
_UNDERSCORE = ord("_")


class Pattern(NamedTuple):
    expression: str
    uses_edges: bool

    @staticmethod
    def of(pattern: str) -> "Pattern":
        """Compile a pattern, or raise a ValueError with the cause."""
        compiled = Pattern(*in_re2(pattern))
        empty = Strings.from_list([""])
        try:
            marked = compiled.marked(empty)
        except ValueError as error:
            raise ValueError(_cause(pattern, str(error))) from None
        if marked[0]:
            raise ValueError("it matches the empty text; use + in place of *, or leave out a ?")
        return compiled

    def marked(self, texts: Strings) -> Strings:
        """Return packed `texts` with a mark on either side of each match."""
        import pyarrow as pa
        import pyarrow.compute as pc

        bounds = np.append(texts.starts, len(texts.data))
        array = pa.LargeStringArray.from_buffers(len(texts), pa.py_buffer(bounds), pa.py_buffer(texts.data))
        expression = for_ascii(self.expression) if texts.data.max(initial=0) < 0x80 else self.expression
        return Strings.from_arrow(pc.replace_substring_regex(array, expression, f"{_OPEN:c}\\0{_CLOSE:c}"))


def _cause(pattern: str, message: str) -> str:
    if any(opening in pattern for opening in ("(?=", "(?!", "(?<=", "(?<!")):
        return r"looking ahead or behind is not possible in linear time; \b marks the edge of a word"
    kind, _, place = message.removeprefix("Invalid regular expression: ").partition(": ")
    if kind == "invalid escape sequence" and place[1:2].isdigit():
        return "referring back to a group is not possible in linear time"
    return f"{kind}: {place}" if place and place in pattern else kind


def find_patterns(patterns: list[Pattern], texts: Strings) -> list[Array]:
    """Return (2, matches) for each pattern: their bounds in the bytes of `texts`, without whitespace at either end.

    The texts are in order.
    """
    windows, owned = _windows(texts)
    copies = {uses_edges: _copied(windows, uses_edges) for uses_edges in {each.uses_edges for each in patterns}}
    found = [_search(pattern, windows, owned, copies[pattern.uses_edges]) for pattern in patterns]
    if windows is not texts:
        for pattern, (starts, ends) in zip(patterns, found, strict=True):
            reach = 0  # A match inside an extended one stays as it is, which keeps the time linear.
            for i in np.flatnonzero(ends - starts > _LONGEST_MATCH // 2).tolist():
                if starts[i] >= reach:
                    limit = texts.ends[np.searchsorted(texts.ends, starts[i], "right")]
                    reach = ends[i] = _full_end(pattern, texts.data, starts[i], ends[i], limit)
    return found


def _search(pattern: Pattern, windows: Strings, owned: Strings, copy: Strings) -> Array:
    """Return (2, matches): the bounds of the matches that start in the owned part of their window."""
    marked = pattern.marked(copy)
    added = (marked.ends - marked.starts) - (copy.ends - copy.starts)
    hit = np.flatnonzero(added)
    matches = np.empty((added.sum() // 2, 2), np.int64)
    places = marked.starts[hit], marked.ends[hit], windows.starts[hit], owned.starts[hit], owned.ends[hit]
    count = _read_marks(marked.data, *places, windows.data, atom_classes(), matches) if len(hit) else 0
    return matches[:count].T


def _full_end(pattern: Pattern, data: Array, start: int, end: int, limit: int) -> int:
    """Return the end of a long match that its window may have cut, by doubling the window while the match grows."""
    first_only = pattern._replace(expression=rf"\A\x01?(?:{pattern.expression})")
    while True:
        stop = _character_starts(data, np.array([min(2 * end - start, limit)]), limit)
        window = Strings(data, np.array([start]), stop)
        longer = _search(first_only, window, window, _copied(window, pattern.uses_edges))[1].max(initial=end)
        if longer == end:
            return end
        end = longer


def _character_starts(data: Array, places: Array, limits: Array | int) -> Array:
    """Return each place, moved on to the start of a character."""
    for _ in range(3):
        places = places + ((places < limits) & (data.take(places, mode="clip") & 0xC0 == 0x80))
    return places


def _windows(texts: Strings) -> tuple[Strings, Strings]:
    """Return each window, and the part of it in which its matches must start."""
    sizes = texts.ends - texts.starts
    if sizes.max(initial=0) <= _STEP + _LONGEST_MATCH:
        return texts, texts
    steps, offsets = ranges(np.zeros_like(sizes), np.maximum(1, -((_LONGEST_MATCH - sizes) // _STEP)))
    whole = texts.take(row_of(offsets))
    starts = whole.starts + steps * _STEP
    ends = starts + _STEP
    ends[offsets[1:] - 1] = texts.ends
    wider = np.array([np.maximum(starts - _LEAD_IN, whole.starts), np.minimum(ends + _LONGEST_MATCH, whole.ends)])
    return Strings(texts.data, *_character_starts(texts.data, wider, whole.ends)), Strings(texts.data, starts, ends)


def _copied(texts: Strings, with_edges: bool) -> Strings:
    """Return the texts packed, without the control characters that serve as marks, and with words' edges marked."""
    copy = np.empty(3 * (texts.ends - texts.starts).sum() + 2 * len(texts) + 2, np.uint8)
    bounds = np.zeros(len(texts) + 1, np.int64)
    _copy(texts.data, texts.starts, texts.ends, with_edges, atom_classes(), copy, bounds)
    return Strings.from_packed(copy[: bounds[-1]], bounds)


@inline
def _put_edge(copy: Array, size: int, is_edge: bool) -> int:
    copy[size] = copy[size + 1] = EDGE
    return size + 2 * is_edge


@kernel
def _copy(data: Array, starts: Array, ends: Array, edges: bool, classes: Array, copy: Array, bounds: Array) -> None:
    size = 0
    for i in range(len(starts)):
        at = starts[i]
        before = 0  # 1 in a word, and 2 after a letter that is a word by itself
        while at < ends[i]:
            point, kind, after = read_class(data, at, classes)
            if kind != MARK:
                now = ((kind == LOWER) | (kind == DIGIT) | (point == _UNDERSCORE)) + 2 * (kind == APART)
                size = _put_edge(copy, size, edges & ((now != before) | (now == 2)))
                before = now
            for byte in range(at, after):
                copy[size] = max(data[byte], _STAND_IN)
                size += 1
            at = after
        size = bounds[i + 1] = _put_edge(copy, size, edges & (before != 0))


@kernel
def _read_marks(
    marked: Array,  # uint8 (bytes,)
    firsts: Array,  # int64 (windows,): where each starts in `marked`
    stops: Array,  # int64 (windows,)
    origins: Array,  # int64 (windows,): where each starts in `data`
    lowest: Array,  # int64 (windows,): where in `data` its matches may start
    limits: Array,  # int64 (windows,)
    data: Array,  # uint8 (bytes,)
    classes: Array,  # uint8 (code points,)
    matches: Array,  # int64 (enough, 2)
) -> int:
    count = 0
    for i in range(len(firsts)):
        place = start = origins[i]
        for at in range(firsts[i], stops[i]):
            place += marked[at] > _CLOSE
            if marked[at] == _OPEN:
                start = place
            elif marked[at] == _CLOSE and lowest[i] <= start < limits[i]:
                end = place
                while start < end and class_at(data, start, classes) == SPACE:
                    start = read_class(data, start, classes)[2]
                while start < end and class_at(data, step_back(data, end), classes) == SPACE:
                    end = step_back(data, end)
                matches[count, 0] = start
                matches[count, 1] = end
                count += start < end
    return count
