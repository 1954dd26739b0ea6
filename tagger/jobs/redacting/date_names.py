"""English names that are also words for dates, as April is.

A model has seen such a word as a date so often that it hardly heeds the context, so the words beside it decide here.
"""

import re
from collections.abc import Iterator
from enum import IntEnum

import numpy as np

from tagger.data.arrays import Array
from tagger.data.strings import Strings


class Verdict(IntEnum):
    NO_NAME = 0
    """It is a date, or the verb in "May I"."""
    UNCLEAR = 1
    """Nothing shows what it is, and it is seldom a name."""
    MAY_BE_NAME = 2
    NAME = 3


_USUAL_NAMES = ["April", "May", "June", "August", "Summer", "Autumn", "Winter"]
_OTHER_MONTHS = ["January", "February", "March", "July", "September", "October", "November", "December"]
_WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
_RARE_NAMES = [*_OTHER_MONTHS, *_WEEKDAYS, "Spring", "Summers", "Winters", "Christmas", "Easter", "Day", "Weeks"]
_SPELLINGS = {case(word) for word in _USUAL_NAMES + _RARE_NAMES for case in (str.title, str.upper)}
_SPELLINGS -= {"MAY"}  # This is mostly the verb.
_ANY = "(?:" + "|".join(sorted(_SPELLINGS, key=lambda word: (-len(word), word))) + ")"
_WORD = re.compile(_ANY.encode())
_SERIES = re.compile(rf"{_ANY}(?:(?:,\s+{_ANY}){{0,11}},?\s+(?:and|or|to)\s+{_ANY}|(?:-|/|–){_ANY})?".encode())
_REACH = 40  # bytes on either side

_DAY, _YEAR = r"[0-3]?\d(?:st|nd|rd|th)?", r"(?:1\d|20)\d\d"
_GAP = r"[^\S\n]*\n?[^\S\n]*"  # It holds no blank line.
_TITLE = re.compile(r"\b(?:Mrs?|Ms|Miss|Dr|Prof|Dear|Hi|Hello)\.?\s+\Z")
_BEFORE_PERSON = re.compile(
    r"\b(?:(?:speak|spoke|talk|write|wrote)\w*\s+(?:to|with)|friend|colleague|sister|brother|daughter|son)\s+\Z"
)
_OPENING = re.compile(r"(?:\A|[.!?:\n])\W*\Z")
_SPEAKS = re.compile(r"\s+(?:said|says|told|tells|asked|asks|called|phoned|wrote|replied|thinks|wants)\b")
_WISHES = re.compile(r"\s+(?:I|we|you|he|she|it|they|the|this|your|our|his|her|their|God)\b")
_OPENS_RANGE = re.compile(rf"\b(?:from|between){_GAP}\Z", re.IGNORECASE)
_ON = re.compile(rf"\bon{_GAP}\Z", re.IGNORECASE)
_BEFORE_DATE = re.compile(
    rf"""\b(?: (?:in|since|until|till|during|through|throughout){_GAP}
             | (?:last|past|next|this|every|each|early|late|mid|an?|the|the\s{_YEAR})(?:-|{_GAP})
             | (?:start|beginning|middle|end|half|rest|much|most|days?|weeks?|months?|as|first|{_DAY})\s+of{_GAP}
             | {_DAY}(?:[^\S\n]|[-/])
         )\Z""",
    re.IGNORECASE | re.VERBOSE,
)
_AFTER_DATE = re.compile(
    rf"""(?: (?:[^\S\n]|[-/]|\s+the\s+(?=\d+[a-z])){_DAY}
           | (?:,?{_GAP}|[-/]|\s+of\s+){_YEAR}
           | \s+(?:of\s+)?(?:last|next|this|that)\s+year
         )\b""",
    re.IGNORECASE | re.VERBOSE,
)


def date_words(prose: Strings) -> Array:
    """Return (4, words): each such word's start and end in the bytes of `prose`, its text's place, and a verdict."""
    data = prose.data.tobytes()
    found = [
        (origin + start, origin + end, row, verdict)
        for row, (origin, stop) in enumerate(zip(prose.starts.tolist(), prose.ends.tolist(), strict=True))
        for start, end, verdict in _judged(data[origin:stop])
    ]
    return np.array(found, np.int64).reshape(-1, 4).T


def _judged(text: bytes) -> Iterator[tuple[int, int, Verdict]]:
    """Yield each word with its verdict. The words of a series, such as "April and May", share one."""
    for series in _SERIES.finditer(text):
        start, end = series.span()
        before = text[max(start - _REACH, 0) : start].decode(errors="ignore")
        after = text[end : end + _REACH].decode(errors="ignore")
        words = list(_WORD.finditer(text, start, end))
        if after[:1].isalnum():  # The last is only the start of a word, as in Mayor.
            words.pop()
        if words and not before[-1:].isalnum():
            verdict = _verdict([word[0].decode().title() for word in words], before, after)
            yield from ((*word.span(), verdict) for word in words)


def _verdict(words: list[str], before: str, after: str) -> Verdict:
    if _TITLE.search(before):
        return Verdict.NAME
    if _BEFORE_DATE.search(before) or _AFTER_DATE.match(after):
        return Verdict.NO_NAME
    if words[0] in _WEEKDAYS and _ON.search(before):
        return Verdict.NO_NAME
    if len(words) > 1 and (_OPENS_RANGE.search(before) or any(word in _OTHER_MONTHS for word in words)):
        return Verdict.NO_NAME
    opens = _OPENING.search(before)
    if words == ["May"] and opens and _WISHES.match(after):
        return Verdict.NO_NAME
    acts_as_person = _BEFORE_PERSON.search(before) or (opens and _SPEAKS.match(after))
    if acts_as_person or any(word in _USUAL_NAMES for word in words):
        return Verdict.MAY_BE_NAME
    return Verdict.UNCLEAR
