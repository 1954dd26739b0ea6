"""This module computes accuracy, precision, recall and F1."""

from typing import NamedTuple

import numpy as np

from tagger.corpus.matching import Comparison
from tagger.data.spans import Spans
from tagger.data.tag_set import OUTSIDE, TagSet
from tagger.data.tags import UNLABELLED, Tags


class Scores(NamedTuple):
    precision: float
    recall: float
    f1: float
    gold: int
    """This is the support: how many there are to find."""
    predicted: int

    @staticmethod
    def of(correct: int, gold: int, predicted: int) -> "Scores":
        """Return precision (correct / predicted), recall (correct / gold), and F1, their harmonic mean."""
        correct, gold, predicted = int(correct), int(gold), int(predicted)
        f1 = 2 * correct / max(gold + predicted, 1)
        return Scores(correct / max(predicted, 1), correct / max(gold, 1), f1, gold, predicted)


def accuracy(gold: Tags, predicted: Tags, types: list[str] | None) -> float:
    """Return the share of the labelled tokens that have the right tag."""
    gold, predicted = only_types(gold, types), only_types(predicted, types)
    labelled = gold.ids != UNLABELLED
    return float((predicted.numbered_as(gold.names).ids == gold.ids)[labelled].mean())


def only_types(tags: Tags, types: list[str] | None) -> Tags:
    """Return the tags with O for the entities of other types. None keeps them all."""
    if types is None:
        return tags
    names = TagSet.of_types(types).names
    ids = np.where(tags.ids == UNLABELLED, UNLABELLED, np.maximum(tags.numbered_as(names).ids, OUTSIDE))
    return Tags(list(names), ids, tags.offsets)


def counted_scores(comparison: Comparison) -> tuple[Scores, dict[str, Scores]]:
    """Return the scores overall and by tag, for tags that are not spans, which seqeval would misread."""
    counts = comparison.by_type()
    by_type = {name: Scores.of(*row) for name, row in zip(comparison.types, counts.tolist(), strict=True) if any(row)}
    return Scores.of(*counts.sum(axis=0)), by_type


def seqeval_scores(comparison: Comparison) -> tuple[Scores, dict[str, Scores]]:
    """Return the scores overall and by type, from one call of seqeval."""
    from seqeval.metrics.sequence_labeling import precision_recall_fscore_support

    sides = comparison.gold.spans, comparison.predicted.spans
    type_ids = np.union1d(*(spans.type_ids for spans in sides))
    if not len(type_ids):
        return Scores.of(0, 0, 0), {}
    precision, recall, f1, gold = precision_recall_fscore_support(*_for_seqeval(*sides), zero_division=0)
    predicted = np.bincount(sides[1].type_ids, minlength=len(comparison.types))[type_ids]
    rows = zip(*(column.tolist() for column in (type_ids, precision, recall, f1, gold, predicted)), strict=True)
    by_type = {comparison.types[type_id]: Scores(*scores) for type_id, *scores in rows}
    # The micro average follows from the figures by type. Asking seqeval for it would read all the tags again.
    return Scores.of(np.rint(recall * gold).sum(), gold.sum(), predicted.sum()), by_type


def _for_seqeval(gold: Spans, predicted: Spans) -> list[list[list[str]]]:
    """Return each side as one sentence of valid IOB2, without the tokens that are O in both.

    Types go by number, in their own order, so that seqeval has no odd name to misread.
    """
    names = np.array(TagSet.of_types(f"{type_id:06}" for type_id in range(len(gold.types))).names, object)
    offsets = np.array([0, max(spans.ends.max(initial=0) for spans in (gold, predicted))])
    ids = np.stack([spans.to_tags(offsets).ids for spans in (gold, predicted)])
    return [[row] for row in names[ids[:, ids.any(axis=0)]].tolist()]
