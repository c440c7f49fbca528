"""Our differential evolution under a controller, by ask and tell."""

import numpy as np

from l2o_core.jit import Floats
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.problems.task import Job
from l2o_core.qmamba.algorithms import own_algorithm
from l2o_core.qmamba.breeding import EDGE
from l2o_core.qmamba.plus.policy import PlusPolicy
from l2o_core.qmamba.population import Asking, Population

_FAILED = np.finfo(float).max  # this algorithm and its policy only ever compare costs


class Search:
    """One run, a generation at a time, in [-1, 1]. `model` is Q-Mamba+ or a fixed setting."""

    def __init__(self, job: Job, model: Checkpoint) -> None:
        algorithm, generations = own_algorithm(job.budget)
        self._run = self._generations(Population(algorithm, job.dimension, generations, job.rng), model)
        self._points = next(self._run)

    @staticmethod
    def _generations(population: Population, model: Checkpoint) -> Asking:
        policy = PlusPolicy(model) if model.config["family"] == "plus" else lambda _: np.array(model.config["bins"])
        yield from population.start()
        while True:
            yield from population.generation(policy(population))

    def ask(self) -> Floats:
        return self._points / EDGE

    def tell(self, values: Floats) -> None:
        self._points = self._run.send(np.where(np.isfinite(values), values, _FAILED))
