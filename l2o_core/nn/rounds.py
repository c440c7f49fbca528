"""The state that most trainers have: a network, its optimizer, and a count of rounds."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import DTypeLike, NDArray
from torch import Tensor, nn

from l2o_core.nn.muon import Muon


class _Recipe(Protocol):
    @property
    def seed(self) -> int: ...

    @property
    def rounds(self) -> int: ...


def arrays(network: nn.Module, dtype: DTypeLike = np.float32) -> dict[str, NDArray[Any]]:
    return {name: tensor.cpu().numpy().astype(dtype) for name, tensor in network.state_dict().items()}


def restored[Network: nn.Module](network: Network, tensors: dict[str, NDArray[Any]]) -> Network:
    network.load_state_dict({name: torch.tensor(tensor) for name, tensor in tensors.items()})
    return network.requires_grad_(False).eval()


class Resumable[Network: nn.Module, Optimizer: torch.optim.Optimizer | Muon]:
    """The state of a `Trainer`. `done` counts its work, and what it puts in `record` survives a resumption too."""

    def __init__(self, network: Network, optimizer: Optimizer) -> None:
        self.network, self.optimizer, self.done = network, optimizer, 0
        self.record: dict[str, Any] = {}

    def keep_if_best(self, score: float, network: nn.Module) -> None:
        """Note a validation score, and keep the weights with the highest in `record["best"]`."""
        scores = self.record.setdefault("scores", [])
        if all(score > earlier for earlier in scores):
            self.record["best"] = {name: tensor.cpu().clone() for name, tensor in network.state_dict().items()}
        scores.append(score)

    def restore_best(self, network: nn.Module) -> None:
        """Without a validation, it stays as it is."""
        network.load_state_dict(self.record.get("best") or network.state_dict())

    def state_dict(self) -> dict[str, Any]:
        parts = {"network": self.network.state_dict(), "optimizer": self.optimizer.state_dict()}
        return parts | {"done": self.done, "record": self.record}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.network.load_state_dict(state["network"])
        self.optimizer.load_state_dict(state["optimizer"])
        self.done, self.record = state["done"], state["record"]


class Rounds[Recipe: _Recipe, Network: nn.Module](Resumable[Network, torch.optim.AdamW]):
    """A subclass is a `Trainer` by AdamW once it has `round` and `export`."""

    def __init__(self, settings: Recipe, build: Callable[[], Network], device: str, decay: float = 0.0) -> None:
        self.settings, self.device = settings, device
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(settings.seed)
            network = build().to(device)
        super().__init__(network, torch.optim.AdamW(network.parameters(), weight_decay=decay, fused=True))

    @property
    def progress(self) -> float:
        return self.done / self.settings.rounds

    def round(self, rng: np.random.Generator) -> None:
        raise NotImplementedError

    def advance(self) -> None:
        self.round(np.random.default_rng((self.settings.seed, self.done)))
        self.done += 1

    def update(self, loss: Tensor, rate: float, limit: float = 0.0) -> None:
        """One step down the gradient, whose norm is clipped to any `limit`."""
        self.optimizer.zero_grad()
        torch.autograd.backward(loss)
        if limit:
            nn.utils.clip_grad_norm_(self.network.parameters(), limit)
        self.optimizer.param_groups[0]["lr"] = rate
        self.optimizer.step()
