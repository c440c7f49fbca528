"""The offline baselines' networks, which read the last few generations. Their adaptation is ours."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from l2o_core.jit import Ints
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.nn.layers import Layer, mlp
from l2o_core.nn.mamba import Mamba
from l2o_core.nn.rounds import restored
from l2o_core.qmamba.algorithms import ALGORITHMS, BINS
from l2o_core.qmamba.decomposed import tokens
from l2o_core.qmamba.episode import Episode

WIDTH = 32
CANDIDATES = 16  # QT's


class Critic(nn.Module):
    """QDT's and QT's. The value of a generation's actions is the mean of a value for each: [..., action, bin]."""

    def __init__(self, actions: int) -> None:
        super().__init__()
        self.net = mlp(9, 64, 32, 1 + actions * BINS)

    def forward(self, states: Tensor) -> Tensor:
        outputs = self.net(states)
        return torch.add(outputs[..., :1, None], outputs[..., 1:].unflatten(-1, (-1, BINS)))


class Windowed(nn.Module):
    """Two causal layers. A token is an action under the `decomposed` rule, and otherwise a whole generation."""

    barred: Tensor

    def __init__(self, algorithm: str, backbone: str, rule: str, window: int) -> None:
        super().__init__()
        valid, self.rule, self.window = ALGORITHMS[algorithm].valid, rule, window
        self.register_buffer("barred", torch.from_numpy(~valid), persistent=False)
        inputs, outputs, length = (14, 1, len(valid)) if rule == "decomposed" else (10 + len(valid), len(valid), 1)
        self.embed, self.head = nn.Linear(inputs, WIDTH), nn.Linear(WIDTH, outputs * BINS)
        self.position = nn.Parameter(0.1 * torch.randn((window + 1) * length, WIDTH))
        layers = [Mamba(WIDTH) if backbone == "mamba" else Layer(WIDTH, 2, 2 * WIDTH, causal=True) for _ in range(2)]
        self.layers, self.norm = nn.ModuleList(layers), nn.LayerNorm(WIDTH, elementwise_affine=False)
        self.critic = Critic(len(valid)) if rule in ("relabel", "value") else None

    def _read(self, inputs: Tensor) -> Tensor:
        h = self.embed(inputs) + self.position[: inputs.shape[1]]
        for layer in self.layers:
            h = h + layer(self.norm(h)) if isinstance(layer, Mamba) else layer(h)
        return torch.as_tensor(self.head(self.norm(h)))

    def values(self, states: Tensor, bins: Tensor) -> Tensor:
        """Q-Transformer's Q [batch, generation, action, bin]."""
        return self._read(tokens(states, bins)).sigmoid().view(*bins.shape, BINS)

    def logits(self, returns: Tensor, states: Tensor, earlier: Tensor) -> Tensor:
        """[batch, generation, action, bin], from each generation's return to go, its state and the bins before it."""
        outputs = self._read(torch.cat([returns[..., None], states, earlier / (BINS - 1)], dim=2))
        return outputs.view(*earlier.shape, BINS).masked_fill(self.barred, -1e4)


class WindowedController:
    """It asks for a return of 1, and takes the likeliest bins. QT's critic picks among draws."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._network = restored(Windowed(**checkpoint.config["network"]), checkpoint.tensors)
        self._past: list[tuple[Tensor, Tensor, Tensor]] = []
        self._bins = torch.zeros(1, len(self._network.barred), dtype=torch.int64)

    @torch.inference_mode()
    def __call__(self, episodes: Sequence[Episode]) -> Ints:
        network, state = self._network, torch.from_numpy(np.array([episode.state for episode in episodes]))
        left = state.new_tensor([1 - episode.perf for episode in episodes])
        self._past = [*self._past[1 - network.window :], (left, state, self._bins.expand(len(episodes), -1))]
        returns, states, earlier = (torch.stack(part, dim=1) for part in zip(*self._past, strict=True))
        if network.rule == "decomposed":
            # Guess that nothing changes. Each pass settles at least one more action, so this is the greedy choice.
            for _ in network.barred:
                bins = torch.cat([earlier[:, 1:], self._bins.expand(len(episodes), -1)[:, None]], dim=1)
                self._bins = network.values(states, bins)[:, -1].masked_fill(network.barred, -1).argmax(dim=2)
                if self._bins[:, :-1].equal(bins[:, -1, :-1]):
                    break
        else:
            logits = network.logits(returns, states, earlier)[:, -1]
            self._bins = logits.argmax(dim=2)
            if network.rule == "value" and network.critic:
                noise = state.new_tensor(
                    np.array([e.rng.gumbel(size=(*logits.shape[1:], CANDIDATES)) for e in episodes])
                )
                drawn = (logits[..., None] + noise).argmax(dim=2)
                best = network.critic(state).gather(2, drawn).sum(dim=1).argmax(dim=1)
                self._bins = drawn[torch.arange(len(best)), :, best]
        return self._bins.numpy()
