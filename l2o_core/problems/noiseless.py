"""The 24 noiseless BBOB functions (Hansen et al., 2009) as Q-Mamba's authors define them, a population at a time.

Unlike COCO's, f1 to f4 are rotated. Every least value is zero. Points stay in [-5, 5], so COCO's penalties never apply.
"""

import math
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from l2o_core.jit import Floats, inner_kernel, kernel

TEST = (2, 3, 5, 6, 7, 8, 9, 10)
TRAINING = tuple(number for number in range(1, 25) if number not in TEST)
_SEED = 3849  # the authors'
_SINE = tuple((-1) ** k * (2 * math.pi) ** (2 * k + 1) / math.factorial(2 * k + 1) for k in range(10, -1, -1))


@inner_kernel
def _sine(turns: float) -> float:
    """sin(2π · turns) as a polynomial, which unlike the C library's is vectorised."""
    r = turns - np.rint(turns)
    r = max(min(r, 0.5 - r), -0.5 - r)
    total = 0.0
    for coefficient in _SINE:
        total = total * r * r + coefficient
    return float(total * r)


@kernel
def _sines(turns: Floats) -> Floats:
    flat = turns.ravel()
    result = np.empty(len(flat))
    for i in range(len(flat)):
        result[i] = _sine(flat[i])
    return result.reshape(turns.shape)


@kernel
def _wobble(z: Floats, logs: Floats) -> None:
    for i in range(len(z)):
        h, first, second = logs[i] / (2 * math.pi), 10.0 if z[i] > 0 else 5.5, 7.9 if z[i] > 0 else 3.1
        logs[i] = 0.049 * (_sine(first * h) + _sine(second * h))


@kernel
def _fractal(z: Floats, weierstrass: bool) -> Floats:
    """The inner sum of Weierstrass's function or of Katsuura's."""
    total = np.zeros(len(z))
    for k in range(12 if weierstrass else 32):
        height, rate = 0.5**k, 3.0**k if weierstrass else 2.0 ** (k + 1)
        if weierstrass:
            for i in range(len(z)):
                total[i] += height * (1 - _sine(rate * z[i] + 0.25))
        else:
            for i in range(len(z)):
                total[i] += height / 2 * abs(rate * z[i] - np.rint(rate * z[i]))
    return total


def _oscillated(z: Floats) -> Floats:
    logs = np.log(np.abs(z) + 1e-300)
    _wobble(z.ravel(), logs.ravel())
    return np.asarray(z * np.exp(logs))


def _ripples(z: Floats) -> Floats:
    """The sum of 10 - 10 cos(2πz), written so that it stays exact near zero."""
    return 20 * _squares(_sines(z / 2))


def _squares(z: Floats) -> Floats:
    return np.asarray(np.vecdot(z, z))


@dataclass(frozen=True, eq=False)
class Function:
    """`r` and `q` are rotations. Gallagher's functions have `peaks` [peak, coordinate], each with its `widths`."""

    number: int
    optimum: Floats
    r: Floats
    q: Floats
    peaks: Floats
    widths: Floats

    @property
    def dimension(self) -> int:
        return len(self.optimum)

    @cached_property
    def _ramp(self) -> Floats:
        return np.linspace(0, 1, self.dimension)

    @cached_property
    def _scale(self) -> Floats:
        """What the function's definition multiplies each coordinate by."""
        top = {2: 1e3, 5: 10, 10: 1e3, 16: 0.1, 18: 1e3**0.5, 23: 10, 24: 10}.get(self.number, 10**0.5)
        return np.asarray(top**self._ramp)

    @cached_property
    def _first(self) -> Floats:
        """The linear map that a point meets first, transposed."""
        if self.number in (6, 13, 23, 24):
            return (self.q * self._scale @ self.r).T.copy()
        return np.asarray(self.r.T * (self._scale if self.number == 7 else 1), order="C")

    @cached_property
    def _second(self) -> Floats:
        if self.number in (15, 16):
            return (self.r * self._scale @ self.q).T.copy()
        return np.asarray(self.q.T * (self._scale if self.number in (17, 18) else 1), order="C")

    @cached_property
    def _hills(self) -> tuple[Floats, Floats, Floats]:
        """The logarithm of each Gaussian hill, as coefficients of z², z and 1."""
        centres, widths = (self.peaks - self.optimum) @ self._first, self.widths / (2 * self.dimension)
        heights = np.log([10, *np.linspace(1.1, 9.1, len(centres) - 1)])
        return -widths.T, (2 * widths * centres).T, heights - (widths * centres**2).sum(axis=1)

    def _skewed(self, z: Floats, beta: float) -> Floats:
        positive = np.maximum(z, 1e-300)
        return np.asarray(z * np.exp(beta * self._ramp * np.sqrt(positive) * np.log(positive)))

    def __call__(self, x: Floats) -> Floats:
        """The values of the points [count, dimension]."""
        return np.maximum(self._values(x - self.optimum), 0)

    def _values(self, shifted: Floats) -> Floats:
        n, d, scale = self.number, self.dimension, self._scale
        if n in (20, 24):
            shifted = 2 * np.sign(self.optimum) * shifted
        z: Floats = shifted if n in (5, 8, 20) else shifted.dot(self._first)
        values: Floats
        match n:
            case 1:
                values = _squares(z)
            case 2 | 10:
                values = _squares(scale * _oscillated(z))
            case 3 | 4 | 15:
                z = _oscillated(z)
                if n == 4:
                    z[:, ::2] += 9 * np.maximum(z[:, ::2], 0)
                else:
                    z = self._skewed(z, 0.2)
                z = z @ self._second if n == 15 else z * scale
                values = _ripples(z) + _squares(z)
            case 5:
                values = np.abs(z) @ scale
            case 6:
                values = _oscillated(_squares(np.where(z * self.optimum > 0, 100 * z, z))) ** 0.9
            case 7:
                steps = np.where(np.abs(z) > 0.5, np.floor(0.5 + z), np.floor(0.5 + 10 * z) / 10) @ self._second
                values = 0.1 * np.maximum(np.abs(z[:, 0]) / 1e4, _squares(steps * scale**2))
            case 8 | 9 | 19:
                z = max(1, d**0.5 / 8) * z + 1
                terms = 100 * (z[:, :-1] ** 2 - z[:, 1:]) ** 2 + (z[:, :-1] - 1) ** 2
                values = terms.sum(1) if n < 19 else (terms.sum(1) / 400 + _ripples(terms / (2 * np.pi))) / (d - 1)
            case 11 | 12:
                z = _oscillated(z) if n == 11 else self._skewed(z, 0.5) @ self._first
                one, rest = z[:, 0] ** 2, _squares(z[:, 1:])
                values = 1e6 * one + rest if n == 11 else one + 1e6 * rest
            case 13:
                values = z[:, 0] ** 2 + 100 * np.sqrt(_squares(z[:, 1:]))
            case 14:
                values = np.sqrt((np.abs(z) ** (2 + 4 * self._ramp)).sum(axis=1))
            case 16:
                z = _oscillated(z) @ self._second
                values = 10 * (_fractal(z.ravel(), True).reshape(z.shape).sum(axis=1) / d) ** 3
            case 17 | 18:
                z = (self._skewed(z, 0.5) @ self._second) ** 2
                s = z[:, :-1] + z[:, 1:]
                values = (np.vecdot(np.sqrt(np.sqrt(s)), 1 + _sines(25 / np.pi * s**0.1) ** 2) / (d - 1)) ** 2
            case 20:
                z[:, 1:] += 0.25 * z[:, :-1]
                z = scale * z + 2 * np.abs(self.optimum)
                waves = np.vecdot(z, _sines(5 / np.pi * np.sqrt(np.abs(z)))) / d
                values = 4.189828872724339 - waves + 100 * _squares(np.maximum(np.abs(z) - 5, 0))
            case 21 | 22:
                square, linear, constant = self._hills
                values = _oscillated(10 - np.exp((z**2 @ square + z @ linear + constant).max(axis=1))) ** 2
            case 23:
                factors = 1 + np.arange(1, d + 1) * _fractal(z.ravel(), False).reshape(z.shape)
                values = 10 / d**2 * np.expm1(10 / d**1.2 * np.log(factors).sum(axis=1))
            case _:
                flat = 1 - 1 / (2 * math.sqrt(d + 20) - 8.2)
                values = np.minimum(_squares(shifted), d + flat * _squares(shifted + 2.5 + math.sqrt(5.25 / flat)))
                values += _ripples(z)
        return values

    def unrotated(self) -> Function:
        return replace(self, r=np.eye(self.dimension), q=np.eye(self.dimension))


def _rotation(rng: np.random.RandomState, d: int) -> Floats:
    """Stewart's (1980) product of random reflections."""
    matrix, signs = np.eye(d), np.ones(d)
    for i in range(d - 1):
        v = rng.normal(size=d - i)
        signs[i] = np.sign(v[0])
        v[0] -= signs[i] * np.linalg.norm(v)
        matrix[:, i:] -= np.outer(matrix[:, i:] @ v, 2 * v / (v @ v))
    signs[-1] = signs.prod() * (1 if d % 2 else -1)
    return signs[:, None] * matrix


def draw(number: int, d: int, rng: np.random.RandomState) -> Function:
    """A random instance. The draws come in the authors' order, so that their seed gives their instances."""
    optimum, r = 8 * rng.random_sample(d) - 4, _rotation(rng, d)
    peaks = widths = np.empty((0, d))
    if number in (20, 24):
        optimum = rng.choice([-1.0, 1.0], d) * (4.2096874633 if number == 20 else 2.5) / 2
    elif number in (21, 22):
        count, reach, condition = (101, 1, 1e3) if number == 21 else (21, 0.98, 1e6)
        peaks = reach * np.vstack([optimum, 10 * rng.rand(count, d)[1:] - 5])
        conditions = [condition**0.5, *1000 ** rng.permutation(np.linspace(0, 1, count - 1))]
        optimum, widths = peaks[0], np.array([rng.permutation(c ** np.linspace(-0.5, 0.5, d)) for c in conditions])
    elif number in (9, 19):
        optimum = r.sum(axis=0) / (2 * max(1, d**0.5 / 8))
    optimum = {4: np.where(np.arange(d) % 2, optimum, abs(optimum)), 5: 5 * np.sign(optimum), 8: 0.75 * optimum}.get(
        number, optimum
    )
    q = _rotation(rng, d) if number in (6, 7, 13, 15, 16, 17, 18, 23, 24) else r
    return Function(number, optimum, r, q, peaks, widths)


@cache
def published() -> dict[int, Function]:
    """The authors' instance of each function, by number."""
    rng = np.random.RandomState(_SEED)
    return {number: draw(number, int(rng.choice([5, 10, 20, 50])), rng) for number in range(1, 25)}
