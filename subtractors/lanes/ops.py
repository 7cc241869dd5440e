"""Functions of vectors, for use inside kernels."""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.cgutils import get_or_insert_function
from numba.extending import intrinsic

from subtractors.lanes.vector import (
    FLAGS,
    LANES,
    Lanes,
    Vector,
    by_kind,
    common_vector,
    define_binary,
    shuffle,
    to_vector,
)


def _call(builder: Any, name: str, *values: Any, result: Any = None) -> Any:
    """Call one of LLVM's generic vector intrinsics."""
    vector = values[0].type
    signature = ir.FunctionType(result or vector, [value.type for value in values])
    full_name = f"llvm.{name}.v{LANES}{vector.element.intrinsic_name}"
    return builder.call(get_or_insert_function(builder.module, signature, full_name), values)


def _binary(emit: Callable[..., Any]) -> Callable[[Lanes, Lanes], Lanes]:
    define_binary(emit, emit)
    return emit


def _extreme(builder: Any, element: Any, a: Any, b: Any, which: str) -> Any:
    if isinstance(element, types.Float):
        # A comparison is one instruction; LLVM's minnum would also handle NaN, in three.
        return builder.select(builder.fcmp_ordered("<" if which == "min" else ">", a, b), a, b)
    return _call(builder, by_kind(element, "u", "s", None) + which, a, b)


@_binary
def minimum(builder: Any, element: Any, a: Any, b: Any) -> Any:
    return _extreme(builder, element, a, b, "min")


@_binary
def maximum(builder: Any, element: Any, a: Any, b: Any) -> Any:
    return _extreme(builder, element, a, b, "max")


@_binary
def add_sat(builder: Any, element: Any, a: Any, b: Any) -> Any:
    """a + b of unsigned lanes, stopping at the largest value."""
    return _call(builder, "uadd.sat", a, b)


@_binary
def sub_sat(builder: Any, element: Any, a: Any, b: Any) -> Any:
    """a − b of unsigned lanes, stopping at zero."""
    return _call(builder, "usub.sat", a, b)


@_binary
def absdiff(builder: Any, element: Any, a: Any, b: Any) -> Any:
    if isinstance(element, types.Float):
        return _call(builder, "fabs", builder.fsub(a, b))
    return builder.sub(_extreme(builder, element, a, b, "max"), _extreme(builder, element, a, b, "min"))


@_binary
def mul_high(builder: Any, element: Any, a: Any, b: Any) -> Any:
    """The upper half of the product: fixed-point multiplication, rounded down."""
    wide = ir.VectorType(ir.IntType(2 * element.bitwidth), LANES)
    widen = by_kind(element, builder.zext, builder.sext, None)
    product = builder.mul(widen(a, wide), widen(b, wide))
    return builder.trunc(builder.lshr(product, ir.Constant(wide, [element.bitwidth] * LANES)), a.type)


def _unary(name: str) -> Any:
    def define(typing: Any, vector: Any) -> Any:
        return vector(vector), lambda context, builder, signature, values: _call(builder, name, *values)

    return intrinsic(define)


sqrt = _unary("sqrt")
floor = _unary("floor")
ceil = _unary("ceil")
popcount = _unary("ctpop")


def _narrowed(builder: Any, whole: Any, element: Any, target: Any) -> Any:
    """32-bit lanes, stopping at the ends of a narrower type. Processors do that quicker than wrapping."""
    for name, end in (("smax", element.minval), ("smin", element.maxval)):
        whole = _call(builder, name, whole, ir.Constant(whole.type, [end] * LANES))
    return builder.trunc(whole, target)


def _conversion(element: Any) -> Any:
    """Convert a vector, or repeat a scalar.

    Integers wrap around and flags give 0 or 1. Reals below 2³¹ round toward 0, and stop at the type's ends.
    """
    wanted = Vector(element)

    def define(typing: Any, given: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            value, target = values[0], context.get_value_type(wanted)
            if not isinstance(given, Vector) or value.type == target:
                return to_vector(context, builder, value, given, wanted)
            narrower = element.bitwidth < getattr(given.element, "bitwidth", 1)
            if isinstance(given.element, types.Float):
                if isinstance(element, types.Float):
                    return (builder.fptrunc if narrower else builder.fpext)(value, target)
                whole = builder.fptosi(value, ir.VectorType(ir.IntType(32), LANES))
                return _narrowed(builder, whole, element, target) if element.bitwidth < 32 else whole
            if isinstance(element, types.Float):
                return by_kind(given.element, builder.uitofp, builder.sitofp, None)(value, target)
            widen = by_kind(given.element, builder.zext, builder.sext, None)
            return (builder.trunc if narrower else widen)(value, target)

        return wanted(given), emit

    return intrinsic(define)


u8 = _conversion(types.uint8)
i8 = _conversion(types.int8)
u16 = _conversion(types.uint16)
i16 = _conversion(types.int16)
i32 = _conversion(types.int32)
f32 = _conversion(types.float32)
f64 = _conversion(types.float64)


@intrinsic
def reinterpret_f32(typing: Any, vector: Any) -> Any:
    """The reals that have these 32-bit patterns."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(values[0], context.get_value_type(signature.return_type))

    return Vector(types.float32)(vector), emit


@intrinsic
def where(typing: Any, flags: Any, a: Any, b: Any) -> Any:
    """a where the flag is set, else b. Two scalars give bytes."""
    if isinstance(a, Vector) and isinstance(b, Vector) and a != b:
        return None
    vector = common_vector(a, b) or Vector(types.uint8)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        chosen = to_vector(context, builder, values[1], a, vector)
        return builder.select(values[0], chosen, to_vector(context, builder, values[2], b, vector))

    return vector(flags, a, b), emit


@intrinsic
def bits(typing: Any, flags: Any) -> Any:
    """The flags as an integer, lane 0 lowest: true if any is set."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(LANES)), ir.IntType(64))

    return types.int64(FLAGS), emit


@intrinsic
def lowest_bit(typing: Any, number: Any) -> Any:
    """The position of the lowest set bit of a non-zero integer."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(1))

    return types.int64(types.int64), emit


@intrinsic
def lane(typing: Any, vector: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.extract_element(*values)

    return vector.element(vector, types.int64), emit


def rearranged(order: Sequence[int]) -> Any:
    """Make a function that gives a vector's lanes in this order."""

    def define(typing: Any, vector: Any) -> Any:
        return vector(vector), lambda context, builder, signature, values: shuffle(builder, values[0], order)

    return intrinsic(define)


def rotated(steps: int) -> Any:
    """Make a function that gives each lane the value of the one so many further on."""
    return rearranged([(lane + steps) % LANES for lane in range(LANES)])


@intrinsic
def total(typing: Any, vector: Any) -> Any:
    """The sum of unsigned lanes, or the number of set flags."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if vector == FLAGS:
            return builder.ctpop(builder.bitcast(values[0], ir.IntType(LANES)))
        wide = builder.zext(values[0], ir.VectorType(ir.IntType(32), LANES))
        return _call(builder, "vector.reduce.add", wide, result=ir.IntType(32))

    return types.int32(vector), emit


@intrinsic
def lane_numbers(typing: Any) -> Any:
    """0, 1, … 31 as bytes."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return ir.Constant(context.get_value_type(signature.return_type), list(range(LANES)))

    return Vector(types.uint8)(), emit
