"""Postal addresses of several lines, of which a model misses parts if it reads each line by itself.

That happens in most Word files, PDFs and web pages, where each line of an address is a paragraph.
"""

import re

import numpy as np

from tagger.data.strings import Strings
from tagger.jobs.redacting.candidates import Candidates, Reason, rows_at
from tagger.jobs.redacting.suspects import Setting, find_suspects
from tagger.models import Tagger

ADDRESS = "ADDRESS"

_SHORT_LINES = re.compile(
    rb"""\n (?=[^\r\n]{0,50}\d) [^\r\n:@]{1,50}+  # The first has a number.
    (?=((?:\r?\n)++))                            # The same break stands before each of the others.
    (?: \1 [ \t]*+ [A-Z\d\xc3-\xff] [^\r\n:@]{0,50}+ (?![^\r\n]) )+""",
    re.VERBOSE,
)
_LINE_BREAK = re.compile(rb"(?<=\S)\s*\n")
_PART = re.compile(rb"\S++(?: *+(?:\r?\n[ \t]*+)?\S++)*")
"""A blank line or a tab ends a part, since a replacement must not join two paragraphs or two columns."""
_LIKELIER_THAN_NOT = 0.5


def find_address_blocks(model: Tagger, texts: Strings, type_id: int, threshold: float) -> Candidates:
    """Return the addresses that the model finds when each run of short lines is written as one line."""
    line_ends = np.flatnonzero(texts.data == ord("\n"))
    texts = texts.take(line_ends.searchsorted(texts.starts) < line_ends.searchsorted(texts.ends))
    blocks = [
        (start - 1 + lines.start(), lines[0])
        for start, end in zip(texts.starts.tolist(), texts.ends.tolist(), strict=True)
        for lines in _SHORT_LINES.finditer(b"\n" + texts.data.data[start:end])
    ]
    joined = Strings.from_list(_LINE_BREAK.sub(_as_comma, block).decode() for _, block in blocks)
    settings = np.full(len(joined), Setting.PROSE)
    found = find_suspects(model, joined, settings, [ADDRESS], max(threshold, _LIKELIER_THAN_NOT), "sentences")
    rows = rows_at(joined, found.starts)
    spans = []
    for row, start, end in zip(rows, found.starts - joined.starts[rows], found.ends - joined.starts[rows], strict=True):
        origin, block = blocks[row]
        if block[block.rindex(b"\n", 0, start) : start].strip():  # The end of "Total 450" is no house's number.
            start += len(block[start:].partition(b"\n")[0])
        spans += [np.add(origin, part.span()) for part in _PART.finditer(block, start, end)]
    starts, ends = np.array(spans, np.int64).reshape(-1, 2).T
    return Candidates.of(starts, ends, type_id, Reason.MODEL, False)


def _as_comma(gap: re.Match[bytes]) -> bytes:
    """Return a separator of the same length, so that no offset changes."""
    return b",".ljust(len(gap[0])) if len(gap[0]) > 1 else b" "
