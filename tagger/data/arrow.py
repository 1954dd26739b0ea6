"""This module brings incoming Arrow data into the layouts that all of Arrow's functions support."""

import sys
from typing import TYPE_CHECKING, Any

from tagger.data.arrays import offsets_of

if TYPE_CHECKING:
    import pyarrow as pa


def is_arrow(value: object) -> bool:
    """Return whether the value is an Arrow array, chunked or not."""
    arrow = sys.modules.get("pyarrow")  # Nobody holds an Arrow array unless it is imported.
    return arrow is not None and isinstance(value, arrow.Array | arrow.ChunkedArray)


def without_views(data: Any) -> Any:
    """Return an array, record batch or table with the same values, and no view or run-end encoding at any depth.

    Arrow's `take` and `fill_null` do not support those layouts, and its `cast` corrupts a list view.
    """
    import pyarrow as pa

    if isinstance(data, pa.RecordBatch | pa.Table):
        for number, field in enumerate(data.schema):
            if _has_views(field.type):
                column = without_views(data.column(number))
                data = data.set_column(number, field.with_type(column.type), column)
        return data
    if not _has_views(data.type):
        return data
    if isinstance(data, pa.ChunkedArray):
        return pa.chunked_array([_rebuild(chunk) for chunk in data.chunks or [pa.nulls(0, data.type)]])
    return _rebuild(data)


def _has_views(data_type: "pa.DataType") -> bool:
    import pyarrow as pa

    if isinstance(data_type, pa.ListViewType | pa.LargeListViewType | pa.RunEndEncodedType):
        return True
    if isinstance(data_type, pa.DictionaryType):
        return _has_views(data_type.value_type)
    if isinstance(data_type, pa.BaseExtensionType):
        return _has_views(data_type.storage_type)
    if isinstance(data_type, pa.UnionType):  # A union is only ever read value by value.
        return False
    if data_type.num_fields:
        return any(_has_views(data_type.field(i).type) for i in range(data_type.num_fields))
    return data_type in (pa.string_view(), pa.binary_view())


def _rebuild(array: "pa.Array") -> "pa.Array":
    """Return a copy of an array that has views, without them."""
    import pyarrow as pa

    if isinstance(array, pa.StringViewArray):
        return array.cast(pa.large_string())
    if isinstance(array, pa.BinaryViewArray):
        return array.cast(pa.large_binary())
    if isinstance(array, pa.ExtensionArray):
        return _rebuild(array.storage)
    if isinstance(array, pa.DictionaryArray):
        return pa.DictionaryArray.from_arrays(array.indices, _rebuild(array.dictionary), ordered=array.type.ordered)
    if isinstance(array, pa.RunEndEncodedArray):
        runs = array.run_ends.to_numpy().searchsorted(range(array.offset, array.offset + len(array)), "right")
        return without_views(array.values).take(runs)
    if isinstance(array, pa.StructArray):
        fields = [without_views(field) for field in array.flatten()]
        return pa.StructArray.from_arrays(fields, [field.name for field in array.type], mask=array.is_null())
    if isinstance(array, pa.MapArray):
        keys, items = without_views(array.keys), without_views(array.items)
        return pa.MapArray.from_arrays(array.offsets.to_numpy().copy(), keys, items, mask=array.is_null())
    offsets = offsets_of(array.value_lengths().fill_null(0).to_numpy())
    return pa.LargeListArray.from_arrays(offsets, without_views(array.flatten()), mask=array.is_null())
