"""The state that most trainers have: a network, its optimizer, and a count of rounds."""

from collections.abc import Callable, Iterator
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import DTypeLike, NDArray
from torch import Tensor, nn

from l2o_core.nn.adam import Adam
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


class Resumable[Network: nn.Module]:
    """The state of a `Trainer`. `done` counts its work, and what it puts in `record` survives a resumption too."""

    def __init__(self, network: Network, optimizer: Adam | Muon) -> None:
        self.network, self.optimizer, self.done = network, optimizer, 0
        self.record: dict[str, Any] = {}

    def update(self, loss: Tensor | Iterator[Tensor], rate: float, limit: float | None = None) -> None:
        """One step down the gradient of a loss, or of the sum of its parts. Its norm is clipped to any `limit`."""
        for part in [loss] if isinstance(loss, Tensor) else loss:
            torch.autograd.backward(part)
        if limit:
            nn.utils.clip_grad_norm_(self.network.parameters(), limit)
        self.optimizer.step(rate)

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


class Rounds[Recipe: _Recipe, Network: nn.Module](Resumable[Network]):
    """A subclass is a `Trainer` by AdamW once it has `round` and `export`."""

    def __init__(self, settings: Recipe, build: Callable[[], Network], device: str, decay: float = 0.0) -> None:
        self.settings, self.device = settings, device
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(settings.seed)
            network = build().to(device)
        super().__init__(network, Adam(network.parameters(), decay, decoupled=True))

    @property
    def progress(self) -> float:
        return self.done / self.settings.rounds

    def round(self, rng: np.random.Generator) -> None:
        raise NotImplementedError

    def advance(self) -> None:
        self.round(np.random.default_rng((self.settings.seed, self.done)))
        self.done += 1
