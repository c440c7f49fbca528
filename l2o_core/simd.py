"""Eight or sixteen single-precision numbers as one value inside kernels.

numba vectorises long loops by itself, but not short ones, nor several sums in one loop. These operations are LLVM's
portable vector instructions, so they compile on any CPU. Offsets count elements of a contiguous float32 array.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from l2o_core.jit import inner_kernel

LANES, WIDE = 8, 16
Lanes = Any


class LanesType(types.Type):
    def __init__(self, count: int) -> None:
        super().__init__(f"lanes{count}")
        self.vector = ir.VectorType(ir.FloatType(), count)


register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))
_NARROW, _WIDE = LanesType(LANES), LanesType(WIDE)
_ARRAY, _ANY = object(), object()  # a float32 array, passed as a pointer; lanes of the caller's width


def _operation(result: Any, *arguments: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make a function that emits instructions callable in kernels. It is given the builder and the result's type."""

    def make(emit: Callable[..., Any]) -> Any:
        def typed(*given: Any) -> Any:
            kinds = [own if kind in (_ARRAY, _ANY) else kind for kind, own in zip(arguments, given, strict=True)]

            def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
                if arguments[0] is _ARRAY:
                    values = [context.make_array(kinds[0])(context, builder, values[0]).data, *values[1:]]
                return emit(builder, context.get_value_type(signature.return_type), *values)

            fits = arguments[0] is not _ARRAY or (given[0].dtype == types.float32 and given[0].layout == "C")
            return ((given[0] if result is _ANY else result)(*kinds), generate) if fits else None

        by_count = (lambda _, a: typed(a), lambda _, a, b: typed(a, b), lambda _, a, b, c: typed(a, b, c))
        return intrinsic(by_count[len(arguments) - 1])

    return make


def _ints(vector: Any) -> Any:
    return ir.VectorType(ir.IntType(32), vector.count)


def _folded(builder: Any, value: Any, combine: Callable[[Any, Any], Any]) -> Any:
    ints = _ints(value.type)
    for half in (half for half in (8, 4, 2, 1) if half < ints.count):
        value = combine(value, builder.shuffle_vector(value, value, ints([lane ^ half for lane in range(ints.count)])))
    return builder.extract_element(value, ints.element(0))


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _load(builder: Any, vector: Any, data: Any, offset: Any) -> Any:
    return builder.load(builder.bitcast(builder.gep(data, [offset]), vector.as_pointer()), align=4)


def _spread(builder: Any, vector: Any, *arguments: Any) -> Any:
    first = builder.insert_element(vector(None), arguments[-1], ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _ints(vector)(None))


load, load_wide = (_operation(kind, _ARRAY, types.int64)(_load) for kind in (_NARROW, _WIDE))
spread, spread_wide = (_operation(kind, types.float32)(_spread) for kind in (_NARROW, _WIDE))
_like = _operation(_ANY, _ANY, types.float32)(_spread)
maximum = _operation(_ANY, _ANY, _ANY)(lambda builder, _, a, b: _larger(builder, a, b))


@_operation(types.none, _ARRAY, types.int64, _ANY)
def store(builder: Any, _: Any, data: Any, offset: Any, value: Any) -> Any:
    builder.store(value, builder.bitcast(builder.gep(data, [offset]), value.type.as_pointer()), align=4)
    return cgutils.voidptr_t(None)


@_operation(types.float32, _ANY)
def total(builder: Any, _: Any, value: Any) -> Any:
    return _folded(builder, value, builder.fadd)


@_operation(types.float32, _ANY)
def largest(builder: Any, _: Any, value: Any) -> Any:
    return _folded(builder, value, lambda a, b: _larger(builder, a, b))


@_operation(_ANY, _ANY)
def _as_exponent(builder: Any, vector: Any, value: Any) -> Any:
    """Two to the power of whole numbers from -127, which gives zero, to 127."""
    ints = _ints(vector)
    biased = builder.add(builder.fptosi(value, ints), ints([127] * ints.count))
    return builder.bitcast(builder.shl(biased, ints([23] * ints.count)), vector)


@_operation(_ANY, _ANY)
def _rounded(builder: Any, vector: Any, value: Any) -> Any:
    name, signature = f"llvm.rint.v{vector.count}f32", ir.FunctionType(vector, [vector])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), [value])


def _define(symbol: Any, name: str) -> None:
    compiled = _operation(_ANY, _ANY, _ANY)(lambda builder, _, a, b: getattr(builder, name)(a, b, flags=["contract"]))
    overload(symbol, jit_options={"forceinline": True})(
        lambda a, b: (lambda a, b: compiled(a, b)) if isinstance(a, LanesType) and a == b else None
    )


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(getattr(operator, _name), _instruction)
    _define(getattr(operator, f"i{_name}"), _instruction)


@inner_kernel
def exp(x: Lanes) -> Lanes:
    """To a relative 4e-6, for x up to 88. It is exactly zero below -88."""
    power = maximum(x * _like(x, 1.4426950408889634), _like(x, -127))
    whole, one = _rounded(power), _like(x, 1)
    r = (power - whole) * _like(x, 0.6931471805599453)
    series = _like(x, 1 / 6) + r * (_like(x, 1 / 24) + r * _like(x, 1 / 120))
    return (one + r * (one + r * (_like(x, 1 / 2) + r * series))) * _as_exponent(whole)
