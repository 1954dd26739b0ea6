"""This module defines the states of a chain model, and the transitions that are allowed between them.

A state is a label split by what its neighbours settle, such as whether it ends an entity. So a valid sequence of labels
has exactly one sequence of states, and an invalid one has none.
"""

from enum import IntEnum

import numpy as np

from tagger.data.arrays import Array
from tagger.data.tag_set import OUTSIDE, TagSet
from tagger.data.tags import UNLABELLED, Tags
from tagger.lattice import Transitions
from tagger.runtime.errors import InputError
from tagger.runtime.lazy import lazy

MOST_STATES = 4096


class Encoding(IntEnum):
    """An encoding says how span labels are split into states. Other labels are never split."""

    PLAIN = 0
    """Each label is one state."""
    BIOES = 1
    """B and I are split by whether they end their entity."""
    NEIGHBOURS = 2
    """O is also split, by the type of the entity that comes next or, failing that, of the one just before."""


class StateSpace:
    """This numbers the states of a tag set under an encoding. O's states come first."""

    def __init__(self, tag_set: TagSet, encoding: Encoding = Encoding.PLAIN) -> None:
        self.tag_set = tag_set
        self.encoding = encoding if tag_set.has_spans else Encoding.PLAIN
        labels, types = tag_set.names, range(len(tag_set.types))
        # Each state is (label, mark, type): the type of the entity that the token is in, or before, or after.
        states = [(label, "", 0) for label in range(len(labels))]
        if self.encoding >= Encoding.BIOES:
            beside = [(0, mark, type_id) for mark in "><" for type_id in types if self.encoding == Encoding.NEIGHBOURS]
            label_for = {"B": TagSet.begin, "S": TagSet.begin, "I": TagSet.inside, "E": TagSet.inside}
            inside = [(label_for[mark](type_id), mark, type_id) for type_id in types for mark in "BSIE"]
            states = [(0, "O", 0), *beside, *inside]
        if len(states) > MOST_STATES:
            raise InputError(f"{len(types):,} entity types are more than this model can hold")
        self.label_of, self._marks, self.type_of = (np.array(column) for column in zip(*states, strict=True))
        self.names = [
            f"{mark} {labels[TagSet.begin(type_id) if mark in ('<', '>') else label]}"
            for label, mark, type_id in states
        ]
        self.coarse_tags = TagSet.type_of(self.label_of) + 1 if tag_set.has_spans else self.label_of
        """(states,). A coarse tag is 0 for O and else 1 + the type id. Without spans it is the label."""

    def __len__(self) -> int:
        """Return the number of states, which is also the number that stands for a sentence's boundary."""
        return len(self.names)

    def of(self, tags: Tags) -> Array:
        """Return each token's state, or UNLABELLED, as (tokens,). An unlabelled neighbour counts as O."""
        if self.encoding == Encoding.PLAIN:
            return tags.ids
        labels, types = tags.ids, len(self.tag_set.types)
        before, after = neighbours(labels, tags.offsets, 0)
        first_inside = len(self) - 4 * types
        last = after != TagSet.inside(TagSet.type_of(labels))
        states = np.where(labels > 0, first_inside + 2 * (labels - 1) + last, labels)
        if self.encoding == Encoding.NEIGHBOURS:
            after_entity = np.where(before > OUTSIDE, 1 + types + TagSet.type_of(before), 0)
            beside = np.where(after > OUTSIDE, 1 + TagSet.type_of(after), after_entity)
            states = np.where(labels == OUTSIDE, beside, states)
        return np.where(labels == UNLABELLED, UNLABELLED, states).astype(np.int32)

    def transitions(self, transition_weights: Array) -> Transitions:
        """Return the allowed transitions with these weights, (states + 1, states + 1), the last being the boundary."""
        table = np.where(self.allowed_transitions, transition_weights, -np.inf)
        return Transitions.from_table(table.astype(np.float32), self.label_of)

    @lazy
    def allowed_transitions(self) -> Array:
        """Return whether a column's state may follow a row's, as (states + 1, states + 1). The last is the boundary."""
        labels, marks, type_ids = np.append(self.label_of, 0), np.append(self._marks, "|"), np.append(self.type_of, 0)
        valid, same = np.ones((len(labels), len(labels)), bool), type_ids[:, None] == type_ids

        def left(options: str) -> Array:
            return right(options)[:, None]

        def right(options: str) -> Array:
            return np.isin(marks, list(options))

        if self.tag_set.has_spans and self.encoding == Encoding.PLAIN:
            valid = ~TagSet.is_inside(labels) | (TagSet.type_of(labels[:, None]) == TagSet.type_of(labels))
        elif self.tag_set.has_spans:
            valid = np.where(left("BI"), right("IE") & same, ~right("IE"))
        if self.encoding == Encoding.NEIGHBOURS:
            valid &= np.where(left(">"), right("BS") & same, ~(left("O<") & right("BS")))
            valid &= np.where(left("SE"), ~right("O<") | right("<") & same, ~right("<"))
        valid[-1, -1] = False
        return valid


def neighbours(values: Array, offsets: Array, boundary: int) -> tuple[Array, Array]:
    """Return the value before and the value after each of `values`, (tokens,), with `boundary` beyond a sentence."""
    padded = np.concatenate([np.full(1, boundary, values.dtype), values, np.full(1, boundary, values.dtype)])
    before, after = padded[:-1].copy(), padded[1:]
    before[offsets] = after[offsets] = boundary
    return before[:-1], after[1:]
