"""A `Document` is one tagged text."""

import json
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.data.prediction import Prediction
from tagger.data.strings import Strings
from tagger.formats.base.format import Tagged
from tagger.formats.prose.html import TAGGED_STYLE, render_html
from tagger.formats.prose.pages import MARK_STYLE
from tagger.runtime.lazy import lazy
from tagger.text import Passage
from tagger.values.mentions import NUMBER_TYPES, Mentions, Values, read_values, settle

_NOTEBOOK_SENTENCES = 500


class _EntityFields(NamedTuple):
    start: int
    """Offsets count code points, so `text[start:end]` is the entity."""
    end: int
    text: str
    label: str
    probability: float
    """This is the exact posterior of this span with this label."""
    confidence: float
    """This is `probability`, calibrated."""
    name: str
    """This is `text` without invisible characters, and with single spaces."""


@dataclass
class _EntityValues:
    """The values of a document's entities depend on one another, so all are worked out when one is first read."""

    mentions: Mentions
    day_first: bool | None

    @lazy
    def columns(self) -> tuple[list[str], list[str]]:
        return read_values(self.mentions, self.day_first)


class Entity(_EntityFields):
    """An entity unpacks into its seven fields. What it stands for is in two more attributes."""

    _values: _EntityValues | None = None
    _place = 0

    @lazy
    def value(self) -> str | float | None:
        """This is an ISO date, a time, a number or a name's fullest form, or None if the text does not settle it."""
        text = self._values and self._values.columns[0][self._place]
        return json.loads(text) if text and self.label.upper() in NUMBER_TYPES else text or None

    @lazy
    def currency(self) -> str | None:
        return (self._values and self._values.columns[1][self._place]) or None

    def __getstate__(self) -> dict[str, Any]:
        return {"value": self.value, "currency": self.currency}

    def to_dict(self) -> dict[str, Any]:
        """Return the entity as a line of JSONL has it."""
        is_money = self.label.upper() == "MONEY"
        return self._asdict() | {"value": self.value} | ({"currency": self.currency} if is_money else {})

    def __repr__(self) -> str:
        return f"Entity({', '.join(f'{name}={value!r}' for name, value in self.to_dict().items())})"


class Sentence(NamedTuple):
    start: int
    end: int
    text: str
    tokens: list[str]
    tags: list[str]
    entities: list[Entity]


@dataclass(eq=False, repr=False)
class Document:
    """A document holds flat arrays, and makes Python objects only of what is asked for."""

    passage: Passage
    prediction: Prediction
    day_first: bool | None = None

    @lazy
    def values(self) -> Values:
        return settle(self._mentions(), self.day_first)

    @lazy
    def entities(self) -> list[Entity]:
        spans = self.prediction.spans
        if spans is None or not len(spans.starts):
            return []
        starts, ends = self.passage.bounds(spans.starts, spans.ends)
        texts = self.passage.texts(spans.starts, spans.ends).to_list()
        labels = [spans.types[kind] for kind in spans.type_ids.tolist()]
        scores = self.prediction.probabilities.tolist(), self.prediction.confidences.tolist()
        mentions = self._mentions()
        entities = list(map(Entity, starts.tolist(), ends.tolist(), texts, labels, *scores, mentions.names.to_list()))
        values = _EntityValues(mentions, self.day_first)
        for place, entity in enumerate(entities):
            entity._values, entity._place = values, place
        return entities

    def _mentions(self) -> Mentions:
        assert self.prediction.spans is not None
        return Mentions.of(self.passage, self.prediction.spans, self.passage.rows)

    @lazy
    def tokens(self) -> list[str]:
        return self.passage.words.tokens.to_list()

    @lazy
    def tags(self) -> list[str]:
        tags = self.prediction.tags
        return np.array([*tags.names, None], object)[tags.ids].tolist()  # An unlabelled token has the id -1.

    @lazy
    def sentences(self) -> list[Sentence]:
        offsets = self.passage.sentences.offsets
        starts, ends = self.passage.bounds(offsets[:-1], offsets[1:])
        texts = self.passage.texts(offsets[:-1], offsets[1:]).to_list()
        spans = self.prediction.spans
        cuts = np.searchsorted([] if spans is None else spans.starts, offsets).tolist()
        entities = [self.entities[first:stop] for first, stop in pairwise(cuts)]
        rows = self.passage.words.to_lists(), self.prediction.tags.to_lists()
        return list(map(Sentence, starts.tolist(), ends.tolist(), texts, *rows, entities))

    def to_dict(self) -> dict[str, Any]:
        """Return plain data, ready for `json.dumps`."""
        sentences = [
            sentence._asdict() | {"entities": [entity.to_dict() for entity in sentence.entities]}
            for sentence in self.sentences
        ]
        return {"entities": [entity.to_dict() for entity in self.entities], "sentences": sentences}

    def _repr_html_(self) -> str:
        """Return what a notebook shows."""
        lines = render_html(Tagged(self.passage, self.prediction)).split(b"</p>\n", _NOTEBOOK_SENTENCES)
        left_out = len(self.passage.sentences) - _NOTEBOOK_SENTENCES
        more = f"<p>… and {left_out:,} more sentences</p>" if lines.pop() else ""
        shown = b"".join(line + b"</p>\n" for line in lines).decode()
        return f"<style>{MARK_STYLE}{TAGGED_STYLE}</style>\n<div>\n{shown}{more}</div>"

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickled `Strings` lose what lies between them, which here is part of the text."""
        passage = self.passage
        written, words = _with_gaps(passage.written), _with_gaps(passage.words.tokens)
        return _unpickled, (passage, self.prediction, self.day_first, written, words)

    def __repr__(self) -> str:
        sentences = self.passage.sentences
        return f"<Document: {len(sentences):,} sentences, {len(sentences.tokens):,} tokens>"


def _with_gaps(tokens: Strings) -> tuple[bytes, Array, Array]:
    first = tokens.starts.min(initial=len(tokens.data))
    return tokens.data[first : tokens.ends.max(initial=0)].tobytes(), tokens.starts - first, tokens.ends - first


def _unpickled(passage: Passage, prediction: Prediction, day_first: bool | None, written: Any, words: Any) -> Document:
    return Document(replace(passage, written=Strings(*written), visible=Strings(*words)), prediction, day_first)
