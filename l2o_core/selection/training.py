"""Training the paper's selector, by classification or by ranking."""

from dataclasses import asdict
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from l2o_core.jit import Floats
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.nn.muon import scheduled
from l2o_core.nn.rounds import Rounds, arrays
from l2o_core.selection.network import SYMMETRIES, Network
from l2o_core.selection.recipe import Recipe


def selection_loss(scores: Tensor, costs: Tensor, loss: str) -> Tensor:
    """Minus the log chance of drawing the solvers from the cheapest on. Classification stops after the first."""
    ordered = scores.gather(1, costs.argsort(dim=1, stable=True))
    terms = ordered.flip(1).logcumsumexp(dim=1).flip(1) - ordered
    return terms[:, : 1 if loss == "classification" else None].sum(dim=1).mean()


class SelectorTrainer(Rounds[Recipe, Network]):
    def __init__(self, settings: Recipe, device: str = "cpu") -> None:
        super().__init__(settings, lambda: Network(settings.shape), device, settings.decay)

    @cached_property
    def _inputs(self) -> list[Floats]:
        return self.network.inputs(self.settings.data.instances)

    def round(self, rng: np.random.Generator) -> None:
        settings, network, inputs = self.settings, self.network, self._inputs
        sizes = np.array([*map(len, settings.data.instances)])
        if settings.shape.standardise and not self.done:
            for buffer, moment in ((network.shift, np.mean), (network.scale, np.std)):
                buffer.copy_(torch.tensor([*moment(np.vstack(inputs), axis=0), moment(sizes)]) + 1e-4)
        samples, costs = (
            rng.permutation(SYMMETRIES * len(inputs)),
            torch.tensor(settings.data.costs, device=self.device),
        )
        for start in range(0, len(samples), settings.batch):
            rows, symmetries = np.divmod(samples[start : start + settings.batch], SYMMETRIES)
            scores = network([inputs[row] for row in rows], sizes[rows], symmetries, rng)
            progress = (self.done + start / len(samples)) / settings.rounds
            rate = settings.rate if settings.validation else scheduled(settings.rate, progress)
            self.update(selection_loss(scores, costs[rows], settings.loss), rate)
        if held := settings.validation:
            chosen = network.scores(held.instances).argmax(axis=1)
            self.keep_if_best(-float(held.gaps[np.arange(len(chosen)), chosen].mean()), network)

    def export(self) -> Checkpoint:
        settings = self.settings
        self.restore_best(self.network)
        origin = {"instances": len(self._inputs), "epochs": settings.rounds}
        return Checkpoint(arrays(self.network, np.float16), {"shape": asdict(settings.shape)}, origin)
