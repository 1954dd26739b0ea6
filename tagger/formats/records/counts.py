"""A CSV of each name and type, with how often it occurs in each document."""

from collections.abc import Iterator
from typing import IO, NamedTuple

import numpy as np

from tagger.data import render
from tagger.data.arrays import Array, row_of, run_offsets
from tagger.data.keys import distinct
from tagger.data.strings import Strings
from tagger.formats.base.format import Format, Tagged, Writer
from tagger.formats.base.listing import Heading, Listing, collect_columns, sentences_of
from tagger.formats.base.numbers import format_integers
from tagger.formats.base.places import format_places
from tagger.formats.records.csv_cells import add_value_cells, cells_of_fields, csv_quoted, header_line, joined_cells

_KEY = [Heading("document"), Heading("name"), Heading("label")]
_BEFORE_COUNT = [Heading("file"), *_KEY]


class _Counts(NamedTuple):
    """Each row is a line of the output, held as the cells before its count and those after it."""

    documents: Array
    keys: Array
    """Fingerprints of the document, the name and the label."""
    counts: Array
    before: Strings
    after: Strings

    def take(self, rows: slice | Array) -> "_Counts":
        return _Counts(
            self.documents[rows], self.keys[rows], self.counts[rows], self.before.take(rows), self.after.take(rows)
        )

    def lines(self) -> bytes:
        """Return the lines, with the commonest name first in each document."""
        ranked = self.take(np.lexsort((-self.counts, row_of(run_offsets(self.documents)))))
        return render.to_bytes(ranked.before, ",", format_integers(ranked.counts), ranked.after, "\r\n")


def _merged(parts: list[_Counts]) -> _Counts:
    documents, keys, counts, before, after = map(list, zip(*parts, strict=True))
    whole = _Counts(
        np.concatenate(documents),
        np.concatenate(keys),
        np.concatenate(counts),
        Strings.concat(before),
        Strings.concat(after),
    )
    numbers, firsts = distinct(whole.keys)
    return whole.take(firsts)._replace(counts=np.bincount(numbers, whole.counts).astype(np.int64))


def _render(tagged: Tagged) -> Listing:
    """Return a row for each mention."""
    passage, prediction, marks = tagged
    spans = prediction.spans
    assert spans is not None
    sentences = sentences_of(spans, passage)
    own = {
        "file": csv_quoted(format_places(passage)).take(sentences),
        "document": format_integers(np.zeros(len(sentences)) if marks is None else marks.numbers[sentences]),
        "name": csv_quoted(passage.names(spans.starts, spans.ends)),
        "label": csv_quoted(Strings.from_list(spans.types)).take(spans.type_ids),
    }
    return Listing.of(passage, own, cells_of_fields(passage, sentences))


def _write(listings: Iterator[Listing], stream: IO[bytes], several: bool) -> None:
    headings, listings = collect_columns(listings, several)
    after_count = [Heading("value"), Heading("currency"), *(heading for heading in headings if heading.is_field)]
    stream.write(header_line([*_BEFORE_COUNT, Heading("count"), *after_count]))
    held: list[_Counts] = []  # These are of the last document, which may go on.
    for listing in listings:
        documents = listing.columns[Heading("document")].keys()
        if not len(documents):
            continue
        before = joined_cells(listing, _BEFORE_COUNT)
        after = render.join(",", joined_cells(listing, after_count))
        held.append(_Counts(documents, joined_cells(listing, _KEY).keys(), np.ones_like(documents), before, after))
        has_doubled = sum(len(part.keys) for part in held) >= 2 * len(held[0].keys)
        if has_doubled or documents[-1] != held[0].documents[0]:
            whole = _merged(held)
            last = run_offsets(whole.documents)[-2]
            stream.write(whole.take(slice(last)).lines())
            held = [whole.take(slice(last, None))]
    if held:
        stream.write(_merged(held).lines())


FORMAT = Format((".csv",), writer=Writer(_render, add_values=add_value_cells, write=_write, needs_spans=True))
