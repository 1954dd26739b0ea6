"""The cache keeps what is worked out once on each machine. An entry that is damaged or unwritable counts as absent."""

import hashlib
import io
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np
import platformdirs

from tagger.runtime.errors import InputError
from tagger.runtime.files import atomic_write

_DIGEST_SIZE = hashlib.sha256().digest_size


@cache
def cache_root() -> Path | None:
    """Return the cache's folder, or None if it cannot be written."""
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("seqtagger"))
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError:
        return None
    return root


def read_cached(name: str) -> bytes | None:
    """Return exactly what `write_cached` was given under this name, or None."""
    if (root := cache_root()) is None:
        return None
    try:
        stored = (root / name).read_bytes()
    except OSError:
        return None
    data = stored[_DIGEST_SIZE:]
    return data if stored[:_DIGEST_SIZE] == _digest(name, data) else None


def write_cached(name: str, data: bytes) -> None:
    """Write an entry as one file that appears whole, so that processes share the cache without a lock."""
    if root := cache_root():
        with suppress(OSError, InputError), atomic_write(root / name) as file:
            file.write(_digest(name, data) + data)


def cached_arrays(name: str, compute: Callable[[], dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    """Return the arrays that are cached under a name, or compute and cache them."""
    if (saved := read_cached(name)) is not None:
        return dict(np.load(io.BytesIO(saved)))
    arrays = compute()
    np.savez(file := io.BytesIO(), allow_pickle=False, **arrays)
    write_cached(name, file.getvalue())
    return arrays


def _digest(name: str, data: bytes) -> bytes:
    return hashlib.sha256(name.encode() + data).digest()
