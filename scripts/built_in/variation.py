"""Copies of articles as other people would have written or cut them."""

from collections import defaultdict
from collections.abc import Callable
from random import Random

from scripts.built_in.conventions import NAME_TYPES, Article, Sentence, cut_as_raw_text, entities, tagged
from tagger.text import Tokenisation


def title_case(word: str) -> str:
    return word[0].upper() + word[1:] if len(word) > 3 else word


def recased(article: Article, recase: Callable[[str], str]) -> Article:
    return [[(recase(word), tag) for word, tag in sentence] for sentence in article]


def cut_at_punctuation(articles: list[Article]) -> list[Article]:
    """As many corpora are: "U.S." is four tokens."""
    return cut_as_raw_text(articles, Tokenisation("punctuation"))


class Renamer:
    """Puts other names of the same type and about the same length in a text, so that the context has to tell."""

    def __init__(self, articles: list[Article], random: Random) -> None:
        names = defaultdict(set)
        for sentence in (sentence for article in articles for sentence in article):
            for start, end, kind in entities(sentence):
                words = tuple(word for word, _ in sentence[start:end])
                if kind in NAME_TYPES and words[0][0].isupper():
                    names[self._group(words, kind)].add(words)
        self._names = {group: sorted(found) for group, found in names.items()}
        self._random = random

    @staticmethod
    def _group(words: tuple[str, ...], kind: str) -> tuple[str, bool, bool]:
        return kind, len(words) > 1, words[0].isupper()

    def __call__(self, sentence: Sentence) -> Sentence:
        renamed = list(sentence)
        for start, end, kind in reversed(entities(sentence)):
            if others := self._names.get(self._group(tuple(word for word, _ in sentence[start:end]), kind)):
                name = list(self._random.choice(others))
                if kind == "PER" and len(name) > 1:  # a given name and a surname that have not been seen together
                    name[0] = self._random.choice(others)[0]
                renamed[start:end] = tagged(name, f"B-{kind}")
        return renamed
