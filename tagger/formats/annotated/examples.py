"""A text with its spans, before it is cut into tokens."""

from typing import NamedTuple

Convention = tuple[str, ...]
"""These words say how offsets are counted, such as ("utf-16", "inclusive"). Without any, they are Python's."""


class Span(NamedTuple):
    start: int
    end: int
    label: str
    quote: str | None = None
    """The source says that this text lies under the span."""
    part: str | int | None = None
    """The offsets count within this field or sentence, where the source names one."""
    line: int | None = None

    def misses_quote(self, text: str) -> bool:
        return differs_from_quote(text[self.start : self.end], self.quote)


class Example(NamedTuple):
    line: int
    text: str
    spans: list[Span]
    tokens: list[Span] = []  # noqa: RUF012
    """These are the annotation tool's own tokens, if it has any."""
    is_complete: bool = True
    """The tokens outside the spans are O if this is true, and else unlabelled."""
    convention: Convention | None = None
    """This is given where the source states how it counts. It is empty for offsets that we found, which are sure."""


def differs_from_quote(text: str, quote: str | None) -> bool:
    """Compare letters and digits alone, since tools differ in how they quote spaces and punctuation."""
    if not quote or quote == text:
        return False
    return _letters(text) not in (_letters(quote), _letters(quote.replace("\\n", " ")))


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text)).casefold()
