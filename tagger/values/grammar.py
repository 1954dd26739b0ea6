"""This grammar finds the dates, times, amounts and percentages whose form leaves no doubt of what they are.

Its patterns run over UTF-8, so a sign outside ASCII is an alternative and never a member of a class.
"""

import re
from collections.abc import Iterable
from functools import cache

import numpy as np

from tagger.data.arrays import Array
from tagger.data.keys import fingerprint
from tagger.data.strings import Strings
from tagger.runtime.jit import inline, kernel
from tagger.runtime.simd import short_loop
from tagger.values.amounts import AMBIGUOUS_UNITS, SIGNS, UNITS
from tagger.values.dates import MERIDIEM, MONTHS, ORDINALS, WEEKDAYS, ZONE
from tagger.values.numbers import CARDINALS, DENOMINATORS, SCALES, SHORT_SCALES

FIGURE_TYPES = ("DATE", "TIME", "PERCENT", "MONEY")

_CODES = "USD EUR GBP JPY CNY CHF AUD NZD HKD SGD INR SEK NOK DKK PLN CZK HUF RUB BRL MXN ZAR KRW TWD THB MYR IDR AED"
_CODES += " SAR QAR KWD ILS EGP NGN KES GHS PKR BDT LKR VND UAH ARS CLP BGN ISK BTC JOD OMR BHD IQD IRR LBP TND"
_CODES += " DZD XOF XAF XCD TZS UGX ETB ZMW BWP NPR MMK KHR KZT UZS AZN BYN RSD HRK UYU JMD TTD FJD"
_CODES += " usd eur gbp inr jpy cny chf aud nzd hkd sgd rmb Eur Usd"
_DOUBTFUL_CODES = ["CAD", "PHP", "TRY", "COP", "PEN", "RON", "MAD", "RM", "Rp", "kr"]
"""These are also words or acronyms, so only a number of several digits makes them currencies."""
_RARE_UNITS = """ariary birr bolivar boliviano dalasi denar drachma escudo gourde guarani guilder kroon
    kwacha kwanza kyat lempira manat markka metical nakfa ngultrum ouguiya pataca peseta quetzal
    rufiyaa somoni tugrik vatu koruna koruny leu lei leva rand"""
_UNITS = [*UNITS, *_RARE_UNITS.split(), "cent", "pence", "paise"]
_UNITS_BY_NATION = ["korean won", "brazilian real", "vietnamese dong", "deutsche mark", "german mark", "bulgarian lev"]
_UNITS_BY_NATION += ["peruvian sol", "peruvian sole", "afghan afghani", "armenian dram", "albanian lek"]
_NUMBER_WORDS = [*CARDINALS, *SCALES, *DENOMINATORS]
_LONGEST = 200  # bytes
_REACH = 3  # tokens
_DOLLAR = ord("$")
_HASH_MASK = (1 << 18) - 1
_OPENS, _LEADS, _FOLLOWS, _LINKS, _INTEGER, _MIXED = 1, 2, 4, 8, 16, 32
"""A token may open a match, lead one that does, follow a number, link two parts, be digits alone, or hold some."""


def _either(*patterns: str) -> str:
    return f"(?:{'|'.join(patterns)})"


def _any(words: Iterable[str]) -> str:
    """Return a pattern for the longest of some words. A look at the first letter saves trying each in turn."""
    words = sorted(words, key=lambda word: (-len(word), word))
    initials = "".join(sorted({word[0] for word in words}))
    return f"(?:(?=[{re.escape(initials)}]){_either(*map(re.escape, words))})"


_SPACE = _either(" ", "\u00a0", "\u202f")
_GAP = rf"(?:{_SPACE}{{0,2}}\r?\n *|{_SPACE}{{1,2}})"  # A line may wrap here.
_TO = "(?: ?(?:-|–) ?| to )"
_END = r"(?![\w@]|[.:/]\d)"
_CUE = _either(*(rf"(?<=\b{word} )" for word in ("on", "at", "by", "from", "until", "dated", "since")))
_DAY, _MONTH_NUMBER, _YEAR = r"(?:3[01]|[12]\d|0?[1-9])", r"(?:1[0-2]|0?[1-9])", r"(?:1[6-9]|2[01])\d\d"
_LATE_YEAR = r"\b(?:19\d\d|200[1-9]|20[1-3]\d)"
_CLOCK = r"(?:2[0-3]|[01]?\d):[0-5]\d(?::[0-5]\d(?:[.,]\d+)?)?"
_OFFSET = r"[-+](?:0\d|1[0-4]):?[034][05]\b"
_GROUPING = rf"(?:{_SPACE}(?![\d.]+ ?%)|'|’)"
_FIGURE = rf"(?>\d{{1,3}}(?:{_GROUPING}\d{{3}})+(?:[.,]\d\d?)?(?![.,]?\d)|\.?\d+(?:[.,]\d+)*)"


def _dates() -> str:
    nth = rf"{_DAY}(?:st|nd|rd|th)?"
    days = _either(rf"{nth}(?:{_TO}{nth})?", rf"(?:t[a-z]{{3}}ty[- ])?{_any(ORDINALS)}")
    month, comma = rf"{_any(MONTHS)}\.?", rf"(?: ?,{_GAP}?|{_GAP})"
    in_words = rf"(?:two thousand(?: and)?|nineteen|twenty)(?:[- ]{_any(CARDINALS)}\b){{1,2}}"
    year = _either(_YEAR, r"(?:'|’)\d\d", in_words)
    forms = _either(
        rf"{_YEAR}-{_MONTH_NUMBER}-{_DAY}(?:T{_CLOCK}(?:Z|{_OFFSET})?)?",
        rf"{_YEAR}(?:/{_MONTH_NUMBER}/|\.{_MONTH_NUMBER}\.){_DAY}",
        rf"{_DAY}(?:/{_MONTH_NUMBER}/|(?<!1[3-9])(?<![23]\d)/{_DAY}/)(?:{_YEAR}|\d\d)",
        rf"{_DAY}(?:-{_DAY}-|\.{_DAY}\.|\. {_MONTH_NUMBER}\. |\. {month} ){_YEAR}",
        rf"{_CUE}{_DAY}(?:-{_DAY}-|\.\d\d?\.)\d\d",  # Without a cue, this may be a score or a version.
        rf"{_DAY}[-/]?{month}[-/]?(?:{_YEAR}|\d\d)",
        rf"{_YEAR}-{month}-{_DAY}|{month}-{_DAY}-{_YEAR}",
        rf"{days}(?:{_GAP}(?:day )?of)?{_GAP}{month}(?:{_GAP}of)?{comma}{year}",
        rf"{month}{_GAP}(?:the )?{days}(?: {_CLOCK}(?: {ZONE})? {_YEAR}(?: {_OFFSET})?|(?: of)?{comma}{year})",
    )
    return rf"(?:{_any(WEEKDAYS)}\.?{comma}(?:the )?)?{forms}{_END}(?!-[a-z])"


def _times() -> str:
    hour = r"(?:1[0-2]|0?[1-9])(?:[:.][0-5]\d(?::[0-5]\d)?)?"
    # Without one of these signs, 3:16 may be a verse, a score or a ratio.
    is_time = _either(rf"(?=\d\d:\d\d:\d\d|0\d:|[\d:]+ {ZONE}\b)", _CUE, r"(?<=\[)", r"(?<=\d\d )(?=\d\d:)")
    goes_on = r" (?:in the|at night|this|tonight|hours|hrs|o'clock|noon)"
    forms = _either(rf"(?:{hour}{_TO})?{hour}{_GAP}?{MERIDIEM}", rf"{is_time}{_CLOCK}Z?{_END}(?!{goes_on})")
    zone = rf"(?-i:{ZONE}(?:[-+]\d\d?(?::?\d\d)?)?\b|\({ZONE}\)|(?:[A-Z][a-z]+ ){{1,2}}[Tt]ime\b|local time\b)"
    return rf"{forms}(?: ?{_OFFSET})?(?:{_GAP}?{zone})?"


def _amounts() -> tuple[str, str]:
    """Return the pattern for the amounts that open with their currency, and the one for all others."""
    word = rf"{_any(_NUMBER_WORDS)}s?\b"
    words = rf"(?>(?:an? |point )?{word}(?:(?:-|{_GAP}(?:(?:and|of|point) )?(?:an? )?){word}){{0,20}})"
    short_scales = _any(each for each in SHORT_SCALES if len(each) > 1)
    scale = rf"(?:(?:-|{_GAP})?{_any(SCALES)}s?\b|{_SPACE}?{short_scales}\b|(?:[kmbt]|(?-i: [KMBk]))\b(?![-&]\w))"
    amount = rf"{_FIGURE}{scale}{{0,2}}"
    in_figures = rf"(?:(?!{_YEAR}\b){_FIGURE}(?:-|–| to ))?(?:\d/\d\d?|{amount}(?:[- ]\d/\d\d?| ?(?:¼|½|¾))?)"
    is_vague = rf"(?:{_any(SCALES)}|{_any(DENOMINATORS)}s)"  # The text may be "several hundred dollars".
    quantity = _either(in_figures, rf"(?!{is_vague}){words}(?: (?:of )?an?\b)?")

    code, doubtful = (f"(?-i:{_any(codes)})" for codes in (_CODES.split(), _DOUBTFUL_CODES))
    sign = rf"(?-i:{_any(SIGNS.keys() - {*_DOUBTFUL_CODES})})"
    opens_next = rf" ?{_FIGURE}(?![/:-]\d| ?(?:%|{code}|{sign}(?!\d)))"
    places = r"U\.S\.|US|us|United States|HK|NZ|New|Zealand|North|South|Costa|Sri|Hong Kong|Taiwan|Singapore|Swiss"
    places += "|Czech|French|Dutch|Deutsche"
    nation = rf"(?:(?-i:{places})|[a-z]+(?:an|ese|ish|i|ic|ine)) "
    in_name = "(?-i:[A-Z][a-z]+(?<!s) [A-Z])|euro[- ](?:zone|area)"  # as in "48 Sterling Road"
    named = rf"(?:{nation}){{0,2}}(?:{_any(_UNITS_BY_NATION)}|(?!{in_name}){_any(_UNITS)}|{nation}pound)s?\b"
    cents = rf"(?: (?:and )?\d\d?(?:[cp]\b|¢)|,? (?:and )?(?:\d\d?|{words}) (?:cents?|pence|paise)\b)"
    ends_phrase = r"(?= ?(?:[^\w\s%/-](?!\d)|\Z)| (?:an?|each|per|for|in|on|to|or|at|from)\b)"
    bare_cents = rf" (?=[a-z]+ty\b){words}{ends_phrase}"  # as in "three dollars fifty"

    prefix = _either(
        rf"{code}(?!\d\b(?![.,]\d))(?: ?\$)?",
        r"rs(?: ?\.)?|(?-i:CAD|RM|Rp|kr)\.?(?= ?\d[.,]?\d)|euros?(?= \d+[.,]\d)",
        rf"(?-i:US )?{sign}",
        rf"{doubtful}\.?(?= ?(?:\d,?){{3}})",
    )
    after_prefix = rf"{_SPACE}{{0,8}}(?:\({amount}\){scale}?|-?{amount}(?:(?:-|–){amount}(?![%-]|/\d))?)"
    second_name = rf"(?: (?:{code}|{doubtful}|dollars)\b(?!{opens_next}))?"
    suffix = _either(
        rf"{_SPACE}?(?:{code}\b|{sign}(?![a-z\d])|(?<=\d\d )(?<!{_LATE_YEAR} ){doubtful}\b|¢)(?!{opens_next})",
        rf"(?<!{_LATE_YEAR}){_GAP}{named}(?:{cents}|{bare_cents})?",  # Prices may be "in 2019 dollars".
        rf" pounds?(?:{cents}|{bare_cents})| rs\.?{cents}|(?<=\b\d\d)(?-i:p)\b",
    )
    percent = rf"{_SPACE}?(?:%(?![\da-f]{{2}})|％)|(?:-|{_GAP})?(?:per[- ]?cent|pct)\b"
    # A contract says "ten dollars ($10)", which would otherwise be summed twice.
    twice = [("(?:US |U\\.S\\. )?dollar", r"(?:US)?\$|USD"), ("euro", "€|EUR"), ("pound", "£|GBP")]
    repeated = _either(*(rf"{unit}s?{cents}?{_GAP}\((?:{signs}) ?{amount}\)" for unit, signs in twice))
    prefixed = rf"{prefix}{after_prefix}{second_name}(?:/-)?{cents}?(?![\w@]|[.,]\d)(?P<MONEY>)"
    others = _either(
        rf"(?:{words}{_GAP}{repeated}|a (?:dollar|euro|quid|cent|penny){ends_phrase})(?P<MONEY_WORDS>)",
        rf"{quantity}(?:(?:{percent})(?P<PERCENT>)|{suffix}(?P<MONEY_AFTER>))",
    )
    minus = r"(?:(?<![\w%)])(?:-|−|\+)|minus |negative )?"
    # A number in words is passed over whole, so that no match starts in its middle.
    return minus + prefixed, f"{minus}{others}|{words}"


@cache
def _pattern(half: int) -> re.Pattern[bytes]:
    """Return half of the grammar. The name of a match's last group starts with its type.

    The second half is slow to compile, and a short text may not need it.
    """
    prefixed, others = _amounts()
    halves = rf"{_dates()}(?P<DATE>)|{_times()}(?P<TIME>)|{prefixed}", others
    return re.compile(halves[half].encode(), re.IGNORECASE)


@cache
def _word_flags() -> Array:
    """Return each word's flags under its hash. Two words that collide only cost a needless try of the grammar."""
    currencies = [*_CODES.split(), *_DOUBTFUL_CODES, *SIGNS]
    units = [*_UNITS, *AMBIGUOUS_UNITS, *SHORT_SCALES, "penny", "percent", "pct", *"%％¢¼½¾"]
    units += [name.split()[1] for name in _UNITS_BY_NATION]
    flagged = {  # "We" is there because "Wed" is two tokens.
        _OPENS: [*MONTHS, *WEEKDAYS, *ORDINALS, *_NUMBER_WORDS, *currencies, "euro", "we", "us", "-$"],
        _LEADS: ["a", "an", "point", "-", "−", "minus", "negative"],
        _FOLLOWS: [*MONTHS, *SCALES, *currencies, *units, "am", "pm", "a.m", "p.m"],
        _LINKS: ["of", "the", "and", "point", "day", "d", *"-–,.("],
    }
    table = np.zeros(_HASH_MASK + 1, np.uint8)
    for flag, words in flagged.items():
        endings = ("", ".", "s") if flag in (_OPENS, _FOLLOWS) else ("",)
        spellings = [word + ending for word in words for ending in endings]
        cased = {case(word) for word in spellings for case in (str, str.title, str.upper, str.lower)}
        table[Strings.from_list(cased).keys() & _HASH_MASK] |= flag
    return table


def find_figures(texts: Strings, tokens: Strings) -> list[tuple[int, int, int]]:
    """Return each match's start and end in the bytes of `texts`, and its place in `FIGURE_TYPES`."""
    found, reach, data = [], 0, texts.data.data
    for start, limit in _places_to_try(texts, tokens):
        while start >= reach and (match := _match(data, start, limit)):
            reach = match.end()
            if match.lastgroup:
                found.append((start, reach, FIGURE_TYPES.index(match.lastgroup.partition("_")[0])))
            if data[reach : reach + 1] == b"-":  # The end of a range may be in the same token.
                start = reach + 1
    return found


def _match(data: memoryview, start: int, limit: int) -> re.Match[bytes] | None:
    return _pattern(0).match(data, start, limit) or _pattern(1).match(data, start, limit)


def _places_to_try(texts: Strings, tokens: Strings) -> list[list[int]]:
    """Return the start and limit of the few places where the grammar may match, since each try takes microseconds."""
    if not (count := len(tokens)):
        return []
    flags = np.zeros(count + _REACH, np.uint8)
    places = np.empty((tokens.ends[-1] - tokens.starts[0], 2), np.int64)
    first = _find_places(tokens.data, tokens.starts, tokens.ends, texts.ends, _word_flags(), flags, places)
    return places[first:].tolist()


@kernel
def _find_places(
    data: Array,  # uint8 (bytes,)
    starts: Array,  # int64 (tokens,)
    ends: Array,  # int64 (tokens,)
    text_ends: Array,  # int64 (texts,)
    word_flags: Array,  # uint8 (hashes,)
    flags: Array,  # uint8 (tokens + _REACH,), zeros
    places: Array,  # int64 (bytes of the tokens, 2)
) -> int:
    """Go backwards through the tokens, fill `places` from its end, and return the first row that was filled."""
    first, text = len(places), len(text_ends)
    for token in range(len(starts) - 1, -1, -1):
        start, end = starts[token], ends[token]
        digits = dollars = 0
        for at in range(start, end):
            short_loop()
            digits += 0x30 <= data[np.uint64(at)] <= 0x39
            dollars += data[np.uint64(at)] == _DOLLAR
        if digits == end - start:
            flags[token] = _INTEGER
        else:
            flags[token] = _MIXED if digits else word_flags[fingerprint(data, start, end) & _HASH_MASK]
        may_start = _may_start(flags[token:], end - start)
        for at in range(end - 1, start - 1, -1) if may_start or dollars else range(0):
            while text and text_ends[text - 1] > at:
                text -= 1
            if text < len(text_ends) and (data[at] == _DOLLAR or (may_start and at == start)):  # as in "~$5"
                first -= 1
                places[first, 0] = at
                places[first, 1] = min(at + _LONGEST, text_ends[text])
    return first


@inline
def _may_start(flags: Array, size: int) -> bool:
    """Return whether a match may start at a token of `size` bytes, by its flags and those of the next tokens."""
    soon = flags[1] | flags[2] | flags[3]
    if flags[0] & _INTEGER:
        has_parts = flags[1] & _LINKS and flags[2] & _INTEGER and flags[3] & _LINKS
        return bool(soon & (_FOLLOWS | _MIXED) or has_parts)
    if flags[0] & _OPENS:
        return bool(soon & (_INTEGER | _MIXED | _FOLLOWS | _OPENS) and (flags[1] or soon & _FOLLOWS))
    if flags[0] & _LEADS:
        return bool(flags[1] & (_OPENS | _FOLLOWS) or (size > 2 and soon))
    return flags[0] == _MIXED
