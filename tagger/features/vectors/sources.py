"""Finding the table of vectors that the user names, and caching its reduced form for the next training."""

import hashlib
import re
import zipfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from tagger.data.stored import Stored
from tagger.features.vectors.encoders import encoder_files, read_encoder
from tagger.features.vectors.spacy_packages import read_spacy_vectors, spacy_vectors_file
from tagger.features.vectors.table import VectorTable
from tagger.features.vectors.word_files import read_word_file
from tagger.runtime.cache import cache_root
from tagger.runtime.errors import InputError
from tagger.runtime.files import PathLike
from tagger.runtime.notices import progress

_LEAST_CACHED_BYTES = 1 << 22
_CACHE_VERSION = 1  # Raise it when reading or reducing gives another table.


def listed_sources(setting: Any) -> list[Any]:
    """Return the `vectors` setting, which is one source or several, as a list."""
    return list(setting) if isinstance(setting, list | tuple) else [setting] if setting else []


def source_name(source: PathLike) -> str:
    """Return the name that a model file keeps for a source, which shows no folders of its user's machine."""
    if str(source).startswith("spacy:"):
        return "spacy:" + Path(str(source).removeprefix("spacy:")).name
    return str(source) if _is_hub_name(source) else Path(source).name


def locate(source: PathLike) -> tuple[list[Path], Callable[[], VectorTable]]:
    """Return a source's files, and the function that reads its table unreduced."""
    path, name = Path(source), str(source).removeprefix("hf:")
    if name.startswith("spacy:"):
        file = spacy_vectors_file(name := name.removeprefix("spacy:"))
        return sorted(file.parent.iterdir()), partial(read_spacy_vectors, name, file)
    if path.exists() and not path.is_dir():
        return [path], partial(read_word_file, path)
    if not (path.is_dir() or _is_hub_name(source)):
        raise InputError("no such file or folder of vectors; else give hf:OWNER/NAME or spacy:NAME", source)
    files = encoder_files(name, path if path.is_dir() else None)
    return files, partial(read_encoder, name, *files)


def reduced_table(source: PathLike) -> VectorTable:
    files, read = locate(source)
    if sum(file.stat().st_size for file in files) < _LEAST_CACHED_BYTES or not (root := cache_root()):
        return read().reduced()
    cached = root / f"vectors-{hashlib.sha256(bytes(files[-1].resolve())).hexdigest()[:16]}.npz"
    stamp = [_CACHE_VERSION, *([file.stat().st_size, file.stat().st_mtime_ns] for file in files)]
    with suppress(Exception):  # However the cache is damaged, the source is still there.
        if (stored := Stored.read(cached)).header["stamp"] == stamp:
            return VectorTable.from_stored(stored)
    with progress(f"Reading {source}"):
        table = read().reduced()
    stored = table.to_stored()
    stored.header["stamp"] = stamp
    with suppress(OSError, InputError):
        stored.write(cached, zipfile.ZIP_STORED)
    return table


def _is_hub_name(source: PathLike) -> bool:
    """Return whether this is OWNER/NAME, and does not look like a path, even to a file that is gone."""
    path, name = Path(source), str(source).removeprefix("hf:")
    if name != str(source):
        return True
    local = path.suffix in (".txt", ".vec", ".gz", ".bin", ".zip") or path.parent.is_dir()
    return not local and bool(re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name))
