"""This module reads TOML and JSON files, with one clear error for any that the parser rejects."""

import json
import re
import tomllib
from typing import Any

from tagger.runtime.errors import InputError
from tagger.runtime.files import PathLike, read_text

_MAX_TOML_DEPTH = 50
_TOML_PLACE = re.compile(r" \(at (?:line (\d+), column \d+|end of document)\)")
_TOO_DEEP = "this is nested too deeply"


def read_toml(path: PathLike) -> dict[str, Any]:
    text = read_text(path)
    try:
        tables = tomllib.loads(text)
    except RecursionError:
        raise InputError(_TOO_DEEP, path) from None
    except ValueError as error:
        place = _TOML_PLACE.search(str(error))
        line = place and int(place[1] or text.rstrip().count("\n") + 1)
        hint = "; put text that has a backslash in 'single quotes'" if "\\" in str(error) else ""
        raise InputError(f"this is not valid TOML: {_TOML_PLACE.sub('', str(error))}{hint}", path, line) from None
    if _is_deeper(tables, _MAX_TOML_DEPTH):  # Dotted keys nest tables without making the parser recurse.
        raise InputError(_TOO_DEEP, path)
    return tables


def _is_deeper(value: Any, depth: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return depth == 0 or any(_is_deeper(item, depth - 1) for item in items)


def read_json(path: PathLike) -> Any:
    text = read_text(path)
    try:
        return json.loads(text)
    except RecursionError:
        raise InputError(_TOO_DEEP, path) from None
    except ValueError as error:
        cause = getattr(error, "msg", error)
        raise InputError(f"this is not valid JSON: {cause}", path, getattr(error, "lineno", None)) from None
