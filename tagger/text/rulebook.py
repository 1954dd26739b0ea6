"""A language's rules, from spaCy, in a form that kernels can use.

spaCy costs microseconds a word, so it is asked about a chunk's *outline*, in which the words that no rule names are
blanked: "(Porto)." and "(Lyon)." are one question. The commonest answers are kept on disk, so that ordinary text
is cut without importing spaCy.
"""

import hashlib
import io
import os
import re
import threading
import unicodedata
from functools import cache, cached_property
from importlib.metadata import version
from itertools import groupby, pairwise, product
from pathlib import Path
from typing import Any

import numpy as np

from tagger.data.arrays import Array
from tagger.runtime.cache import read_cached, write_cached
from tagger.runtime.imports import import_spacy
from tagger.text.character_classes import plain_classes
from tagger.text.cues import ABBREVIATION, LEADING, OPENER, word_keys
from tagger.text.scanning import MOST_OUTLINES, OutlineCache, TokenBounds
from tagger.text.separators import split_points
from tagger.text.wordlists import listed_cues

_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")
_UNCUT = r"[!?]{2}|\d,\d|(?P<mark>[*=_$~^<>#`])(?P=mark)"  # treebanks keep "?!", "1,000" and "***" whole
_JOINED = ".\u200d."  # the parts of one emoji
_MORE_INFIXES = {"ko": ["[%•]", "~+"]}  # Korean puts no space between these and a particle
_SOURCES = [  # the code that decides what is kept on disk
    *["data/characters", "data/keys", "text/character_classes", "text/cues", "text/rulebook", "text/scanning"],
    *["text/separators", "text/wordlists"],
]


class Rulebook:
    def __init__(self, lang: str, whole_hyphens: bool, whole_ordinals: bool) -> None:
        self.lang = lang
        self._uncut = "|".join([_UNCUT, _JOINED, *[r"\w-\w"] * whole_hyphens, *[r"\d\.(?!\.)"] * whole_ordinals])
        self._lock = threading.Lock()
        self._asked = 0
        saved = self._load()
        self.cue_keys = {int(name): keys for name, keys in saved.items() if name.isdecimal()}
        self._saved_outlines = saved["named"], saved["outlines"], saved["cuts"]
        self._cache = OutlineCache(*self._saved_outlines, self._ask)

    def scan(self, data: Array, classes: Array) -> TokenBounds:
        with self._lock:
            return self._cache.scan(data, classes)

    def scan_roughly(self, data: Array, classes: Array) -> TokenBounds:
        """Without waiting for spaCy: a rare outline only loses the punctuation at its ends."""
        return OutlineCache(*self._saved_outlines, _cut_ends).scan(data, classes)

    def _ask(self, outline: str) -> int:
        """A bit for each character of the outline that starts a token."""
        self._asked += 1
        if self._asked % (MOST_OUTLINES // 2) == 0:
            del self._tokenizer  # its vocabulary only grows
        plain = unicodedata.normalize("NFC", outline).translate(_STRAIGHT_QUOTES)
        seams = [0, len(plain)] if plain in self._tokenizer.rules else split_points(plain, self.lang)
        starts = {start + token.idx for start, end in pairwise(seams) for token in self._tokenizer(plain[start:end])}
        for match in re.finditer(f"(?=({self._uncut}))", plain):
            starts -= set(range(match.start(1) + 1, match.end(1)))
        if not unicodedata.is_normalized("NFC", outline):
            lengths = [len(unicodedata.normalize("NFC", outline[: at + 1])) - 1 for at in range(len(outline))]
            starts = {lengths.index(start) for start in starts if start in lengths}
        return sum(1 << start for start in starts)

    @cached_property
    def _language(self) -> Any:
        import_spacy()
        from spacy.util import get_lang_class

        return get_lang_class(self.lang).Defaults

    @cached_property
    def _tokenizer(self) -> Any:
        """Made from the language's rules alone: its own tokenizer may need a package such as mecab."""
        import_spacy()
        from spacy import util
        from spacy.tokenizer import Tokenizer
        from spacy.vocab import Vocab

        language = self._language
        listed = listed_cues(self.lang)
        return Tokenizer(
            Vocab(),
            {word: [{"ORTH": word}] for word in listed[LEADING] + listed[ABBREVIATION]} | language.tokenizer_exceptions,
            util.compile_prefix_regex(language.prefixes).search,
            util.compile_suffix_regex(language.suffixes).search,
            util.compile_infix_regex([*language.infixes, *_MORE_INFIXES.get(self.lang, [])]).finditer,
            language.token_match,
            language.url_match,
        )

    def _load(self) -> dict[str, Array]:
        sources = [(Path(__file__).parents[1] / f"{name}.py").read_bytes() for name in _SOURCES]
        settings = f"{version('spacy')} {unicodedata.unidata_version} {self._uncut}".encode()
        name = f"rules-{self.lang}-{hashlib.sha256(b''.join([*sources, settings])).hexdigest()[:16]}"
        if (saved := read_cached(name)) is not None:
            return dict(np.load(io.BytesIO(saved)))
        derived = self._derive()
        np.savez(file := io.BytesIO(), allow_pickle=False, **derived)
        write_cached(name, file.getvalue())
        return derived

    def _derive(self) -> dict[str, Array]:
        language = self._language
        specials = list(self._tokenizer.rules)
        patterns = [*language.prefixes, *language.suffixes, *language.infixes]
        patterns.append(getattr(getattr(language.token_match, "__self__", None), "pattern", ""))
        named = _runs(" ".join(specials) + " " + re.sub(r"\\u\w{4}|\\U\w{8}", " ", " ".join(patterns)))
        common = OutlineCache(word_keys(named), np.zeros(0, np.int64), np.zeros(0, np.int64), self._ask)
        common.scan(np.frombuffer(_everyday_text(specials, named).encode(), np.uint8), plain_classes())
        cues = listed_cues(self.lang)
        cues[ABBREVIATION] = [word for word in specials if word.endswith(".") and word[0].isalpha()]
        if self._ask("23.") == 1:  # the language keeps ordinals whole
            cues[ABBREVIATION] += [f"{day}." for day in range(1, 32)]
        cues[OPENER] = [word.capitalize() for word in language.stop_words if len(word) > 1]
        return {
            "named": common.named.keys,
            "outlines": common.outlines.keys[: common.count],
            "cuts": common.cuts[: common.count],
            **{str(cue): word_keys(words) for cue, words in cues.items()},
        }


@cache
def rulebook_for(lang: str, whole_hyphens: bool, whole_ordinals: bool) -> Rulebook:
    return Rulebook(lang, whole_hyphens, whole_ordinals)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=rulebook_for.cache_clear)  # another thread may have held a lock


def _runs(text: str) -> list[str]:
    """The words and numbers in a text, as `scan` finds them."""
    groups = groupby(text, lambda character: character.isdecimal() or unicodedata.category(character)[0] in "LM")
    return sorted({run for wordy, group in groups if wordy for run in re.findall(r"\d+|.+", "".join(group))})


def _cut_ends(outline: str) -> int:
    return sum(1 << match.start() for match in re.finditer(r"[@#]?\w(?:.*\w)?|(.)\1*", outline))


def _everyday_text(specials: list[str], named: list[str]) -> str:
    """Chunks whose outlines make up nearly all of ordinary prose."""
    words = ["word", "Word", "WORD", "단어", "1999"]
    shapes = [
        *words,
        *map("".join, product(words, "-/.,:=", words)),
        "word@word.word",
        "word.word@word.word",
        "www.word.word",
    ]
    endings = ["", *'.,;:!?)"”%', "'s", "’s", "...", ").", "),", '."', ',"', ".”", ",”"]
    endings += ["[1]", ".[1]", ",[1]", ".[1][2]", "|", "=", '="', '":', '":"', '",', '","', '"}']
    listed = [*dict.fromkeys(specials + named)][:2500]
    chunks = [
        *product(["", *'("“$'], shapes, endings),
        *product([""], listed, ["", *".,:!?)"]),
        *product('("“', listed, [""]),
    ]
    return " ".join(map("".join, chunks))
