"""The other columns of a table, which come along with its texts into the output."""

import json
import re
from abc import ABC, abstractmethod
from base64 import b64encode
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from tagger.data import render
from tagger.data.arrays import Array
from tagger.data.strings import Strings
from tagger.text import Passage

if TYPE_CHECKING:
    import pyarrow as pa

INSIDE = "\x1f"
"""This parts the two keys in a nested value's name. A full stop would not do, since a key may hold one."""
_ID = re.compile(r"\d.|@")


class Fields(ABC):
    """The other columns of some rows stay as they were read, until an output asks for them."""

    are_fixed: ClassVar[bool] = True
    """Whether all the source's rows have the same columns, of the same types."""

    @abstractmethod
    def take(self, rows: slice) -> "Fields": ...

    @abstractmethod
    def as_json(self) -> Strings:
        """Return a JSON object for each row."""

    @abstractmethod
    def as_text(self) -> dict[str, Strings]:
        """Return each column as text, in which a missing value is empty."""

    @abstractmethod
    def as_arrow(self) -> "dict[str, pa.Array]": ...


@dataclass(eq=False, kw_only=True)
class RowPassage(Passage):
    fields: Fields
    first_row: int
    """The number in the source of the first row of `fields`."""

    @property
    def field_rows(self) -> Array:
        """Each sentence's row among `fields`."""
        assert self.rows is not None
        return self.rows - self.first_row


@dataclass
class CellFields(Fields):
    """These come from a CSV file or a sheet, where every cell is text."""

    columns: dict[str, Strings]
    row_count: int

    def take(self, rows: slice) -> "CellFields":
        columns = {name: cells.take(rows) for name, cells in self.columns.items()}
        return CellFields(columns, len(range(self.row_count)[rows]))

    def as_json(self) -> Strings:
        return _objects({name: render.json_strings(cells) for name, cells in self.columns.items()}, self.row_count)

    def as_text(self) -> dict[str, Strings]:
        return self.columns

    def as_arrow(self) -> "dict[str, pa.Array]":
        return {name: cells.to_arrow() for name, cells in self.columns.items()}


@dataclass
class RecordFields(Fields):
    """These come from JSON, where each record has keys and types of its own."""

    are_fixed = False
    records: list[dict[str, Any]]

    def take(self, rows: slice) -> "RecordFields":
        return RecordFields(self.records[rows])

    def as_json(self) -> Strings:
        return _encodable([*map(_to_json, self.records)])

    def as_text(self) -> dict[str, Strings]:
        return {name: _format_values(values) for name, values in self._columns().items()}

    def as_arrow(self) -> "dict[str, pa.Array]":
        return {name: _to_arrow(values) for name, values in self._columns().items()}

    def _columns(self) -> dict[str, list[Any]]:
        keys = [*dict.fromkeys(key for record in self.records for key in record)]
        names = _encodable(keys).to_list()
        return {name: [record.get(key) for record in self.records] for name, key in zip(names, keys, strict=True)}


@dataclass
class ArrowFields(Fields):
    columns: "dict[str, pa.Array]"
    row_count: int

    def take(self, rows: slice) -> "ArrowFields":
        return ArrowFields(
            {name: cells[rows] for name, cells in self.columns.items()}, len(range(self.row_count)[rows])
        )

    def as_json(self) -> Strings:
        return _objects({name: _json_values(cells) for name, cells in self.columns.items()}, self.row_count)

    def as_text(self) -> dict[str, Strings]:
        return {name: spell_column(cells) for name, cells in self.columns.items()}

    def as_arrow(self) -> "dict[str, pa.Array]":
        return self.columns


def unique_names(names: list[str]) -> list[str]:
    """Return distinct names. A column without one is called by its number, and the second "note" is "note_2"."""
    taken: dict[str, None] = {}
    written = set(names)
    for number, name in enumerate(names, 1):
        unique = name or str(number)
        copy = 1
        while unique in taken or (unique != name and unique in written):
            copy += 1
            unique = f"{name or number}_{copy}"
        taken[unique] = None
    return list(taken)


def nested_name(outer: str, key: str) -> str:
    """Return the name of a value under two keys. An outer key that is an id says nothing of it, and is left out."""
    outer = outer.rpartition(INSIDE)[2]
    return outer + INSIDE + key if outer and not _ID.search(outer) else key


def spell_column(cells: "pa.Array") -> Strings:
    """Return a column as text, in which a null is empty and a nested value is JSON."""
    if not _casts_to_text(cells.type):
        return _format_values(cells.to_pylist())
    spelled = Strings.from_arrow(cells)
    return _replaced(spelled, _nulls(cells), "") if cells.null_count else spelled


def _casts_to_text(data_type: "pa.DataType") -> bool:
    """Return whether Arrow can cast this type to text."""
    from pyarrow import types

    if types.is_dictionary(data_type):
        return _casts_to_text(data_type.value_type)
    is_text = types.is_string(data_type) or types.is_large_string(data_type) or types.is_string_view(data_type)
    is_date = types.is_timestamp(data_type) or types.is_date(data_type) or types.is_time(data_type)
    return is_text or is_date or _is_json_literal(data_type) or types.is_decimal(data_type) or types.is_null(data_type)


def _is_json_literal(data_type: "pa.DataType") -> bool:
    """Return whether JSON writes this type without quotes."""
    from pyarrow import types

    if types.is_dictionary(data_type):
        return _is_json_literal(data_type.value_type)
    return types.is_integer(data_type) or types.is_floating(data_type) or types.is_boolean(data_type)


def _json_values(cells: "pa.Array") -> Strings:
    if not _casts_to_text(cells.type):
        return _encodable([*map(_to_json, cells.to_pylist())])
    spelled = Strings.from_arrow(cells)
    if not _is_json_literal(cells.type):
        return _replaced(render.json_strings(spelled), _nulls(cells), "null")
    not_finite = np.isin(spelled.keys(), Strings.from_list(["nan", "inf", "-inf"]).keys())
    return _replaced(spelled, _nulls(cells) | not_finite, "null")


def _nulls(cells: "pa.Array") -> Array:
    flags = cells.is_null().cast("uint8")  # Its to_numpy would import pandas.
    return np.frombuffer(flags.buffers()[1], bool, len(flags))


def _replaced(strings: Strings, which: Array, text: str) -> Strings:
    if not which.any():
        return strings
    kept = Strings(strings.data, strings.starts, np.where(which, strings.starts, strings.ends))
    return render.join(kept, render.choose(["", text], which.astype(int)))


def _objects(values: dict[str, Strings], row_count: int) -> Strings:
    parts: list[Strings | str] = [render.choose(["{"], np.zeros(row_count, int))]
    for number, (name, column) in enumerate(values.items()):
        parts += [f"{', ' if number else ''}{_to_json(name)}: ", column]
    return render.join(*parts, "}")


def _as_string(value: Any) -> str:
    return b64encode(value).decode() if isinstance(value, bytes) else str(value)


_to_json = json.JSONEncoder(ensure_ascii=False, default=_as_string).encode


def _format_values(values: list[Any]) -> Strings:
    def as_text(value: Any) -> str:
        return _to_json(value) if isinstance(value, dict | list | bool) else "" if value is None else _as_string(value)

    return _encodable([value if type(value) is str else as_text(value) for value in values])


def _encodable(texts: list[str]) -> Strings:
    """Pack texts as UTF-8. Half of a surrogate pair, which that cannot hold, keeps its JSON escape."""
    with suppress(ValueError):
        return Strings.from_list(texts)
    return Strings.from_list(text.encode(errors="backslashreplace").decode() for text in texts)


def _to_arrow(values: list[Any]) -> "pa.Array":
    """Return an array of numbers or truth values where a column holds nothing else, and else one of text."""
    import pyarrow as pa

    if set(map(type, values)) - {type(None)} in (set(), {bool}, {int}, {float}, {int, float}):
        with suppress(OverflowError, pa.ArrowInvalid):
            return pa.array(values)
    return with_nulls(_format_values(values).to_arrow(), np.array([value is not None for value in values]))


def with_nulls(array: "pa.Array", is_valid: Array) -> "pa.Array":
    import pyarrow as pa

    validity = pa.py_buffer(np.packbits(is_valid, bitorder="little"))
    return pa.Array.from_buffers(array.type, len(array), [validity, *array.buffers()[1:]])
