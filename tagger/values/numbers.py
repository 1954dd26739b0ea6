"""This module reads English numbers, in figures or in words."""

import math
import re
import unicodedata

_UNITS = "one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
CARDINALS = dict(zip(f"zero {_UNITS} {_TEENS} {_TENS}".split(), [*range(20), *range(20, 100, 10)], strict=True))
SCALES = {"hundred": 1e2, "thousand": 1e3, "lakh": 1e5, "lac": 1e5, "million": 1e6, "crore": 1e7, "billion": 1e9}
SCALES |= {"trillion": 1e12, "dozen": 12}
SHORT_SCALES = {"k": 1e3, "grand": 1e3, "cr": 1e7} | dict.fromkeys(["m", "mm", "mn", "mln", "mil", "mio"], 1e6)
SHORT_SCALES |= dict.fromkeys(["b", "bn", "bln", "bil"], 1e9) | dict.fromkeys(["t", "tn", "trn"], 1e12)
DENOMINATORS = {"half": 2, "third": 3, "quarter": 4, "fifth": 5, "eighth": 8, "tenth": 10}
_FIGURE = r"(?:\d{1,3}(?:[ \u00a0\u202f'’]\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*|\.\d+)"

_ALL_SCALES = SCALES | SHORT_SCALES | {f"{word}s": scale for word, scale in SCALES.items()}
_WORD = re.compile(rf"\d+[/⁄]\d+|(?<![^\W\d])\.\d+|(?!\.){_FIGURE}|[^\W\d_]+|[^\s.,]")
_JOINING_HYPHEN = re.compile(r"(?<=\w)-(?=[^\W\d])|(?<=\d)-(?=\d/)")
_NOTATIONS = [
    (re.compile(r"(\d*)(?:\.(\d+))?"), ""),
    (re.compile(r"([1-9]\d{0,2}(?:,\d\d\d?)*,\d{3})(?:\.(\d+))?"), ","),  # India groups by twos.
    (re.compile(r"(\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,(\d+))?"), "."),
]
_FRACTION = re.compile(r"(\d+)[/⁄](\d+)")
_GROUPING_SPACE = re.compile(r"[\s'’]")


def split_words(text: str) -> list[str]:
    """Return a text's figures, words and signs in lower case, without the marks that only join or part them."""
    return _WORD.findall(_JOINING_HYPHEN.sub(" ", text.lower()) if "-" in text else text.lower())


def is_numeral(word: str) -> bool:
    """Return whether a word can be a part of a number."""
    return word[-1].isnumeric() or word in CARDINALS or word in _ALL_SCALES or word.removesuffix("s") in DENOMINATORS


def read_figure(word: str) -> float | None:
    """Return the value of "1,234.5", "1.234,5", "3/4" or "¾". A lone comma before three digits groups them."""
    if word.isdecimal():
        return float(word)
    if len(word) == 1:
        return unicodedata.numeric(word, None)
    if fraction := _FRACTION.fullmatch(word):
        numerator, denominator = map(int, fraction.groups())
        return numerator / denominator if numerator < denominator else None
    word = _GROUPING_SPACE.sub("", word)
    for notation, separator in _NOTATIONS:
        if match := notation.fullmatch(word):
            return float(f"{match[1].replace(separator, '')}.{match[2] or 0}")
    return None


def read_number(words: list[str]) -> float | None:
    """Return the one number that all the words spell, as in "two hundred and five" or "1.5 million", or else None."""
    terms: list[float] = []  # The number is their sum, and each is smaller than the last place of the one before.
    words = _with_figures(words)
    for place, word in enumerate(words):
        if scale := _ALL_SCALES.get(word):
            smaller = [term for term in terms if term < scale] or terms[-1:]
            if not smaller:  # The text may be "millions" or "several hundred".
                return None
            terms[-len(smaller) :] = [sum(smaller) * scale]
            continue
        term = CARDINALS.get(word, read_figure(word) if word[-1].isnumeric() else None)
        if term is None or (terms and not _can_follow(terms[-1], term)):
            return None
        if word == "1/2" and place == len(words) - 1:  # "A million and a half" has half a million more.
            term *= _ALL_SCALES.get(words[place - 1], 1)
        terms.append(term)
    return sum(terms) if terms and math.isfinite(sum(terms)) else None


def _can_follow(earlier: float, term: float) -> bool:
    place = 10 ** len(str(int(term))) if term >= 1 else 1
    return term > 0 and earlier % place == 0 and (term < 1 or earlier >= 20)


def _with_figures(words: list[str]) -> list[str]:
    """Return the words with fractions and decimals as figures, "a" as one, and no "and" inside a number."""
    spelled: list[str] = []
    for before, word in zip(["", *words], words, strict=False):
        if denominator := DENOMINATORS.get(word.removesuffix("s")):
            has_numerator = before != "and" and spelled and spelled[-1] in CARDINALS
            spelled.append(f"{CARDINALS[spelled.pop()] if has_numerator else 1}/{denominator}")
        elif word in ("of", "a", "an", "one") and spelled and "/" in spelled[-1]:
            continue
        elif word == "point":
            spelled.append(".")
        elif spelled and spelled[-1][0] == "." and (word in CARDINALS or word in ("oh", "o")):
            digits = spelled[-1][:-1] if CARDINALS.get(before, 0) >= 20 else spelled[-1]
            spelled[-1] = f"{digits}{CARDINALS.get(word, 0)}"
        elif word != "and":
            spelled.append("one" if word in ("a", "an") else word)
    return spelled
