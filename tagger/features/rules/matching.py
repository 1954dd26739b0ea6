"""A set of rules, and its matches in text or in tokens."""

import hashlib
import os
import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from tagger.data import render
from tagger.data.arrays import Array, offsets_of, ranges, row_of
from tagger.data.pinned import PinnedSentences
from tagger.data.sentences import Sentences
from tagger.data.spans import Spans
from tagger.data.strings import Strings
from tagger.data.tag_set import TagSet
from tagger.data.tags import Tags
from tagger.features.rules.checks import CHECKS
from tagger.features.rules.patterns import Pattern, find_patterns
from tagger.features.rules.reading import BUILT_IN, Rule, read_rules, rules_of_tables
from tagger.features.rules.terms import Terms
from tagger.runtime.errors import InputError
from tagger.runtime.files import PathLike, atomic_write
from tagger.runtime.jit import kernel
from tagger.runtime.lazy import lazy
from tagger.text import Tokenisation

_MAY_BE_DIGIT = re.compile(rb"[0-9\x80-\xff]")
_JOINS_NEXT, _JOINS_PREVIOUS = (np.isin(np.arange(256), [*b"-/.@:_", *marks]) for marks in (b"(+#$", b")%,"))


class Rules:
    """Rules are terms and patterns that are compiled for matching. They never change, and serve any model.

    Each source is a rules file, the name of built-in rules, other `Rules`, a dict such as
    `{"DRUG": {"terms": ["folic acid"]}}`, or a list of those.
    """

    def __init__(self, *sources: "RulesLike") -> None:
        self._compile([rule for source in sources for rule in _rules_in(source)])

    def _compile(self, rules: list[Rule]) -> None:
        if not rules:
            raise InputError("there are no rules; name a rules file, or give a dict of labels")
        self.rules = rules
        self.tag_set = TagSet.of_types(sorted({rule.label for rule in rules}))
        place = {label: type_id for type_id, label in enumerate(self.tag_set.types)}
        self._type_ids = np.array([place[rule.label] for rule in rules], np.int32)
        self._patterns = [(number, Pattern.of(each)) for number, rule in enumerate(rules) for each in rule.patterns]
        self._has_patterns = bool(self._patterns)
        owners = np.repeat(np.arange(len(rules)), [len(rule.terms) for rule in rules])
        terms = Strings.from_list(term for rule in rules for term in rule.terms)
        needs_capital = np.array([rule.needs_capital(term) for rule in rules for term in rule.terms], bool)
        self._terms = Terms.of(terms, owners, needs_capital=needs_capital) if len(terms) else None

    @staticmethod
    def of(source: "RulesLike") -> "Rules":
        """Return the rules of a source, without compiling again those that are compiled."""
        if isinstance(source, str) and source in BUILT_IN and not Path(source).is_file():
            return _built_in(source)
        return source if isinstance(source, Rules) else Rules(source)

    def to_toml(self) -> str:
        """Return the rules as a file's text, with the terms of any other files written out."""
        return "\n".join(rule.to_toml() for rule in self.rules)

    def save(self, path: PathLike) -> None:
        with atomic_write(path) as file:
            file.write(self.to_toml().encode())

    @lazy
    def digest(self) -> str:
        return hashlib.sha256(self.to_toml().encode()).hexdigest()

    def __getstate__(self) -> list[Rule]:
        return self.rules

    def __setstate__(self, rules: list[Rule]) -> None:
        self._compile(rules)

    def __repr__(self) -> str:
        return f"<Rules for {', '.join(self.tag_set.types)}>"

    def find(self, texts: Strings, tokens: Strings | None = None) -> Spans:
        """Return the longest matches, in the bytes that `texts` are slices of. A term is whole `tokens` or words."""
        found = self.candidates(texts, tokens)
        return self._longest(found[0], found[1], found[2])

    def candidates(self, texts: Strings, tokens: Strings | None = None) -> Array:
        """Return (3, matches): the start, the end and the rule's number of every match. They may overlap."""
        found = [self._terms.find(texts, tokens)] if self._terms else []
        tried = self._patterns
        if not _MAY_BE_DIGIT.search(texts.data.data):  # Every check is of digits, and Arrow compiles for each search.
            tried = [(number, pattern) for number, pattern in tried if not self.rules[number].check]
        if tried and len(texts):
            numbers, patterns = zip(*tried, strict=True)
            for number, matches in zip(numbers, find_patterns(list(patterns), texts), strict=True):
                if matches.size and (check := self.rules[number].check):
                    matches = _checked(Strings(texts.data, *matches), check)
                found.append(np.vstack([matches, np.full(matches.shape[1], number)]))
        return np.hstack([np.zeros((3, 0), np.int64), *found])

    def pins(self, sentences: Sentences, tokenisation: Tokenisation) -> Tags:
        """Return the matches as tags. A match takes in all of any token that it touches.

        Tokens that came without their text are tried with a space after each, and with none around the marks that join
        words and numbers.
        """
        if isinstance(sentences, PinnedSentences) and sentences.pinned_by == self.digest:
            return Tags(list(self.tag_set.names), sentences.pins, sentences.offsets)
        words, offsets = sentences.tokens, sentences.offsets
        if tokenisation.space != " ":
            words = render.replace_ascii(words, {tokenisation.space: " "})
        is_spaced = np.full(len(words), tokenisation.spaced and not tokenisation.space_tokens)
        found = [self._among_tokens(words, offsets, is_spaced)]
        if self._has_patterns and is_spaced.any() and len(words.data):
            marks = np.where(words.ends - words.starts == 1, words.data.take(words.starts, mode="clip"), 0)
            is_spaced &= ~_JOINS_NEXT[marks] & ~np.roll(_JOINS_PREVIOUS[marks], -1)
            found.append(self._among_tokens(words, offsets, is_spaced))
        return self._longest(*np.hstack(found)).to_tags(offsets)

    def _among_tokens(self, words: Strings, offsets: Array, is_spaced: Array) -> Array:
        """Return (4, matches): each one's first token, the token after its last, its rule, and its unspaced size."""
        sizes = words.ends - words.starts
        joined = render.join(words, " " if is_spaced.all() else render.choose(["", " "], is_spaced.astype(int)))
        tokens = Strings(joined.data, joined.starts, joined.starts + sizes)
        edges = np.unique(offsets)
        texts = Strings(joined.data, tokens.starts[edges[:-1]], tokens.ends[edges[1:] - 1])
        starts, ends, rules = self.candidates(texts, tokens)
        firsts, stops = np.searchsorted(tokens.ends, starts, "right"), np.searchsorted(tokens.starts, ends)
        before = offsets_of(sizes)
        return np.array([firsts, stops, rules, before[stops] - before[firsts]])

    def _longest(self, starts: Array, ends: Array, rules: Array, sizes: Array | None = None) -> Spans:
        """Return matches that do not overlap. The longest wins, then the first in the text, then the first rule."""
        found = Spans(self.tag_set.types, starts, ends, self._type_ids[rules])
        if len(starts) < 2:
            return found
        order = np.lexsort((rules, starts, starts - ends if sizes is None else -sizes))
        is_kept = np.zeros(len(order), bool)
        _keep_uncovered(starts[order], ends[order], np.zeros(ends.max(), bool), is_kept)
        kept = order[is_kept]
        return found.take(kept[starts[kept].argsort()])


RulesLike: TypeAlias = Rules | Rule | PathLike | Mapping[str, object] | Sequence["RulesLike"]


@cache
def _built_in(name: str) -> Rules:
    return Rules(name)


def _rules_in(source: Any) -> list[Rule]:
    if isinstance(source, Rules):
        return source.rules
    if isinstance(source, Rule):
        return [source]
    if isinstance(source, str | os.PathLike):
        return read_rules(source)
    if isinstance(source, Mapping):
        return rules_of_tables(source)
    if isinstance(source, list | tuple):
        return [rule for each in source for rule in _rules_in(each)]
    raise InputError(f"rules are a file, a dict of labels or a tagger.Rules, not a {type(source).__name__}")


def _checked(matches: Strings, check: str) -> Array:
    """Return (2, parts): the bounds of the parts of these matches that pass. Each distinct text is checked once."""
    texts, numbers = matches.distinct()
    parts = [
        (number, len(text[:start].encode()), len(text[:end].encode()))
        for number, text in enumerate(texts.to_list())
        for start, end in CHECKS[check](text)
    ]
    owners, starts, ends = np.array(parts, np.int64).reshape(-1, 3).T
    places, offsets = ranges(np.searchsorted(owners, numbers), np.searchsorted(owners, numbers, "right"))
    return matches.starts[row_of(offsets)] + np.array([starts[places], ends[places]])


@kernel
def _keep_uncovered(starts: Array, ends: Array, is_covered: Array, is_kept: Array) -> None:
    for i in range(len(starts)):
        at = starts[i]
        while at < ends[i] and not is_covered[at]:
            at += 1
        is_kept[i] = at == ends[i]
        for at in range(starts[i], ends[i] if is_kept[i] else 0):
            is_covered[at] = True
