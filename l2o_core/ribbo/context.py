"""A trained transformer as an optimizer: it reads its own history, and proposes the next point."""

import numpy as np
import torch

from l2o_core.jit import Floats
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.problems.task import Job
from l2o_core.ribbo.behaviours import BEHAVIOURS
from l2o_core.ribbo.network import LOG_SPREADS, Network
from l2o_core.ribbo.offline import Extremes

_PROMPT = list(BEHAVIOURS).index("Eagle strategy")  # OptFormer's, as in the paper's main figure


def relabelled(regrets: Floats, regret: Floats, hindsight: bool = True) -> Floats:
    """The regrets to go [run, step] with one more step, which cost `regret` [run].

    The naive rule subtracts it. Hindsight relabelling keeps the new token from going below zero, and raises all the
    earlier ones by the shortfall, as if the run had been planned so.
    """
    longer = np.column_stack([regrets, regrets[:, -1] - regret])
    return np.asarray(longer - hindsight * longer[:, -1:].clip(None, 0))


class InContext:
    """`extremes` scale the values, and tell RIBBO the optimum. `wanted` is the cumulative regret asked for.

    With `dynamic`, as the authors evaluate it, the cap on the log deviation falls from 2 to -5 over the run.
    """

    def __init__(
        self,
        job: Job,
        model: Checkpoint,
        extremes: Extremes,
        wanted: float = 0,
        hindsight: bool = True,
        dynamic: bool = True,
    ) -> None:
        self._job, self._network, self._extremes = job, Network.of(model), extremes
        self._hindsight, self._dynamic = hindsight, dynamic
        self._points = np.zeros((job.runs, job.budget + 1, job.dimension), np.float32)
        self._scores = np.zeros((job.runs, job.budget + 1), np.float32)
        self._regrets = np.full((job.runs, 1), float(wanted))
        self.requests: list[Floats] = []  # the newest token's regret to go at each step

    @torch.inference_mode()
    def ask(self) -> Floats:
        (runs, d, budget, rng), step, (low, high) = self._job, len(self.requests), LOG_SPREADS
        steps = np.arange(max(0, step + 1 - self._network.shape.window), step + 1)
        window = self._points[:, steps], self._scores[:, steps], self._regrets[:, steps].astype(np.float32)
        inputs = map(torch.from_numpy, (*window, steps, np.full(runs, _PROMPT)))
        mean, log_spread = (part[:, -1].numpy() for part in self._network(*inputs, only_last=True))
        spread = np.exp(np.minimum(log_spread, high + self._dynamic * (low - high) * step / budget))
        self._points[:, step + 1] = np.tanh(mean + spread * rng.standard_normal((runs, d)))
        return self._points[:, step + 1].astype(float)

    def tell(self, values: Floats) -> None:
        self.requests.append(self._regrets[:, -1])
        self._scores[:, len(self.requests)] = scores = self._extremes.scores(values)
        self._regrets = relabelled(self._regrets, 1 - scores, self._hindsight)
