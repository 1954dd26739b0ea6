"""This module reads English dates and times of day, and spells them as ISO 8601 does.

The patterns are compiled when they are first used, so that a command starts no later for them.
"""

import re
from contextlib import suppress
from datetime import date
from typing import NamedTuple

from tagger.values.numbers import CARDINALS, read_number

_MONTH_NAMES = "january february march april may june july august september october november december"
_WEEKDAY_NAMES = "monday tuesday wednesday thursday friday saturday sunday"
MONTHS = {name[:size]: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for size in (3, 9)} | {"sept": 9}
WEEKDAYS = {name[:size] for name in _WEEKDAY_NAMES.split() for size in (3, 9)} | {"tues", "weds", "thur", "thurs"}
ORDINALS = {f"{word}th".replace("yth", "ieth"): word for word, number in CARDINALS.items() if 3 < number <= 30}
ORDINALS |= {"first": "one", "second": "two", "third": "three", "fifth": "five", "eighth": "eight", "ninth": "nine"}
ORDINALS |= {"twelfth": "twelve"}
ZONE = r"(?:UTC|GMT|[ECMP][SD]?T|[BIJKH]ST|[CEW]ES?T|A[ECW][SD]T|NZ[SD]T|HKT|SGT|MSK)"
MERIDIEM = r"[ap](?:\. ?m\b\.?|m\b)"

_FILLERS = {"the", "of", "on", "in", "day", "year", "month", "ad", "ce", "early", "mid", "late", "end"} | WEEKDAYS
_CLOCK = rf"(?:t|\b(?:at )?)\d\d?(?:(?::\d\d){{1,2}}(?:[.,]\d+)?(?: ?{MERIDIEM})?| ?{MERIDIEM})"
_NAMED_ZONE = rf"\b{ZONE.lower()}\b(?:[-+]\d\d?(?![\d:]))?"
_ANY_ZONE = rf"(?:z\b| ?\(?{_NAMED_ZONE}\)?| ?[-+](?:0\d|1[0-4]):?[034][05]\b| (?:[a-z]+ ){{1,2}}time\b)*"
_TIME_IN_DATE = rf"{_CLOCK}{_ANY_ZONE}| [-+][01]\d[034][05]\Z"
_MAY_HAVE_YEAR = r"\d\d\d\d|\d\D+\d\d|['’]\d\d|teen|twenty|thousand"
_PART = r"['’]?\d+(?:st|nd|rd|th)?|[^\W\d]+"
_DAY_AND_MONTH = r"(\d\d?) ?([-/.]) ?(\d\d?) ?\2 ?\d+"
_TWO_DAYS = r"[a-z]\.? \d\d?(?:st|nd|rd|th)? ?[-–/&] ?\d\d?(?!\d)|(?<!\d)\d\d? ?[-–/&] ?\d\d? [a-z]"
_LAST_YEAR_OF_2000S, _FIRST_YEAR_OF_1900S = 39, 60

_TIME_MARGINS = rf"\A(?:(?:at|about|around|approximately|exactly) )+|(?: sharp|(?<=:\d\d) hours)?{_ANY_ZONE}\Z"
_PART_OF_DAY = rf"(?<![a-z])(?:{MERIDIEM}|(?:(?:in|the|at|this) )*(?:morning|afternoon|evening|tonight)|at night)"
_DIGITAL = r"(\d\d?)(?:[:.h]?(\d\d)(?::(\d\d)(?:[.,]\d+)?)?)?(?: ?(?:h|hrs?))?"
_RELATIVE = r"(?:an? )?(.+?)(?: minutes?)? (?:(past|after)|to|till?|before) (.+)"
_NAMED_HOURS = {"noon": 12, "midday": 12, "12 noon": 12, "twelve noon": 12, "midnight": 0, "12 midnight": 0}
_NAMED_HOURS |= {"12:00 noon": 12, "12:00 midnight": 0}


class Date(NamedTuple):
    """A date is read in both orders, which differ only in figures such as 04/05/2024. "" is no date."""

    day_first: str
    month_first: str


def read_date(text: str) -> Date:
    """Return a day, a month or a year. A weekday and a time of day are passed over."""
    text = text.lower()
    if not re.search(_MAY_HAVE_YEAR, text):
        return Date("", "")
    if len(text) > 4:
        text = re.sub(_TIME_IN_DATE, " ", text)
    parts = [part for part in re.findall(_PART, text) if part not in _FILLERS]
    months = [MONTHS[part] for part in parts if part in MONTHS]
    figures = _as_figures(parts)
    if figures is None or len(months) > 1 or (months and re.search(_TWO_DAYS, text)):
        return Date("", "")
    if not months and len(figures) == 3 and len(figures[0]) < 4:
        if not re.search(_DAY_AND_MONTH, text):
            return Date("", "")
        first, second, year = figures
        return Date(_iso(year, second, first), _iso(year, first, second))
    iso = _with_month_name(figures, str(months[0])) if months else _without_month_name(figures)
    return Date(iso, iso)


def _with_month_name(figures: list[str], month: str) -> str:
    if len(figures) == 1 and (len(figures[0]) == 4 or not figures[0][0].isdigit()):
        return _iso(figures[0], month)
    if len(figures) != 2:
        return ""
    day, year = figures[::-1] if len(_digits(figures[0])) == 4 else figures
    return _iso(year, month, day)


def _without_month_name(figures: list[str]) -> str:
    match [len(figure) for figure in figures]:
        case [4] | [4, 1 | 2, 1 | 2]:
            return _iso(*figures)
        case [4, 2] if (int(_digits(figures[0])) + 1) % 100 != int(_digits(figures[1])):  # 2011-12 may be a season.
            return _iso(*figures)
        case [1 | 2, 4]:
            return _iso(*figures[::-1])
        case [8]:
            return _iso(figures[0][:4], figures[0][4:6], figures[0][6:])
    return ""


def _iso(year: str, month: str = "", day: str = "") -> str:
    """Return a date as far as it is given, or "" if there is no such date or its century is in doubt."""
    year = year.lstrip("'’")
    with suppress(ValueError):
        number = int(year)
        if len(year) == 2 and not _LAST_YEAR_OF_2000S < number < _FIRST_YEAR_OF_1900S:
            number += 2000 if number <= _LAST_YEAR_OF_2000S else 1900
        if 1000 <= number < 3000:
            return date(number, int(month or 1), int(_digits(day) or 1)).isoformat()[: 10 if day else 7 if month else 4]
    return ""


def _digits(figure: str) -> str:
    return figure.strip("'’stndrh")


def _as_figures(parts: list[str]) -> list[str] | None:
    """Return the numbers among a date's parts as figures, or None if a part is neither a number nor a month."""
    figures: list[str] = []
    words: list[str] = []
    for part in [*parts, ""]:
        is_word = part in CARDINALS or part in ORDINALS or part in ("thousand", "hundred", "and", "oh")
        if is_word:
            words.append(ORDINALS.get(part, part))
        if words and (part in ORDINALS or not is_word):
            if not (numbers := _spoken(words)):
                return None
            figures += numbers
            words = []
        if part and not is_word and part not in MONTHS:
            if part[0].isalpha():
                return None
            figures.append(part)
    return figures


def _spoken(words: list[str]) -> list[str]:
    """Return the figures of a day, a year or both, as in "five nineteen ninety-nine"."""
    for cut in range(min(len(words), 3)):
        day = read_number(words[:cut]) if cut else 0
        rest = words[cut:]
        number = read_number(rest)
        if rest[0] in ("eighteen", "nineteen", "twenty") and number is None:
            within = read_number(rest[1 + (rest[1:2] == ["oh"]) :])
            number = within and within < 100 and 100 * CARDINALS[rest[0]] + within
        if day is not None and number and (not cut or number >= 1000):
            return [str(int(each)) for each in (day, number) if each]
    return []


def read_time(text: str) -> str:
    """Return a time on the 24-hour clock of its own zone, or "" if it may be before or after noon."""
    text = re.sub(_TIME_MARGINS, "", text.lower().replace("’", "'"))
    part_of_day = " ".join(re.findall(_PART_OF_DAY, text))
    text = re.sub(r" ?o' ?clock", "", re.sub(_PART_OF_DAY, "", text)).replace("-", " ").strip(" ,")
    shift: float | None = 0
    if relative := re.fullmatch(_RELATIVE, text):
        shift = {"half": 30, "quarter": 15}.get(relative[1]) or read_number(relative[1].split())
        is_range = relative[1].isdecimal() and not relative[2] and "minute" not in text  # as in "9 to 5 pm"
        if shift is None or not 1 <= shift <= 30 or is_range:
            return ""
        shift *= 1 if relative[2] else -1
        text = relative[3]
    seconds = None
    if text in _NAMED_HOURS:
        hour, minute = _NAMED_HOURS[text], 0
    else:
        digital = re.fullmatch(_DIGITAL, _in_figures(text))
        if not digital:
            return ""
        hour, minute, seconds = int(digital[1]), int(digital[2] or 0), digital[3]
        if part_of_day and 1 <= hour <= 12:
            is_late = part_of_day[0] == "p" or part_of_day.endswith(("afternoon", "evening"))
            is_late |= part_of_day.endswith("night") and 6 <= hour < 12
            hour = hour % 12 + 12 * is_late
        elif not (len(digital[1]) == 2 and digital[2] and text[0].isdigit() and not text.isdecimal()):
            return ""
    if hour > 23 or minute > 59 or int(seconds or 0) > 60:
        return ""
    hour, minute = divmod((60 * hour + minute + int(shift or 0)) % (24 * 60), 60)
    return f"{hour:02}:{minute:02}" + (f":{seconds}" if seconds else "")


def _in_figures(text: str) -> str:
    """Return "ten thirty" as "10:30", and any other text as it is."""
    hour, *minutes = text.split() or [""]
    minute = read_number([word for word in minutes if word not in ("oh", "o")]) if minutes else 0
    return f"{CARDINALS[hour]}:{int(minute):02}" if hour in CARDINALS and minute is not None else text
