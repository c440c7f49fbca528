"""Cholesky factors of small matrices, where LAPACK's call costs more than its work and a failed pivot would raise."""

import numpy as np

from l2o_core.jit import Floats, called_kernel, inner_kernel

_U = np.uint64  # an unsigned index needs no test for being negative, so the loop is vectorised


@inner_kernel
def eliminate(upper: Floats, count: int, column: int, row: Floats, low: int, high: int) -> None:
    """row[low:high] -= upper[:count, column] @ upper[:count, low:high]."""
    for k in range(0, count - 3, 4):
        a, b, c, d = upper[k, column], upper[k + 1, column], upper[k + 2, column], upper[k + 3, column]
        for j in range(_U(low), _U(high)):
            row[j] -= a * upper[k, j] + b * upper[k + 1, j] + c * upper[k + 2, j] + d * upper[k + 3, j]
    for k in range(count // 4 * 4, count):
        a = upper[k, column]
        for j in range(_U(low), _U(high)):
            row[j] -= a * upper[k, j]


@called_kernel
def factor(matrix: Floats, n: int, width: int) -> None:
    """Overwrite the upper triangle of matrix[:n, :n] with U, where UᵀU is that matrix.

    The columns from `n` to `width` become U⁻ᵀ times themselves. A pivot that rounding has ruined is raised.
    """
    row = np.empty(width)
    for i in range(n):
        for j in range(_U(i), _U(width)):
            row[j] = matrix[i, j]
        eliminate(matrix, i, i, row, i, width)
        row[i] = max(row[i], 1e-13 * matrix[i, i], 1e-100)
        inverse = 1 / np.sqrt(row[i])
        for j in range(_U(i), _U(width)):
            matrix[i, j] = row[j] * inverse


@inner_kernel
def solve_upper(upper: Floats, n: int, x: Floats) -> None:
    """x[:n] = U⁻¹ x[:n]."""
    for i in range(n - 1, -1, -1):
        total = 0.0
        for j in range(_U(i + 1), _U(n)):
            total += upper[i, j] * x[j]
        x[i] = (x[i] - total) / upper[i, i]


@called_kernel
def finish(matrix: Floats, n: int, column: int) -> Floats:
    """After `factor`, the solution of the system whose right side was that column."""
    x = np.empty(n)
    for i in range(n):
        x[i] = matrix[i, column]
    solve_upper(matrix, n, x)
    return x
