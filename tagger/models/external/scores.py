"""Turning an annotator's probabilities, in whatever scheme its labels have, into scores for our tags."""

import re
import threading

import numpy as np

from tagger.corpus import schemes
from tagger.data.arrays import Array
from tagger.data.sentences import Sentences
from tagger.data.tag_set import OUTSIDE, TagSet
from tagger.data.tags import Tags
from tagger.models.external.annotator import Annotator
from tagger.models.external.names import ExternalName

BATCH_TOKENS = 4096  # This is some seconds of a transformer's work, which an interrupt may have to wait for.
_LEAST_PROBABILITY = 1e-12  # No tag is impossible, so that any can be pinned.
_SPECIAL_TOKEN = re.compile(r"\[[A-Z]+\]|</?\w+>")
_PROBE = "On Monday Angela Merkel met Barack Obama in Paris , and Google opened an office in Japan ."


class AnnotatorScores:
    """These are the scores of an annotator whose labels are ours, in our order."""

    def __init__(self, annotator: Annotator) -> None:
        self.annotator = annotator
        self._lock = threading.Lock()

    def scores(self, sentences: Sentences) -> Array:
        return np.log(np.maximum(self._probabilities(sentences), _LEAST_PROBABILITY))

    def _probabilities(self, sentences: Sentences) -> Array:
        if not len(sentences.tokens):
            return np.zeros((0, len(self.annotator.labels)), np.float32)
        with self._lock:
            return self.annotator.probabilities(sentences)


class ExternalScores(AnnotatorScores):
    """These are the scores of an annotator with labels of its own, after the options in its name."""

    def __init__(self, annotator: Annotator, name: ExternalName) -> None:
        super().__init__(annotator)
        self.tag_set, ours = _our_labels(annotator.labels, name)
        self._pooling = np.eye(len(self.tag_set), dtype=np.float32)[ours]
        self._trims = self.tag_set.has_spans and "conll" in name.options
        self._inside_opens = self.tag_set.has_spans and ("iob1" in name.options or self._opens_with_inside())

    def _probabilities(self, sentences: Sentences) -> Array:
        probabilities = super()._probabilities(sentences) @ self._pooling
        if self._inside_opens:
            _let_inside_open(probabilities, sentences.offsets)
        if self._trims and len(probabilities):
            _trim(probabilities, sentences)
        return probabilities

    def _opens_with_inside(self) -> bool:
        """Return whether the model follows IO or IOB1. The labels of IOB1 are those of IOB2, so only answers tell."""
        is_used = self._pooling.sum(axis=0) > 0
        if (is_used[2::2] & ~is_used[1::2]).any():
            return True
        if not self.annotator.may_be_iob1:
            return False
        probabilities = self.annotator.probabilities(Sentences.of([_PROBE.split()])) @ self._pooling
        begin, inside = probabilities[:, 1::2].sum(), probabilities[:, 2::2].sum()
        return bool(inside > 2 and begin < inside / 20)


def _our_labels(labels: list[str], name: ExternalName) -> tuple[TagSet, list[int]]:
    """Return our tag set, and the place in it of each of these labels."""
    labels = _without_placeholders(labels)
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


def _without_placeholders(labels: list[str]) -> list[str]:
    """Replace with O the labels that a model of spans gives to special tokens and later subwords: [PAD], X and such."""
    real = [label for label in labels if not _SPECIAL_TOKEN.fullmatch(label) and label != "X"]
    unprefixed = schemes.unprefixed_tags(_as_tags([real])) if real else []
    real = [label for label in real if label not in unprefixed]
    if not unprefixed and not (real and schemes.detect(_as_tags([real]))):
        return labels
    return [label if label in real else "O" for label in labels]


def _as_tags(rows: list[list[str]]) -> Tags:
    cells = Sentences.of(rows)
    names, ids = cells.word_types
    return Tags(names.to_list(), ids, cells.offsets)


def _let_inside_open(probabilities: Array, offsets: Array) -> None:
    """Count an I that follows no entity of its type as a B, in place in (tokens, IOB2 labels).

    p[t, B-X] += p[t, I-X] * (1 - p[t - 1, B-X] - p[t - 1, I-X])
    """
    begin, inside = probabilities[:, 1::2], probabilities[:, 2::2]
    before = np.roll(begin + inside, 1, axis=0)
    before[offsets[offsets < len(before)]] = 0
    begin += inside * np.maximum(1 - before, 0)


def _trim(probabilities: Array, sentences: Sentences) -> None:
    """Take an opening "the" and a closing "'s" out of entities, in place. OntoNotes has them inside, and CoNLL not."""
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
