"""This module represents entities as runs of tokens."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array, ranges
from tagger.data.tag_set import TagSet
from tagger.data.tags import Tags
from tagger.runtime.jit import kernel


class Spans(NamedTuple):
    """Span i covers the flat tokens `starts[i]:ends[i]` and has the type `types[type_ids[i]]`. They are in order."""

    types: list[str]
    starts: Array
    ends: Array
    type_ids: Array

    @staticmethod
    def of(tags: Tags) -> "Spans":
        """Return the spans of valid IOB2 tags. An unlabelled token ends a span."""
        types, opened_types, inside = _tag_tables(tuple(tags.names))
        room = len(tags.ids)
        starts, ends, type_ids = np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room, np.int32)
        count = _find_spans(np.ascontiguousarray(tags.ids, np.int32), opened_types, inside, starts, ends, type_ids)
        return Spans(list(types), starts[:count].copy(), ends[:count].copy(), type_ids[:count].copy())

    def to_tags(self, offsets: Array) -> Tags:
        """Return the spans as IOB2 tags. They must not overlap."""
        return Tags(list(TagSet.of_types(self.types).names), self.labels(offsets[-1]), offsets)

    def labels(self, token_count: int) -> Array:
        """Return each token's label in the tag set of `types`, as int32 (tokens,). The spans must not overlap."""
        labels = np.zeros(token_count, np.int32)
        if len(self.starts):
            labels[ranges(self.starts, self.ends)[0]] = TagSet.inside(self.type_ids).repeat(self.ends - self.starts)
            labels[self.starts] -= 1  # Each B comes just before its I.
        return labels

    def take(self, which: slice | Array) -> "Spans":
        return Spans(self.types, self.starts[which], self.ends[which], self.type_ids[which])


@lru_cache(64)
def _tag_tables(names: tuple[str, ...]) -> tuple[list[str], Array, Array]:
    """Return the types, the type id that each tag opens or -1, and whether each tag continues a span.

    Both tables have a last entry for an unlabelled token.
    """
    types = TagSet.of_iob2(names).types
    place = {name: i for i, name in enumerate(types)}
    opened_types = np.array([*(place[name[2:]] if name[:2] == "B-" else -1 for name in names), -1], np.int32)
    return types, opened_types, np.array([*(name[:2] == "I-" for name in names), False])


@kernel
def _find_spans(ids: Array, opened_types: Array, inside: Array, starts: Array, ends: Array, type_ids: Array) -> int:
    count = 0
    for token in range(len(ids)):
        if opened_types[ids[token]] >= 0:
            end = token + 1
            while end < len(ids) and inside[ids[end]]:
                end += 1
            starts[count], ends[count], type_ids[count] = token, end, opened_types[ids[token]]
            count += 1
    return count
