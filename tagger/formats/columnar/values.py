"""The values of an Arrow column at any depth, spelled as text and put back in the column's own type."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from tagger.data.arrays import Array, offsets_of, row_of
from tagger.data.strings import Strings
from tagger.formats.base.editor import FieldKind
from tagger.formats.base.fields import INSIDE, nested_name
from tagger.runtime.errors import InputError

_STRINGS = (pa.string(), pa.large_string(), pa.string_view())
_LISTS = (pa.ListArray, pa.LargeListArray, pa.ListViewArray, pa.LargeListViewArray)


class Places(NamedTuple):
    """This says where the values of an array stand in their table."""

    rows: Array
    """(values,)."""
    names: Strings
    """The names of the column, the struct's field or the map's keys that the values are under."""
    name_ids: Array
    """(values,): places in `names`."""
    kind: FieldKind = FieldKind.SHOWN

    @staticmethod
    def under(name: str, rows: Array) -> "Places":
        return Places(rows, Strings.from_list([name]), np.zeros(len(rows), np.int64))

    @property
    def name(self) -> str:
        return self.names[0] if len(self.names) == 1 else ""

    def inside(self, key: str) -> "Places":
        """Return the places of a struct's field."""
        return self._replace(names=Strings.from_list(nested_name(name, key) for name in self.names.to_list()))

    def take(self, which: Array) -> "Places":
        return self._replace(rows=self.rows[which], name_ids=self.name_ids[which])


Visit = Callable[[pa.Array, pa.Field, Places], pa.Array]
"""It takes an array that is not nested, and returns the array to put in its place."""


def map_leaves(array: pa.Array, field: pa.Field, places: Places, visit: Visit) -> pa.Array:
    """Rebuild an array from what `visit` makes of its leaves. It gets the type of `field`, whose names may differ."""
    new_type = field.type
    if isinstance(array, pa.StructArray) and new_type.num_fields:
        children = [
            map_leaves(array.field(i), child, places.inside(array.type[i].name), visit)
            for i, child in enumerate(new_type)
        ]
        return pa.StructArray.from_arrays(children, fields=list(new_type), mask=array.is_null())
    if isinstance(array, pa.MapArray):
        return _map_entries(array, new_type, places, visit)
    if isinstance(array, pa.FixedSizeListArray):
        size = new_type.list_size
        items = array.values.slice(array.offset * size, len(array) * size)
        items = map_leaves(items, new_type.value_field, places.take(np.arange(len(array)).repeat(size)), visit)
        return pa.FixedSizeListArray.from_arrays(items, type=new_type, mask=array.is_null())
    if isinstance(array, _LISTS):
        sizes = array.value_lengths().fill_null(0)
        offsets = offsets_of(sizes.to_numpy())
        items = map_leaves(array.flatten(), new_type.value_field, places.take(row_of(offsets)), visit)
        is_view = isinstance(array, pa.ListViewArray | pa.LargeListViewArray)
        bounds = [pa.array(offsets[:-1], sizes.type), sizes] if is_view else [pa.array(offsets, sizes.type)]
        return type(array).from_arrays(*bounds, items, type=new_type, mask=array.is_null())
    if isinstance(array, pa.RunEndEncodedArray):
        values = map_leaves(pc.run_end_decode(array), field.with_type(new_type.value_type), places, visit)
        return pc.run_end_encode(values, run_end_type=new_type.run_end_type)
    return visit(array, field, places)


def _map_entries(array: pa.MapArray, new_type: pa.MapType, places: Places, visit: Visit) -> pa.MapArray:
    """Rebuild a map, whose keys name its items."""
    lists = array.view(pa.list_(array.type.field(0)))
    offsets = offsets_of(lists.value_lengths().fill_null(0).to_numpy())
    keys, items = lists.flatten().flatten()
    key_places = item_places = places.take(row_of(offsets))
    if keys.type in _STRINGS:
        key_places = Places.under("", key_places.rows)._replace(kind=FieldKind.KEY)
        words, word_ids = Strings.from_arrow(keys).distinct()
        names = Strings.from_list(nested_name(places.name, word) for word in words.to_list())
        item_places = Places(key_places.rows, names, word_ids)
    keys = map_leaves(keys, new_type.key_field, key_places, visit)
    items = map_leaves(items, new_type.item_field, item_places, visit)
    return pa.MapArray.from_arrays(pa.array(offsets, pa.int32()), keys, items, type=new_type, mask=array.is_null())


def is_text(data_type: pa.DataType) -> bool:
    return data_type in _STRINGS


def check_searchable(array: pa.Array, name: str) -> None:
    """Refuse a leaf that may hold text in a form which cannot be searched."""
    if _is_opaque(array):
        cause = f"column {name.replace(INSIDE, '.')!r} may hold text, and its type ({array.type}) cannot be redacted"
        raise InputError(f"{cause}; drop or convert it")


def spell_values(array: pa.Array, name: str) -> tuple[Array, Strings]:
    """Return the places and the spellings of the strings, whole numbers and dates, which could tell of a person."""
    data_type = array.type
    check_searchable(array, name)
    if is_text(data_type) or types.is_integer(data_type) or types.is_decimal(data_type):
        spelled = array.cast(pa.large_string())
    elif _is_date(data_type):
        spelled = array.cast(pa.date32(), safe=False).cast(pa.large_string())
    elif types.is_floating(data_type):  # pandas makes floats of the whole numbers in a column that has gaps.
        floats = array.cast(pa.float64())
        is_whole = pc.and_(pc.equal(pc.floor(floats), floats), pc.less(pc.abs(floats), 2.0**63))
        spelled = pc.if_else(is_whole, floats, None).cast(pa.int64(), safe=False).cast(pa.large_string())
    else:
        spelled = pa.nulls(0, pa.large_string())
    texts = Strings.from_arrow(spelled.fill_null(""))
    places = np.flatnonzero(texts.ends > texts.starts)
    return places, texts.take(places)


def replace_values(array: pa.Array, places: Array, texts: Strings, is_nullable: bool) -> pa.Array:
    """Return a copy with new values at some places. Bytes that lay hidden under its nulls are not copied."""
    data_type = array.type
    if is_text(data_type):
        array = array.cast(pa.large_string())
        new = texts.to_arrow()
    elif not len(places):
        return array.take(np.arange(len(array))) if array.null_count else array
    elif _is_date(data_type):  # Any date would pass for a real one.
        new = pa.array([None if is_nullable else 0] * len(places), data_type)
    else:
        try:
            new = texts.to_arrow().cast(data_type)
        except pa.ArrowInvalid:  # The placeholders' numbers do not fit the type.
            new = pa.array(["0"] * len(places)).cast(data_type)
    order = np.arange(len(array))
    order[places] = len(array) + np.arange(len(places))
    return pa.concat_arrays([array, new]).take(order).cast(data_type)


def _is_date(data_type: pa.DataType) -> bool:
    return types.is_date(data_type) or types.is_timestamp(data_type)


def _is_opaque(array: pa.Array) -> bool:
    """Return whether an array may hold text that is not a plain string."""
    data_type = array.type
    if types.is_fixed_size_binary(data_type):  # These are ids, unless every one is UTF-8.
        try:
            return array.cast(pa.binary()).cast(pa.string()).null_count < len(array)
        except pa.ArrowInvalid:
            return False
    if isinstance(data_type, pa.UuidType) or is_text(data_type):
        return False
    stored = str(getattr(data_type, "storage_type", data_type))
    return data_type.num_fields > 0 or "string" in stored or "binary" in stored
