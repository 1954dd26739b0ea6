import datetime
import decimal
import io
import json
import re
import uuid
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tagger import InputError
from tagger.data.strings import Strings
from tagger.formats.base.editor import FieldKind
from tagger.formats.base.edits import Edits
from tagger.formats.base.fields import INSIDE
from tagger.formats.base.source import ReadOptions, Source
from tagger.formats.registry import format_named

SECRET = re.compile(rb"Mira|Ivo|4155550123|1990-01-02")


def saved(table, format, rows=None):
    file = io.BytesIO()
    if format == "parquet":
        pq.write_table(table, file, row_group_size=rows)
    else:
        with (pa.ipc.new_file if format == "arrow" else pa.ipc.new_stream)(file, table.schema) as writer:
            writer.write_table(table, rows)
    return file.getvalue()


def loaded(data, format):
    readers = {"parquet": pq.ParquetFile, "arrow": pa.ipc.open_file, "stream": pa.ipc.open_stream}
    reader = readers[format](io.BytesIO(data))
    return reader.read() if format == "parquet" else reader.read_all()


def source_of(data):
    return Source("a", Path(__file__), io.BytesIO(data), ReadOptions())


def structure(editor, data):
    nouns = defaultdict(bytes)
    for batch in editor.read(source_of(data)):
        for noun, part in batch.structure.items():
            nouns[noun] += part
    return nouns


def edited(table, format, rows=None, first_document=-1):
    """Return the table with each secret replaced, after checking that its structure is the same."""

    def with_edits(batch):
        found = []
        for field, (start, end) in enumerate(zip(batch.texts.starts, batch.texts.ends, strict=True)):
            for match in SECRET.finditer(batch.texts.data.tobytes(), start, end):
                if batch.documents[field] >= first_document:
                    found.append((*match.span(), "7" if batch.kinds[field] == FieldKind.NUMBER else "[X]"))
        starts, ends = (np.array([edit[side] for edit in found], int) for side in (0, 1))
        return batch, Edits(starts, ends, Strings.from_list(edit[2] for edit in found))

    data = saved(table, format, rows)
    editor = format_named(format.replace("stream", "arrow")).editor(source_of(data))
    editor.write(map(with_edits, editor.read(source_of(data))), source_of(data), output := io.BytesIO())
    assert structure(editor, output.getvalue()) == structure(editor, data)
    assert not SECRET.search(output.getvalue())
    return loaded(output.getvalue(), format)


def nested(name, phone):
    point = pa.struct([(name, pa.string()), ("n", pa.int64())])
    return {
        name: pa.array([f"To {name}.", None, ""]),
        "view": pa.array([name, None, "x"], pa.string_view()),
        "list": pa.array([[name, None], None, []], pa.large_list(pa.string())),
        "list_view": pa.array([[name], None, ["x", name]], pa.list_view(pa.string())),
        "pair": pa.array([[name, "x"], ["y", None], ["z", name]], pa.list_(pa.string(), 2)),
        "structs": pa.array([[{name: name, "n": phone}, None], [], None], pa.list_(point)),
        "map": pa.array([[(name, "x")], None, [("a", name), ("b", None)]], pa.map_(pa.string(), pa.string())),
        "phone": pa.array([phone, None, 1]),
        "float": pa.array([phone, 0.5, float("inf")]),
        "decimal": pa.array([decimal.Decimal(phone), None, 1], pa.decimal128(12)),
        "id": pa.array([uuid.UUID(int=2**127).bytes, None, None], pa.uuid()),
        "other": pa.array([True, None, False]),
        "nothing": pa.nulls(3),
    }


@pytest.mark.parametrize("format", ["parquet", "arrow", "stream"])
@pytest.mark.parametrize("rows", [None, 1])
def test_values_and_names_are_edited_at_any_depth(format, rows):
    unwritable = ["list_view"] if format == "parquet" else []  # Older releases of Arrow cannot put it in Parquet.
    before = pa.table(nested("Mira", 4155550123)).drop_columns(unwritable)
    after = pa.table(nested("[X]", 7)).drop_columns(unwritable)
    assert edited(before, format, rows).equals(loaded(saved(after, format), format))


@given(st.lists(st.none() | st.lists(st.none() | st.sampled_from(["Mira", "", "é Mira", "a"]))), st.integers(1, 4))
def test_any_lists_come_back_with_only_their_edits(lists, rows):
    table = edited(pa.table({"a": pa.array(lists, pa.list_(pa.string()))}), "arrow", rows)
    assert json.dumps(table["a"].to_pylist()) == json.dumps(lists).replace("Mira", "[X]")


@pytest.mark.parametrize("format", ["parquet", "arrow"])
def test_categories_keep_their_order_and_stay_apart(format):
    levels = pd.Categorical(["high", "Mira", None], ["low", "Ivo", "Mira", "high"], ordered=True)
    column = edited(pa.Table.from_pandas(pd.DataFrame({"a": levels})), format, 2).to_pandas()["a"]
    assert (list(column.cat.categories), list(column.cat.codes)) == (["low", "[X]", "[X]_2", "high"], [3, 2, -1])
    assert column.cat.ordered


def test_a_category_goes_if_only_its_row_shows_it_to_be_a_name():
    table = pa.table({"a": pa.array(["x", "Mira"]).dictionary_encode()})
    assert edited(table, "parquet", 1, first_document=1)["a"].to_pylist() == ["x", "[X]"]


def test_pandas_finds_its_renamed_columns():
    frame = pd.DataFrame({"Mira": [1], "Ivo": [2]}, index=pd.Index(["Mira"], name="By Mira"))
    frame.attrs = {"author": "Mira"}
    frame.to_parquet(file := io.BytesIO())
    frame = edited(pq.read_table(file), "parquet").to_pandas()
    assert (frame.to_dict(), frame.index.name) == ({"[X]": {"[X]": 1}, "[X]_2": {"[X]": 2}}, "By [X]")


def test_metadata_is_edited():
    field = pa.field("a", pa.int8(), metadata={"note": "Ask Mira"})
    metadata = {"Mira": "Ivo", "json": '{"by":  "Mir\\u0061", "n": 4155550123}'}
    schema = edited(pa.table([[1]], pa.schema([field], metadata)), "parquet").schema
    assert schema.metadata == {b"[X]": b"[X]", b"json": b'{"by":  "[X]", "n": 7}'}
    assert schema.field("a").metadata == {b"note": b"Ask [X]"}


def test_a_date_becomes_null():
    born = datetime.datetime(1990, 1, 2, 3)
    table = edited(pa.table({"a": [born, born.replace(year=2000)], "b": [born.date(), None]}), "parquet")
    assert table.to_pydict() == {"a": [None, born.replace(year=2000)], "b": [None, None]}


def test_runs_are_edited_and_bytes_under_a_null_go():
    _, offsets, data = pa.array(["Mira", "x"]).buffers()
    hidden = pa.StringArray.from_buffers(2, offsets, data, pa.py_buffer(b"\2"))
    table = edited(pa.table({"a": hidden, "b": pc.run_end_encode(pa.array(["Mira"] * 2))}), "arrow")
    assert table.to_pydict() == {"a": [None, "x"], "b": ["[X]"] * 2}


def test_a_map_s_key_names_its_item():
    data = saved(pa.table({"a": pa.array([[("surname", "Baker")]], pa.map_(pa.string(), pa.string()))}), "arrow")
    _, batch = format_named("arrow").editor(source_of(data)).read(source_of(data))
    assert batch.texts.to_list() == ["surname", "Baker"]
    assert [batch.names[i] for i in batch.columns] == ["", f"a{INSIDE}surname"]


@pytest.mark.parametrize(
    "table",
    [
        pa.table({"a": pa.array([b"Mira"], pa.binary(4))}),
        pa.table({"a": pa.array(['"Mira"'], pa.json_())}),
        pa.table({"a": pa.array([b"Mira"], pa.binary_view())}),
        pa.table({"a": pa.DictionaryArray.from_arrays([0], pa.array([[4155550123]]))}),
        pa.table({"a": [1]}, metadata={"a": b"\xffMira"}),
    ],
)
def test_what_cannot_be_searched_is_refused(table):
    with pytest.raises(InputError, match=r"cannot be (redacted|searched)"):
        edited(table, "arrow")
