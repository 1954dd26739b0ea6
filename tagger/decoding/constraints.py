"""This module turns the tags that the caller pins or limits into a mask on the lattice."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array
from tagger.data.tag_set import OUTSIDE, TagSet
from tagger.data.tags import Tags
from tagger.lattice import Lattice, Transitions
from tagger.lattice.structure import nodes_at
from tagger.runtime.errors import InputError
from tagger.runtime.jit import kernel

Pins = Sequence[Mapping[int, str | Iterable[str]] | None]
"""Each sentence has None, or a mapping from a token's index to its tag or to the tags that it may have."""


class Constraints(NamedTuple):
    tokens: Array
    """(constrained tokens,). These are positions in the batch."""
    allowed: Array
    """(constrained tokens, labels). This says which labels each may have."""
    opened: Array
    """These tokens need every tag as a candidate: the constrained ones, and any that may precede a pinned I- tag."""

    @staticmethod
    def of(pins: Pins, offsets: Array, tag_set: TagSet, first_sentence: int) -> "Constraints":
        """Check the caller's pins. `first_sentence` numbers the sentences in messages."""
        labels = tag_set.names
        place = {label: i for i, label in enumerate(labels)}
        is_inside = TagSet.is_inside(np.arange(len(labels))) & tag_set.has_spans
        rows: dict[int, Array] = {}
        opened: set[int] = set()
        for i, sentence_pins in enumerate(pins):
            where, length = f"sentence {first_sentence + i + 1}", offsets[i + 1] - offsets[i]
            if not isinstance(sentence_pins, Mapping | None):
                raise InputError(f"the constraints of {where} must be None or a dict such as {{0: {labels[-1]!r}}}")
            for index, tags in (sentence_pins or {}).items():
                if not isinstance(index, int | np.integer) or not -length <= index < length:
                    raise InputError(f"{where} has {length} tokens, so there is none at index {index!r}")
                row, token = np.zeros(len(labels), bool), offsets[i] + index % length
                for tag in tags if isinstance(tags, Iterable) and not isinstance(tags, str) else [tags]:
                    if tag not in place:
                        raise InputError(f"{where} is constrained to {tag!r}, which is not one of the model's labels")
                    row[place[tag]] = True
                rows[token] = row & rows.get(token, True)
                opened |= {token, token - 1} if token > offsets[i] and row[is_inside].any() else {token}
        allowed = np.array(list(rows.values()), bool).reshape(len(rows), len(labels))
        return Constraints(np.array(list(rows), np.int64), allowed, np.array(sorted(opened), np.int64))

    @staticmethod
    def of_matches(pins: Tags, tag_set: TagSet) -> "Constraints":
        """Return the constraints that hold the matches of rules in place. `pins` are O where no rule matched.

        A match of a type that `tag_set` lacks is held to O, and the token after a match cannot continue an entity.
        """
        is_pinned = pins.ids != OUTSIDE
        is_held = is_pinned.copy()
        is_held[1:] |= is_pinned[:-1]
        is_opened = is_held.copy()
        is_opened[:-1] |= is_pinned[1:]
        tokens = is_held.nonzero()[0]
        labels = np.maximum(pins.numbered_as(tag_set.names).ids[tokens], OUTSIDE)
        allowed = _allowed_by_pin(len(tag_set))[np.where(is_pinned[tokens], labels, -1)]
        return Constraints(tokens, allowed, is_opened.nonzero()[0])

    def apply(self, lattice: Lattice, transitions: Transitions) -> Lattice:
        """Return a copy of the lattice in which the nodes that break the constraints are ruled out."""
        masked = Lattice(*lattice[:-1], lattice.emissions.copy())
        _rule_out(self.tokens, self.allowed, transitions.labels, masked)
        return masked


@cache
def _allowed_by_pin(label_count: int) -> Array:
    """Return (labels + 1, labels): what a pin to each label allows, and last what may follow a match."""
    return np.vstack([np.eye(label_count, dtype=bool), ~TagSet.is_inside(np.arange(label_count))])


@kernel
def _rule_out(tokens: Array, allowed: Array, labels: Array, lattice: Lattice) -> None:
    """`allowed` is (tokens, labels), and `labels` is (states,)."""
    for i in range(len(tokens)):
        for node in nodes_at(lattice, tokens[i]):
            if not allowed[i, labels[lattice.states[node]]]:
                lattice.emissions[node] = -np.inf
