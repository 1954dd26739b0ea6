"""Mistakes are quoted in their context, and become Python objects only when they are asked for."""

from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from tagger.corpus import Corpus
from tagger.corpus.matching import CaseOutcome, Comparison
from tagger.data.arrays import Array
from tagger.data.spans import Spans
from tagger.data.strings import Strings
from tagger.text import Tokenisation

_CONTEXT_CHARACTERS = 45
"""About this many characters are shown on either side."""


class Mention(NamedTuple):
    start: int
    """`context[start:end]` is the text."""
    end: int
    text: str
    label: str


class Mistake(NamedTuple):
    kind: str
    """This is missed, spurious, wrong_type or wrong_boundary."""
    file: str
    line: int
    context: str
    gold: list[Mention]
    predicted: list[Mention]
    confidence: float | None
    """This is the model's confidence in its prediction, or None. From `audit`, it is the doubt in the gold label."""

    def to_dict(self) -> dict[str, Any]:
        mentions = {side: [mention._asdict() for mention in getattr(self, side)] for side in ("gold", "predicted")}
        return self._asdict() | mentions


class QuotedText(NamedTuple):
    """Spans index these pieces: a corpus's tokens, or parts of them where a model cut the text otherwise."""

    corpus: Corpus
    strings: Strings
    spaced: Array
    """This says whether a space follows each piece."""
    tokens: Array
    """This gives the corpus's token that each piece is from."""

    @staticmethod
    def of(corpus: Corpus, tokenisation: Tokenisation) -> "QuotedText":
        tokens = corpus.sentences.tokens
        spaced = np.full(len(tokens), tokenisation.spaced)
        return QuotedText(corpus, tokens, spaced, np.arange(len(tokens)))


def case_confidences(comparison: Comparison) -> Array:
    """Return the highest confidence of any span predicted in each case, or -1."""
    highest = np.full(len(comparison.outcomes), -1.0)
    if comparison.predicted.confidences is not None:
        np.maximum.at(highest, comparison.predicted_cases, comparison.predicted.confidences.astype(np.float64))
    return highest


def quote_mistakes(comparison: Comparison, text: QuotedText, cases: Array, confidences: Array) -> list[Mistake]:
    """Return the chosen `cases` as mistakes. `confidences` has a value for every case."""
    mistakes = []
    starts, ends = comparison.bounds()
    sides = (comparison.gold.spans, comparison.gold_cases), (comparison.predicted.spans, comparison.predicted_cases)
    for case, start, end in zip(cases.tolist(), starts[cases].tolist(), ends[cases].tolist(), strict=True):
        members = [spans.take(slice(*np.searchsorted(numbers, [case, case + 1]))) for spans, numbers in sides]
        context, mentions = _in_context(text, comparison.offsets, start, end, members)
        file, line = text.corpus.place(text.tokens[start])
        confidence = float(confidences[case]) if confidences[case] >= 0 else None
        mistakes.append(
            Mistake(CaseOutcome(comparison.outcomes[case]).name, file, line, context, *mentions, confidence)
        )
    return mistakes


def _in_context(
    text: QuotedText, offsets: Array, start: int, end: int, sides: list[Spans]
) -> tuple[str, tuple[list[Mention], list[Mention]]]:
    opening = offsets[np.searchsorted(offsets, start, "right") - 1]
    closing = offsets[np.searchsorted(offsets, end)]
    first, stop = max(opening, start - _CONTEXT_CHARACTERS), min(closing, end + _CONTEXT_CHARACTERS)
    words = text.strings.take(slice(first, stop)).to_list()
    spaced = [word + " " * space for word, space in zip(words, text.spaced[first:stop].tolist(), strict=True)]
    at = list(accumulate(map(len, spaced), initial=0))
    left = int(np.searchsorted(at, at[start - first] - _CONTEXT_CHARACTERS))
    right = int(np.searchsorted(at, at[end - first] + _CONTEXT_CHARACTERS, "right")) - 1
    lead = "… " if first + left > opening else ""
    context = lead + "".join([*spaced[left : right - 1], words[right - 1]]) + (" …" if first + right < closing else "")

    def mention(spans: Spans, i: int) -> Mention:
        last = spans.ends[i] - 1 - first
        begin, finish = (len(lead) - at[left] + x for x in (at[spans.starts[i] - first], at[last] + len(words[last])))
        return Mention(begin, finish, context[begin:finish], spans.types[spans.type_ids[i]])

    gold, predicted = ([mention(spans, i) for i in range(len(spans.starts))] for spans in sides)
    return context, (gold, predicted)
