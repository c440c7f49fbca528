"""Muon (Jordan et al., 2024) in single precision. torch's own needs bfloat16, which is slow on most CPUs."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from l2o_core.nn.adam import Adam


def orthogonalised(matrices: Tensor) -> Tensor:
    """Five Newton-Schulz steps, which bring every singular value of each matrix [layer, in, out] near 1."""
    tall = matrices.shape[1] > matrices.shape[2]
    x = matrices.mT if tall else matrices
    x = x / (x.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x.mT if tall else x


class Muon:
    """Muon for parameters that are stacks of matrices, and Adam for the rest, at one learning rate.

    With `only_adam` it is plain Adam, and `decay` is Adam's weight decay or, if `decoupled`, AdamW's on the stacks.
    """

    def __init__(
        self, parameters: Iterable[Tensor], decay: float, only_adam: bool = False, decoupled: bool = False
    ) -> None:
        parameters, self._decay = list(parameters), decay
        self._momenta = [(stack, torch.zeros_like(stack)) for stack in parameters if stack.ndim == 3 and not only_adam]
        others = [other for other in parameters if other.ndim != 3 or only_adam]
        self._decayed = [stack for stack in others if stack.ndim == 3 and decoupled]
        self._adam = Adam(others, decay * (only_adam and not decoupled))

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """Update the parameters that have gradients, and clear those."""
        for stack, momentum in self._momenta:
            if stack.grad is not None:
                update = orthogonalised(stack.grad.lerp_(momentum.lerp_(stack.grad, 0.05), 0.95))
                stack.mul_(1 - rate * self._decay).sub_(update, alpha=rate * 0.2 * max(stack.shape[1:]) ** 0.5)
                stack.grad = None
        for stack in self._decayed:
            stack.mul_(1 - rate * self._decay)
        self._adam.step(rate)

    def state_dict(self) -> dict[str, Any]:
        return {"adam": self._adam.state_dict(), "momenta": [momentum for _, momentum in self._momenta]}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._adam.load_state_dict(state["adam"])
        for (_, momentum), saved in zip(self._momenta, state["momenta"], strict=True):
            momentum.copy_(saved)


def scheduled(rate: float, progress: float) -> float:
    """A short warm-up, a plateau, and a straight fall to zero over the last 70%."""
    return rate * max(0.0, min(0.05 + 100 * progress, 1, (1 - progress) / 0.7))
