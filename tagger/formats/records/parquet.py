"""Parquet files."""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from typing import IO, TYPE_CHECKING, Any

from tagger.data import render
from tagger.formats.base.editor import Editor
from tagger.formats.base.fields import RowPassage, spell_column
from tagger.formats.base.format import Format, RowBatch, Tagged, Writer
from tagger.formats.base.listing import (
    Heading,
    Listing,
    arrow_numbers,
    collect_columns,
    entity_columns,
    scored_spans,
    sentences_of,
    titles,
    value_columns,
)
from tagger.formats.base.source import Source
from tagger.formats.base.token_table import TokenTable
from tagger.formats.records.arrow import EDIT_SIZE, arrow_errors, check_nesting, rows_of_batches, validated
from tagger.formats.records.corpora import parse_arrow
from tagger.runtime.files import check_unpacked_size
from tagger.values.mentions import Mentions, Values

if TYPE_CHECKING:
    import pyarrow as pa
    import pyarrow.parquet as pq

_READ_SIZE = 1 << 20  # bytes
# Rows are read a limited number at a time, since a file may state sizes that are far too small.
_MOST_ROWS = 2048
_MOST_EDITED_ROWS = 1 << 14
_ROW_GROUP_SIZE = 1 << 22  # bytes
_OWN_TYPES = {
    "source": "large_string",
    **dict.fromkeys(["row", "start", "end"], "int64"),
    **dict.fromkeys(["text", "name", "label"], "large_string"),
    **dict.fromkeys(["probability", "confidence"], "float64"),
    **{"value": "large_string", "number": "float64", "currency": "large_string"},
}
"""These are the columns of an output without rows."""


def _open(source: Source) -> "pq.ParquetFile":
    import pyarrow.parquet as pq

    file = pq.ParquetFile(source.binary(), buffer_size=1 << 20, pre_buffer=False)
    check_nesting(file.schema_arrow)
    return file


def _read_corpus(source: Source) -> TokenTable:
    with arrow_errors(source, "Parquet"):
        file = _open(source)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        chunks = [group.column(i) for group in groups for i in range(group.num_columns)]
        # A run of one value is stored once, and yet each takes at least an offset of four bytes in memory.
        size = sum(max(chunk.total_uncompressed_size, 4 * chunk.num_values) for chunk in chunks)
        check_unpacked_size(size, source.path, source.name)
        table = file.read()
        table.validate(full=True)
    return parse_arrow(table, source.name, "Parquet", source.options, source.path)


def _read_rows(source: Source) -> Iterator[RowBatch]:
    with arrow_errors(source, "Parquet"):
        file = _open(source)
        row_count = min(_rows_in(file, _READ_SIZE), _MOST_ROWS)
        yield from rows_of_batches(file.iter_batches(row_count, use_threads=False), source)


def _rows_in(file: "pq.ParquetFile", size: int) -> int:
    """Return about how many of a file's rows take `size` bytes."""
    whole = sum(file.metadata.row_group(group).total_byte_size for group in range(file.num_row_groups))
    return max(1, size * file.metadata.num_rows // max(whole, 1))


def _open_reader(source: Source) -> tuple["pa.Schema", Iterator["pa.RecordBatch"]]:
    with arrow_errors(source, "Parquet"):
        file = _open(source)
    row_count = min(_rows_in(file, EDIT_SIZE), _MOST_EDITED_ROWS)
    # Each row group has its own categories, so no batch may span two.
    groups = (file.iter_batches(row_count, [group], use_threads=False) for group in range(file.num_row_groups))
    return file.schema_arrow, validated(chain.from_iterable(groups), source, "Parquet")


def _editor(source: Source) -> Editor[Any]:
    import pyarrow.parquet as pq

    from tagger.formats.columnar.editor import ColumnarEditor

    with arrow_errors(source, "Parquet"):
        metadata = _open(source).metadata
    codec = metadata.row_group(0).column(0).compression if metadata.num_row_groups and metadata.num_columns else ""
    compression = codec if codec in ("ZSTD", "GZIP", "BROTLI") else "SNAPPY"
    open_writer = partial(pq.ParquetWriter, compression=compression, use_compliant_nested_type=False)
    return ColumnarEditor(_open_reader, open_writer)


def _render(tagged: Tagged) -> Listing:
    from pyarrow.compute import take

    passage, prediction, _ = tagged
    sentences = sentences_of(scored_spans(prediction), passage)
    own = {"source": render.choose([passage.source], sentences * 0).to_arrow(), **entity_columns(passage, prediction)}
    if not isinstance(passage, RowPassage):
        return Listing.of(passage, own, {})
    rows = arrow_numbers(passage.field_rows[sentences])
    columns = passage.fields.as_arrow().items()
    return Listing.of(passage, own, {name: take(cells, rows, memory_pool=_memory_pool()) for name, cells in columns})


def _add_values(listing: Listing, mentions: Mentions, values: Values) -> Listing:
    return listing.with_columns(value_columns(values))


def _memory_pool() -> "pa.MemoryPool":
    """Return the system's pool, since Arrow's own keeps tens of megabytes for each thread."""
    import pyarrow as pa

    return pa.system_memory_pool()


def _write(listings: Iterator[Listing], stream: IO[bytes], several: bool) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq

    found, listings = collect_columns(listings, several)
    found = found or {Heading(name): {pa.type_for_alias(kind)} for name, kind in _OWN_TYPES.items()}
    types = {heading: _common_type(kinds) for heading, kinds in found.items()}
    schema = pa.schema(zip(titles(list(types)), types.values(), strict=True))
    held: list[pa.RecordBatch] = []
    size = 0
    with pq.ParquetWriter(stream, schema, memory_pool=_memory_pool()) as writer:
        for listing in listings:
            count = len(listing.columns[Heading("start")])
            columns = [_as_type(listing.columns.get(heading), kind, count) for heading, kind in types.items()]
            held.append(pa.RecordBatch.from_arrays(columns, schema=schema))
            size += held[-1].nbytes
            if size > _ROW_GROUP_SIZE:
                writer.write_table(pa.Table.from_batches(held))
                held = []
                size = 0
        if held:
            writer.write_table(pa.Table.from_batches(held))


def _common_type(kinds: "set[pa.DataType]") -> "pa.DataType":
    """Return a column's type. Where records or sources disagree, it is text, unless all have numbers."""
    import pyarrow as pa

    kinds = kinds - {pa.null()} or kinds
    if kinds == {pa.int64(), pa.float64()}:
        return pa.float64()
    return next(iter(kinds)) if len(kinds) == 1 else pa.large_string()


def _as_type(cells: "pa.Array | None", kind: "pa.DataType", count: int) -> "pa.Array":
    import pyarrow as pa

    if cells is None or cells.null_count == count:
        return pa.nulls(count, kind)
    if cells.type == kind:
        return cells
    return spell_column(cells).to_arrow() if pa.types.is_nested(cells.type) else cells.cast(kind)


FORMAT = Format(
    (".parquet",),
    read_corpus=_read_corpus,
    read_rows=_read_rows,
    editor=_editor,
    writer=Writer(_render, add_values=_add_values, write=_write, is_binary=True),
)
