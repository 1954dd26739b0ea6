"""This module turns the tags that the caller pins or limits into a mask on the lattice."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array, ranges, row_of
from tagger.data.tag_set import OUTSIDE, TagSet
from tagger.data.tags import Tags
from tagger.lattice import Lattice, Transitions
from tagger.runtime.errors import InputError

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
        is_pinned = np.append(pins.ids != OUTSIDE, False)
        pinned = np.flatnonzero(is_pinned)
        following = pinned[~is_pinned[pinned + 1] & (pinned + 1 < len(pins.ids))] + 1
        labels = np.arange(len(tag_set))
        own = np.maximum(pins.numbered_as(tag_set.names).ids[pinned], OUTSIDE)
        allowed = np.vstack([own[:, None] == labels, np.tile(~TagSet.is_inside(labels), (len(following), 1))])
        tokens = np.concatenate([pinned, following])
        return Constraints(tokens, allowed, np.union1d(tokens, np.maximum(pinned - 1, 0)))

    def apply(self, lattice: Lattice, transitions: Transitions) -> Lattice:
        """Return a copy of the lattice in which the nodes that break the constraints are ruled out."""
        nodes, offsets = ranges(lattice.node_offsets[self.tokens], lattice.node_offsets[self.tokens + 1])
        scores = lattice.emissions.copy()
        scores[nodes[~self.allowed[row_of(offsets), transitions.labels[lattice.states[nodes]]]]] = -np.inf
        return lattice._replace(emissions=scores)
