"""Eight single-precision numbers as one value inside kernels.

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

LANES = 8
Lanes = Any
_FLOATS, _INTS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)


class LanesType(types.Type):
    pass


_TYPE = LanesType("lanes")
register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _operation(result: Any, *arguments: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make a function that emits instructions callable in kernels. `None` is a float32 array, passed as a pointer."""

    def make(emit: Callable[..., Any]) -> Any:
        def typed(*given: Any) -> Any:
            kinds = [kind or array for kind, array in zip(arguments, given, strict=False)]

            def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
                if arguments[0] is None:
                    values = [context.make_array(kinds[0])(context, builder, values[0]).data, *values[1:]]
                return emit(builder, *values)

            fits = arguments[0] or (given[0].dtype == types.float32 and given[0].layout == "C")
            return (result(*kinds), generate) if fits else None

        by_count = (lambda _, a: typed(a), lambda _, a, b: typed(a, b), lambda _, a, b, c: typed(a, b, c))
        return intrinsic(by_count[len(arguments) - 1])

    return make


def _address(builder: Any, data: Any, offset: Any) -> Any:
    return builder.bitcast(builder.gep(data, [offset]), _FLOATS.as_pointer())


def _folded(builder: Any, value: Any, combine: Callable[[Any, Any], Any]) -> Any:
    for half in (4, 2, 1):
        value = combine(value, builder.shuffle_vector(value, value, _INTS([lane ^ half for lane in range(LANES)])))
    return builder.extract_element(value, _INTS.element(0))


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@_operation(_TYPE, None, types.int64)
def load(builder: Any, data: Any, offset: Any) -> Any:
    return builder.load(_address(builder, data, offset), align=4)


@_operation(types.none, None, types.int64, _TYPE)
def store(builder: Any, data: Any, offset: Any, value: Any) -> Any:
    builder.store(value, _address(builder, data, offset), align=4)
    return cgutils.voidptr_t(None)


@_operation(_TYPE, types.float32)
def spread(builder: Any, number: Any) -> Any:
    first = builder.insert_element(_FLOATS(None), number, _INTS.element(0))
    return builder.shuffle_vector(first, first, _INTS(None))


@_operation(types.float32, _TYPE)
def total(builder: Any, value: Any) -> Any:
    return _folded(builder, value, builder.fadd)


@_operation(types.float32, _TYPE)
def largest(builder: Any, value: Any) -> Any:
    return _folded(builder, value, lambda a, b: _larger(builder, a, b))


@_operation(_TYPE, _TYPE)
def _as_exponent(builder: Any, value: Any) -> Any:
    """Two to the power of whole numbers from -127, which gives zero, to 127."""
    biased = builder.add(builder.fptosi(value, _INTS), _INTS([127] * LANES))
    return builder.bitcast(builder.shl(biased, _INTS([23] * LANES)), _FLOATS)


@_operation(_TYPE, _TYPE)
def _rounded(builder: Any, value: Any) -> Any:
    signature = ir.FunctionType(_FLOATS, [_FLOATS])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, "llvm.rint.v8f32"), [value])


maximum = _operation(_TYPE, _TYPE, _TYPE)(_larger)


def _define(symbol: Any, name: str) -> None:
    compiled = _operation(_TYPE, _TYPE, _TYPE)(lambda builder, a, b: getattr(builder, name)(a, b, flags=["contract"]))
    overload(symbol, jit_options={"forceinline": True})(
        lambda a, b: (lambda a, b: compiled(a, b)) if a == b == _TYPE else None
    )


for _pair in ((operator.add, "fadd"), (operator.sub, "fsub"), (operator.mul, "fmul"), (operator.truediv, "fdiv")):
    _define(*_pair)


@inner_kernel
def exp(x: Lanes) -> Lanes:
    """To a relative 4e-6, for x up to 88. It is exactly zero below -88."""
    power = maximum(x * spread(1.4426950408889634), spread(-127))
    whole = _rounded(power)
    r = (power - whole) * spread(0.6931471805599453)
    series = spread(1 / 6) + r * (spread(1 / 24) + r * spread(1 / 120))
    return (spread(1) + r * (spread(1) + r * (spread(1 / 2) + r * series))) * _as_exponent(whole)
