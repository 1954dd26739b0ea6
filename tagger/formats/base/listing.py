"""Outputs that are tables, with a row for each entity."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tagger.data import render
from tagger.data.arrays import Array, row_of
from tagger.data.prediction import Prediction
from tagger.data.spans import Spans
from tagger.formats.base.fields import RowPassage, unique_names, with_nulls
from tagger.runtime.spool import held
from tagger.text import Passage
from tagger.values.mentions import Values

if TYPE_CHECKING:
    import pyarrow as pa


class Heading(NamedTuple):
    name: str
    is_field: bool = False


class Listing(NamedTuple):
    """A listing holds some rows of the output, by column."""

    columns: dict[Heading, Any]
    is_fixed: bool
    """This is true if the rest of the source has the same columns."""
    optional: tuple[Heading, ...] = ()
    """The table has these columns only if other rows need them."""

    @staticmethod
    def of(passage: Passage, own: dict[str, Any], fields: dict[str, Any]) -> "Listing":
        columns = {Heading(name): cells for name, cells in own.items()}
        columns |= {Heading(name, is_field=True): cells for name, cells in fields.items()}
        has_fixed_fields = not isinstance(passage, RowPassage) or passage.fields.are_fixed
        return Listing(columns, has_fixed_fields and not passage.is_part)

    def with_columns(self, own: dict[str, Any]) -> "Listing":
        """Return the listing with more columns of our own, which stand before the fields."""
        columns = self.columns | {Heading(name): cells for name, cells in own.items()}
        return self._replace(columns=dict(sorted(columns.items(), key=lambda item: item[0].is_field)))


def collect_columns(listings: Iterator[Listing], several: bool) -> tuple[dict[Heading, set[Any]], Iterator[Listing]]:
    """Return every column with the Arrow types that it takes, and the listings again.

    A table names its columns first. So where a later record or source may bring more, the rows wait in a file.
    """
    if (first := next(listings, None)) is None:
        return {}, listings
    types: dict[Heading, set[Any]] = {}

    def noted(listing: Listing) -> Listing:
        for heading, cells in listing.columns.items():
            if heading not in listing.optional:
                types.setdefault(heading, set()).add(getattr(cells, "type", None))
        return listing

    noted(first)
    if several or not first.is_fixed:
        listings = held(map(noted, listings))
        listings = chain(list(islice(listings, 1)), listings)  # All have been noted once one comes out.
    return dict(sorted(types.items(), key=lambda item: item[0].is_field)), chain([first], listings)


def titles(headings: list[Heading]) -> list[str]:
    """Return the columns' names. A field that is named as one of our own, such as `label`, is `fields.label`."""
    own = {name for name, is_field in headings if not is_field}
    return unique_names([f"fields.{name}" if is_field and name in own else name for name, is_field in headings])


def scored_spans(prediction: Prediction) -> Spans:
    """Return the spans that have probabilities: the entities or, where tags are not spans, every token."""
    if prediction.spans is not None:
        return prediction.spans
    places = np.arange(len(prediction.tags.ids))
    return Spans(prediction.tags.names, places, places + 1, prediction.tags.ids)


def sentences_of(spans: Spans, passage: Passage) -> Array:
    return row_of(passage.sentences.offsets)[spans.starts]


def entity_columns(passage: Passage, prediction: Prediction) -> "dict[str, pa.Array]":
    import pyarrow as pa

    spans = scored_spans(prediction)
    starts, ends = passage.bounds(spans.starts, spans.ends)
    rows = None if passage.rows is None else arrow_numbers(passage.rows[sentences_of(spans, passage)])
    return {
        "row": pa.nulls(len(starts), pa.int64()) if rows is None else rows,
        "start": arrow_numbers(starts),
        "end": arrow_numbers(ends),
        "text": passage.texts(spans.starts, spans.ends).to_arrow(),
        "name": passage.names(spans.starts, spans.ends).to_arrow(),
        "label": render.choose(spans.types, spans.type_ids).to_arrow(),
        "probability": arrow_numbers(prediction.probabilities),
        "confidence": arrow_numbers(prediction.confidences),
        **({} if passage.pages is None else {"page": arrow_numbers(passage.pages[spans.starts])}),
    }


def value_columns(values: Values) -> "dict[str, pa.Array]":
    """Return the values as text, since a column has one type, and again as floats where they are numbers."""
    has_value, has_currency = (column.ends > column.starts for column in (values.texts, values.currencies))
    has_number = has_value & values.are_numbers
    numbers = np.zeros(len(has_number))
    numbers[has_number] = [*map(float, values.texts.take(has_number).to_list())]
    return {
        "value": with_nulls(values.texts.to_arrow(), has_value),
        "number": with_nulls(arrow_numbers(numbers), has_number),
        "currency": with_nulls(values.currencies.to_arrow(), has_currency),
    }


def arrow_numbers(values: Array) -> "pa.Array":
    """Convert to Arrow's int64 or float64. `pyarrow.array` would import pandas, which is slower than most tagging."""
    import pyarrow as pa

    values = np.ascontiguousarray(values, np.float64 if values.dtype.kind == "f" else np.int64)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(values)])
