"""This module gives kernels SIMD vectors of sixteen numbers, and other LLVM instructions that numba lacks.

LLVM will not vectorise loops as short as a tag set. It does fit these vectors to whatever registers the machine has.
Loads and stores take a flat index and check nothing, so arrays need `LANES` elements of room past the last index.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

from tagger.runtime.numba_internals import OVERLOAD_OPTIONS, convert, element_pointer, llvm_type

LANES = 16
_BYTE_POINTER = ir.IntType(8).as_pointer()


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), LANES))


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    element = element_pointer(context, builder, array_type, array, index)
    return builder.bitcast(element, llvm_type(context, Lanes(array_type.dtype)).as_pointer())


@intrinsic
def load_lanes(typing: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, *args), align=1)

    return Lanes(array.dtype)(array, types.int64), generate


@intrinsic
def load_as(typing: Any, array: Any, index: Any, like: Any) -> Any:
    """Return the lanes at `index` as the element type of the array `like`. Unless it is theirs, they must be int8."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = builder.load(_address(context, builder, array, *args[:2]), align=1)
        widen = builder.sitofp if isinstance(like.dtype, types.Float) else builder.sext
        return lanes if array.dtype == like.dtype else widen(lanes, llvm_type(context, signature.return_type))

    return Lanes(like.dtype)(array, types.int64, like), generate


@intrinsic
def store_lanes(typing: Any, array: Any, index: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, array, *args[:2]), align=1)

    return types.void(array, types.int64, Lanes(array.dtype)), generate


@intrinsic
def eight_bytes(typing: Any, data: Any, index: Any) -> Any:
    """Return `data[index:index + 8]` as one int64."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = element_pointer(context, builder, data, *args)
        return builder.load(builder.bitcast(start, ir.IntType(64).as_pointer()), align=1)

    return types.int64(data, types.int64), generate


@intrinsic
def copy_bytes(typing: Any, target: Any, source: Any, size: Any) -> Any:
    """Call `memcpy` on two addresses. LLVM writes it out where the size is a constant."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointers = [builder.inttoptr(address, _BYTE_POINTER) for address in args[:2]]
        function = builder.module.declare_intrinsic("llvm.memcpy", [_BYTE_POINTER, _BYTE_POINTER, args[2].type])
        builder.call(function, [*pointers, args[2], ir.IntType(1)(0)])

    return types.void(types.intp, types.intp, types.intp), generate


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start bringing an element into the cache. Any index is harmless."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        element = builder.bitcast(element_pointer(context, builder, array, *args), _BYTE_POINTER)
        number = ir.IntType(32)
        function_type = ir.FunctionType(ir.VoidType(), [_BYTE_POINTER, number, number, number])
        function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=function_type)
        builder.call(function, [element, number(0), number(3), number(1)])  # It is data to read, for all caches.

    return types.void(array, types.int64), generate


@intrinsic
def short_loop(typing: Any) -> Any:
    """Keep the loop that calls this from being unrolled, by an empty piece of assembly, which LLVM cannot weigh.

    An unrolled loop has several exits, and with a dozen turns or so that vary in number, each is mispredicted.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.asm(ir.FunctionType(ir.VoidType(), []), "", "", [], side_effect=True)

    return types.void(), generate


@intrinsic
def splat(typing: Any, value: Any, like: Any) -> Any:
    """Return `value` in every lane, as the element type of the array `like`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        blank, index = ir.Constant(llvm_type(context, signature.return_type), ir.Undefined), ir.IntType(32)
        first = builder.insert_element(blank, convert(context, builder, args[0], value, like.dtype), index(0))
        return builder.shuffle_vector(first, blank, ir.Constant(ir.VectorType(index, LANES), None))

    return Lanes(like.dtype)(value, like), generate


@intrinsic
def where_greater(typing: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """Return the lanes of `then` where `left > right`, and elsewhere those of `otherwise`."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *args[:2]), *args[2:])

    return then(left, left, then, then), generate


@intrinsic
def greater_bits(typing: Any, left: Any, right: Any) -> Any:
    """Return an integer whose bit i says whether lane i is greater on the left."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.zext(builder.bitcast(builder.fcmp_ordered(">", *args), ir.IntType(LANES)), ir.IntType(64))

    return types.int64(left, left), generate


@intrinsic
def subset_bits(typing: Any, left: Any, right: Any) -> Any:
    """Return an integer whose bit i says whether all the bits of lane i on the left are set on the right."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        within = builder.icmp_unsigned("==", builder.and_(*args), args[0])
        return builder.zext(builder.bitcast(within, ir.IntType(LANES)), ir.IntType(64))

    return types.int64(left, left), generate


@intrinsic
def without_lowest_bit(typing: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.and_(args[0], builder.sub(args[0], args[0].type(1)))

    return types.int64(types.int64), generate


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    """Return the position of the lowest bit that is set."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(0))

    return types.int64(types.int64), generate


@intrinsic
def greatest(typing: Any, lanes: Any) -> Any:
    """Return the greatest of the lanes."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values, index = args[0], ir.IntType(32)
        for distance in 8, 4, 2, 1:
            order = ir.Constant(ir.VectorType(index, LANES), [lane ^ distance for lane in range(LANES)])
            values = _greater(builder, values, builder.shuffle_vector(values, values, order))
        return builder.extract_element(values, index(0))

    return lanes.dtype(lanes), generate


def _greater(builder: Any, left: Any, right: Any) -> Any:
    """Return the greater of each two lanes, or the right one where either is NaN."""
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


def _lanewise(instruction: Any) -> Any:
    @intrinsic
    def operation(typing: Any, left: Any, right: Any) -> Any:
        return left(left, left), lambda context, builder, signature, args: instruction(builder, *args)

    return operation


maximum = _lanewise(_greater)
_add = _lanewise(lambda builder, a, b: (builder.add if isinstance(a.type.element, ir.IntType) else builder.fadd)(a, b))
_multiply = _lanewise(lambda builder, a, b: builder.fmul(a, b))


def _define(symbol: Any, operation: Any) -> None:
    register = overload(symbol, jit_options=OVERLOAD_OPTIONS)
    register(lambda a, b: (lambda a, b: operation(a, b)) if isinstance(a, Lanes) else None)


for _symbol in (operator.add, operator.iadd):
    _define(_symbol, _add)
_define(operator.mul, _multiply)
