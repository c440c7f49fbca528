"""Adam through torch's fused function. Its `Adam` class also imports torch's compiler, for 150 MB and two seconds."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor
from torch.optim.adam import adam


class Adam:
    """`decay` is Adam's weight decay or, if `decoupled`, AdamW's."""

    def __init__(self, parameters: Iterable[Tensor], decay: float = 0.0, decoupled: bool = False) -> None:
        self._parameters, self._decay, self._decoupled = list(parameters), decay, decoupled
        # For each parameter: the running mean of its gradient, that of the square, and its count of updates.
        self._moments = [(torch.zeros_like(p), torch.zeros_like(p), p.new_zeros(())) for p in self._parameters]

    @torch.no_grad()
    def step(self, rate: float) -> None:
        """Update the parameters that have gradients, and clear those."""
        rows = [(p, p.grad, *own) for p, own in zip(self._parameters, self._moments, strict=True) if p.grad is not None]
        parameters, gradients, means, squares, counts = ([row[i] for row in rows] for i in range(5))
        adam(
            parameters,
            gradients,
            means,
            squares,
            [],
            counts,
            fused=True,
            decoupled_weight_decay=self._decoupled,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=rate,
            weight_decay=self._decay,
            eps=1e-8,
            maximize=False,
        )
        for parameter in parameters:
            parameter.grad = None

    def state_dict(self) -> dict[str, Any]:
        return {"moments": [tensor for own in self._moments for tensor in own]}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for tensor, saved in zip(self.state_dict()["moments"], state["moments"], strict=True):
            tensor.copy_(saved)
