"""Numbers with the shape of a phone, card or bank number. A mistyped one fails its check, but is no less private."""

import re
from functools import cache

import numpy as np

from tagger.data.strings import Strings
from tagger.features.rules.checks import CARD_NUMBER
from tagger.features.rules.patterns import Pattern, find_patterns
from tagger.jobs.redacting.candidates import Candidates, Reason, in_context

_NUMBER = (
    r"(?:\(\+?[0-9]{1,4}\)|\+?\b[0-9])(?:(?:[\p{Zs}./\p{Pd}]| - | ?/ )?(?:\([0-9]{1,4}\) ?)?[0-9]){6,}"
    r"(?: ?(?:x|ext\.? ?)[0-9]{1,6})?\b"
)
_IBAN = (
    r"\b[A-Za-z]{2}[0-9]{2}(?:(?:[A-Za-z]{0,4}[0-9]{10}[A-Za-z0-9]{0,20})|[A-Z]{4}[A-Z0-9]{10,26}"
    r"| (?:[A-Za-z0-9]{4} )?[0-9]{4}(?: [A-Z0-9]{4}){1,6} [A-Z0-9]{1,4}"
    r"| [A-Z]{4}(?: [A-Z0-9]{4}){3,6}(?: [A-Z0-9]{1,3})?)\b"
)
_DIGIT = re.compile(rb"\d")
_YEAR = r"(?:1[5-9]|20)\d\d"
_QUANTITY = re.compile(
    rf"""(?<![\d.-])(?: {_YEAR}([./-])(?:0?\d|1[0-2])\1[0-3]?\d
                     | [0-3]?\d([./-])[0-3]?\d\2{_YEAR}
                     | (?:0?\d|1[0-2])/[0-3]?\d/\d\d | [0-3]?\d/(?:0?\d|1[0-2])/\d\d
                   )(?![./-]?\d)
       | \A\(?(?: (?:{_YEAR}\W{{1,3}})+(?:{_YEAR}|\d\d) | [1-9]\d{{0,2}}(?:[ .]\d{{3}})*[ .]000 | \d+0\W{{1,3}}\d+00 )\Z
       | (?:\A|[ (+])(?:\d+\.\d{{1,2}}|\d{{1,2}}\.\d+|\d+\.\d{{9,}})(?:[ )/-]|\Z)""",
    re.VERBOSE,
)
"""This matches a date, a list of years, a round amount or range, or a decimal."""
_DAY = r"(?:0[1-9]|1[0-2]) ?[0-3]\d"
_TIME = r"[0-2]\d[0-5]\d[0-5]\d"
_STAMP = re.compile(rf"20\d\d ?{_DAY}\b|\d\d{_DAY}[ .-]{_TIME}\b|(?:19|20)\d\d[/-]\d{{5,}}\Z")
"""This matches the start of a log's time, as in 20240115-0930 and 171109 203615, or a file's number, as 2019-004512."""
_BEFORE_OTHER_NUMBER = re.compile(
    r"""(?: [$€£¥§=] \s? | \d[,:] | [\d"][ ] | [\w)][-/\\_.] | \bNos?\.\s? | \b(?:USD|EUR|GBP|Rs\.?) \s?
          | \b (?:order|invoice|ref|reference|ticket|tracking|case|isbn|issn|doi|pmid|patent|version|build|serial|sku
                  |transaction|booking|confirmation|file|docket|section|rule|pp|pages|pid|port|id)s?
            \W{0,3} (?:(?:number|no|id|is|was)\W{1,3}){0,2}
        )\Z""",
    re.IGNORECASE | re.VERBOSE,
)
_AFTER_QUANTITY = re.compile(
    r"[,:]\d|\.[a-z]{3}\b|\s?(?:%|€|(?:USD|EUR|GBP|dollars|euros|bytes|shares|people|units|km)\b)"
)
_CARD = re.compile(r"\d{4}([ .-])(?:\d{4}\1\d{4}\1(?:\d{1,4}|\d{4}\1\d{1,3})|\d{6}\1\d{4,5})")
_UNGROUPED_PHONE = re.compile(r"\A\+|\A0[1-9]\d{8,9}\Z|\A1?[2-9]\d{9}\Z|x")  # No Unix time matches.
_LOCAL_GROUPINGS = [[3, 4], [3, 2, 2]]
_DECIMAL = re.compile(r"\d+\.\d+")
_RANGE = re.compile(r"(\d{1,6}) ?[-–] ?(\d{1,6})")
_LONGEST_RANGE = 200  # pages
_EXTENSION = re.compile(r" ?(?:x|ext).*")
_REACH = 40  # bytes on either side


def is_quantity(number: str) -> bool:
    return bool(_QUANTITY.search(number))


def is_explained(before: str, after: str) -> bool:
    """Return whether the text on either side shows a number to be an amount, an order's, a log's column or the like."""
    return bool(_AFTER_QUANTITY.match(after) or _BEFORE_OTHER_NUMBER.search(before))


def find_shapes(texts: Strings, types: list[str]) -> Candidates:
    """Return the numbers whose shape is that of personal data, unless the words beside them show something else."""
    if not (len(texts) and _DIGIT.search(texts.data.data)):
        return Candidates.concat()
    numbers, ibans = (Strings(texts.data, *bounds) for bounds in find_patterns(_patterns(), texts))
    distinct, places = numbers.distinct()
    type_ids = np.array([types.index(name) if name else -1 for name in map(_type_of, distinct.to_list())], int)[places]
    found = Candidates.concat(
        Candidates.of(numbers.starts, numbers.ends, type_ids, Reason.SHAPE, True).take(type_ids >= 0),
        Candidates.of(ibans.starts, ibans.ends, types.index("IBAN"), Reason.SHAPE, True),
    )
    contexts = in_context(texts, found.starts, found.ends, _REACH, _REACH)
    return found.take(np.array([not is_explained(before, after) for before, _, after in contexts], bool))


@cache
def _patterns() -> list[Pattern]:
    return [Pattern.of(_NUMBER), Pattern.of(_IBAN)]


def _type_of(number: str) -> str | None:
    """Return the type that a run of digits is grouped as, if any."""
    pages = _RANGE.fullmatch(number)
    if is_quantity(number) or _STAMP.match(number) or (pages and 0 < int(pages[2]) - int(pages[1]) < _LONGEST_RANGE):
        return None
    if _CARD.fullmatch(number) or CARD_NUMBER.fullmatch(number):
        return "CARD"
    sizes = [len(group) for group in re.findall(r"\d+", _EXTENSION.sub("", number))]
    if not (8 <= sum(sizes) <= 16 or sizes in _LOCAL_GROUPINGS) or _DECIMAL.fullmatch(number):
        return None
    if len(sizes) == 1:
        is_phone = bool(_UNGROUPED_PHONE.search(number))
    else:
        is_phone = min(sizes[1:]) > 1 or (min(sizes[2:], default=0) > 1 and number[0] in "+0(")
        is_phone &= number.startswith(("+", "(", "00")) or (sum(sizes) <= 13 and len(sizes) <= 5)
    return "PHONE" if is_phone else None
