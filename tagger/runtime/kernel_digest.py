"""A kernel's machine code is cached under a digest of all that it was compiled from.

numba's own cache runs damaged code, and misses a change in a callee or in an imported constant.
"""

import hashlib
import inspect
import sys
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
from numba.extending import is_jitted

from tagger.runtime.numba_internals import compile_options, is_intrinsic, target_processor, tuple_type_parts

_COMPILER_SETTINGS = ("OPT", "BOUNDSCHECK", "LOOP_VECTORIZE", "SLP_VECTORIZE", "DEBUGINFO_DEFAULT")


def cache_entry(dispatcher: Any, signature: Any) -> str:
    """Return the name under which a kernel's machine code for these argument types is cached."""
    settings = [getattr(numba.config, name) for name in _COMPILER_SETTINGS]
    toolchain = [sys.version, numba.__version__, np.__version__, target_processor(dispatcher.targetctx), settings]
    facts = _Definition(dispatcher.py_func).of((dispatcher, signature), ())
    return f"{dispatcher.__name__}-{_digest([toolchain, *facts])}.kernel"


def _digest(facts: list[Any]) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:32]


@cache
def _function_digest(function: Callable[..., Any]) -> str:
    """Return the digest of a compiled function. Many kernels share callees, so each is read only once."""
    return _digest([*_Definition(function).of(function, ())])


@cache
def _file_digest(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


class _Definition:
    """This lists what numba reads as it compiles: bytecode, and the values of its names, through all callees."""

    def __init__(self, kernel: Callable[..., Any]) -> None:
        self._package = kernel.__module__.partition(".")[0]
        self._visited: set[tuple[Any, tuple[str, ...]]] = set()

    def of(self, value: Any, names: tuple[str, ...]) -> Iterator[Any]:
        """Yield the facts about a value. `names` are those of the code that uses it, and so cover its attributes."""
        if isinstance(value, tuple | list):
            yield type(value).__name__, getattr(value, "_fields", len(value))
            for item in value:
                yield from self.of(item, names)
        elif isinstance(value, np.ndarray):
            yield value.dtype, value.shape, hashlib.sha256(value.tobytes()).digest()
        elif isinstance(value, frozenset):
            yield sorted(map(repr, value))
        elif isinstance(value, CodeType):
            yield value.co_code, value.co_names, value.co_varnames
            yield from self.of(value.co_consts, names)
        elif parts := tuple_type_parts(value):  # Its name alone leaves out the order of a named tuple's fields.
            yield from self.of(parts, ())
        elif isinstance(value, ModuleType | type):
            yield from self._namespace(value, names)
        elif is_jitted(value):
            yield compile_options(value), _function_digest(value.py_func)
        elif isinstance(value, FunctionType):
            yield from self._function(value)
        elif is_intrinsic(value):  # Its module also defines the types that it uses.
            function = inspect.unwrap(value)
            yield _file_digest(inspect.getfile(function)), _function_digest(function)
        else:
            yield repr(value)

    def _namespace(self, space: ModuleType | type, names: tuple[str, ...]) -> Iterator[Any]:
        module = space.__module__ if isinstance(space, type) else space.__name__
        yield module, space.__name__, getattr(space, "_fields", None)
        if self._is_ours(module) and self._is_new(space, names):
            yield from self.of([getattr(space, name) for name in names if name in dir(space)], names)

    def _function(self, function: Any) -> Iterator[Any]:
        yield function.__module__, function.__qualname__
        if self._is_ours(function.__module__) and self._is_new(function, ()):
            names = tuple(_names_in(function.__code__))
            used = [function.__globals__[name] for name in names if name in function.__globals__]
            enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
            yield from self.of((function.__code__, function.__defaults__, used, enclosed), names)

    def _is_ours(self, module: str) -> bool:
        return module.partition(".")[0] in (self._package, "tagger")

    def _is_new(self, value: Any, names: tuple[str, ...]) -> bool:
        is_new = (value, names) not in self._visited
        self._visited.add((value, names))
        return is_new


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
