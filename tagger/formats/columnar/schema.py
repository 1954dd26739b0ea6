"""The text in a schema: the names of its fields at any depth, and its metadata."""

import json
import re
from collections.abc import Callable

import pyarrow as pa

from tagger.formats.base.editor import FieldKind
from tagger.runtime.errors import InputError

Change = Callable[[str, FieldKind, str], str]
"""It takes a text, its kind and the key that it stands under, and returns the text to write."""

_JSON_VALUE = re.compile(r'("(?:[^"\\]++|\\.)*+")(\s*:)?|\d[\d.eE+-]*')
_ARROW_NAMES = frozenset({"item", "element", "key", "value", "entries", "run_ends", "values"})
_PANDAS_CONTAINERS = frozenset({"index_columns", "column_indexes", "columns", "attributes", "name", "field_name"})
_PANDAS_SETTINGS = frozenset(
    {"kind", "start", "stop", "step", "pandas_type", "numpy_type", "metadata", "encoding", "timezone", "precision"}
    | {"scale", "num_categories", "ordered", "creator", "library", "version", "pandas_version"}
)
"""Neither these keys nor their values come from the user, and pandas needs them as they are."""


def changed_schema(schema: pa.Schema, change: Change) -> pa.Schema:
    """Return the schema with every text in it passed through `change`."""
    return pa.schema([_changed_field(field, change) for field in schema], _changed_metadata(schema.metadata, change))


def describe_types(schema: pa.Schema) -> bytes:
    """Return a description of the columns' types that has none of the schema's own text."""
    unnamed = changed_schema(schema, lambda *_: "")
    return "\n".join(f"{field.type} {field.nullable}" for field in unnamed).encode()


def _changed_field(field: pa.Field, change: Change, is_part: bool = False) -> pa.Field:
    """Change a field. One that `is_part` of a list or a map keeps a name that Arrow gave it."""
    name = field.name if is_part and field.name in _ARROW_NAMES else change(field.name, FieldKind.KEY, "")
    return pa.field(name, _changed_type(field.type, change), field.nullable, _changed_metadata(field.metadata, change))


def _changed_type(data_type: pa.DataType, change: Change) -> pa.DataType:
    if pa.types.is_struct(data_type):
        return pa.struct([_changed_field(field, change) for field in data_type])
    if pa.types.is_map(data_type):
        keys, items = (_changed_field(field, change, True) for field in (data_type.key_field, data_type.item_field))
        return pa.map_(keys, items, data_type.keys_sorted)
    if pa.types.is_fixed_size_list(data_type):
        return pa.list_(_changed_field(data_type.value_field, change, True), data_type.list_size)
    for list_type in (pa.list_, pa.large_list, pa.list_view, pa.large_list_view):
        if data_type.id == list_type(pa.null()).id:
            return list_type(_changed_field(data_type.value_field, change, True))
    if pa.types.is_run_end_encoded(data_type):
        return pa.run_end_encoded(data_type.run_end_type, _changed_type(data_type.value_type, change))
    return data_type


def _changed_metadata(metadata: dict[bytes, bytes] | None, change: Change) -> dict[str, str] | None:
    if not metadata:
        return None
    try:
        texts = {key.decode(): value.decode() for key, value in metadata.items()}
    except UnicodeDecodeError:
        raise InputError("its metadata holds bytes that cannot be searched; save it without them") from None
    changed = {}
    for key, value in texts.items():
        is_reserved = key in ("pandas", "PANDAS_ATTRS", "huggingface") or key.startswith(("ARROW:", "PARQUET:"))
        new_key = key if is_reserved else change(key, FieldKind.KEY, "")
        changed[new_key] = (
            _changed_json(value, key, change) if _is_json(value) else change(value, FieldKind.HIDDEN, key)
        )
    return changed


def _is_json(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict | list)
    except (ValueError, RecursionError):
        return False


def _changed_json(text: str, owner: str, change: Change) -> str:
    """Change the keys, strings and numbers in the JSON under the key `owner`, and leave its other bytes."""
    key = owner

    def changed(match: re.Match[str]) -> str:
        nonlocal key
        literal, colon = match.groups()
        old = json.loads(literal).encode(errors="replace").decode() if literal else match[0]
        key = old if colon else key
        if owner == "pandas" and (key in _PANDAS_SETTINGS or (colon and key in _PANDAS_CONTAINERS)):
            return match[0]
        if not literal:
            new = change(old, FieldKind.NUMBER, key)
            return new if new == old or new.isdecimal() else "0"  # It may also be a column's name.
        is_name = colon or (owner == "pandas" and key in _PANDAS_CONTAINERS)
        new = change(old, FieldKind.KEY, "") if is_name else change(old, FieldKind.HIDDEN, key)
        return match[0] if new == old else json.dumps(new) + (colon or "")

    return _JSON_VALUE.sub(changed, text)
