"""A language's tokenization rules from spaCy, in a form that kernels can use.

The rules take microseconds for a word, so they are given only the *shape* of each chunk between whitespace. In a shape,
placeholders stand for the words that no rule spells out, so "(Porto)." and "(Lyon)." have the same one. The rules and
the commonest shapes are cached on disk, so that spaCy is imported only once for each language.
"""

import hashlib
import os
import re
import threading
import unicodedata
from dataclasses import replace
from functools import cache, lru_cache
from itertools import accumulate, groupby, pairwise, product
from pathlib import Path
from string import digits
from typing import Any

import numpy as np

from tagger.data.arrays import Array
from tagger.runtime.cache import cached
from tagger.runtime.imports import import_spacy
from tagger.text.affixes import AffixRules
from tagger.text.character_classes import plain_classes
from tagger.text.scanning import ShapeCache, TokenBounds
from tagger.text.separators import split_points
from tagger.text.tokenisation import Tokenisation, spacy_languages_folder
from tagger.text.word_lists import ABBREVIATION, NONBREAKING_PREFIX, SENTENCE_STARTER, listed_words, word_keys

_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
_UNSPLIT = r"[!?]{2}|\d,\d|(?P<mark>[*=_$~^<>#`])(?P=mark)"  # Treebanks keep "?!", "1,000" and "***" whole.
_JOINED = ".\u200d."  # A zero-width joiner holds the parts of one emoji together.
_ENDING = r"(?<=\w\w[-:][a-z])"  # The "a" of the Croatian "NATO-a." is no initial.
_UNIT = r"(?<=\d[^\W\d])"  # Nor is the "m" of "$40m." in English, though the Polish "2020r." is an abbreviation.
_NOTHING = "(?!)"
_USUAL_CHARACTERS = frozenset([*map(chr, range(0x20, 0x100)), *"ŸŊŋ가–—…•€"])  # Nearly all shapes have only these.
_MORE_INFIXES = {"ko": ["[%•]", "~+"]}  # Korean puts no space between these and a particle.
_SOURCES = [  # A change to this code outdates the cache on disk.
    *["data/characters", "data/keys", "text/affixes"],
    *["text/character_classes", "text/scanning", "text/separators", "text/spacy_rules", "text/word_lists"],
]


class SpacyRules:
    def __init__(self, lang: str, whole_hyphens: bool, whole_ordinals: bool) -> None:
        self.lang = lang
        unsplit = "|".join([_UNSPLIT, _JOINED, *[r"\w-\w"] * whole_hyphens, *[r"\d\.(?!\.)"] * whole_ordinals])
        self._unsplit = re.compile(f"(?=({unsplit}))")
        self._final_stop = re.compile(rf"(?:{'|'.join([_ENDING, *[_UNIT] * (lang == 'en')])})\.(?![\w.])")
        self._lock = threading.Lock()
        self._split_part = lru_cache(4096)(self._apply_rules)
        name = self._name_in_cache()
        self._rules, self._usual_rules, self._saved_shapes, self.keys_by_flag = cached(name, self._derive)
        self._cache = ShapeCache(*self._saved_shapes, self._split_shape)

    def scan(self, data: Array, classes: Array) -> TokenBounds:
        with self._lock:
            return self._cache.scan(data, classes)

    def scan_approximately(self, data: Array, classes: Array) -> TokenBounds:
        """Scan without compiling the rules. A shape that is not cached only loses the punctuation at its ends."""
        return ShapeCache(*self._saved_shapes, _split_ends).scan(data, classes)

    def _split_shape(self, shape: str) -> int:
        """Return a mask with a bit set for each character of the shape that starts a token."""
        plain = unicodedata.normalize("NFC", shape).translate(_STRAIGHT_QUOTES)
        points = [0, len(plain)] if plain in self._rules.special_cases else split_points(plain, self.lang)
        tokens = [token for start, end in pairwise(points) for token in self._split_part(plain[start:end])]
        starts = {0, *accumulate(map(len, tokens[:-1]))}
        if plain not in self._rules.special_cases:
            starts.update(stop.start() for stop in self._final_stop.finditer(plain))
        for match in self._unsplit.finditer(plain):
            starts -= set(range(match.start(1) + 1, match.end(1)))
        if not unicodedata.is_normalized("NFC", shape):
            lengths = [len(unicodedata.normalize("NFC", shape[: at + 1])) - 1 for at in range(len(shape))]
            starts = {lengths.index(start) for start in starts if start in lengths}
        return sum(1 << start for start in starts)

    def _apply_rules(self, part: str) -> list[str]:
        return (self._usual_rules if _USUAL_CHARACTERS.issuperset(part) else self._rules).split(part)

    def _name_in_cache(self) -> str:
        sources = [(Path(__file__).parents[1] / f"{name}.py").read_bytes() for name in _SOURCES]
        sources.append(spacy_languages_folder().with_name("about.py").read_bytes())  # This holds spaCy's version.
        settings = f"{unicodedata.unidata_version} {self._unsplit.pattern}".encode()
        return f"rules-{self.lang}-{hashlib.sha256(b''.join([*sources, settings])).hexdigest()[:16]}"

    def _derive(self) -> tuple[AffixRules, AffixRules, tuple[Array, Array, Array], dict[int, Array]]:
        """Return the rules, whole and narrowed; the keys of literal words, shapes and their splits; and word lists."""
        import_spacy()
        from spacy.util import get_lang_class

        language = get_lang_class(self.lang).Defaults
        self._rules = affix_rules(language, self.lang)
        self._usual_rules = self._rules.narrowed("".join(sorted(_USUAL_CHARACTERS)))
        specials = list(self._rules.special_cases)
        patterns = [*language.prefixes, *language.suffixes, *language.infixes, self._rules.whole_token]
        literals = _runs(" ".join(specials) + " " + re.sub(r"\\u\w{4}|\\U\w{8}", " ", " ".join(patterns)))
        common = ShapeCache(word_keys(literals), np.zeros(0, np.int64), np.zeros(0, np.int64), self._split_shape)
        common.scan(np.frombuffer(_everyday_text(specials, literals).encode(), np.uint8), plain_classes())
        lists = listed_words(self.lang)
        lists[ABBREVIATION] = [word for word in specials if word.endswith(".") and word[0].isalpha()]
        if self._split_shape("23.") == 1:  # The language keeps ordinals whole.
            lists[ABBREVIATION] += [f"{day}." for day in range(1, 32)]
        lists[SENTENCE_STARTER] = [word.capitalize() for word in language.stop_words if len(word) > 1]
        shapes = common.literals.keys, common.shapes.keys[: common.count], common.splits[: common.count]
        keys = {flag: word_keys(words) for flag, words in lists.items()}
        return replace(self._rules), replace(self._usual_rules), shapes, keys  # A copy has no compiled patterns.


def affix_rules(language: Any, lang: str) -> AffixRules:
    """Return the rules in the `Defaults` of one of spaCy's languages, with our own abbreviations and infixes."""
    from spacy import util
    from spacy.attrs import ORTH, intify_attrs

    listed = listed_words(lang)
    special_cases = {word: [word] for word in listed[NONBREAKING_PREFIX] + listed[ABBREVIATION]}
    for chunk, tokens in language.tokenizer_exceptions.items():
        special_cases[chunk] = [intify_attrs(token)[ORTH] for token in tokens]
    return AffixRules(
        dict(sorted(special_cases.items())),
        util.compile_prefix_regex(language.prefixes).pattern,
        util.compile_suffix_regex(language.suffixes).pattern,
        util.compile_infix_regex([*language.infixes, *_MORE_INFIXES.get(lang, [])]).pattern,
        *(match.__self__.pattern if match else _NOTHING for match in (language.token_match, language.url_match)),
    )


_shared_rules = cache(SpacyRules)


def spacy_rules_for(tokenisation: Tokenisation) -> SpacyRules:
    return _shared_rules(tokenisation.lang, tokenisation.whole_hyphens, tokenisation.whole_ordinals)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_shared_rules.cache_clear)  # Another thread may have held a lock.


def _runs(text: str) -> list[str]:
    """Return the words and numbers in a text, as `scan` finds them."""
    groups = groupby(text, lambda character: character.isdecimal() or unicodedata.category(character)[0] in "LM")
    return sorted({run for wordy, group in groups if wordy for run in re.findall(r"\d+|.+", "".join(group))})


def _split_ends(shape: str) -> int:
    """Return a mask like that of `_split_shape`, which splits off only the punctuation at the shape's ends."""
    return sum(1 << match.start() for match in re.finditer(r"[@#]?\w(?:.*\w)?|(.)\1*", shape))


def _everyday_text(specials: list[str], literals: list[str]) -> str:
    """Return a text of chunks whose shapes make up nearly all of ordinary prose."""
    words = ["word", "Word", "WORD", "단어", "1999"]
    shapes = [
        *words,
        *map("".join, product(words, "-/.,:=", words)),
        "word@word.word",
        "word.word@word.word",
        "www.word.word",
    ]
    endings = ["", *'.,;:!?)"”%', "'s", "’s", "...", ").", "),", '."', ',"', ".”", ",”"]
    endings += ["'", "’", "”.", "”,", '".']
    endings += ["[1]", ".[1]", ",[1]", ".[1][2]", "|", "=", '="', '":', '":"', '",', '","', '"}']
    listed = [*dict.fromkeys(specials + literals)][:2500]
    chunks = [
        *product(["", *'("“‘$'], shapes, endings),
        *product([""], listed, ["", *".,:!?)"]),
        *product('("“', listed, [""]),
        *product(["", "$"], digits, ".,-", digits),  # Rules spell out the small numbers, as in "5pm".
    ]
    return " ".join(map("".join, chunks))
