"""How loops are compiled, and where the machine code is kept between runs."""

import hashlib
import inspect
import os
import sys
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import platformdirs
from numba.core import caching, event

from tagger.runtime.notices import log

Function = TypeVar("Function", bound=Callable[..., Any])

# Without reference counts (`_nrt`) a loop cannot allocate, but compiles sooner and passes arrays for free.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a loop that Python calls. It releases the GIL, checks no bounds, and fills arrays it is given."""
    return _compile(function, nogil=True)


def gil_kernel(function: Function) -> Function:
    """Compile a loop that keeps the GIL, because it touches Python objects."""
    return _compile(function, nogil=False)


def inline(function: Function) -> Function:
    """Compile a small piece that only kernels call."""
    return numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)


def _compile(function: Function, nogil: bool) -> Function:
    compiled = numba.njit(nogil=nogil, **_OPTIONS)(function)
    if root := cache_root():
        compiled._cache = _Cache(function, root / _source_digest(function.__module__))
    return compiled


class _Cache(caching.FunctionCache):
    def __init__(self, function: Callable[..., Any], folder: Path) -> None:
        # numba reads this setting just here; other users of numba keep theirs.
        theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
        try:
            super().__init__(function)
        finally:
            numba.config.CACHE_DIR = theirs

    def load_overload(self, signature: Any, context: Any) -> Any:
        """numba would first load its whole compiler, which is most of a short run and of no use to finished code."""
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


@cache
def cache_root() -> Path | None:
    """The folder for what is worked out once for each machine, or None if it cannot be written."""
    root = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("seqtagger"))
    try:
        root.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=root).close()
    except OSError:
        return None
    return root


@cache
def _source_digest(module: str) -> str:
    """Digest a module and those it takes compiled code from: numba's own cache misses a change in a callee."""
    values = [value for value in vars(sys.modules[module]).values() if type(value).__module__.startswith("numba.")]
    homes = {inspect.unwrap(value).__module__ for value in values} | {__name__}
    callees = sorted(home for home in homes - {module} if home.startswith("tagger."))
    source = Path(inspect.getfile(sys.modules[module])).read_bytes()
    return hashlib.sha256(source + "".join(map(_source_digest, callees)).encode()).hexdigest()[:16]


class _SayCompiling(event.Listener):
    said = False

    def on_start(self, started: event.Event) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("tagger."):
            self.said = True
            log.info("Compiling for this machine. This happens once for each kind of job and takes some seconds.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _SayCompiling())
