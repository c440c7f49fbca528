"""A run on an objective as a decision process: a step is a generation."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from l2o_core.errors import UserError, require_known
from l2o_core.jit import Floats, Ints
from l2o_core.qmamba import features
from l2o_core.qmamba.algorithms import ALGORITHMS, CORRECTED, GENERATIONS, VARIANTS, Algorithm
from l2o_core.qmamba.population import Asking, Population

FLOOR = 1e-8  # BBOB's: a smaller error counts as this
MAX_SIZE = 100_000
Objective = Callable[[Floats], Floats]
Policy = Callable[["Episode"], Ints]  # make a new one for each episode: it may remember


class Episode(Population):
    """`objective` gives the finite costs of points [count, dimension] in [-5, 5].

    Observation: `state`, nine numbers. Action: a bin for each of `algorithm.actions`. Reward: the fall of the best
    cost, over the first best cost. End: after `length` steps. As released, only a `first_run` starts at full size.
    """

    def __init__(
        self,
        algorithm: str | Algorithm,
        objective: Objective,
        dimension: int,
        seed: int | Sequence[int],
        variant: str = CORRECTED,
        generations: int = GENERATIONS,
        first_run: bool = False,
    ) -> None:
        require_known("variant", variant, VARIANTS)
        if not (1 <= dimension <= MAX_SIZE and 1 <= generations <= MAX_SIZE):
            raise UserError(
                f"Give a dimension and generations from 1 to {MAX_SIZE:,}, not {dimension} and {generations}."
            )
        if not isinstance(algorithm, Algorithm):
            require_known("algorithm", algorithm, ALGORITHMS)
            algorithm = ALGORITHMS[algorithm]
        search, self.rng = np.random.default_rng(seed).spawn(2)  # a policy's draws leave the search's alone
        super().__init__(algorithm, dimension, generations, search, variant, first_run)
        self._objective = objective
        self._answer(self.start())
        self.costs = [self.best_cost]
        self.actions: list[Ints] = []

    def _answer(self, asking: Asking) -> None:
        points = next(asking)
        try:
            while True:
                costs = np.asarray(self._objective(points), float)
                if costs.shape != (len(points),) or not math.isfinite(np.add.reduce(costs)):
                    raise UserError("The objective must give one finite cost for each row. `minimize` takes failures.")
                points = asking.send(costs)
        except StopIteration:
            return

    @property
    def state(self) -> Floats:
        return features.state(self)

    @property
    def perf(self) -> float:
        """The paper's metric, the sum of the rewards."""
        return 1 - self.best_cost / self.first_cost

    @property
    def log_error(self) -> float:
        return math.log10(max(self.best_cost, FLOOR))

    def step(self, action: Ints | Sequence[int]) -> float:
        bins, counts = np.array(action), self.algorithm.counts
        if bins.dtype != np.int64 or bins.shape != counts.shape or np.count_nonzero(bins // counts):
            raise UserError(f"An action is {len(counts)} whole numbers below {counts.tolist()}, not {action!r}.")
        if self.done:
            raise UserError("The episode is over. Start a new one.")
        self._answer(self.generation(bins))
        self.actions.append(bins)
        self.costs.append(self.best_cost)
        return (self.costs[-2] - self.best_cost) / (abs(self.first_cost) or 1)

    def play(self, policy: Policy) -> Episode:
        while not self.done:
            self.step(policy(self))
        return self


def random_actions(episode: Episode) -> Ints:
    return (episode.rng.random(len(episode.algorithm.counts)) * episode.algorithm.counts).astype(np.int64)
