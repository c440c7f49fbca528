"""Training RIBBO+: imitation of the teacher, then PPO (Schulman et al., 2017) with a critic that knows the optimum."""

import numpy as np
import torch
from torch import Tensor, nn

from l2o_core.jit import Floats
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.nn.muon import Muon, scheduled
from l2o_core.nn.rounds import Resumable, arrays
from l2o_core.ribbo.plus.experience import CRITIC_FEATURES, advantages, play
from l2o_core.ribbo.plus.policy import OUTPUTS, Learned, outputs, teach
from l2o_core.ribbo.plus.recipe import PlusRecipe
from l2o_core.ribbo.plus.search import FEATURES, MOVES, NOISES, Action, Search


def _network(inputs: int, out: int, settings: PlusRecipe, generator: torch.Generator) -> nn.ParameterDict:
    width, layers = settings.width, settings.layers
    shapes = {"first": (1, inputs, width), "up": (layers, width, width), "down": (layers, width, width)}
    drawn = {name: 0.7 * torch.randn(shape, generator=generator) / shape[1] ** 0.5 for name, shape in shapes.items()}
    zeros = {"bias": torch.zeros(layers + 1, width), "last": torch.zeros(width, out), "last_bias": torch.zeros(out)}
    return nn.ParameterDict(drawn | zeros)


def _loosely(search: Search, features: Floats) -> Action:
    """The teacher's sizes, blurred, with any move and noise most of the time, so that the policy starts out curious."""
    (runs, _, _, rng), sizes = search.job, teach(search).sizes
    move, noise = (rng.integers(len(options), size=runs) * (rng.random(runs) < 0.7) for options in (MOVES, NOISES))
    return Action(move, noise, sizes + rng.normal(0, (0.5, 0.8), sizes.shape))


class PlusTrainer(Resumable[nn.ModuleList]):
    """A `Trainer`. Tasks are played on the CPU, and updates run on `device`."""

    def __init__(self, settings: PlusRecipe, device: str = "cpu") -> None:
        self.settings, self._device, generator = settings, device, torch.Generator().manual_seed(settings.seed)
        self._actor = _network(FEATURES, len(MOVES) * OUTPUTS, settings, generator)
        self._actor["log_spread"] = torch.tensor([-0.7, -0.2]).repeat(len(MOVES), 1)
        self._critic = _network(CRITIC_FEATURES, 1, settings, generator)
        both = nn.ModuleList([self._actor, self._critic]).to(device)
        super().__init__(both, Muon(both.parameters(), 0.0))
        self.record = {"updates": 0, "evaluations": 0}

    @property
    def progress(self) -> float:
        return self.done / self.settings.rounds

    def _judge(self, seen: Tensor, move: Tensor, noise: Tensor, sizes: Tensor) -> tuple[Tensor, Tensor]:
        """The actions' log-probabilities, and the policy's entropy."""
        table, rows = outputs(self._actor, seen[:, :FEATURES]).view(-1, len(MOVES), OUTPUTS), torch.arange(len(move))
        own, log_spread = table[rows, move], self._actor["log_spread"][move]
        moves, noises = table[:, :, 0].log_softmax(dim=1), own[:, 1:-2].log_softmax(dim=1)
        normal = -(((sizes - own[:, -2:]) / log_spread.exp()) ** 2 / 2 + log_spread).sum(dim=1)
        entropy = -(moves.exp() * moves).sum(dim=1) - (noises.exp() * noises).sum(dim=1) / 2
        return moves[rows, move] + noises[rows, noise] + normal, entropy

    @torch.no_grad()
    def _gather(self, imitating: bool, rng: np.random.Generator) -> list[Tensor]:
        settings, learned, batches = self.settings, Learned(self.export(np.float32), 1.0), []
        for _ in range(settings.batches):
            played = play(settings, _loosely if imitating else lambda _, seen: learned.choose(seen, rng), rng)
            value = outputs(self._critic, torch.from_numpy(played.seen).to(self._device))[..., 0].cpu().numpy()
            scores = (part.astype(np.float32) for part in advantages(settings, played.reward, value))
            batches.append([torch.from_numpy(part).flatten(0, 1) for part in (*played[:4], *scores)])
        columns = [torch.cat(column).to(self._device) for column in zip(*batches, strict=True)]
        return [*columns, self._judge(*columns[:4])[0]]

    def advance(self) -> None:
        settings, rng = self.settings, np.random.default_rng((self.settings.seed, self.done))
        imitating = self.done < settings.imitating
        columns = self._gather(imitating, rng)
        count, rate = len(columns[0]), scheduled(settings.learning_rate, max(self.progress, 0.01))
        for _ in range(settings.epochs * (1 + 2 * imitating)):
            for rows in np.array_split(rng.permutation(count), max(1, count // settings.minibatch)):
                seen, move, noise, sizes, advantage, target, before = (column[rows] for column in columns)
                likelihood, entropy = self._judge(seen, move, noise, sizes)
                ratio = (likelihood - before).clip(max=3).exp()
                gain = torch.minimum(ratio * advantage, ratio.clip(1 - settings.clip, 1 + settings.clip) * advantage)
                gain = likelihood if imitating else gain + settings.entropy * (1 - self.progress) * entropy
                loss = ((outputs(self._critic, seen)[:, 0] - target) ** 2 - gain).mean()
                self.update(loss, rate * (1 + 4 * imitating))
                self.record["updates"] += 1
        self.done += 1
        self.record["evaluations"] += count

    def export(self, dtype: type = np.float16) -> Checkpoint:
        return Checkpoint(arrays(self._actor, dtype), {"features": 1}, dict(self.record))
