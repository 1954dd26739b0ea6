"""How loops are compiled."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import is_jitted

from tagger.runtime.kernel_cache import KernelCache
from tagger.runtime.notices import log

Function = TypeVar("Function", bound=Callable[..., Any])

# Without reference counts (`_nrt`) a loop cannot allocate, but compiles sooner and passes arrays for free.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a loop that Python calls. It releases the GIL, checks no bounds, and fills arrays it is given."""
    return _compile(function, nogil=True)


def fixed_kernel(function: Function) -> Function:
    """A kernel whose arguments have the types and layouts of its first call, but for their widths.

    Its caller must see to that: a strided view would be read as if it were contiguous.
    Finding the types again takes a microsecond for each named tuple, which adds up where calls are short.
    """
    compiled: Any = kernel(function)
    entry_point = None

    @wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal entry_point
        if entry_point:
            try:
                return entry_point(*arguments)
            except TypeError:  # an array's elements have another width
                return compiled(*arguments)
        result = compiled(*arguments)
        entry_point = compiled.get_overload(compiled.signatures[0]) if is_jitted(compiled) else compiled
        return result

    return cast(Function, call)


def gil_kernel(function: Function) -> Function:
    """Compile a loop that keeps the GIL, because it touches Python objects."""
    return _compile(function, nogil=False)


def inline(function: Function) -> Function:
    """Compile a small piece that only kernels call."""
    compiled = numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
    template = compiled.get_call_template
    # numba would compile it again for each constant that it is given, which LLVM folds in anyway.
    compiled.get_call_template = lambda types, named: template(tuple(map(numba.types.unliteral, types)), named)
    return compiled


def _compile(function: Function, nogil: bool) -> Function:
    compiled = numba.njit(nogil=nogil, **_OPTIONS)(function)
    compiled._cache = KernelCache(compiled)
    return compiled


class _SayCompiling(event.Listener):
    said = False

    def on_start(self, started: event.Event) -> None:
        if not self.said and started.data["dispatcher"].py_func.__module__.startswith("tagger."):
            self.said = True
            log.info("Compiling for this machine. This happens once for each kind of job and takes some seconds.")

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _SayCompiling())
