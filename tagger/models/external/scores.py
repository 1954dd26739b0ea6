"""From an external model's probabilities, in whatever scheme its labels have, to scores for our tags."""

import threading
from pathlib import Path
from typing import Protocol

import numpy as np

from tagger.corpus import schemes
from tagger.data.arrays import Array
from tagger.data.sentences import Sentences
from tagger.data.tag_set import OUTSIDE, TagSet
from tagger.data.tags import Tags
from tagger.models.external.names import ExternalName
from tagger.text import Tokenisation

_LEAST_PROBABILITY = 1e-12  # so that any tag can be pinned
_PROBE = "On Monday Angela Merkel met Barack Obama in Paris , and Google opened an office in Japan ."


class Classifier(Protocol):
    labels: list[str]
    """As the model spells them."""
    folder: Path
    file_patterns: tuple[str, ...]
    """Which files in the folder make up the model."""
    tokenisation: Tokenisation

    def probabilities(self, sentences: Sentences) -> Array:
        """float32 (tokens, labels)"""
        ...


class ExternalScores:
    def __init__(self, classifier: Classifier, name: ExternalName) -> None:
        self.classifier = classifier
        self.tag_set, ours = _our_labels(classifier.labels, name)
        self._pooling = np.eye(len(self.tag_set), dtype=np.float32)[ours]
        self._trims = self.tag_set.has_spans and "conll" in name.options
        self._inside_opens = self.tag_set.has_spans and ("iob1" in name.options or self._opens_with_inside())
        self._turn = threading.Lock()  # neither library may be called from two threads at once

    def scores(self, sentences: Sentences) -> Array:
        if not len(sentences.tokens):
            return np.zeros((0, len(self.tag_set)), np.float32)
        with self._turn:
            probabilities = self.classifier.probabilities(sentences) @ self._pooling
        if self._inside_opens:
            _let_inside_open(probabilities, sentences.offsets)
        if self._trims:
            _trim(probabilities, sentences)
        return np.log(np.maximum(probabilities, _LEAST_PROBABILITY))

    def _opens_with_inside(self) -> bool:
        """As models of IO and IOB1 do. The labels of IOB1 are those of IOB2, so only its answers tell."""
        is_used = self._pooling.sum(axis=0) > 0
        if (is_used[2::2] & ~is_used[1::2]).any():
            return True
        probabilities = self.classifier.probabilities(Sentences.of([_PROBE.split()])) @ self._pooling
        begin, inside = probabilities[:, 1::2].sum(), probabilities[:, 2::2].sum()
        return bool(inside > 2 and begin < inside / 20)


def _our_labels(labels: list[str], name: ExternalName) -> tuple[TagSet, list[int]]:
    """Our tag set, and the place in it of each of these labels."""
    strays = schemes.strays(_as_tags([labels]))  # such as [PAD]
    labels = ["O" if label in strays else label for label in labels]
    scheme = schemes.detect(_as_tags([labels]))
    if scheme is None:
        new_names = name.new_names(labels)
        tags = [new_names.get(label, label) for label in labels]
        tag_set = TagSet.of_token_tags(tags)
    else:
        # Each is read as it would be inside an entity of its own type, where E-PER is I-PER and S-PER is B-PER.
        bare = scheme == schemes.UNPREFIXED
        pairs = [[label if bare else f"B-{schemes.type_of(label)}", label] for label in labels]
        tags = [tag or "O" for _, tag in schemes.to_iob2(_as_tags(pairs), scheme)]
        new_names = name.new_names(TagSet.of_iob2(tags).types)
        renamed = [(tag[:2], new_names.get(tag[2:], tag[2:] or "O")) for tag in tags]
        tags = ["O" if kind == "O" else prefix + kind for prefix, kind in renamed]
        tag_set = TagSet.of_iob2(tags)
    return tag_set, [tag_set.names.index(tag) for tag in tags]


def _as_tags(rows: list[list[str]]) -> Tags:
    cells = Sentences.of(rows)
    names, ids = cells.word_types
    return Tags(names.to_list(), ids, cells.offsets)


def _let_inside_open(probabilities: Array, offsets: Array) -> None:
    """In place, on (tokens, IOB2 labels): an I that follows no entity of its type is a B.

    p[t, B-X] += p[t, I-X] * (1 - p[t - 1, B-X] - p[t - 1, I-X])
    """
    begin, inside = probabilities[:, 1::2], probabilities[:, 2::2]
    before = np.roll(begin + inside, 1, axis=0)
    before[offsets[offsets < len(before)]] = 0
    begin += inside * np.maximum(1 - before, 0)


def _trim(probabilities: Array, sentences: Sentences) -> None:
    """In place, take an opening "the" and a closing "'s" out of entities, where OntoNotes has them and CoNLL not."""
    words, numbers = sentences.word_types
    lower = [word.lower() for word in words.to_list()]
    articles = np.flatnonzero(np.array([word == "the" for word in lower])[numbers])
    possessives = np.flatnonzero(np.array([word in ("'s", "’s") for word in lower])[numbers])
    begin, inside = probabilities[:, 1::2], probabilities[:, 2::2]
    probabilities[articles, OUTSIDE] += begin[articles].sum(axis=1)
    leading = articles[~np.isin(articles + 1, sentences.offsets)]
    begin[leading + 1] += inside[leading + 1] * begin[leading]
    begin[articles] = 0
    after = np.roll(inside, -1, axis=0)
    after[sentences.offsets - 1] = 0
    closing = inside[possessives] * (1 - after[possessives])
    probabilities[possessives, OUTSIDE] += closing.sum(axis=1)
    inside[possessives] -= closing
