"""Records that hold a sentence each, as lists of tokens and of tags."""

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from tagger.corpus.corpus import format_names
from tagger.corpus.origin import Origin
from tagger.data.arrays import Array, offsets_of, row_of
from tagger.data.sentences import Sentences
from tagger.data.strings import Strings
from tagger.formats.base.columns import (
    ENTITY_NAME,
    TAG_NAME,
    TOKEN_NAME,
    Column,
    find_column,
    is_among,
    name_integers,
    tag_columns,
    token_column,
)
from tagger.formats.base.documents import DocumentIds
from tagger.formats.base.source import ReadOptions
from tagger.formats.base.token_table import TokenTable
from tagger.runtime.errors import InputError
from tagger.runtime.files import read_text

if TYPE_CHECKING:
    import pyarrow as pa


class ListColumn(NamedTuple):
    """This field has a list in each record. Integers are written as strings, and a null is an empty one."""

    cells: Strings
    lengths: Array
    integers: bool


def lists_in_json(records: list[dict[str, Any]], lines: Array, source: str) -> dict[str, ListColumn]:
    """Return the fields that hold lists of plain values."""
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
            flat = Sentences.of(
                [_as_strings(row, source, line) for row, line in zip(rows, lines.tolist(), strict=True)]
            )
        fields[key] = ListColumn(flat.tokens, np.diff(flat.offsets), integers)
    return fields


def _as_strings(row: list[Any], source: str, line: int) -> list[str]:
    cells = ["" if value is None else str(value) for value in row]
    if not {dict, list}.isdisjoint(map(type, row)) or re.search("[\ud800-\udfff]", "".join(cells)):
        raise InputError("a list holds something other than whole strings, numbers and nulls", source, line)
    return cells


def lists_in_arrow(table: "pa.Table") -> dict[str, ListColumn]:
    """Return the columns that hold lists of strings or integers."""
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
                fields[name] = ListColumn(Strings.from_arrow(cells), lengths, integers)
    return fields


def class_labels(features: dict[str, Any], column: str) -> dict[int, str] | None:
    """Return the names of the one ClassLabel in a column, given a data set's features as JSON or as its card's."""
    found = _class_names(features.get(column))
    return dict(enumerate(map(str, found[0]))) if len(found) == 1 else None


def _class_names(feature: Any) -> list[list[Any]]:
    match feature:
        case {"names": list(names)}:
            return [names]
        case {"class_label": {"names": dict(names)}}:  # as a card's YAML has them
            return [[names[number] for number in sorted(names, key=int)]]
    inner = feature.values() if isinstance(feature, dict) else feature if isinstance(feature, list) else ()
    return [names for each in inner for names in _class_names(each)]


def _read_label_file(path: Path) -> dict[int, str]:
    """Read a label.json, which holds names with their numbers, numbers with their names, or a list."""
    text = read_text(path)
    try:
        labels = json.loads(text)
        pairs = enumerate(labels) if isinstance(labels, list) else labels.items()
        return dict((value, str(key)) if isinstance(value, int) else (int(key), str(value)) for key, value in pairs)
    except (ValueError, AttributeError, RecursionError):
        raise InputError('expected the number of each tag, such as {"O": 0, "B-PER": 1}', path) from None


def parse_lists(
    fields: dict[str, ListColumn],
    lines: Array,
    origin: Origin,
    options: ReadOptions,
    texts: Strings | None,
    document_ids: list[Any] | None,
) -> TokenTable:
    """Make a table of the fields that have an item for each token. `lines` has each record's line."""
    tags = options.tag_column
    fields = _only_words(fields, lines, origin, options)
    columns = [Column.of(name, field.cells) for name, field in fields.items() if len(field.cells)]
    if not columns:
        raise InputError("found no field with a list of tokens, nor text with character spans", origin.name)
    words = token_column(columns, options.token_column, tags, origin.name)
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
            names = _integer_names(fields, column.name, chosen, options)
            name_integers(column, names, origin, lines, is_chosen=column.name == chosen)
    kept = np.flatnonzero(lengths)
    texts = None if texts is None else texts.take(kept)
    layers = tag_columns(columns, words) or [column for column in columns if column.unnamed_ids]
    documents = None if document_ids is None else DocumentIds().number(document_ids)[kept]
    offsets = offsets_of(lengths[kept])
    return TokenTable(origin, columns, offsets, lines, words, layers, texts, may_be_blank=True, documents=documents)


def _integer_names(
    fields: dict[str, ListColumn], column: str, chosen: str | None, options: ReadOptions
) -> dict[int, str] | None:
    """Return the names of a column's integers. The user's and a label.json's are for the column that would be taken."""
    integers = [name for name, field in fields.items() if field.integers]
    likely = [chosen] if chosen in integers else [*filter(ENTITY_NAME.fullmatch, integers)]
    likely = likely or [name for name in integers if name in ("tags", "labels") or len(integers) == 1]
    if options.label_names and column in likely:
        return options.label_names
    if names := class_labels(options.features or {}, column):
        return names
    file = options.label_file
    return _read_label_file(file) if file and column in likely and file.is_file() else None


def _only_words(
    fields: dict[str, ListColumn], lines: Array, origin: Origin, options: ReadOptions
) -> dict[str, ListColumn]:
    """Leave out the multiword tokens and empty nodes of Universal Dependencies, as the reader of CoNLL-U does."""
    if "upos" not in fields:
        return fields
    lengths = fields["upos"].lengths
    sentence = row_of(offsets_of(lengths))
    parallel = [name for name, field in fields.items() if np.array_equal(field.lengths, lengths)]

    def is_blank(name: str) -> Array:
        names = _integer_names(fields, name, None, options) if fields[name].integers else None
        return is_among(fields[name].cells, "_", *(str(n) for n, tag in (names or {}).items() if tag == "_"))

    # A multiword token stands before two words or more. If any _ does not, that sign means unlabelled here.
    dropped = is_blank("upos")
    words_in = np.append(np.where(dropped, -1, sentence), [-1, -1])
    if not ((words_in[1:-1] == sentence) & (words_in[2:] == sentence))[dropped].all():
        dropped[:] = False
    if "deprel" in parallel:  # in a sentence with a tree, every word has a relation
        unattached = is_blank("deprel")
        dropped = np.where(np.isin(sentence, sentence[~unattached]), unattached, dropped)
    if not dropped.any():
        return fields
    origin.note("multiword tokens and empty nodes, left out", lines[sentence[dropped]])
    kept = np.bincount(sentence[~dropped], minlength=len(lengths))
    return fields | {n: fields[n]._replace(cells=fields[n].cells.take(~dropped), lengths=kept) for n in parallel}
