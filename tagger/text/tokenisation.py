"""The settings that record how a corpus was tokenized, so that raw text can be tokenized the same way."""

import re
from dataclasses import dataclass, field, fields
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Protocol

from tagger.choices import TokenisationKind
from tagger.data.arrays import Array
from tagger.data.sentences import Sentences
from tagger.data.spans import Spans
from tagger.data.strings import Strings
from tagger.runtime.errors import InputError

_DESCRIPTIONS = {
    "words": "words, by spaCy's rules for {lang!r}",
    "punctuation": "words, split at every punctuation mark",
    "characters": "characters, spaces included",
    "characters-no-spaces": "characters, without spaces",
}
UNSPACED_SCRIPTS = [
    (0xE00, 0xEFF),  # Thai and Lao
    (0x1000, 0x109F),  # Burmese
    (0x1780, 0x17FF),  # Khmer
    (0x3005, 0x3007),
    (0x3041, 0x9FFF),  # kana and Chinese characters
    (0x20000, 0x3FFFF),
]
"""These are the first and last code points of the scripts that put no space between words."""
UNSPACED_LETTER = "[" + "".join(f"{chr(first)}-{chr(last)}" for first, last in UNSPACED_SCRIPTS) + "]"
"""This regular expression matches a character of those scripts."""


class Segmenter(Protocol):
    """A segmenter finds the words of a script without spaces."""

    def word_starts(self, characters: Sentences) -> Array:
        """Return bool (characters,), which tells whether each starts a word."""
        ...


class Matcher(Protocol):
    """A matcher finds the stretches of a text that must be whole tokens of one sentence."""

    @property
    def digest(self) -> Any: ...

    def find(self, texts: Strings, tokens: Strings) -> Spans:
        """Return the matches, as offsets into the bytes that both `texts` and `tokens` are slices of."""
        ...


@dataclass(frozen=True)
class Tokenisation:
    kind: str = "words"
    lang: str = "en"
    whole_hyphens: bool = False
    """If true, "well-known" is one word, whatever the language's rules say."""
    whole_ordinals: bool = False
    """If true, "3." is one word."""
    whole_addresses: bool = False
    """If true, lines that may make up a postal address are one sentence."""
    lexicon: str = field(default="", repr=False)
    """These words, one on each line, are found by longest match, as the Vietnamese "Hà Nội" is."""
    abbreviations: str = field(default="", repr=False)
    """These words, one on each line, keep their full stop."""
    elisions: str = field(default="", repr=False)
    """These words, one on each line, are split from the next, as "d'" is."""
    punctuation: str = ""
    """Each of these marks of the corpus's script is always a token."""
    stops: str = ""
    """These marks among `punctuation` end a sentence."""
    space: str = " "
    """The corpus spells a space in a token as itself, or as the underscore of "Hà_Nội"."""
    space_tokens: bool = False
    """If true, whitespace is a token even between words, as in some Thai corpora."""
    unspaced: bool = False
    """If true, words are written with no space between them, so the `segmenter` has to find them."""
    refusal: str = ""
    """If raw text cannot be split into the corpus's tokens, this says why."""
    segmenter: Segmenter | None = field(default=None, repr=False, compare=False)
    matcher: Matcher | None = field(default=None, repr=False, compare=False)

    def __post_init__(self) -> None:
        for setting in fields(self):
            if setting.compare and type(value := getattr(self, setting.name)) is not setting.type:
                raise InputError(f"{value!r} is not a valid {setting.name} of a tokenisation")
        if self.kind not in tuple(TokenisationKind):
            raise InputError(f"unknown tokenisation {self.kind!r}; choose from {', '.join(TokenisationKind)}")
        if not _is_language(self.lang):
            raise InputError(f"spaCy has no language {self.lang!r}; give a code such as en or de, or xx for any other")
        if self.space not in (" ", "_"):
            raise InputError(f"{self.space!r} is not a valid space of a tokenisation")
        if not all(mark.isprintable() and " " < mark < "\uffff" for mark in self.punctuation + self.stops):
            raise InputError(f"{self.punctuation + self.stops!r} is not valid punctuation of a tokenisation")

    @property
    def of_characters(self) -> bool:
        return self.kind.startswith("characters")

    @property
    def spaced(self) -> bool:
        """Return whether text has a space between two tokens that are words."""
        return not (self.unspaced or self.of_characters)

    def with_matcher(self, matcher: Matcher) -> "Tokenisation":
        """Return a copy with a matcher. `dataclasses.replace` would check every setting again, for each text."""
        other = object.__new__(Tokenisation)
        vars(other).update(vars(self), matcher=matcher)
        return other

    def settings(self) -> dict[str, Any]:
        """Return all fields but the segmenter and the matcher, as JSON values."""
        return {setting.name: getattr(self, setting.name) for setting in fields(self) if setting.compare}

    def describe(self) -> str:
        if self.refusal:
            return f"nothing, since {self.refusal}"
        kind = "words, by a tagger over characters" if self.unspaced else _DESCRIPTIONS[self.kind]
        details = {
            "hyphenated words whole": self.whole_hyphens,
            "ordinals whole": self.whole_ordinals,
            "addresses whole": self.whole_addresses,
            "spaces included": self.space_tokens,
            "with the longest match among the corpus's words": self.lexicon,
            "with the corpus's abbreviations": self.abbreviations,
            "with its elisions": self.elisions,
            f"with its punctuation ({self.punctuation})": self.punctuation,
        }
        return ", ".join([kind.format(lang=self.lang), *(detail for detail in details if details[detail])])


@cache
def spacy_languages_folder() -> Path:
    """Return the folder of spaCy's languages without importing spaCy, which takes longer than training does."""
    spacy = find_spec("spacy")
    assert spacy and spacy.origin
    return Path(spacy.origin).with_name("lang")


@cache
def _is_language(code: str) -> bool:
    return bool(re.fullmatch("[a-z]{2,3}", code)) and (spacy_languages_folder() / code).is_dir()
