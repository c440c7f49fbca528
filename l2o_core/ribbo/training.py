"""Training RIBBO and its baselines: the likelihood of the behaviour algorithms' next points."""

import math
from dataclasses import asdict
from functools import cached_property
from typing import Any

import numpy as np
import torch

from l2o_core.jit import Floats
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.nn.muon import Muon, scheduled
from l2o_core.ribbo.network import ALGORITHMS, Network
from l2o_core.ribbo.offline import Extremes, Offline, offline
from l2o_core.ribbo.recipe import Recipe
from l2o_core.ribbo.suites import Suite

_ROUND = 20  # steps
_UNGUIDED = 2  # random search and the grid come first, and BC Filter leaves them out


def regrets_to_go(regrets: Floats) -> Floats:
    """From the regrets [run, T], the sums [run, T + 1] of those after each step from 0 to T."""
    return np.pad(regrets[:, ::-1].cumsum(axis=1)[:, ::-1], ((0, 0), (0, 1)))


class RibboTrainer:
    """A `Trainer`. The behaviour runs are made on the CPU when first needed, and updates run on `device`."""

    def __init__(self, settings: Recipe, device: str = "cpu") -> None:
        self.settings, self._device = settings, device
        self._dimension = Suite(settings.suites[0]).tasks("training")[0].dimension
        self._network = Network(settings.shape, self._dimension, settings.seed).to(device)
        self._optimizer = Muon(self._network.parameters(), settings.decay, only_adam=not settings.muon, decoupled=True)
        self._steps, self._loss = 0, 0.0

    @property
    def progress(self) -> float:
        return self._steps / self.settings.steps

    @cached_property
    def _data(self) -> tuple[Offline, Extremes]:
        settings = self.settings
        parts = [
            offline(Suite(name, settings.obstacles), "training", settings.runs, settings.shape.budget)
            for name in settings.suites
        ]
        data = Offline(*(np.concatenate(column, axis=1) for column in zip(*parts, strict=True)))
        return data, data.extremes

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

    def _rate(self) -> float:
        settings = self.settings
        cosine = min(50 * self.progress, (1 + math.cos(math.pi * max(self.progress - 0.02, 0) / 0.98)) / 2)
        return scheduled(settings.learning_rate, self.progress) if settings.muon else settings.learning_rate * cosine

    def advance(self) -> None:
        settings, rng = self.settings, np.random.default_rng((self.settings.seed, self._steps))
        torch.manual_seed(rng.integers(2**63))  # for dropout
        for _ in range(min(_ROUND, settings.steps - self._steps)):
            *inputs, target = self._batch(rng)
            mean, log_spread = self._network(*inputs)
            unsquashed = target.clip(-settings.edge, settings.edge).atanh()
            loss = (((unsquashed - mean) / log_spread.exp()) ** 2 / 2 + log_spread).sum(dim=2).mean()
            torch.autograd.backward(loss)
            if settings.muon:
                torch.nn.utils.clip_grad_norm_(self._network.parameters(), 1.0)
            self._optimizer.step(self._rate())
            self._steps += 1
            self._loss += (loss.item() - self._loss) / min(self._steps, 200)

    def export(self) -> Checkpoint:
        tensors = {name: tensor.cpu().numpy().astype(np.float16) for name, tensor in self._network.state_dict().items()}
        config = {
            "shape": asdict(self.settings.shape),
            "dimension": self._dimension,
            "extremes": [round(float(end.mean()), 6) for end in self._data[1]],
        }
        return Checkpoint(tensors, config, {"updates": self._steps, "loss": self._loss})

    def state_dict(self) -> dict[str, Any]:
        record = self._steps, self._loss
        return {"network": self._network.state_dict(), "optimizer": self._optimizer.state_dict(), "record": record}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._network.load_state_dict(state["network"])
        self._optimizer.load_state_dict(state["optimizer"])
        self._steps, self._loss = state["record"]
