"""Gold and predicted spans side by side. A token with a part of speech counts as a span of length one."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array, offsets_of, ranges
from tagger.data.spans import Spans
from tagger.data.tag_set import TagSet
from tagger.data.tags import UNLABELLED, Tags
from tagger.runtime.lazy import lazy


class CaseOutcome(IntEnum):
    correct = 0
    missed = 1
    spurious = 2
    wrong_type = 3
    wrong_boundary = 4


class ConfusionCell(NamedTuple):
    """In a cell of the confusion table, a side is None where it has no span with the other's bounds."""

    outcome: str
    gold: str | None
    predicted: str | None


def spans_of(tags: Tags, tag_set: TagSet) -> Spans:
    """Return the entities that IOB2 tags spell or, where the tags are not spans, each labelled token."""
    return Spans.of(tags) if tag_set.has_spans else token_spans(tags)


def token_spans(tags: Tags) -> Spans:
    """Return each labelled token as a span, with its tag for a type."""
    starts = np.flatnonzero(tags.ids != UNLABELLED)
    return Spans(tags.names, starts, starts + 1, tags.ids[starts])


@dataclass(eq=False)
class Side:
    """One side of a comparison holds the gold or the predicted spans, and what is known of each."""

    spans: Spans
    seen: Array | None = None
    """This says whether the model met each span's words in training."""
    confidences: Array | None = None

    def take(self, which: Array) -> "Side":
        seen, confidences = (None if values is None else values[which] for values in (self.seen, self.confidences))
        return Side(self.spans.take(which), seen, confidences)

    def moved(self, starts: Array, ends: Array) -> "Side":
        """Return the same spans between new bounds, less those that have nothing left."""
        return Side(self.spans._replace(starts=starts, ends=ends), self.seen, self.confidences).take(starts < ends)

    def labelled(self, unlabelled: Array) -> "Side":
        """Cut each span at the first token that has no gold tag, since nothing there is right or wrong."""
        if not unlabelled.any():
            return self
        return self.moved(self.spans.starts, _ends_before_gaps(self.spans, unlabelled))

    def of_types(self, types: list[str] | None) -> "Side":
        """Return the spans of these types, or all for None."""
        if types is None:
            return self
        return self.take(np.array([name in types for name in self.spans.types], bool)[self.spans.type_ids])

    def typed_as(self, types: list[str]) -> "Side":
        kinds = Tags(self.spans.types, self.spans.type_ids, np.zeros(1)).numbered_as(types).ids
        return Side(self.spans._replace(types=types, type_ids=kinds), self.seen, self.confidences)


class Comparison:
    """Spans that overlap, directly or through others, form one case, and each case has one outcome."""

    def __init__(self, gold: Side, predicted: Side, offsets: Array) -> None:
        self.types = sorted({*gold.spans.types, *predicted.spans.types})
        self.gold = gold.typed_as(self.types)
        self.predicted = predicted.typed_as(self.types)
        self.offsets = offsets
        ours, theirs = self.gold.spans, self.predicted.spans

        depth = np.zeros(offsets[-1] + 1, np.int8)  # the running sum is how many spans straddle the gap before a token
        for spans in (ours, theirs):
            depth[spans.starts + 1] += 1
            depth[spans.ends] -= 1
        opens = np.zeros(len(depth), bool)
        opens[ours.starts] = opens[theirs.starts] = True
        opens &= np.cumsum(depth, dtype=np.int8) == 0
        case_at = np.cumsum(opens) - 1
        self.gold_cases, self.predicted_cases = case_at[ours.starts], case_at[theirs.starts]

        self.outcomes = np.zeros(case_at[-1] + 1, np.int8)
        self.outcomes[self.gold_cases] = CaseOutcome.missed
        overlaps = self.outcomes[self.predicted_cases] == CaseOutcome.missed
        self.outcomes[self.predicted_cases] = np.where(overlaps, CaseOutcome.wrong_boundary, CaseOutcome.spurious)
        self._pairs = same_bounds(ours, theirs)
        same_type = ours.type_ids[self._pairs[0]] == theirs.type_ids[self._pairs[1]]
        self.outcomes[self.gold_cases[self._pairs[0]]] = np.where(
            same_type, CaseOutcome.correct, CaseOutcome.wrong_type
        )

    @staticmethod
    def on_tokens(gold: Side, predicted: Side, gold_tags: Tags) -> "Comparison":
        """Compare spans of the same tokens, leaving out those without a gold tag."""
        if (gold_tags.ids == UNLABELLED).any():
            predicted = _as_far_as_labelled(predicted, gold.spans, gold_tags)
        return Comparison(gold, predicted, gold_tags.offsets)

    @lazy
    def found(self) -> Array:
        """Return whether each gold span was predicted."""
        return self.outcomes[self.gold_cases] == CaseOutcome.correct

    @lazy
    def right(self) -> Array:
        """Return whether each predicted span is a gold one."""
        return self.outcomes[self.predicted_cases] == CaseOutcome.correct

    def bounds(self) -> tuple[Array, Array]:
        """Return where each case starts and ends."""
        starts = np.full(len(self.outcomes), self.offsets[-1])
        ends = np.zeros(len(self.outcomes), np.int64)
        for side, cases in ((self.gold, self.gold_cases), (self.predicted, self.predicted_cases)):
            np.minimum.at(starts, cases, side.spans.starts)
            np.maximum.at(ends, cases, side.spans.ends)
        return starts, ends

    def counts(self, gold_groups: Array, predicted_groups: Array, groups: int) -> Array:
        """Count the correct, gold and predicted spans of each group, as (groups, 3)."""
        members = gold_groups[self.found], gold_groups, predicted_groups
        return np.stack([np.bincount(group, minlength=groups) for group in members], axis=1)

    def by_type(self) -> Array:
        return self.counts(self.gold.spans.type_ids, self.predicted.spans.type_ids, len(self.types))

    def by_sentence(self) -> Array:
        gold, predicted = (
            np.searchsorted(self.offsets, side.spans.starts, "right") - 1 for side in (self.gold, self.predicted)
        )
        return self.counts(gold, predicted, len(self.offsets) - 1)

    def confusion(self) -> dict[ConfusionCell, int]:
        """Count the spans in each cell of the confusion table. Cells with none are left out."""
        ours, theirs = self._pairs
        gold, predicted = self.gold.spans.type_ids, self.predicted.spans.type_ids
        names = [*self.types, None]
        none = len(self.types)
        twins = np.full(len(gold), none)
        twins[ours] = predicted[theirs]
        shape = len(CaseOutcome), len(names), len(names)
        of_gold = np.ravel_multi_index((self.outcomes[self.gold_cases], gold, twins), shape)
        of_predicted = np.ravel_multi_index((self.outcomes[self.predicted_cases], none, predicted), shape)
        cells, counts = np.unique(np.concatenate([of_gold, np.delete(of_predicted, theirs)]), return_counts=True)
        rows = np.stack([*np.unravel_index(cells, shape), counts], axis=1).tolist()
        return {
            ConfusionCell(CaseOutcome(outcome).name, names[row], names[column]): count
            for outcome, row, column, count in rows
        }


def _as_far_as_labelled(predicted: Side, gold: Spans, gold_tags: Tags) -> Side:
    """Cut the predictions for comparison with gold spans, which stop at the first unlabelled token.

    On both sides a span counts if its first token is labelled, so long and short ones are sampled alike. A prediction
    is cut where the gold span would be, unless a later tag shows it to be wrong.
    """
    spans = predicted.spans
    unlabelled = np.append(gold_tags.ids == UNLABELLED, False)
    inside_names = [f"I-{name}" for name in spans.types]
    inside_kinds = np.append(gold_tags.numbered_as(inside_names).ids, -1)  # the type that each token goes on with
    inside_kinds[gold.starts] = -1  # a part of speech may be spelled like I-PER

    lengths = spans.ends - spans.starts
    tokens, _ = ranges(spans.starts + 1, spans.ends)
    contradicts = ~unlabelled[tokens] & (inside_kinds[tokens] != np.repeat(spans.type_ids, lengths - 1))
    too_long = np.diff(offsets_of(contradicts)[offsets_of(lengths - 1)]) > 0
    too_short = inside_kinds[spans.ends] == spans.type_ids

    ends = np.where(too_long | too_short, spans.ends, _ends_before_gaps(spans, unlabelled))
    # In IOB1, an I after an unlabelled token may well open its span. The gold side has no span there either.
    may_open = unlabelled[spans.starts - 1] & (inside_kinds[spans.starts] == spans.type_ids)
    return predicted.moved(spans.starts, np.where(unlabelled[spans.starts] | may_open, spans.starts, ends))


def _ends_before_gaps(spans: Spans, unlabelled: Array) -> Array:
    """Return each span's end, or its first unlabelled token."""
    gaps = np.append(np.flatnonzero(unlabelled), len(unlabelled))
    return np.minimum(spans.ends, gaps[np.searchsorted(gaps, spans.starts)])


def same_bounds(ours: Spans, theirs: Spans) -> tuple[Array, Array]:
    """Return the indices in `ours` and in `theirs` of the spans that start and end alike."""
    places = np.searchsorted(theirs.starts, ours.starts)
    starts, ends = (np.append(bounds, -1)[places] for bounds in (theirs.starts, theirs.ends))
    paired = np.flatnonzero((starts == ours.starts) & (ends == ours.ends))
    return paired, places[paired]
