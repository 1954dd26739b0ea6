"""Spans that are to be replaced, before those that overlap are joined."""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from tagger.data.arrays import Array, batches, offsets_of, ranges, row_of
from tagger.data.strings import Strings
from tagger.formats.base.editor import FieldBatch

_BATCH, _OVERLAP, _NEAR = 1 << 20, 8192, 2048  # bytes


class Reason(IntEnum):
    """Why a span goes. Where several find the same span, the last of these gives its type."""

    MENTION = 0
    """It was found elsewhere in its document."""
    SCRIPT = 1
    MODEL = 2
    SHAPE = 3
    """It is written as a phone, card or bank number is, though no check confirms it."""
    CONTEXT = 4
    """A word such as "call" stands near a number."""
    PATTERN = 5
    """A built-in rule matches."""
    LABEL = 6
    COLUMN = 7
    """Most values in its column are of this type."""
    HEADING = 8
    RULE = 9
    """One of the user's rules matches."""


class Candidates(NamedTuple):
    """These are arrays of (spans,). The spans count bytes, may overlap, and are in no order."""

    starts: Array
    ends: Array
    type_ids: Array
    reasons: Array
    spreads: Array
    """Whether its other mentions in the document go too."""

    @staticmethod
    def of(
        starts: Array, ends: Array, type_ids: Array | int, reasons: Array | int, spreads: Array | bool
    ) -> "Candidates":
        """Return candidates for which a single value stands for all."""
        numbers = np.empty((4, len(starts)), np.int64)
        numbers[0], numbers[1], numbers[2], numbers[3] = starts, ends, type_ids, reasons
        return Candidates._make([*numbers, np.full(len(starts), spreads, bool)])

    @staticmethod
    def of_rows(rows: list[tuple[int, int, int, int, bool]]) -> "Candidates":
        return Candidates.of(*np.array(rows, np.int64).reshape(-1, 5).T)

    @staticmethod
    def concat(*parts: "Candidates") -> "Candidates":
        return Candidates._make(map(np.concatenate, zip(_NONE, *parts, strict=True)))

    def take(self, which: slice | Array) -> "Candidates":
        return Candidates._make(column[which] for column in self)

    def texts(self, data: Array) -> Strings:
        return Strings(data, self.starts, self.ends)

    def repeated(self, originals: Strings, copies: Strings, numbers: Array) -> "Candidates":
        """Return the candidates in `originals` for each of `copies`, of which text i is original `numbers[i]`."""
        ordered = self.take(np.argsort(self.starts, kind="stable"))
        firsts, stops = (np.searchsorted(ordered.starts, edges) for edges in (originals.starts, originals.ends))
        places, offsets = ranges(firsts[numbers], stops[numbers])
        shifts = (copies.starts - originals.starts[numbers])[row_of(offsets)]
        found = ordered.take(places)
        return found._replace(starts=found.starts + shifts, ends=found.ends + shifts)

    def merged(self) -> "Candidates":
        """Return the spans in order, with those that overlap as one, which has the longest one's type and reason."""
        spans = self.take(np.argsort(self.starts, kind="stable"))
        if not len(spans.starts):
            return spans
        reach = np.maximum.accumulate(spans.ends)
        opens = np.append(True, spans.starts[1:] >= reach[:-1])
        lasts = np.append(np.flatnonzero(opens)[1:], len(opens)) - 1
        by_rank = np.lexsort((spans.reasons, spans.ends - spans.starts, np.cumsum(opens)))
        return spans.take(by_rank[lasts])._replace(starts=spans.starts[opens], ends=reach[lasts])


_NONE = Candidates.of_rows([])


def take_fields(batch: FieldBatch, fields: Array) -> FieldBatch:
    kinds, documents, columns = batch.kinds[fields], batch.documents[fields], batch.columns[fields]
    return FieldBatch(batch.texts.take(fields), kinds, documents, columns, batch.names)


def rows_at(texts: Strings, places: Array) -> Array:
    """Return which of the texts, which are in order, holds each of these bytes."""
    return np.searchsorted(texts.starts, places, "right") - 1


def in_context(texts: Strings, starts: Array, ends: Array, before: int, after: int) -> Iterator[tuple[str, str, str]]:
    """Yield each span between up to `before` and `after` bytes of the text that holds it."""
    rows = np.searchsorted(texts.ends, starts, "right")
    firsts, stops = np.maximum(starts - before, texts.starts[rows]), np.minimum(ends + after, texts.ends[rows])
    view = texts.data.data
    for first, start, end, stop in np.array([firsts, starts, ends, stops]).T.tolist():
        yield (
            str(view[first:start], "utf-8", "ignore"),
            str(view[start:end], "utf-8"),
            str(view[end:stop], "utf-8", "ignore"),
        )


def in_batches(texts: Strings) -> Iterator[Strings]:
    """Yield about a megabyte at a time. A long text's parts overlap, so what one cuts in two is whole in another."""
    for rows in batches(offsets_of(texts.ends - texts.starts), _BATCH):
        some = texts.take(rows)
        is_long = some.ends - some.starts > 2 * _BATCH
        yield some.take(~is_long)
        for start, end in zip(some.starts[is_long].tolist(), some.ends[is_long].tolist(), strict=True):
            for at in range(start, end, _BATCH):
                first = start if at == start else _space_from(texts.data, at, end)
                stop = _space_from(texts.data, at + _BATCH + _OVERLAP, end)
                yield Strings(texts.data, np.array([first]), np.array([stop]))


def _space_from(data: Array, at: int, end: int) -> int:
    """Return the place of the next whitespace or, if none is near, of the start of a character."""
    near = data[at : min(at + _NEAR, end)]
    places = np.flatnonzero(near <= ord(" "))
    places = places if len(places) else np.flatnonzero(near & 0xC0 != 0x80)
    return at + int(places[0]) if at + _NEAR < end else end
