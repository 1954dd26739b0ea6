"""Finding lines that may make up a postal address, so that a model sees them as one sentence and can judge them."""

import re
from collections.abc import Iterator

_WIDEST = 60  # bytes of an address's line
_MOST_LINES = 5  # after the one with the house's number

_LINE_END = re.compile(rb"[\r\n\f]")
_NEXT_LINE = re.compile(rb"(?:\r\n?|\n)[ \t>]*([^\s>][^\r\n\f]*)")  # It may be indented, or quoted in a reply.
_HOUSE_NUMBER = re.compile(rb"(?<![\w.,:])\d{1,5}[A-Za-z]?(?:,? (?:\w+ )?[A-Z\d\xc3-\xff].*|[,.]?)\Z")
_STREET = re.compile(
    rb"""\b(?=[A-Z])
    (?i: street | st | road | rd | avenue | ave | lane | drive | way | close | place | square | boulevard | blvd
       | terrace | crescent | gardens | parkway | highway | plaza | box | suite | flat | apt | apartment | floor | unit
    )\b""",
    re.VERBOSE,
)
_POSTCODE = re.compile(
    rb"""(?<![\w.#*/]) (?<!\d-) (?!(?:1[89]|20)\d\d\b)  # A year is none.
    (?: \d{4,8}(?:-\d{3,4})? | \d{2,3}-\d{3,4} | \d{3}[ ]\d{2,3}
      | \d{4}[A-Z]{2}                                  # the Netherlands
      | [A-Z]{1,2}\d[A-Z\d]?[ ]?\d[A-Z][A-Z\d]         # Britain and Canada
    ) (?![\w/-]|[.,]\d)""",
    re.VERBOSE,
)
_PLACE = re.compile(rb"[A-Z][A-Za-z.,\x80-\xff-]+(?: [A-Za-z.,\x80-\xff-]+){0,3}")
_NO_ADDRESS = re.compile(
    rb"""[\t:@|!?%$=]                       # a label, a mail address or an amount
    | \d\)?[ .-]+\d+[ .-]+\d+[ ]*(?:\d|\Z)  # a phone number, or a row of figures
    | \b(?:[a-z]{2,}|\d{4})\.\Z             # the end of a sentence""",
    re.VERBOSE,
)


def find_address_lines(text: bytes) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each stretch that runs from a house's number over further lines of its address."""
    for line_end in _LINE_END.finditer(text):
        end = line_end.start()
        line = _LINE_END.split(text[max(end - _WIDEST, 0) : end])[-1]
        number = _HOUSE_NUMBER.search(line.rstrip())
        if number and not _NO_ADDRESS.search(number[0]):
            stop = _end_of_address(text, end, names_street=bool(_STREET.search(line)))
            if stop > end:
                yield end - len(line) + number.start(), stop


def _end_of_address(text: bytes, start: int, names_street: bool) -> int:
    """Return where the lines after `start` end: after a postcode and any town or country, or else the short lines."""
    end = start
    for _ in range(_MOST_LINES):
        if not (line := _NEXT_LINE.match(text, end)):
            break
        words = line[1].rstrip()
        if end == start and not names_street and words[:1].isdigit() and _STREET.search(words[:_WIDEST]):
            break  # The address starts on this line, so the number before it is another's, as in "Invoice 2041".
        postcode = _POSTCODE.search(words[:_WIDEST])
        if postcode and not _NO_ADDRESS.search(words[: postcode.end()]) and not _STREET.search(words, postcode.end()):
            place = _NEXT_LINE.match(text, line.end())
            if place and _is_short(words) and _PLACE.fullmatch(place[1].rstrip()):
                return place.end()
            return line.start(1) + postcode.end()
        if not _is_short(words):
            break
        end = line.end()
    return end if names_street else start


def _is_short(line: bytes) -> bool:
    return len(line) <= _WIDEST and not line[:1].islower() and not _NO_ADDRESS.search(line)
