"""This module holds every use of numba's private or undocumented parts. Check it for each new release of numba."""

import pickle
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
from llvmlite.binding import parse_assembly
from numba.core import caching, compiler, event, serialize

from tagger.runtime.cache import read_cached, write_cached

# Without reference counts (`_nrt`) a loop cannot allocate, but it compiles sooner and passes arrays for free.
OVERLOAD_OPTIONS = {"_nrt": False, "forceinline": True, "no_cfunc_wrapper": True}
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def compile_cached(function: Callable[..., Any], nogil: bool, name_entry: Callable[[Any, Any], str]) -> Any:
    """Return a dispatcher whose machine code is cached under the name `name_entry(dispatcher, signature)`."""
    dispatcher = numba.njit(nogil=nogil, **_OPTIONS)(function)
    dispatcher._cache = _MachineCodeCache(lambda signature: name_entry(dispatcher, signature))
    return dispatcher


def compile_inline(function: Callable[..., Any]) -> Any:
    """Return a dispatcher that only compiled code can call, and that is always inlined."""
    dispatcher = numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
    template = dispatcher.get_call_template
    # numba would compile it again for each constant that it is given, which LLVM folds in anyway.
    dispatcher.get_call_template = lambda types, named: template(tuple(map(numba.types.unliteral, types)), named)
    return dispatcher


def first_entry_point(dispatcher: Any) -> Callable[..., Any]:
    """Return the code for the first call's types. Calling it skips numba's look at the arguments' types."""
    return dispatcher.get_overload(dispatcher.signatures[0])


def on_compile(notify: Callable[[Callable[..., Any]], None]) -> None:
    """Call `notify` with each Python function that numba starts to compile."""

    class Listener(event.Listener):
        def on_start(self, started: event.Event) -> None:
            notify(started.data["dispatcher"].py_func)

        def on_end(self, ended: event.Event) -> None:
            pass

    event.register("numba:compile", Listener())


class _MachineCodeCache(caching.NullCache):
    """A dispatcher asks this for machine code before it compiles, and hands it the code afterwards."""

    def __init__(self, name_entry: Callable[[Any], str]) -> None:
        self._name_entry = name_entry

    def load_overload(self, signature: Any, context: Any) -> Any:
        # The context is not refreshed: that loads numba's whole compiler, which is most of a short run.
        data = read_cached(self._name_entry(signature))
        return None if data is None else compiler.CompileResult._rebuild(context, *pickle.loads(data))

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if not compiled.library.has_dynamic_globals:  # Addresses would hold in this process only.
            write_cached(self._name_entry(signature), serialize.dumps(_only_machine_code(compiled)))


def _only_machine_code(compiled: Any) -> tuple[Any, ...]:
    """Return the state to pickle, without the bitcode for inlining, which is slow to load and never used here."""
    (name, kind, (machine_code, _)), description, *others, _, reloads, _ = compiled._reduce()
    entry_point = parse_assembly(f'define void @"{description.llvm_cpython_wrapper_name}"() {{ ret void }}')
    return (name, kind, (machine_code, entry_point.as_bitcode())), description, *others, "", reloads, ()


@cache
def target_processor(context: Any) -> tuple[str, ...]:
    """Return the target triple, the processor's name and its features."""
    return context.codegen().magic_tuple()


def compile_options(dispatcher: Any) -> list[tuple[str, Any]]:
    return sorted(dispatcher.targetoptions.items())


def is_intrinsic(value: object) -> bool:
    return type(value).__module__ == "numba.core.extending"


def tuple_type_parts(value: Any) -> tuple[Any, ...] | None:
    """Return the name, class and member types of numba's type for a tuple, and None for any other value."""
    if not isinstance(value, numba.types.BaseTuple):
        return None
    return value.name, getattr(value, "instance_class", None), value.types


def c_function(name: str, signature: Any) -> Any:
    """Declare a function of this process, which the linker finds by name each time that the code is loaded."""
    return numba.types.ExternalFunction(name, signature)


def element_pointer(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    """Within an intrinsic, return the address of a contiguous array's element at a flat index."""
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


def llvm_type(context: Any, numba_type: Any) -> Any:
    return context.get_value_type(numba_type)


def convert(context: Any, builder: Any, value: Any, from_type: Any, to_type: Any) -> Any:
    """Within an intrinsic, convert a number between two of numba's types."""
    return context.cast(builder, value, from_type, to_type)
