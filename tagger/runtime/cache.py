"""The cache keeps what is worked out once on each machine. A damaged entry counts as absent."""

import hashlib
import os
import pickle
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import platformdirs

from tagger.runtime.errors import InputError
from tagger.runtime.files import atomic_write

Value = TypeVar("Value")
_Hash = Callable[[bytes], Any]


@cache
def cache_root() -> Path | None:
    """Return the cache's folder, or None if it cannot be written."""
    root = _named_folder()
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError:
        return None
    return root


def _named_folder() -> Path:
    return Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("seqtagger"))


def read_cached(name: str, algorithm: _Hash = hashlib.sha256) -> memoryview | None:
    """Return exactly what `write_cached` was given under this name and algorithm, or None."""
    root = cache_root() or _named_folder()  # A container's cache may be full and read-only.
    try:
        stored = np.fromfile(root / name, np.uint8).data
    except OSError:
        return None
    size = algorithm(b"").digest_size
    return stored[size:] if stored[:size] == _digest(name, stored[size:], algorithm) else None


def write_cached(name: str, data: bytes, algorithm: _Hash = hashlib.sha256) -> None:
    """Write an entry as one file that appears whole, so that processes share the cache without a lock."""
    if root := cache_root():
        with suppress(OSError, InputError), atomic_write(root / name) as file:
            file.writelines([_digest(name, data, algorithm), data])


def cached(name: str, compute: Callable[[], Value]) -> Value:
    """Return the value that is cached under a name, or compute and cache it."""
    if (saved := read_cached(name)) is not None:
        with suppress(ImportError, AttributeError, TypeError):  # Another release may have had other classes.
            return pickle.loads(saved)
    write_cached(name, pickle.dumps(value := compute()))
    return value


def _digest(name: str, data: bytes | memoryview, algorithm: _Hash) -> bytes:
    digest = algorithm(name.encode())
    digest.update(data)
    return digest.digest()
