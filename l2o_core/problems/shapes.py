"""Generated multi-objective problems, with fronts of many shapes and objectives of very different scales."""

import math

import numpy as np

from l2o_core.jit import Floats

SHAPES = ("plain", "plain", "inverted", "degenerate", "broken")
LANDSCAPES = ("smooth", "ridged", "rugged", "coupled", "linked")
_OBJECTIVES = (2, 2, 2, 3, 3, 3, 3, 4, 5, 5, 7, 10)


class ShapedProblem:
    """The first m - 1 variables of the unit cube place a solution along the front; the rest set its distance."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.n_obj = m = int(rng.choice(_OBJECTIVES))
        count = int(rng.choice((4, 6, 10, 10, 15, 25)))
        self.n_var = m - 1 + count
        self.shape, self.landscape = str(rng.choice(SHAPES)), str(rng.choice(LANDSCAPES))
        self._norm = rng.choice((0.6, 1, 1.5, 2, 2, 3))  # the front is a unit sphere of this norm
        self._bias = np.exp(rng.uniform(-1, 1.5, m - 1) * rng.integers(2))
        self._optimum = rng.uniform(0.15, 0.85, count) if rng.random() < 0.8 else np.zeros(count)
        self._mixing = np.linalg.qr(rng.standard_normal((count, count)))[0] * np.geomspace(0.5, 4, count)
        self._waves, self._steepness = 2 * math.pi * rng.integers(3, 12), 10 ** rng.uniform(-0.3, 1.7)
        self._additive = rng.random() < 0.4
        self._scales, self._offsets = 10 ** rng.uniform(-2, 2, m), rng.standard_normal(m)

    def _front(self, position: Floats) -> Floats:
        position = position**self._bias
        if self.shape == "degenerate":
            position[:, 1:] = 0.2 + 0.6 * position[:, :1]
        angles, ones = position * (math.pi / 2), np.ones((len(position), 1))
        f = np.cumprod(np.hstack([ones, np.cos(angles)]), axis=1) * np.hstack([np.sin(angles), ones])
        f = f / (f**self._norm).sum(axis=1, keepdims=True) ** (1 / self._norm)
        if self.shape == "broken":
            f[:, -1] += 0.4 * np.sin(3 * math.pi * position[:, 0]) ** 2
        return np.asarray(1 - f if self.shape == "inverted" else f)

    def _distance(self, x: Floats) -> Floats:
        z = x[:, self.n_obj - 1 :] - self._optimum
        if self.landscape == "linked":  # the optimum moves with the position
            z = z - (0.5 - self._optimum) * np.sin(math.pi * x[:, :1]) - 0.15 * x[:, :1] * np.cos(np.arange(z.shape[1]))
        elif self.landscape == "coupled":
            z = z @ self._mixing
        terms = np.abs(z) / 2 if self.landscape == "ridged" else z * z
        if self.landscape == "rugged":
            terms += (1 - np.cos(self._waves * z)) / 8
        return np.asarray(4 * self._steepness * terms.mean(axis=1, keepdims=True))

    def evaluate_unit(self, x: Floats) -> Floats:
        """Objectives [n, m] of the solutions [n, n_var]."""
        f, distance = self._front(x[:, : self.n_obj - 1]), self._distance(x)
        return np.asarray((f + distance * (1 if self._additive else f) + self._offsets) * self._scales)

    def optimal(self, position: Floats) -> Floats:
        """The objectives at no distance, of which the undominated are the front."""
        return np.asarray((self._front(position) + self._offsets) * self._scales)
