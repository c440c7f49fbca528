"""Training RIBBO and its baselines: the likelihood of the behaviour algorithms' next points."""

import math
from dataclasses import asdict, replace
from functools import cached_property

import numpy as np
import torch

from l2o_core.jit import Floats
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.nn.muon import Muon, scheduled
from l2o_core.nn.rounds import Resumable, arrays
from l2o_core.problems.task import Job, Task
from l2o_core.ribbo.context import InContext
from l2o_core.ribbo.lockstep import drive
from l2o_core.ribbo.network import ALGORITHMS, Network
from l2o_core.ribbo.offline import Extremes, Offline, offline
from l2o_core.ribbo.recipe import Recipe
from l2o_core.ribbo.suites import Suite

_ROUND = 20  # steps
_UNGUIDED = 2  # random search and the grid come first, and BC Filter leaves them out


def regrets_to_go(regrets: Floats) -> Floats:
    """From the regrets [run, T], the sums [run, T + 1] of those after each step from 0 to T."""
    return np.pad(regrets[:, ::-1].cumsum(axis=1)[:, ::-1], ((0, 0), (0, 1)))


class RibboTrainer(Resumable[Network]):
    """A `Trainer`. The behaviour runs are made on the CPU when first needed, and updates run on `device`."""

    def __init__(self, settings: Recipe, device: str = "cpu") -> None:
        self.settings, self._device = settings, device
        self._dimension = Suite(settings.suites[0]).tasks("training")[0].dimension
        super().__init__(*self._untrained(0))

    @property
    def progress(self) -> float:
        return self.done / sum(self.settings.lengths)

    def _untrained(self, number: int) -> tuple[Network, Muon]:
        settings = self.settings
        network = Network(settings.shape, self._dimension, settings.seed + 10**6 * number).to(self._device)
        return network, Muon(network.parameters(), settings.decay, only_adam=not settings.muon, decoupled=True)

    def _behaviour(self, part: str) -> Offline:
        settings = self.settings
        parts = [
            offline(Suite(name, settings.obstacles), part, settings.runs, settings.shape.budget)
            for name in settings.suites
        ]
        return Offline(*(np.concatenate(column, axis=1) for column in zip(*parts, strict=True)))

    @cached_property
    def _data(self) -> tuple[Offline, Extremes]:
        data = self._behaviour("training")
        return data, data.extremes

    @cached_property
    def _validation(self) -> tuple[list[Task], Extremes]:
        """The tasks, and each run's extremes."""
        settings = self.settings
        tasks = [task for name in settings.suites for task in Suite(name, settings.obstacles).tasks("validation")]
        each = math.ceil(settings.validation_runs / len(tasks))
        return tasks, Extremes(*(end.repeat(each) for end in self._behaviour("validation").extremes))

    def _batch(self, rng: np.random.Generator) -> list[torch.Tensor]:
        """The network's inputs, then the points to predict. Each run's scale is drawn around its task's extremes."""
        (data, extremes), shape, count = self._data, self.settings.shape, self.settings.batch
        algorithm = rng.integers(_UNGUIDED * (shape.method == "bc-filter"), ALGORITHMS, count)
        task, run = (rng.integers(size, size=count) for size in data.values.shape[1:3])
        best, worst, values = extremes.best[task, None], extremes.worst[task, None], data.values[algorithm, task, run]
        scale = Extremes(*(end + (worst - best) * rng.uniform(-0.25, 0.25, (count, 1)) for end in (best, worst)))
        regrets = regrets_to_go(scale.scores(best) - scale.scores(values))
        window, rows = min(shape.window, shape.budget), np.arange(count)[:, None]
        steps = rng.integers(shape.budget - window + 1, size=(count, 1)) + np.arange(window)
        points = data.points[algorithm, task, run]
        reals = points[rows, steps - 1], scale.scores(values)[rows, steps - 1], regrets[rows, steps]
        arrays = *(part.astype(np.float32) for part in reals), steps, algorithm, points[rows, steps]
        return [torch.from_numpy(array).to(self._device) for array in arrays]

    def _rate(self, share: float) -> float:
        settings = self.settings
        cosine = min(50 * share, (1 + math.cos(math.pi * max(share - 0.02, 0) / 0.98)) / 2)
        return scheduled(settings.learning_rate, share) if settings.muon else settings.learning_rate * cosine

    def advance(self) -> None:
        settings, rng = self.settings, np.random.default_rng((self.settings.seed, self.done))
        starts = np.cumsum([0, *settings.lengths])
        number = int(starts.searchsorted(self.done, "right")) - 1
        first, length = int(self.done - starts[number]), settings.lengths[number]
        if number and not first:
            self.network, self.optimizer = self._untrained(number)
        torch.manual_seed(rng.integers(2**63))  # for dropout
        for step in range(first, last := min(first + _ROUND, length)):
            *inputs, target = self._batch(rng)
            mean, log_spread = self.network(*inputs)
            unsquashed = target.clip(-settings.edge, settings.edge).atanh()
            loss = (((unsquashed - mean) / log_spread.exp()) ** 2 / 2 + log_spread).sum(dim=2).mean()
            self.update(loss, self._rate(step / length), 1.0 if settings.muon else None)
            self.done += 1
        if settings.validation_runs and last > 0.75 * length:
            self.keep_if_best(self._final_score(), self.network)

    def _final_score(self) -> float:
        """On the validation tasks. The loss does not tell it: a slight bias in each step adds up over a run."""
        (tasks, extremes), budget = self._validation, self.settings.shape.budget
        job = Job(len(extremes.best), self._dimension, budget, np.random.default_rng(self.settings.seed))
        values = drive(InContext(job, self._checkpoint(), extremes), tasks, budget)[1]
        return float(extremes.scores(values.min(axis=1)).mean())

    def _checkpoint(self) -> Checkpoint:
        config = {
            "shape": asdict(self.settings.shape),
            "dimension": self._dimension,
            "extremes": [round(float(end.mean()), 6) for end in self._data[1]],
        }
        return Checkpoint(arrays(self.network, np.float16), config, {})

    def export(self) -> Checkpoint:
        self.restore_best(self.network)
        origin = {"updates": self.done, "validations": self.record.get("scores", [])}
        return replace(self._checkpoint(), origin=origin)
