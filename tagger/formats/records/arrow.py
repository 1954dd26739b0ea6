"""Arrow files and streams, and what Parquet shares with them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, TYPE_CHECKING, Any

from tagger.data.arrow import without_views
from tagger.data.sentences import Sentences
from tagger.formats.base.documents import document_column
from tagger.formats.base.editor import Editor
from tagger.formats.base.fields import ArrowFields, spell_column, unique_names
from tagger.formats.base.format import Format, RowBatch
from tagger.formats.base.source import Source
from tagger.formats.base.token_table import TokenTable
from tagger.formats.records.corpora import parse_arrow
from tagger.formats.records.text_column import choose_column
from tagger.formats.tables.dialect import SAMPLE_ROWS
from tagger.runtime.errors import InputError
from tagger.runtime.files import check_unpacked_size

if TYPE_CHECKING:
    import pyarrow as pa


MOST_NESTING = 32
EDIT_SIZE = 1 << 21  # bytes


@contextmanager
def arrow_errors(source: Source, layout: str) -> Iterator[None]:
    """Report whatever goes wrong in the block as a fault of the source."""
    import pyarrow as pa

    try:
        yield
    except MemoryError:  # Arrow's own is an ArrowException too.
        raise
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        cause = str(error).strip().partition("\n")[0][:200]
        raise InputError(f"this is not a whole {layout} file ({cause})", source.name) from None
    except InputError as error:
        raise error if error.source else InputError(str(error), source.name) from None


def check_nesting(schema: "pa.Schema") -> None:
    types = list(schema.types)
    for _ in range(MOST_NESTING + 1):
        types = [each.field(i).type for each in types for i in range(each.num_fields)]
    if types:
        raise InputError(f"a column is nested more deeply than the limit of {MOST_NESTING} levels")


def rows_of_batches(batches: Iterable["pa.RecordBatch"], source: Source) -> Iterator[RowBatch]:
    import pyarrow as pa

    name = None
    for batch in (without_views(batch) for batch in batches if batch.num_rows):
        columns = dict(zip(unique_names(batch.schema.names), batch.columns, strict=True))
        name = name or choose_column({name: _sample(cells) for name, cells in columns.items()}, source)
        cells = columns.pop(name)
        fields = ArrowFields(columns, batch.num_rows)
        if pa.types.is_nested(cells.type):
            sentences = Sentences.of(cells.fill_null(pa.scalar([], cells.type)))
            ids = document_column(columns)
            yield RowBatch(sentences, columns[ids].to_pylist() if ids else None, fields)
        else:
            yield RowBatch(spell_column(cells), fields=fields)


def _sample(cells: "pa.Array") -> list[Any]:
    """Return a column's first values. A number stands for any that are neither strings nor lists of them."""
    from pyarrow import types

    kind = getattr(cells.type, "value_type", cells.type)
    if kind not in ("string", "large_string"):
        return [0]
    return [[""]] if types.is_nested(cells.type) else cells[:SAMPLE_ROWS].to_pylist()


def _is_file(file: IO[bytes]) -> bool:
    """Return whether the bytes are an Arrow file rather than a stream, and go back to their start."""
    file.seek(0)
    start = file.read(6)
    file.seek(0)
    return start == b"ARROW1"


def _open_reader(source: Source) -> tuple["pa.Schema", Iterator["pa.RecordBatch"]]:
    import pyarrow as pa

    file = source.binary()
    is_file = _is_file(file)
    with arrow_errors(source, "Arrow"):
        reader = (pa.ipc.open_file if is_file else pa.ipc.open_stream)(file)
        check_nesting(reader.schema)
    batches = map(reader.get_batch, range(reader.num_record_batches)) if is_file else reader
    return reader.schema, validated(batches, source, "Arrow")


def validated(batches: Iterable["pa.RecordBatch"], source: Source, layout: str) -> Iterator["pa.RecordBatch"]:
    with arrow_errors(source, layout):
        for batch in batches:
            batch.validate(full=True)
            yield batch


def _read_corpus(source: Source) -> TokenTable:
    import pyarrow as pa

    with arrow_errors(source, "Arrow"):
        schema, batches = _open_reader(source)
        held = []
        size = 0
        for batch in batches:
            held.append(batch)
            size += batch.get_total_buffer_size()
            check_unpacked_size(size, source.path, source.name)
        table = pa.Table.from_batches(held, schema)
    return parse_arrow(table, source.name, "Arrow", source.options, source.path)


def _read_rows(source: Source) -> Iterator[RowBatch]:
    with arrow_errors(source, "Arrow"):
        yield from rows_of_batches(_open_reader(source)[1], source)


def _editor(source: Source) -> Editor[Any]:
    import pyarrow as pa

    from tagger.formats.columnar.editor import ColumnarEditor

    def open_in_slices(source: Source) -> tuple["pa.Schema", Iterator["pa.RecordBatch"]]:
        schema, batches = _open_reader(source)
        return schema, (part for batch in batches for part in _slices(batch))

    new_writer = pa.ipc.new_file if _is_file(source.binary()) else pa.ipc.new_stream
    return ColumnarEditor(
        open_in_slices, partial(new_writer, options=pa.ipc.IpcWriteOptions(emit_dictionary_deltas=True))
    )


def _slices(batch: "pa.RecordBatch") -> list["pa.RecordBatch"]:
    """Cut a batch, which may be a whole table, into batches of about EDIT_SIZE bytes."""
    step = max(1, EDIT_SIZE * batch.num_rows // max(batch.get_total_buffer_size(), 1))
    return [batch.slice(first, step) for first in range(0, max(batch.num_rows, 1), step)]


FORMAT = Format((".arrow", ".feather"), read_corpus=_read_corpus, read_rows=_read_rows, editor=_editor)
