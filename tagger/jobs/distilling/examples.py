"""Mixing the teacher's labels with gold ones, for a student to learn from.

A source says nothing about a type that it does not label, so there its O is filled in by one that does: the gold
corpus's by the teacher, and the teacher's by a model of the gold corpus (self-training: Yarowsky 1995).
"""

from typing import NamedTuple

import numpy as np

from tagger.corpus import Corpus
from tagger.corpus.corpus import format_names
from tagger.corpus.layers import gold_layer
from tagger.data.arrays import Array, offsets_of, ranges
from tagger.data.sentences import Sentences
from tagger.data.spans import Spans
from tagger.data.tag_set import OUTSIDE, TagSet
from tagger.data.tag_weights import gold_weights
from tagger.data.tags import Tags
from tagger.jobs.distilling.labelling import Labelled, label
from tagger.models import CRF, Tagger, Transformer
from tagger.models.estimator import Estimator
from tagger.runtime.errors import InputError
from tagger.runtime.notices import log

_GOLD_RATIO, _MOST_COPIES = 0.2, 10
"""Gold sentences are repeated until they have this many tokens for each of the teacher's."""
_SURE = 0.9
SOFTENING = 0.3
"""A model of a small corpus misses many entities, so its probabilities are raised to this power."""


class SoftCorpus(NamedTuple):
    sentences: Sentences
    tags: Tags
    weights: Array
    """This float32 (tokens, labels) says how well each tag suits each token."""

    @staticmethod
    def of_teacher(sentences: Sentences, labelled: Labelled, tag_set: TagSet) -> "SoftCorpus":
        weights = np.zeros((len(sentences.tokens), len(tag_set)), np.float32)
        weights[:, [tag_set.names.index(name) for name in labelled.tags.names]] = labelled.marginals
        return SoftCorpus(sentences, _own_copy(labelled.tags, tag_set), weights)

    @staticmethod
    def of_gold(corpus: Corpus, tag_set: TagSet) -> "SoftCorpus":
        tags = _own_copy(corpus.tags, tag_set)
        return SoftCorpus(corpus.sentences, tags, gold_weights(tags))

    @staticmethod
    def concat(parts: "list[SoftCorpus]") -> "SoftCorpus":
        if len(parts) == 1:
            return parts[0]
        sentences, tags, weights = map(list, zip(*parts, strict=True))
        return SoftCorpus(Sentences.concat(sentences), Tags.concat(tags), np.concatenate(weights))

    def teach(self, student: Estimator, dev: Corpus | None = None) -> None:
        corpus = Corpus.of(self.sentences, self.tags)
        if not isinstance(student, CRF):  # An HMM counts the best tags.
            student.fit(corpus, dev=dev)
            return
        columns = [self.tags.names.index(name) for name in corpus.tags.names]
        student.fit(corpus, dev=dev, tag_weights=self.weights[:, columns])

    def as_labelled_by(self, model: Tagger) -> "SoftCorpus":
        tag_set = TagSet(tuple(self.tags.names), has_spans=True)
        return SoftCorpus.of_teacher(self.sentences, label(model, self.sentences), tag_set)

    def fill_in(self, other: "SoftCorpus", types: set[str]) -> None:
        """Take the other's labels of some types where these have O. Its entities that cross ours are left out."""
        ids = self.tags.ids
        spans = Spans.of(other.tags)
        spans = spans.take(np.isin(spans.types, list(types))[spans.type_ids])
        taken = offsets_of(ids != OUTSIDE)
        crossing = spans.take(taken[spans.starts] != taken[spans.ends])
        is_free = ids == OUTSIDE
        is_free[ranges(crossing.starts, crossing.ends)[0]] = False

        free, columns = np.flatnonzero(is_free), _columns(self.tags, types)
        offered = other.weights[np.ix_(free, columns)]
        rest = np.maximum(other.weights[free].sum(axis=1) - offered.sum(axis=1), 0)
        self.weights[np.ix_(free, columns)] = self.weights[free, OUTSIDE, None] * offered
        self.weights[free, OUTSIDE] *= rest
        added = free[np.isin(other.tags.ids[free], columns)]
        ids[added] = other.tags.ids[added]

    def allow(self, other: "SoftCorpus", types: set[str]) -> None:
        """Give full weight to these types wherever the other is sure of them, so that the student decides."""
        columns = _columns(self.tags, types)
        self.weights[:, columns] = np.where(other.weights[:, columns] > _SURE, 1, self.weights[:, columns])


def gold_in_teachers_terms(teacher: Tagger, corpus: Corpus) -> Corpus:
    """Return the corpus under the column, and in the spelling, that suit the teacher."""
    try:
        return gold_layer(corpus, teacher.tag_set)
    except InputError:
        if teacher.finds_spans and corpus.tag_set.has_spans:  # Its types are all new.
            return corpus
        raise


def mix_teacher(
    teacher: Tagger, sentences: Sentences, labelled: Labelled, golds: list[Corpus], helper: CRF
) -> SoftCorpus:
    """Return the teacher's labels mixed with the gold corpora. `helper` is trained here, on each of those."""
    tag_set = teacher.tag_set.including(name for gold in golds for name in gold.tags.names)
    taught = SoftCorpus.of_teacher(sentences, labelled, tag_set)
    if isinstance(teacher, Transformer):  # Fine-tuning leaves it too sure of itself, by as much as calibration says.
        taught.weights[:] **= min(teacher.trained.calibration.slope, 1)
    if not golds:
        return taught
    by_types: dict[tuple[str, ...], list[SoftCorpus]] = {}
    for gold in golds:
        by_types.setdefault(tuple(gold.tag_set.types), []).append(SoftCorpus.of_gold(gold, tag_set))
    parts = [SoftCorpus.concat(alike) for alike in by_types.values()]
    if tag_set.has_spans:
        _complete(teacher, taught, parts, [*map(set, by_types)], helper)
    return with_gold(parts, taught)


def with_gold(parts: list[SoftCorpus], taught: SoftCorpus) -> SoftCorpus:
    """Return the teacher's sentences after the gold ones, which are repeated if they are few."""
    gold_tokens = sum(len(part.weights) for part in parts)
    copies = int(np.clip(round(_GOLD_RATIO * len(taught.weights) / gold_tokens), 1, _MOST_COPIES))
    return SoftCorpus.concat([*parts * copies, taught])


def _complete(teacher: Tagger, taught: SoftCorpus, golds: list[SoftCorpus], types: list[set[str]], helper: CRF) -> None:
    """Fill in the types that each source lacks. `types` are those that each of `golds` labels."""
    known = set(teacher.tag_set.types)
    for gold, own in zip(golds, types, strict=True):
        if lacking := known - own:
            log.info("The teacher fills in the types that a gold corpus lacks: %s.", format_names(sorted(lacking), 30))
            gold.fill_in(gold.as_labelled_by(teacher), lacking)
    for gold, own in zip(golds, types, strict=True):
        if own <= known and isinstance(teacher, Transformer) and np.all(teacher.knows_sentences(gold.sentences)):
            continue  # The teacher has learned this corpus better than the helper could.
        if new := own - known:
            log.info(
                "A model of a gold corpus fills in the types that the teacher lacks: %s.", format_names(sorted(new), 30)
            )
        gold.teach(helper)
        second = taught.as_labelled_by(helper)
        taught.fill_in(second, new)
        taught.weights[:, _columns(taught.tags, new)] **= SOFTENING
        taught.allow(second, own)
        for other, others_types in zip(golds, types, strict=True):
            if lacking := new - others_types:
                other.fill_in(other.as_labelled_by(helper), lacking)
        known |= new


def _own_copy(tags: Tags, tag_set: TagSet) -> Tags:
    return Tags(list(tag_set.names), tags.numbered_as(tag_set.names).ids.copy(), tags.offsets)


def _columns(tags: Tags, types: set[str]) -> Array:
    return np.flatnonzero([name[2:] in types for name in tags.names])
