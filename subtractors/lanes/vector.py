"""The vector type and its operators.

Operators work lane by lane and keep the element type, so bytes wrap around; a scalar on either side is
converted and repeated. Comparisons give vectors of flags.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

LANES = 32

# For annotations: a vector of numbers, and one of booleans. They exist only inside compiled code.
Lanes = Any
Flags = Any


class Vector(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(f"{element}x{LANES}")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(
            manager, vector, ir.VectorType(manager.lookup(vector.element).get_value_type(), LANES)
        )


FLAGS = Vector(types.boolean)


def by_kind(element: Any, unsigned: Any, signed: Any, real: Any) -> Any:
    if isinstance(element, types.Float):
        return real
    return signed if getattr(element, "signed", False) else unsigned


def shuffle(builder: Any, vector: Any, order: Any, second: Any = None) -> Any:
    """Lane numbers beyond the vector's are those of the `second`."""
    indices = ir.Constant(ir.VectorType(ir.IntType(32), len(order)), list(order))
    return builder.shuffle_vector(vector, second or vector, indices)


def to_vector(context: Any, builder: Any, value: Any, given: Any, wanted: Vector) -> Any:
    """The value itself if it is a vector, else the scalar in every lane."""
    if isinstance(given, Vector):
        return value
    scalar = context.cast(builder, value, given, wanted.element)
    empty = ir.Constant(context.get_value_type(wanted), ir.Undefined)
    return shuffle(builder, builder.insert_element(empty, scalar, ir.IntType(32)(0)), [0] * LANES)


def common_vector(*operands: Any) -> Vector | None:
    """The one vector type among the operands; None if there is none, or they differ."""
    vectors = {operand for operand in operands if isinstance(operand, Vector)}
    return vectors.pop() if len(vectors) == 1 else None


def define_binary(function: Any, emit: Callable[..., Any], result: Vector | None = None) -> None:
    """Teach numba `function(a, b)`. `emit(builder, element type, a, b)` writes its LLVM code."""

    @type_callable(function)
    def type_call(context: Any) -> Any:
        return lambda a, b: (vector := common_vector(a, b)) and (result or vector)

    @lower_builtin(function, Vector, Vector)
    @lower_builtin(function, Vector, types.Number)
    @lower_builtin(function, types.Number, Vector)
    @lower_builtin(function, Vector, types.Boolean)
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = common_vector(*signature.args)
        assert vector is not None
        a, b = (
            to_vector(context, builder, *pair, vector) for pair in zip(values, signature.args, strict=True)
        )
        return emit(builder, vector.element, a, b)


def _instruction(*names: str | None) -> Callable[..., Any]:
    return lambda builder, element, a, b: getattr(builder, by_kind(element, *names))(a, b)


def _comparison(symbol: str) -> Callable[..., Any]:
    def emit(builder: Any, element: Any, a: Any, b: Any) -> Any:
        compare = by_kind(element, builder.icmp_unsigned, builder.icmp_signed, builder.fcmp_ordered)
        return compare(symbol, a, b)

    return emit


_INSTRUCTIONS = {  # for unsigned, signed and real elements
    "add": ("add", "add", "fadd"),
    "sub": ("sub", "sub", "fsub"),
    "mul": ("mul", "mul", "fmul"),
    "truediv": (None, None, "fdiv"),
    "and": ("and_", "and_", None),
    "or": ("or_", "or_", None),
    "xor": ("xor", "xor", None),
    "lshift": ("shl", "shl", None),
    "rshift": ("lshr", "ashr", None),
}
for _name, _names in _INSTRUCTIONS.items():
    define_binary(getattr(operator, f"__{_name}__"), _instruction(*_names))
    define_binary(getattr(operator, f"__i{_name}__"), _instruction(*_names))
for _name, _symbol in {"lt": "<", "le": "<=", "eq": "==", "ne": "!=", "ge": ">=", "gt": ">"}.items():
    define_binary(getattr(operator, _name), _comparison(_symbol), FLAGS)


@type_callable(operator.invert)
def _type_invert(context: Any) -> Any:
    return lambda a: common_vector(a)


@lower_builtin(operator.invert, Vector)
def _lower_invert(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.not_(values[0])
