"""The inner tags that models work with, and which may follow which.

A role is a label plus something that the neighbouring labels settle, such as being an entity's last token. So a valid
sequence of labels has exactly one sequence of roles, and an invalid one has none.
"""

from enum import IntEnum

import numpy as np

from tagger.data.arrays import Array
from tagger.data.tag_set import OUTSIDE, TagSet
from tagger.data.tags import UNLABELLED, Tags
from tagger.lattice import Transitions
from tagger.runtime.errors import InputError
from tagger.runtime.lazy import lazy

MOST_ROLES = 4096


class Encoding(IntEnum):
    """How finely span labels are divided. Other labels are always their own roles."""

    PLAIN = 0
    BIOES = 1
    """B and I are also told by whether they end their entity: BIOES."""
    NEIGHBOURS = 2
    """O is also told by the type of the entity that comes next or, failing that, of the one that came before."""


class StateSpace:
    def __init__(self, tag_set: TagSet, detail: Encoding = Encoding.PLAIN) -> None:
        self.tag_set = tag_set
        self.detail = detail if tag_set.has_spans else Encoding.PLAIN
        labels, types = tag_set.names, range(len(tag_set.types))
        # Each role is (label, mark, type): the type of the entity that the token is in, or before, or after.
        roles = [(label, "", 0) for label in range(len(labels))]
        if self.detail >= Encoding.BIOES:
            beside = [(0, mark, kind) for mark in "><" for kind in types if self.detail == Encoding.NEIGHBOURS]
            label_for = {"B": TagSet.begin, "S": TagSet.begin, "I": TagSet.inside, "E": TagSet.inside}
            inside = [(label_for[mark](kind), mark, kind) for kind in types for mark in "BSIE"]
            roles = [(0, "O", 0), *beside, *inside]
        if len(roles) > MOST_ROLES:
            raise InputError(f"{len(types):,} entity types are more than this model can hold")
        self.label_of, self._marks, self.type_of = (np.array(column) for column in zip(*roles, strict=True))
        self.names = [
            f"{mark} {labels[TagSet.begin(kind) if mark in ('<', '>') else label]}" for label, mark, kind in roles
        ]
        self.families = TagSet.type_of(self.label_of) + 1 if tag_set.has_spans else self.label_of
        """(roles,): the roles of one entity type are a family, as are those of O."""

    def __len__(self) -> int:
        """The number of roles, which is also the role of a sentence's edge."""
        return len(self.names)

    def of(self, tags: Tags) -> Array:
        """Each token's role, or UNLABELLED. An unlabelled neighbour is taken for O in settling a role."""
        if self.detail == Encoding.PLAIN:
            return tags.ids
        labels, types = tags.ids, len(self.tag_set.types)
        before, after = neighbours(labels, tags.offsets, 0)
        first_inside = len(self) - 4 * types
        last = after != TagSet.inside(TagSet.type_of(labels))
        roles = np.where(labels > 0, first_inside + 2 * (labels - 1) + last, labels)
        if self.detail == Encoding.NEIGHBOURS:
            after_entity = np.where(before > OUTSIDE, 1 + types + TagSet.type_of(before), 0)
            beside = np.where(after > OUTSIDE, 1 + TagSet.type_of(after), after_entity)
            roles = np.where(labels == OUTSIDE, beside, roles)
        return np.where(labels == UNLABELLED, UNLABELLED, roles).astype(np.int32)

    def transitions(self, steps: Array) -> Transitions:
        """From the scores of the steps, (roles + 1, roles + 1), of which only the valid ones count."""
        return Transitions.with_edge(np.where(self.valid_steps, steps, -np.inf).astype(np.float32), self.label_of)

    @lazy
    def valid_steps(self) -> Array:
        """(roles + 1, roles + 1): whether the column's role may follow the row's. The last is the sentence's edge."""
        labels, marks, type_ids = np.append(self.label_of, 0), np.append(self._marks, "|"), np.append(self.type_of, 0)
        valid, same = np.ones((len(labels), len(labels)), bool), type_ids[:, None] == type_ids

        def left(options: str) -> Array:
            return right(options)[:, None]

        def right(options: str) -> Array:
            return np.isin(marks, list(options))

        if self.tag_set.has_spans and self.detail == Encoding.PLAIN:
            valid = ~TagSet.is_inside(labels) | (TagSet.type_of(labels[:, None]) == TagSet.type_of(labels))
        elif self.tag_set.has_spans:
            valid = np.where(left("BI"), right("IE") & same, ~right("IE"))
        if self.detail == Encoding.NEIGHBOURS:
            valid &= np.where(left(">"), right("BS") & same, ~(left("O<") & right("BS")))
            valid &= np.where(left("SE"), ~right("O<") | right("<") & same, ~right("<"))
        valid[-1, -1] = False
        return valid


def neighbours(values: Array, offsets: Array, edge: int) -> tuple[Array, Array]:
    """The value before and the value after each token's, with `edge` beyond its sentence."""
    padded = np.concatenate([np.full(1, edge, values.dtype), values, np.full(1, edge, values.dtype)])
    before, after = padded[:-1].copy(), padded[1:]
    before[offsets] = after[offsets] = edge
    return before[:-1], after[1:]
