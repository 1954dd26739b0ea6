"""Parquet and Arrow files: every string, at any depth, under the same schema. A row is a document."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tagger.data.arrays import Array, offsets_of, row_of
from tagger.data.strings import Strings
from tagger.formats.base.source import Source
from tagger.formats.records.arrow import _is_file, _open_reader, arrow_errors, check_nesting
from tagger.jobs.redacting.cells import Cells, Find
from tagger.runtime.errors import InputError

_STRINGS = (pa.string(), pa.large_string(), pa.string_view())
_MAY_HOLD_TEXT = re.compile("string|json|(?<!fixed_size_)binary")  # in a type's name; bytes of one size are ids
_ROWS = 1 << 14
Change = Callable[[str, Any, Array], Any]
"""From a column's name, its strings and their rows, to new strings."""


def redact_parquet(source: Source, stream: IO[bytes], find: Find) -> None:
    with arrow_errors(source, "Parquet"):
        file = pq.ParquetFile(source.binary())
        check_nesting(file.schema_arrow)
        with pq.ParquetWriter(stream, file.schema_arrow) as writer:
            for batch in file.iter_batches(_ROWS):
                writer.write_batch(_redacted(batch, find))


def redact_arrow(source: Source, stream: IO[bytes], find: Find) -> None:
    with arrow_errors(source, "Arrow"):
        is_file = _is_file(source.binary())
        schema, batches = _open_reader(source)
        table = pa.Table.from_batches([_redacted(batch, find) for batch in batches], schema).unify_dictionaries()
        with (pa.ipc.new_file if is_file else pa.ipc.new_stream)(stream, schema) as writer:
            writer.write_table(table)


def _redacted(batch: pa.RecordBatch, find: Find) -> pa.RecordBatch:
    def changed(change: Change) -> list[Any]:
        rows = np.arange(batch.num_rows)
        return [_changed(*column, rows, change) for column in zip(batch.schema.names, batch.columns, strict=True)]

    found = []

    def note(name: str, strings: Any, rows: Array) -> Any:
        strings.validate(full=True)
        found.append((name, Strings.from_arrow(strings.fill_null("")), rows))
        return strings

    changed(note)
    if not found:
        return batch
    headings, parts, rows = zip(*found, strict=True)
    texts, offsets = Strings.concat(list(parts)), offsets_of([*map(len, parts)])
    cells = Cells(texts, np.concatenate(rows), texts, np.zeros(len(texts), bool), row_of(offsets), headings)
    redacted = find(cells).apply_to(texts).to_arrow()
    columns: Iterator[Any] = (redacted[first:stop] for first, stop in pairwise(offsets))

    def put(name: str, strings: Any, rows: Array) -> Any:
        return pc.if_else(strings.is_null(), strings, next(columns))

    return pa.RecordBatch.from_arrays(changed(put), schema=batch.schema)


def _changed(name: str, column: Any, rows: Array, change: Change) -> Any:
    """`rows` has each value's row."""
    kind = column.type
    if kind in _STRINGS:
        return change(name, column.cast(pa.large_string()), rows).cast(kind)
    if pa.types.is_dictionary(kind) and kind.value_type in _STRINGS:
        return _changed(name, column.dictionary_decode(), rows, change).dictionary_encode().cast(kind)
    if pa.types.is_struct(kind) and kind.num_fields:
        fields = [_changed(field.name, column.field(i), rows, change) for i, field in enumerate(kind)]
        return pa.StructArray.from_arrays(fields, fields=list(kind), mask=column.is_null())
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        offsets = offsets_of(column.value_lengths().fill_null(0).to_numpy())
        values = _changed(name, column.flatten(), rows[row_of(offsets)], change)
        return type(column).from_arrays(pa.array(offsets, column.offsets.type), values, kind, mask=column.is_null())
    if _MAY_HOLD_TEXT.search(str(kind)):
        raise InputError(f"column {name!r} may hold text, and its type ({kind}) cannot be redacted; drop or convert it")
    return column
