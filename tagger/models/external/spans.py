"""The base of the annotators that read running text and answer with character spans, without probabilities."""

import hashlib
from abc import abstractmethod
from collections.abc import Iterable, Sequence
from itertools import pairwise
from numbers import Integral
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array, offsets_of, row_starts
from tagger.data.sentences import Sentences
from tagger.data.tag_set import OUTSIDE, TagSet
from tagger.models.external.annotator import Annotator
from tagger.runtime.errors import InputError
from tagger.runtime.notices import log

Span = tuple[int, int, str]
"""A span is its start and end in code points, and its type."""


class RunningText(NamedTuple):
    """A text, with the offsets (tokens,) at which its tokens start and end."""

    text: str
    starts: Array
    ends: Array

    @staticmethod
    def of(sentences: Sentences, space: str = " ") -> "RunningText":
        """Join the tokens by the white space that they had, or by `space` if they came without a text."""
        words = sentences.tokens.to_list()
        spaces = [space] * len(words) if sentences.spaces is None else sentences.spaces.to_list()
        spaced = [word + after for word, after in zip(words, [*spaces[:-1], ""], strict=False)]
        starts = offsets_of([*map(len, spaced)])[:-1]
        return RunningText("".join(spaced), starts, starts + np.array([*map(len, words)], np.int64))

    def labels(self, spans: Iterable[Span], types: list[str]) -> Array:
        """Return each token's IOB2 label. A span takes the tokens that it touches, unless an earlier one has any."""
        labels = np.full(len(self.starts), OUTSIDE)
        for start, end, name in sorted(spans, key=lambda span: (span[0], -span[1])):
            if name not in types:
                raise InputError(f"the model found an entity of the type {name!r}, which is not among its labels")
            first, stop = np.searchsorted(self.ends, start, "right"), np.searchsorted(self.starts, end)
            if first < stop and not labels[first:stop].any():
                labels[first:stop] = TagSet.inside(types.index(name))
                labels[first] = TagSet.begin(types.index(name))
        return labels


class SpanAnnotator(Annotator):
    """A subclass gives its entity types and writes `find`. It is asked about each different text once."""

    reads_documents = True

    def __init__(self, types: Iterable[str]) -> None:
        self.set_types(types)
        self._answers: dict[bytes, list[Span] | None] = {}
        self._has_warned = False

    @abstractmethod
    def find(self, texts: list[str]) -> Iterable[Iterable[Span] | None]:
        """Return each text's spans, or None to leave it unlabelled."""

    def set_types(self, types: Iterable[str]) -> None:
        self.types = sorted(set(types))
        self.labels = list(TagSet.of_types(self.types).names)

    def probabilities(self, sentences: Sentences) -> Array:
        texts = self.texts(sentences)
        answers = self.answers([each.text for each in texts])
        if None in answers and not self._has_warned:
            log.warning("The model left some text unlabelled; entities there are not found.")
            self._has_warned = True
        labels = [text.labels(spans or [], self.types) for text, spans in zip(texts, answers, strict=True)]
        result = np.eye(len(self.labels), dtype=np.float32)[np.concatenate(labels)]
        return _begin_at(result, row_starts(sentences.offsets))

    def has_labelled(self, sentences: Sentences) -> Array:
        answers = self.answers([each.text for each in self.texts(sentences)])
        return np.repeat([spans is not None for spans in answers], np.diff(self.unit_offsets(sentences)))

    def texts(self, sentences: Sentences) -> list[RunningText]:
        """Return the documents, or the sentences if those are what the model reads."""
        space = " " if self.tokenisation.spaced else ""
        return [RunningText.of(sentences.take(slice(*rows)), space) for rows in pairwise(self.unit_offsets(sentences))]

    def answers(self, texts: list[str]) -> list[list[Span] | None]:
        """Return each text's checked spans, and ask `find` only about the texts that are new."""
        keys = [hashlib.sha256(text.encode()).digest() for text in texts]
        if new := {key: text for key, text in zip(keys, texts, strict=True) if key not in self._answers}:
            found = self.find(list(new.values()))
            if not isinstance(found, Iterable) or len(found := list(found)) != len(new):
                raise InputError(
                    f"the model must return a list of spans for each of the {len(new):,} texts it is given"
                )
            for (key, text), spans in zip(new.items(), found, strict=True):
                self._answers[key] = None if spans is None else _checked_spans(spans, len(text))
        return [self._answers[key] for key in keys]


def _checked_spans(spans: Iterable[Span], length: int) -> list[Span]:
    if not isinstance(spans, Iterable):
        raise InputError(f"the model gave {spans!r} for a text, in place of a list of spans or None")
    return [_checked(span, length) for span in spans]


def _checked(span: Sequence[object], length: int) -> Span:
    match span:
        case (Integral() as start, Integral() as end, str(name)) if name and 0 <= int(start) < int(end) <= length:
            return int(start), int(end), name
    raise InputError(f"the model gave {span!r}, which is not a (start, end, type) in a text of {length:,} characters")


def _begin_at(probabilities: Array, tokens: Array) -> Array:
    """Turn I into B at these tokens, so that a span that crosses a sentence's end goes on as a second entity."""
    probabilities[tokens, 1::2] += probabilities[tokens, 2::2]
    probabilities[tokens, 2::2] = 0
    return probabilities
