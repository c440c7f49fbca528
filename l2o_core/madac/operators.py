"""Variation operators on the unit cube."""

import math

import numpy as np

from l2o_core.jit import Floats, Ints, inner_kernel
from l2o_core.stream import Stream, uniform

_EXPONENT = 21  # the distribution index, 20, plus one
EPSILON = float(np.finfo(float).eps)

# The child is x + F * (signs @ [x, a, b, c, d, e]); one row for each of OP1 to OP4.
DIFFERENCE_SIGNS = np.array(
    [[0, 1, -1, 0, 0, 0], [0, 1, -1, 1, -1, 0], [1, -1, 1, -1, 1, -1], [1, -1, 1, -1, 0, 0]], dtype=float
)


@inner_kernel
def _clip(value: float) -> float:
    return min(max(value, 0.0), 1.0)


@inner_kernel
def differential(x: Floats, parents: Ints, operator: int, scale: float, child: Floats) -> None:
    """Write into `child` the DE step from the rows `parents` = [x, a, b, c, d, e] of the population."""
    for j in range(len(child)):
        step = 0.0
        for p in range(6):
            step += DIFFERENCE_SIGNS[operator, p] * x[parents[p], j]
        child[j] = _clip(x[parents[0], j] + scale * step)


@inner_kernel
def _spread(room: float, gap: float, u: float) -> float:
    """SBX's spread factor for parents `gap` apart, the nearer one `room` from its bound."""
    u *= 2 - (gap / (gap + 2 * room)) ** _EXPONENT
    return math.pow(u if u <= 1 else 1 / (2 - u), 1 / _EXPONENT)


@inner_kernel
def crossover(own: Floats, mate: Floats, first: Floats, second: Floats, stream: Stream, one_sided: bool = True) -> None:
    """Bounded SBX. `one_sided`, as in the authors' library, crosses a variable only where the mate's is larger."""
    for j in range(len(own)):
        low, high = own[j], mate[j]
        gap = high - low if one_sided else abs(high - low)
        coin = uniform(stream)
        if (coin < 0.5) & (gap > EPSILON):
            low, high = min(low, high), max(low, high)
            u, middle = uniform(stream), (low + high) / 2
            low, high = middle - _spread(low, gap, u) * gap / 2, middle + _spread(1 - high, gap, u) * gap / 2
            if coin < 0.25:
                low, high = high, low
        first[j], second[j] = _clip(low), _clip(high)


@inner_kernel
def mutate(child: Floats, stream: Stream) -> None:
    """Deb's bounded polynomial mutation, in place, on one variable in `len(child)`."""
    for j in range(len(child)):
        if uniform(stream) * len(child) < 1:
            u = 2 * uniform(stream)
            direction, slack = (1.0, 1 - child[j]) if u < 1 else (-1.0, child[j])
            u = min(u, 2 - u)
            step = math.pow(u + (1 - u) * slack**_EXPONENT, 1 / _EXPONENT) - 1
            child[j] = _clip(child[j] + direction * step)
