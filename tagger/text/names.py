"""The words of a name, its other spellings, and which mentions in a document stand for one person."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

Name = tuple[str, ...]
"""A name is its words, each as `folded` gives it."""

PERSON_TYPES = ("PER", "PERSON", "PERS", "PS", "NAME")
"""Corpora call people by these types."""

_POSSESSIVE = re.compile(r"['’][sS]$")
_BETWEEN_WORDS = re.compile(r"[\s.,_+/\"“”()\[\]‐–—-]+")
_ACCENTS = re.compile("[\u0300-\u036f]")
_BARE_LETTERS = str.maketrans("łŁøØđĐı", "lLoOdDi")
_GENERATIONS = ("jr", "sr", "ii", "iii", "iv")
_MOST_WORDS = 8
_MOST_NAMESAKES = 50  # A name is compared with no more, which bounds the time that a register of people takes.


def without_possessive(name: str) -> str:
    return _POSSESSIVE.sub("", name) or name


def words_of(name: str) -> list[str]:
    return [word for word in _BETWEEN_WORDS.split(name) if word]


def folded(word: str) -> str:
    """Return a word as an address would spell it: in lower case, and without accents or apostrophes."""
    if not word.isascii():
        word = _ACCENTS.sub("", unicodedata.normalize("NFKD", word.translate(_BARE_LETTERS))).replace("’", "")
    return word.replace("'", "").lower()


def parse_name(text: str) -> Name:
    """Return a name's folded words. "Novak, Mira" gives those of "Mira Novak"."""
    surname, _, given_names = text.partition(",")
    return tuple(map(folded, words_of(f"{given_names} {surname}"))) or (text,)


def compounds(words: Sequence[str], is_person: bool) -> Iterator[str]:
    """Yield the slugs and handles that several words may be joined into, such as mira-novak and mnovak."""
    if not 1 < len(words) <= _MOST_WORDS:
        return
    words = tuple(map(folded, words))
    for run in {words, *(pairwise([*words, words[0]]) if is_person else ())}:
        if min(map(len, run)) > 1:
            yield from (joiner.join(run) for joiner in ("", "-", "_", ".", "+"))
    if is_person and len(words[-1]) > 4:
        yield words[0][:1] + words[-1]


def find_antecedents(names: Iterable[Name], with_handles: bool) -> dict[Name, list[Name]]:
    """Return the fullest names that each of a document's people may stand for. Such a name has only itself."""
    by_word: dict[str, list[Name]] = defaultdict(list)
    antecedents: dict[Name, list[Name]] = {}
    for name in sorted(dict.fromkeys(names), key=lambda name: (-len(name), -len("".join(name)))):
        namesakes = [by_word[word] for word in name if len(word) > 1]
        if namesakes and all(namesakes):
            candidates = min(namesakes, key=len)[:_MOST_NAMESAKES]
            if fuller := [other for other in candidates if _is_short_for(name, other)]:
                antecedents[name] = fuller
                continue
        antecedents[name] = [name]
        handles = filter(str.isalpha, compounds(name, True)) if with_handles else ()
        for word in {*name, *handles}:
            by_word[word].append(name)
    return antecedents


def link_people(mentions: list[Name]) -> list[Name]:
    """Return the fullest name that each of a document's mentions stands for, or of several, the one mentioned last."""
    antecedents = find_antecedents(mentions, with_handles=any(len(name) == 1 for name in mentions))
    latest: dict[Name, int] = {}
    people = []
    for place, name in enumerate(mentions):
        options = antecedents[name]
        people.append(options[0] if len(options) == 1 else max(options, key=lambda other: latest.get(other, -1)))
        latest[people[-1]] = place
    return people


def _is_short_for(name: Name, full: Name) -> bool:
    """Return whether each word is another of the full name's, or its initial. A lone word was looked up already."""
    if len(name) == 1:
        return True
    if (name[-1] in _GENERATIONS) != (full[-1] in _GENERATIONS) and len(full) == len(name) + 1:
        return False  # John Smith may be the father of John Smith Jr.
    unused = list(full)
    for word in sorted(name, key=len, reverse=True):
        match = word if word in unused else next((each for each in unused if each[:1] == word), None)
        if match is None:
            return False
        unused.remove(match)
    return True
