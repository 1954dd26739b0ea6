"""Parquet and Arrow files as named fields, which are written back under the same types."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import count
from typing import IO, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tagger.data.arrays import Array, offsets_of
from tagger.data.strings import Strings
from tagger.formats.base.editor import FieldBatch, FieldKind
from tagger.formats.base.edits import Edits
from tagger.formats.base.source import Source
from tagger.formats.columnar.schema import changed_schema, describe_types
from tagger.formats.columnar.values import (
    Places,
    Visit,
    check_searchable,
    is_text,
    map_leaves,
    replace_values,
    spell_values,
)

_SCHEMA = -1
"""The schema's texts are listed as if they were a leaf with this number."""


class _Leaf(NamedTuple):
    """These are the fields from one array that is not nested. Leaves are numbered in the order of their visits."""

    number: int
    texts: Strings
    indices: Array
    """(fields,): each text's place in its array."""
    places: Places


@dataclass(eq=False, kw_only=True)
class ColumnBatch(FieldBatch):
    records: pa.RecordBatch | pa.Schema
    """The first batch has the schema and the categories, and each later one has some rows."""
    leaves: list[_Leaf]


class _Replacements:
    """A text that stands in many places but is stored once, as a name or a category is, gets one replacement."""

    def __init__(self) -> None:
        self.unique: dict[str, None] = {}
        """The texts that have to stay different from each other."""
        self._best: dict[str, tuple[int, str]] = {}

    def propose(self, old: str, new: str, removed: int) -> None:
        """Keep the replacement that removes the most bytes."""
        if removed > self._best.get(old, (0, ""))[0]:
            self._best[old] = removed, new

    def settled(self) -> dict[str, str]:
        replacements = {old: new for old, (_, new) in self._best.items()}
        taken = {text for text in self.unique if text not in replacements}
        copies: dict[str, Iterator[int]] = defaultdict(lambda: count(2))
        for old in [text for text in self.unique if text in replacements]:
            new = replacements[old]
            while replacements[old] in taken:
                replacements[old] = f"{new}_{next(copies[new])}"
            taken.add(replacements[old])
        return replacements


@dataclass
class ColumnarEditor:
    """Each string, whole number and date is a field, at any depth, and each row is a document.

    A category is a field once for the file, which covers those that no row has, and again in each of its rows.
    """

    open_reader: Callable[[Source], tuple[pa.Schema, Iterator[pa.RecordBatch]]]
    open_writer: Callable[[IO[bytes], pa.Schema], Any]

    def read(self, source: Source) -> Iterator[ColumnBatch]:
        schema, batches = self.open_reader(source)
        categories: dict[int, tuple[str, pa.Array]] = {}
        if _has_categories(schema):
            categories = _collect_categories(batches)
            _, batches = self.open_reader(source)
        yield _schema_fields(schema, categories)
        first_row = 0
        for records in batches:
            yield _row_fields(records, first_row, categories)
            first_row += records.num_rows

    def write(self, edited: Iterator[tuple[ColumnBatch, Edits]], source: Source, output: IO[bytes]) -> None:
        top, edits = next(edited)
        shared: dict[int, _Replacements] = defaultdict(_Replacements)
        for leaf in top.leaves:
            if leaf.places.kind == FieldKind.KEY or (leaf.number != _SCHEMA and leaf.places.kind != FieldKind.NUMBER):
                shared[leaf.number].unique |= dict.fromkeys(leaf.texts.to_list())
        stored_once = {_SCHEMA, *(leaf.number for leaf in top.leaves)}
        _changes(top, edits, stored_once, shared)
        changed: Iterable[tuple[pa.RecordBatch, dict[int, tuple[Array, Strings]]]]
        changed = ((batch.records, _changes(batch, edits, stored_once, shared)) for batch, edits in edited)
        if _has_categories(top.records):  # The last row may show that a category of the first is a name.
            changed = list(changed)
        replacements = defaultdict(dict, {number: each.settled() for number, each in shared.items()})
        schema = changed_schema(top.records, lambda text, *_: replacements[_SCHEMA].get(text, text))
        with self.open_writer(output, schema) as writer:
            for records, changes in changed:
                writer.write_batch(_edited_records(records, schema, changes, replacements))


def _has_categories(schema: pa.Schema) -> bool:
    return b"dictionary<" in describe_types(schema)


def _map_columns(records: pa.RecordBatch, schema: pa.Schema, visit: Visit, first_row: int = 0) -> list[pa.Array]:
    rows = first_row + np.arange(records.num_rows)
    return [
        map_leaves(column, field, Places.under(name, rows), visit)
        for name, column, field in zip(records.schema.names, records.columns, schema, strict=True)
    ]


def _leaf_arrays(records: pa.RecordBatch, first_row: int = 0) -> list[tuple[pa.Array, Places]]:
    leaves = []

    def note(array: pa.Array, field: pa.Field, places: Places) -> pa.Array:
        leaves.append((array, places))
        return array

    _map_columns(records, records.schema, note, first_row)
    return leaves


def _plain_categories(array: pa.DictionaryArray) -> pa.Array:
    return array.dictionary.cast(pa.large_string()) if is_text(array.type.value_type) else array.dictionary


def _collect_categories(batches: Iterator[pa.RecordBatch]) -> dict[int, tuple[str, pa.Array]]:
    """Return the name and the categories, in their order, of each leaf that is a dictionary."""
    names = {}
    dictionaries: dict[int, list[pa.Array]] = defaultdict(list)
    for records in batches:
        for number, (array, places) in enumerate(_leaf_arrays(records)):
            if isinstance(array, pa.DictionaryArray):
                names[number] = places.name
                values = _plain_categories(array)
                check_searchable(values, names[number])
                if not dictionaries[number] or not values.equals(dictionaries[number][-1]):
                    dictionaries[number].append(values)
    return {number: (names[number], pa.chunked_array(parts).unique()) for number, parts in dictionaries.items()}


def _leaf(number: int, array: pa.Array, places: Places) -> _Leaf:
    indices, texts = spell_values(array, places.name)
    kind = places.kind if is_text(array.type) else FieldKind.NUMBER
    return _Leaf(number, texts, indices, places.take(indices)._replace(kind=kind))


def _schema_fields(schema: pa.Schema, categories: dict[int, tuple[str, pa.Array]]) -> ColumnBatch:
    groups: dict[tuple[FieldKind, str], dict[str, None]] = defaultdict(dict)

    def note(text: str, kind: FieldKind, key: str) -> str:
        groups[kind, key][text] = None
        return text

    changed_schema(schema, note)
    leaves = []
    for (kind, key), texts in groups.items():
        places = Places.under(key, np.full(len(texts), -1))._replace(kind=kind)
        leaves.append(_leaf(_SCHEMA, pa.array(list(texts), pa.large_string()), places))
    for number, (name, values) in categories.items():
        leaves.append(_leaf(number, values, Places.under(name, np.full(len(values), -1))))
    sizes = np.array([len(values) for _, values in categories.values()], np.int64)
    structure = {"columns": bytes(len(schema)), "types": describe_types(schema), "categories": sizes.tobytes()}
    return _batch(schema, leaves, structure)


def _row_fields(records: pa.RecordBatch, first_row: int, categories: dict[int, tuple[str, pa.Array]]) -> ColumnBatch:
    leaves = []
    structure = {"rows": bytes(records.num_rows)}
    for number, (array, places) in enumerate(_leaf_arrays(records, first_row)):
        values = array
        if isinstance(array, pa.DictionaryArray):
            values = _plain_categories(array).take(array.indices)
            ranks = pc.index_in(values, categories[number][1]).fill_null(-1)
            structure[f"categories in column {number + 1}"] = ranks.to_numpy().tobytes()
        leaves.append(_leaf(number, values, places))
    return _batch(records, leaves, structure)


def _batch(records: pa.RecordBatch | pa.Schema, leaves: list[_Leaf], structure: dict[str, bytes]) -> ColumnBatch:
    names = {"": 0}
    columns = [np.zeros(0, np.int64)]
    for leaf in leaves:
        ids = np.array([names.setdefault(name, len(names)) for name in leaf.places.names.to_list()], np.int64)
        columns.append(ids[leaf.places.name_ids])
    kinds = np.array([leaf.places.kind for leaf in leaves], np.uint8)
    return ColumnBatch(
        Strings.concat([Strings.from_list([]), *(leaf.texts for leaf in leaves)]),
        kinds.repeat([len(leaf.texts) for leaf in leaves]),
        np.concatenate([np.zeros(0, np.int64), *(leaf.places.rows for leaf in leaves)]),
        np.concatenate(columns),
        tuple(names),
        structure,
        records=records,
        leaves=leaves,
    )


def _changes(
    batch: ColumnBatch, edits: Edits, stored_once: set[int], shared: dict[int, _Replacements]
) -> dict[int, tuple[Array, Strings]]:
    """Return the places and new texts of each leaf's changed values. Those `stored_once` go to `shared` instead."""
    fields, edit_fields = np.unique(batch.fields_at(edits.starts), return_inverse=True)
    removed = np.bincount(edit_fields, edits.ends - edits.starts, len(fields)).astype(int)
    texts = edits.apply_to(batch.texts.take(fields))
    offsets = offsets_of([len(leaf.texts) for leaf in batch.leaves])
    bounds = np.searchsorted(fields, offsets)
    changes = {}
    for i, leaf in enumerate(batch.leaves):
        part = slice(bounds[i], bounds[i + 1])
        own = fields[part] - offsets[i]
        if leaf.number not in stored_once:
            changes[leaf.number] = leaf.indices[own], texts.take(part)
            continue
        for proposal in zip(leaf.texts.take(own).to_list(), texts.take(part).to_list(), removed[part], strict=True):
            shared[leaf.number].propose(*proposal)
    return changes


def _edited_records(
    records: pa.RecordBatch,
    schema: pa.Schema,
    changes: dict[int, tuple[Array, Strings]],
    replacements: dict[int, dict[str, str]],
) -> pa.RecordBatch:
    numbers = count()

    def edited(array: pa.Array, field: pa.Field, places: Places) -> pa.Array:
        number = next(numbers)
        if not isinstance(array, pa.DictionaryArray):
            return replace_values(array, *changes[number], field.nullable)
        indices, texts = spell_values(array.dictionary, field.name)
        new = [replacements[number].get(text) for text in texts.to_list()]
        is_changed = np.array([text is not None for text in new], bool)
        new_texts = Strings.from_list(text for text in new if text is not None)
        categories = replace_values(array.dictionary, indices[is_changed], new_texts, is_nullable=False)
        return pa.DictionaryArray.from_arrays(array.indices, categories, ordered=array.type.ordered)

    return pa.RecordBatch.from_arrays(_map_columns(records, schema, edited), schema=schema)
