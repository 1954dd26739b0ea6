"""This module has the decorators that compile loops with numba."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from numba.extending import is_jitted

from tagger.runtime.compiling import announce_once
from tagger.runtime.kernel_digest import cache_entry
from tagger.runtime.numba_internals import compile_cached, compile_inline, first_entry_point, on_compile

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a loop that Python calls. It releases the GIL, checks no bounds, and fills arrays it is given."""
    return compile_cached(function, nogil=True, name_entry=cache_entry)


def fixed_kernel(function: Function) -> Function:
    """Compile a kernel whose arguments always have the types and layouts of its first call, but for their widths.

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
            except TypeError:  # An array's elements have another width.
                return compiled(*arguments)
        result = compiled(*arguments)
        entry_point = first_entry_point(compiled) if is_jitted(compiled) else compiled
        return result

    return cast(Function, call)


def gil_kernel(function: Function) -> Function:
    """Compile a loop that keeps the GIL, because it touches Python objects."""
    return compile_cached(function, nogil=False, name_entry=cache_entry)


def inline(function: Function) -> Function:
    """Compile a small function that only kernels call."""
    return compile_inline(function)


def _announce_if_ours(function: Callable[..., Any]) -> None:
    if function.__module__.startswith("tagger."):
        announce_once()


on_compile(_announce_if_ours)
