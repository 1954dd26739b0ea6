"""A sentence a record, with lists of tokens and of tags: JSON, Parquet and Arrow."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tagger.corpus.corpus import format_names
from tagger.corpus.origin import Origin
from tagger.data.arrays import Array, offsets_of
from tagger.data.sentences import Sentences
from tagger.data.strings import Strings
from tagger.formats.base.columns import (
    TAG_NAME,
    TOKEN_NAME,
    Column,
    find_column,
    name_integers,
    tag_columns,
    token_column,
)
from tagger.formats.base.documents import DocumentIds
from tagger.formats.base.token_table import TokenTable
from tagger.runtime.errors import InputError
from tagger.runtime.files import read_text

if TYPE_CHECKING:
    import pyarrow as pa

TagNames = Callable[[str, str | None], dict[int, str] | None]
"""The names behind the integers of a column, given the column that the user chose."""


class Lists(NamedTuple):
    """A field with a list in each record. Integers are spelled out, and a null is an empty string."""

    cells: Strings
    lengths: Array
    integers: bool


def lists_in_json(records: list[dict[str, Any]], lines: Array, source: str) -> dict[str, Lists]:
    """The fields that hold lists of plain values."""
    firsts: dict[str, Any] = {}
    for record in records[:100]:
        firsts |= {key: value[0] for key, value in record.items() if isinstance(value, list) and value}
    fields = {}
    for key in (key for key, first in firsts.items() if not isinstance(first, dict | list | float)):
        rows = [row if isinstance(row := record.get(key), list) else [] for record in records]
        try:
            flat = Sentences.of(rows)
            integers = False
        except InputError:
            integers = all(isinstance(value, int | None) for row in rows for value in row)
            flat = Sentences.of([_spelled(row, source, line) for row, line in zip(rows, lines.tolist(), strict=True)])
        fields[key] = Lists(flat.tokens, np.diff(flat.offsets), integers)
    return fields


def _spelled(row: list[Any], source: str, line: int) -> list[str]:
    cells = ["" if value is None else str(value) for value in row]
    if not {dict, list}.isdisjoint(map(type, row)) or re.search("[\ud800-\udfff]", "".join(cells)):
        raise InputError("a list holds something other than whole strings, numbers and nulls", source, line)
    return cells


def lists_in_arrow(table: "pa.Table") -> dict[str, Lists]:
    import pyarrow as pa
    import pyarrow.compute as pc

    fields = {}
    for name, column in zip(table.column_names, table.columns, strict=True):
        if isinstance(column.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType):
            item = column.type.value_type
            item = item.value_type if pa.types.is_dictionary(item) else item
            if (integers := pa.types.is_integer(item)) or item in (pa.string(), pa.large_string(), pa.string_view()):
                cells = pc.list_flatten(column).cast(pa.large_string()).fill_null("").combine_chunks()
                lengths = pc.list_value_length(column).fill_null(0).to_numpy()
                fields[name] = Lists(Strings.from_arrow(cells), lengths, integers)
    return fields


def class_labels(features: dict[str, Any], column: str) -> dict[int, str] | None:
    """The names of the one ClassLabel in a column, from the features of a data set as JSON."""
    found = _class_names(features.get(column))
    return dict(enumerate(map(str, found[0]))) if len(found) == 1 else None


def _class_names(feature: Any) -> list[list[Any]]:
    if isinstance(feature, dict) and isinstance(feature.get("names"), list):
        return [feature["names"]]
    inner = feature.values() if isinstance(feature, dict) else feature if isinstance(feature, list) else ()
    return [names for each in inner for names in _class_names(each)]


def read_label_file(path: Path) -> dict[int, str]:
    """A label.json: names with their numbers, numbers with their names, or a list."""
    text = read_text(path)
    try:
        labels = json.loads(text)
        pairs = enumerate(labels) if isinstance(labels, list) else labels.items()
        return dict((value, str(key)) if isinstance(value, int) else (int(key), str(value)) for key, value in pairs)
    except (ValueError, AttributeError, RecursionError):
        raise InputError('expected the number of each tag, such as {"O": 0, "B-PER": 1}', path) from None


def parse_lists(
    fields: dict[str, Lists],
    lines: Array,
    origin: Origin,
    names_of: TagNames,
    texts: Strings | None,
    tokens: str | int | None,
    tags: str | int | None,
    document_ids: list[Any] | None,
) -> TokenTable:
    """`tokens` and `tags` are the columns that the user named."""
    columns = [Column(name, field.cells.take, len(field.cells)) for name, field in fields.items() if len(field.cells)]
    if not columns:
        raise InputError("found no field with a list of tokens, nor text with character spans", origin.name)
    words = token_column(columns, tokens, tags, origin.name)
    lengths = fields[words.name].lengths
    for column in list(columns):
        field = fields[column.name]
        is_tags = TAG_NAME.fullmatch(column.name) or column.name == tags
        for i in np.flatnonzero(field.lengths != lengths)[:1]:
            if is_tags or (len(columns) == 2 and TOKEN_NAME.fullmatch(words.name)):
                found = f"{format_names([words.name])} has {lengths[i]} items"
                raise origin.error(f"{found} but {format_names([column.name])} has {field.lengths[i]}", lines[i])
            columns.remove(column)
    origin.note("records without tokens, left out", lines[lengths == 0])
    lines = np.repeat(lines, lengths)
    chosen = None if tags is None else find_column(columns, tags, origin.name).name
    for column in columns:
        if fields[column.name].integers and column is not words:
            name_integers(column, names_of(column.name, chosen), origin, lines, is_chosen=column.name == chosen)
    kept = np.flatnonzero(lengths)
    texts = None if texts is None else texts.take(kept)
    layers = tag_columns(columns, words) or [column for column in columns if column.unnamed_ids]
    documents = None if document_ids is None else DocumentIds().number(document_ids)[kept]
    offsets = offsets_of(lengths[kept])
    return TokenTable(origin, columns, offsets, lines, words, layers, texts, may_be_blank=True, documents=documents)
