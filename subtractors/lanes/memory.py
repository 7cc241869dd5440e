"""Moving vectors to and from arrays. Bounds are checked only under NUMBA_BOUNDSCHECK=1: see `planes`."""

from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array

from subtractors.lanes.vector import LANES, Vector, common_vector, shuffle, to_vector

MAX_WIDTH = 8192
_SCRATCH_SHAPE = (4, MAX_WIDTH + 4 * LANES)


def _address(context: Any, builder: Any, signature: Any, values: Any, count: int = LANES) -> Any:
    """A pointer to `count` elements from `array[index]` on, given these as the first two arguments."""
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, values[0])
    parts = zip(cgutils.unpack_tuple(builder, values[1]), index_type, strict=True)
    index = [context.cast(builder, part, given, types.intp) for part, given in parts]
    if len(index) == 1 and array_type.layout == "C":  # a single index runs on through all the rows
        pointer = builder.gep(array.data, index)
    else:
        pointer = cgutils.get_item_pointer(context, builder, array_type, array, index)
    if config.BOUNDSCHECK and count:
        _check_bounds(context, builder, array, pointer, count)
    return builder.bitcast(
        pointer, ir.VectorType(context.get_data_type(array_type.dtype), count or 1).as_pointer()
    )


def _check_bounds(context: Any, builder: Any, array: Any, pointer: Any, count: int) -> None:
    """A vector may run on into the next row, but not out of the array."""
    whole = context.get_value_type(types.intp)
    first = builder.sub(builder.ptrtoint(pointer, whole), builder.ptrtoint(array.data, whole))
    last = builder.mul(whole(1 - count), array.itemsize)
    for size, stride in zip(
        *(cgutils.unpack_tuple(builder, each) for each in (array.shape, array.strides)), strict=True
    ):
        last = builder.add(last, builder.mul(builder.sub(size, whole(1)), stride))
    is_outside = builder.or_(builder.icmp_signed("<", first, whole(0)), builder.icmp_signed(">", first, last))
    with cgutils.if_unlikely(builder, is_outside):
        context.call_conv.return_user_exc(builder, IndexError, ("a vector is out of bounds",))


@intrinsic
def load(typing: Any, array: Any, index: Any) -> Any:
    """The 32 elements from `array[index]` on."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=1)

    return Vector(array.dtype)(array, index), emit


@intrinsic
def store(typing: Any, array: Any, index: Any, value: Any) -> Any:
    """Write a vector, or a scalar 32 times, from `array[index]` on."""
    vector = common_vector(Vector(array.dtype), value)
    if vector is None:
        return None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        lanes = to_vector(context, builder, values[2], value, vector)
        builder.store(lanes, _address(context, builder, signature, values), align=1)

    return types.void(array, index, value), emit


@intrinsic
def prefetch(typing: Any, array: Any, index: Any) -> Any:
    """Start fetching `array[index]` into the cache. The index may be out of bounds."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, values, 0), cgutils.voidptr_t)
        options = [cgutils.int32_t(option) for option in (0, 3, 1)]  # to read, into every cache, as data
        function = ir.FunctionType(ir.VoidType(), [value.type for value in (address, *options)])
        builder.call(
            cgutils.get_or_insert_function(builder.module, function, "llvm.prefetch.p0"), [address, *options]
        )

    return types.void(array, index), emit


@intrinsic
def opaque(typing: Any, index: Any) -> Any:
    """The index, hidden from the optimiser.

    It would keep a running pointer for each plane that a loop may touch, and advance them all on every turn.
    """

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.asm(ir.FunctionType(values[0].type, [values[0].type]), "", "=r,0", values, False)

    return index(index), emit


@intrinsic
def load_triples(typing: Any, array: Any, index: Any) -> Any:
    """Three vectors from 32 interleaved triples, such as BGR pixels."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        triples = builder.load(_address(context, builder, signature, values, 3 * LANES), align=1)
        parts = [shuffle(builder, triples, range(first, 3 * LANES, 3)) for first in range(3)]
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(Vector(array.dtype), 3)(array, index), emit


@intrinsic
def store_triples(typing: Any, array: Any, index: Any, parts: Any) -> Any:
    """Interleave three vectors, from `array[index]` on."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        first, second, third = cgutils.unpack_tuple(builder, values[2])
        halves = shuffle(builder, first, range(2 * LANES), second), shuffle(builder, third, range(2 * LANES))
        order = [part * LANES + lane for lane in range(LANES) for part in range(3)]
        triples = shuffle(builder, halves[0], order, halves[1])
        builder.store(triples, _address(context, builder, signature, values, 3 * LANES), align=1)

    return types.void(array, index, types.UniTuple(Vector(array.dtype), 3)), emit


@intrinsic
def scratch(typing: Any, element: Any) -> Any:
    """Four padded rows of the given element type on this thread's stack, uninitialised."""
    array_type = types.Array(element.instance_type, 2, "C")

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data_type = context.get_data_type(array_type.dtype)
        size = context.get_abi_sizeof(data_type)
        rows, columns = _SCRATCH_SHAPE
        with builder.goto_entry_block():
            data = builder.alloca(data_type, rows * columns)
            data.align = 64
        array = context.make_array(array_type)(context, builder)
        shape, strides = (
            [context.get_constant(types.intp, number) for number in numbers]
            for numbers in (_SCRATCH_SHAPE, (columns * size, size))
        )
        populate_array(array, data=data, shape=shape, strides=strides, itemsize=size, meminfo=None)
        return array._getvalue()

    return array_type(element), emit
