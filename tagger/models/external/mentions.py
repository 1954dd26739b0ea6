"""Finding in a text the names that a language model quotes from it, since its own offsets cannot be trusted."""

import re

from tagger.models.external.spans import Span

Mention = tuple[str, str]
"""A mention is an entity's words and its type."""


def locate(mentions: list[Mention], text: str) -> tuple[list[Span], int]:
    """Return the spans of the mentions, and the number of names that are not in the text.

    A name is marked wherever it stands outside a longer one. If it was given several types, they go in their order.
    """
    types: dict[str, list[str]] = {}
    for name, kind in mentions:
        types.setdefault("".join(name.split()), []).append(kind)
    spans: list[Span] = []
    taken, absent = bytearray(len(text)), 0
    for name in sorted(types, key=len, reverse=True):
        places = _places(name, text, re.NOFLAG) or _places(name, text, re.IGNORECASE)
        absent += not places
        kinds = types[name]
        for start, end in places:
            if not any(taken[start:end]):
                taken[start:end] = [1] * (end - start)
                spans.append((start, end, kinds.pop(0) if len(kinds) > 1 else kinds[0]))
    return sorted(spans), absent


def _places(letters: str, text: str, flags: re.RegexFlag) -> list[tuple[int, int]]:
    """Return where these letters stand as whole words, however they are spaced and whichever apostrophe they have."""
    if not 0 < len(letters) <= len(text):
        return []
    pattern = r"\s*".join("['’]" if letter in "'’" else re.escape(letter) for letter in letters)
    spans = (match.span(1) for match in re.finditer(f"(?=({pattern}))", text, flags))
    return [span for span in spans if not any(_is_inside_word(text, edge) for edge in span)]


def _is_inside_word(text: str, at: int) -> bool:
    """Return whether a place is within a word of a script with case. In many others a name joins its neighbours."""
    return 0 < at < len(text) and all(
        each.islower() or each.isupper() or each.isdigit() for each in text[at - 1 : at + 1]
    )
