"""SIMD for kernels: a Numba type for LLVM's generic vectors, and intrinsics on it.

LLVM lowers generic vectors to the host's instruction set (AVX2, AVX-512 or NEON). Intrinsics have
the names that LLVM and NumPy use. Indices count elements of the flattened array and are not
bounds-checked.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils, config
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from lcsqs.runtime.jit import inlined

_INT32 = ir.IntType(32)
_literal_intrinsic = intrinsic(prefer_literal=True)


class Vector(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype}, {lanes})")

    @property
    def is_float(self) -> bool:
        return isinstance(self.dtype, types.Float)

    @property
    def comparison_prefix(self) -> str:
        """ "f", "s" or "u": whether elements compare as floats, signed or unsigned integers."""
        return "f" if self.is_float else "s" if self.dtype.signed else "u"

    @property
    def suffix(self) -> str:
        return f"v{self.lanes}{'f' if self.is_float else 'i'}{self.dtype.bitwidth}"


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector_type: Vector) -> None:
        element = manager.lookup(vector_type.dtype).get_value_type()
        super().__init__(manager, vector_type, ir.VectorType(element, vector_type.lanes))


def _get_lane_count(lanes: Any) -> int:
    """`lanes` is a constant, or a tuple whose length is the lane count and may vary by input."""
    return lanes.count if isinstance(lanes, types.UniTuple) else getattr(lanes, "literal_value", 0)


def _get_data_pointer(context: Any, builder: Any, vector_type: Any, value: Any) -> Any:
    if isinstance(vector_type, types.CPointer):
        return value
    return context.make_array(vector_type)(context, builder, value).data


def _get_element_address(
    context: Any, builder: Any, signature: Any, values: Any, vector_type: Vector
) -> Any:
    index = context.cast(builder, values[1], signature.args[1], types.intp)
    element = builder.gep(
        _get_data_pointer(context, builder, signature.args[0], values[0]), [index]
    )
    return builder.bitcast(element, context.get_value_type(vector_type).as_pointer())


def _shuffle(builder: Any, first: Any, second: Any, lanes: Any) -> Any:
    order = ir.Constant(ir.VectorType(_INT32, len(lanes)), list(lanes))
    return builder.shuffle_vector(first, second, order)


def _broadcast(context: Any, builder: Any, value: Any, value_type: Any, vector_type: Vector) -> Any:
    """Return a vector unchanged. Cast a scalar to the element type and copy it to all lanes."""
    if isinstance(value_type, Vector):
        return value
    empty = ir.Constant(context.get_value_type(vector_type), ir.Undefined)
    one = builder.insert_element(
        empty, context.cast(builder, value, value_type, vector_type.dtype), _INT32(0)
    )
    return _shuffle(builder, one, empty, [0] * vector_type.lanes)


def _call_intrinsic(builder: Any, name: str, result: Any, arguments: list[Any]) -> Any:
    prototype = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, prototype, name), arguments)


@intrinsic
def as_pointer(_: Any, array: Any) -> Any:
    """Return a pointer to a contiguous array. Indexing it skips the negative-index check."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _get_data_pointer(context, builder, array, values[0])

    return (types.CPointer(array.dtype)(array), emit) if array.layout == "C" else None


@_literal_intrinsic
def load(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    if not _get_lane_count(lanes):
        return None
    vector_type = Vector(array.dtype, _get_lane_count(lanes))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(
            _get_element_address(context, builder, signature, values, vector_type), align=1
        )

    return vector_type(array, index, lanes), emit


@intrinsic
def gather(_: Any, array: Any, indices: Any) -> Any:
    vector_type = Vector(array.dtype, indices.lanes)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = _get_data_pointer(context, builder, array, values[0])
        result = ir.Constant(context.get_value_type(vector_type), ir.Undefined)
        for index in map(_INT32, range(vector_type.lanes)):
            element = builder.gep(data, [builder.extract_element(values[1], index)])
            result = builder.insert_element(result, builder.load(element), index)
        return result

    return vector_type(array, indices), emit


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(
            values[2], _get_element_address(context, builder, signature, values, vector), align=1
        )

    return (types.none(array, index, vector), emit) if array.dtype == vector.dtype else None


@_literal_intrinsic
def splat(_: Any, value: Any, lanes: Any) -> Any:
    """Return a vector of the type of `value`, with `value` in every lane."""
    if not _get_lane_count(lanes):
        return None
    vector_type = Vector(types.unliteral(value), _get_lane_count(lanes))

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _broadcast(context, builder, values[0], value, vector_type)

    return vector_type(value, lanes), emit


@intrinsic
def convert(_: Any, vector: Any, dtype: Any) -> Any:
    """Convert each lane, as `astype` does."""
    vector_type = Vector(dtype.instance_type, vector.lanes)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if vector.is_float:
            cast = builder.fpext if vector_type.is_float else builder.fptosi
        elif vector_type.is_float:
            cast = builder.sitofp if vector.dtype.signed else builder.uitofp
        elif vector_type.dtype.bitwidth <= vector.dtype.bitwidth:
            cast = builder.trunc
        else:
            cast = builder.sext if vector.dtype.signed else builder.zext
        return cast(values[0], context.get_value_type(vector_type))

    return vector_type(vector, dtype), emit


@intrinsic
def view(_: Any, vector: Any, dtype: Any) -> Any:
    """Reinterpret the bits as lanes of another type."""
    element = dtype.instance_type
    vector_type = Vector(element, vector.lanes * vector.dtype.bitwidth // element.bitwidth)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(values[0], context.get_value_type(vector_type))

    return vector_type(vector, dtype), emit


@intrinsic
def extract_lane(_: Any, vector: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.extract_element(*values)

    return vector.dtype(vector, index), emit


@intrinsic
def sum_lanes(_: Any, vector: Any) -> Any:
    """Return the sum of integer lanes, without widening."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        name = f"llvm.vector.reduce.add.{vector.suffix}"
        return _call_intrinsic(builder, name, values[0].type.element, [values[0]])

    return vector.dtype(vector), emit


@intrinsic
def sqrt(_: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _call_intrinsic(builder, f"llvm.sqrt.{vector.suffix}", values[0].type, [values[0]])

    return vector(vector), emit


@intrinsic
def any_lane(_: Any, mask: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _call_intrinsic(
            builder, f"llvm.vector.reduce.or.v{mask.lanes}i1", ir.IntType(1), [values[0]]
        )

    return types.boolean(mask), emit


@intrinsic
def where(_: Any, mask: Any, if_true: Any, if_false: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(
            values[0], values[1], _broadcast(context, builder, values[2], if_false, if_true)
        )

    return if_true(mask, if_true, if_false), emit


type _Emitter = Callable[[Any, Vector, Any, Any], Any]  # (builder, type, left, right) -> value


def _define_binary(function: Any, emitter: _Emitter, is_comparison: bool = False) -> None:
    """Overload `function(vector, vector or scalar)`. It is lowered in place, without a call."""

    @type_callable(function)
    def infer_type(_: Any) -> Any:
        def get_result_type(left: Any, right: Any) -> Vector | None:
            if not isinstance(left, Vector) or (isinstance(right, Vector) and right != left):
                return None
            return Vector(types.boolean, left.lanes) if is_comparison else left

        return get_result_type

    @lower_builtin(function, Vector, types.Any)
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        left, right = signature.args
        second = _broadcast(context, builder, values[1], right, left)
        return emitter(builder, left, values[0], second)


def _create_instruction_emitter(name: str) -> _Emitter:
    def operation(builder: Any, vector_type: Vector, left: Any, right: Any) -> Any:
        if vector_type.is_float:  # Allows fused multiply-add.
            return getattr(builder, "f" + name)(left, right, flags=("contract",))
        return getattr(builder, name)(left, right)

    return operation


def _create_comparison_emitter(predicate: str) -> _Emitter:
    def operation(builder: Any, vector_type: Vector, left: Any, right: Any) -> Any:
        method = {"f": "fcmp_ordered", "s": "icmp_signed", "u": "icmp_unsigned"}[
            vector_type.comparison_prefix
        ]
        return getattr(builder, method)(predicate, left, right)

    return operation


def _create_min_max_emitter(predicate: str) -> _Emitter:
    return lambda builder, vector_type, x, y: builder.select(
        _create_comparison_emitter(predicate)(builder, vector_type, x, y), x, y
    )


def minimum(left: Any, right: Any) -> Any:
    raise TypeError("only kernels can call this function")


def maximum(left: Any, right: Any) -> Any:
    raise TypeError("only kernels can call this function")


_define_binary(minimum, _create_min_max_emitter("<"))
_define_binary(maximum, _create_min_max_emitter(">"))
for _name, _method in {
    "add": "add",
    "sub": "sub",
    "mul": "mul",
    "truediv": "div",  # For floats only.
    "and_": "and_",
    "or_": "or_",
    "xor": "xor",
    "lshift": "shl",
    "rshift": "lshr",
}.items():
    _define_binary(getattr(operator, _name), _create_instruction_emitter(_method))
for _name, _symbol in {"lt": "<", "gt": ">", "eq": "=="}.items():
    _define_binary(
        getattr(operator, _name), _create_comparison_emitter(_symbol), is_comparison=True
    )


@intrinsic
def multiply_add(_: Any, first: Any, second: Any, addend: Any) -> Any:
    """Return first · second + addend modulo 2⁶⁴. Signed overflow is undefined in Numba itself."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.add(builder.mul(values[0], values[1]), values[2])

    return types.int64(types.int64, types.int64, types.int64), emit


def _create_bit_count_intrinsic(name: str, *flags: Any) -> Any:
    @intrinsic
    def count(_: Any, word: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return _call_intrinsic(builder, f"llvm.{name}.i64", values[0].type, [values[0], *flags])

        return types.int64(word), emit

    return count


popcount = _create_bit_count_intrinsic("ctpop")
trailing_zeros = _create_bit_count_intrinsic("cttz", ir.IntType(1)(0))
leading_zeros = _create_bit_count_intrinsic("ctlz", ir.IntType(1)(0))


@intrinsic
def add_words(_: Any, left: Any, right: Any, carry: Any) -> Any:
    """Add two little-endian tuples of 64-bit words and a carry. The last result
    is the carry out.
    """
    vector_type = types.UniTuple(types.uint64, left.count + 1)

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        # LLVM turns this pattern into a chain of add-with-carry instructions.
        carry_bit, words = builder.trunc(values[2], ir.IntType(1)), []
        for a, b in zip(*(cgutils.unpack_tuple(builder, number) for number in values[:2])):
            first = builder.uadd_with_overflow(a, b)
            second = builder.uadd_with_overflow(
                builder.extract_value(first, 0), builder.zext(carry_bit, a.type)
            )
            words.append(builder.extract_value(second, 0))
            carry_bit = builder.or_(
                builder.extract_value(first, 1), builder.extract_value(second, 1)
            )
        return context.make_tuple(
            builder, vector_type, [*words, builder.zext(carry_bit, ir.IntType(64))]
        )

    return vector_type(left, right, carry), emit


@intrinsic
def _x86_extract_bits(_: Any, word: Any, mask: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _call_intrinsic(builder, "llvm.x86.bmi.pext.64", values[0].type, list(values))

    return types.uint64(types.uint64, types.uint64), emit


@inlined
def portable_extract_bits(word: Any, mask: Any) -> Any:
    """Return the bits of `word` that `mask` selects, packed into the low bits (x86's PEXT)."""
    packed, remaining, one = np.uint64(0), word & mask, np.uint64(1)
    while remaining:
        packed |= one << np.uint64(popcount(mask & ~remaining & (remaining - one)))
        remaining &= remaining - one
    return packed


def _has_bmi2() -> bool:
    features = config.CPU_FEATURES
    return "+bmi2" in (get_host_cpu_features() if features is None else features)


extract_bits = _x86_extract_bits if _has_bmi2() else portable_extract_bits


@inlined
def approximate_log2(pattern: Any, mantissa_bits: int, bias: int) -> Any:
    """Return log2 of positive floats from their int32 bit `pattern`, with a cubic correction."""
    fraction = convert(pattern & ((1 << mantissa_bits) - 1), np.float32) * (
        1 / (1 << mantissa_bits)
    )
    exponent = convert((pattern >> mantissa_bits) - bias, np.float32)
    return exponent + fraction + (fraction - fraction * fraction) * (fraction * -0.1564 + 0.4229)
