"""Copies of articles as other people would have written or cut them."""

from collections import Counter, defaultdict
from collections.abc import Callable
from random import Random

from scripts.built_in.conventions import NAME_TYPES, Article, Sentence, cut_as_raw_text, entities, is_entity, tagged
from tagger.text import Tokenisation

_BEFORE_ADDRESS = {"at", "to", "from", "on", "near", "outside"}
_ADDRESS_SHARE = 0.15
"""So many of the places after those words become addresses, which few real sentences have."""


def title_case(word: str) -> str:
    return word[0].upper() + word[1:] if len(word) > 3 else word


def recased(article: Article, recase: Callable[[str], str]) -> Article:
    return [[(recase(word), tag) for word, tag in sentence] for sentence in article]


def cut_at_punctuation(articles: list[Article]) -> list[Article]:
    """Cut the tokens at every punctuation mark, as many corpora do, so that "U.S." is four tokens."""
    return cut_as_raw_text(articles, Tokenisation("punctuation"))


def cells(articles: list[Article], count: int, random: Random) -> list[Article]:
    """Return words and names that stand alone, as in a table. Elsewhere a lone word is nearly always a person."""
    sentences = [sentence for article in articles for sentence in article]
    outside = Counter(word for sentence in sentences for word, tag in sentence[1:] if tag == "O" and word.isalpha())
    inside = Counter(word.lower() for sentence in sentences for word, tag in sentence if is_entity(tag))
    plain = sorted(word for word, uses in outside.items() if uses > 1 + 4 * inside[word.lower()])
    names = [each[start:end] for each in sentences for start, end, kind in entities(each) if kind in ("LOC", "ORG")]
    words = [[(word[0].upper() + word[1:], "O")] for word in random.sample(plain, count)]
    return [[cell] for cell in words + random.sample(names, count // 2)]


class Renamer:
    """This swaps a sentence's names for others of their type and length, so that only the context can tell."""

    def __init__(self, articles: list[Article], random: Random) -> None:
        names = defaultdict(set)
        for sentence in (sentence for article in articles for sentence in article):
            for start, end, kind in entities(sentence):
                words = tuple(word for word, _ in sentence[start:end])
                if kind == "ADDRESS" or (kind in NAME_TYPES and words[0][0].isupper()):
                    names[self._group(words, kind)].add(words)
        self._names = {group: sorted(found) for group, found in names.items()}
        self._random = random

    @staticmethod
    def _group(words: tuple[str, ...], kind: str) -> tuple[str, bool, bool, bool]:
        return kind, len(words) > 1, words[0].isupper(), kind == "PER" and "," in words

    def __call__(self, sentence: Sentence) -> Sentence:
        renamed = list(sentence)
        for start, end, kind in reversed(entities(sentence)):
            group = self._group(tuple(word for word, _ in sentence[start:end]), kind)
            is_where = kind == "LOC" and start > 0 and sentence[start - 1][0] in _BEFORE_ADDRESS
            if is_where and self._random.random() < _ADDRESS_SHARE:
                kind, group = "ADDRESS", self._group(("1", "Street"), "ADDRESS")
            if others := self._names.get(group):
                name = list(self._random.choice(others))
                if kind == "PER" and len(name) > 1:  # a given name and a surname that have not been seen together
                    name[0] = self._random.choice(others)[0]
                renamed[start:end] = tagged(name, f"B-{kind}")
        return renamed
