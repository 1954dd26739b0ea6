"""This module gives each name its fullest form in its document."""

import re
from collections import defaultdict
from functools import lru_cache

from tagger.text.names import PERSON_TYPES, Name, find_antecedents, folded, without_possessive, words_of

_ORGANISATION_TYPES = ("ORG", "ORGANIZATION", "ORGANISATION", "OG", "COMPANY", "CORPORATION")
_PLACE_TYPES = ("LOC", "LOCATION", "GPE", "LC", "FAC")
_TITLES = ("mr", "mrs", "ms", "mx", "miss", "dr", "prof", "sir", "dame", "the")
_TITLE = re.compile(rf"(?:(?:{'|'.join(_TITLES)})\.? )+(?=\w)", re.IGNORECASE)
_SUFFIX = re.compile(r",(?= ?(?:jr|sr|ii|iii|iv)\b)", re.IGNORECASE)
_NOT_INVERTED = re.compile(r",.*,|,\W*(?:jr|sr|ii|iii|iv|esq|m\.?d|ph\.?d)?\W*\Z", re.IGNORECASE)
_SHORT_FORMS = {"corporation": "corp", "incorporated": "inc", "limited": "ltd", "company": "co", "and": "&"}
_SHORT_FORMS |= {"brothers": "bros", "department": "dept", "university": "univ", "international": "intl"}
_LEGAL_FORMS = {"corp", "inc", "ltd", "co", "llc", "llp", "lp", "plc", "gmbh", "ag", "sa", "nv", "bv", "ab", "spa"}
_LEGAL_FORMS |= {"pty", "pvt", "pte", "oy", "asa", "se", "kg", "&", "fc"}
_OPTIONAL_ENDS = _LEGAL_FORMS | {"hotel", "univ", "college"}
_MINOR_WORDS = {"of", "the", "for", "&", "on", "in", "de", "du", "des", "la", "to"}
_DOTTED = re.compile(r"\b(?:[^\W\d]\.){2,}|\b(?:[^\W\d]\.)+[^\W\d]\b")
_PLAIN = re.compile(r"[A-Za-z][A-Za-z ]*")
_SPECIAL_WORDS = {*_TITLES, *_SHORT_FORMS}
_CACHE_SIZE = 1 << 15


@lru_cache(_CACHE_SIZE)
def name_key(name: str, label: str) -> Name:
    """Return what a name's spellings share: its words, whatever their case, accents and abbreviation."""
    label = label.upper()
    if _PLAIN.fullmatch(name):  # Most names need none of the steps below.
        words = name.lower().split()
        if _SPECIAL_WORDS.isdisjoint(words):
            return tuple(words)
    if label in PERSON_TYPES:
        surname, _, given_names = _SUFFIX.sub("", _bare(name)).removeprefix("@").partition(",")
        return tuple(words_of(folded(f"{given_names} {surname}"))) or (name,)
    if label not in _ORGANISATION_TYPES and label not in _PLACE_TYPES:
        return tuple(name.casefold().split()) or (name,)
    name = _bare(name)
    if "." in name:
        name = _DOTTED.sub(lambda letters: letters[0].replace(".", ""), name)
    return tuple(_SHORT_FORMS.get(word, word) for word in words_of(folded(name))) or (name,)


def _bare(name: str) -> str:
    title = _TITLE.match(name)
    return without_possessive(name[title.end() :] if title else name)


def fullest_spelling(spellings: list[str]) -> str:
    """Return the best of one name's spellings: in mixed case, not inverted, unabbreviated, and with its accents."""

    def rank(name: str) -> tuple[int, ...]:
        bare = _bare(name)
        letters = sum(map(str.isalnum, bare))
        return not name.islower(), not name.isupper(), letters, name == bare, "," not in name, not name.isascii()

    return max(spellings, key=rank) if len(spellings) > 1 else spellings[0]


def _given_name_first(name: str) -> str:
    surname, comma, given_names = name.partition(",")
    return f"{given_names.strip()} {surname.strip()}" if comma and not _NOT_INVERTED.search(name) else name


def merge_names(names: list[str], label: str, defined: dict[str, str]) -> list[str]:
    """Return the fullest form of each of a document's distinct names of one type, or "" where several would fit.

    `defined` has the name before each one that stands in brackets, as in "World Health Organization (WHO)".
    """
    keys = [name_key(name, label) for name in names]
    fullest = dict(zip(keys, names, strict=True))
    if len(fullest) < len(names):
        spellings = defaultdict(list)
        for key, name in zip(keys, names, strict=True):
            spellings[key].append(name)
        fullest |= {key: fullest_spelling(some) for key, some in spellings.items() if len(some) > 1}
    if label.upper() in PERSON_TYPES:
        fullest = {key: _given_name_first(name) for key, name in fullest.items()}
        antecedents = find_antecedents(keys, with_handles=any(map(str.islower, names)))
    else:
        antecedents = _organisations(fullest) if label.upper() in _ORGANISATION_TYPES else {}
        for pair in defined.items():
            short, full = sorted(pair, key=len)
            if _abbreviates(key := name_key(short, label), full_key := name_key(full, label)):
                antecedents[key] = antecedents.get(full_key, [full_key])
    merged = {key: fullest[some[0]] if len(some) == 1 else "" for key, some in antecedents.items() if some}
    return [*map((fullest | merged).__getitem__, keys)]


def _organisations(spellings: dict[Name, str]) -> dict[Name, list[Name]]:
    """Return the names that each short one may stand for, by leaving out its last words or by its initials."""
    longer: dict[Name, list[Name]] = defaultdict(list)
    antecedents: dict[Name, list[Name]] = {}
    acronyms = {key for key, name in spellings.items() if len(key) == 1 and not name[1:].islower()}
    for key in sorted(spellings, key=len, reverse=True):
        if key in longer:
            antecedents[key] = longer[key]
            continue
        short_forms = []
        core = key
        while len(core) > 1 and core[-1] in _OPTIONAL_ENDS:
            core = core[:-1]
            short_forms.append(core)
        if acronyms and len(key) > 1:
            forms = [words for words in (key, *short_forms) if len(words) > 1]
            short_forms += acronyms & {_initials(words, minor) for words in forms for minor in (False, True)}
        for short in short_forms:
            longer[short].append(key)
    return antecedents


def _initials(words: Name, with_minor_words: bool) -> Name:
    return ("".join([word[0] for word in words if with_minor_words or word not in _MINOR_WORDS]),)


def _abbreviates(short: Name, full: Name) -> bool:
    """Return whether the short name's letters start the full one, and stand in it in order."""
    letters = iter("".join(full))
    return short != full and short[0][0] == full[0][0] and all(letter in letters for letter in "".join(short))
