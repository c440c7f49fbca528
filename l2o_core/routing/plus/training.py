"""Training ELG+ by imitation, on the states that it reaches itself (DAgger)."""

from typing import Any

import numpy as np
import torch

from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.nn.muon import Muon, scheduled
from l2o_core.nn.rounds import Resumable, arrays
from l2o_core.routing.generator import TRAINING_STREAM, log_uniform, varied
from l2o_core.routing.plus.construct import ANY, Policy, construct
from l2o_core.routing.plus.fragments import start
from l2o_core.routing.plus.lessons import Lesson, batch, make_lesson
from l2o_core.routing.plus.network import Network
from l2o_core.routing.plus.policy import Weights
from l2o_core.routing.plus.recipe import PlusRecipe
from l2o_core.stream import stream_from

_ROUND = 20  # steps
_TRUSTED_AFTER = 200  # steps, or a tenth of them if that is fewer


class PlusTrainer(Resumable[Network]):
    """A `Trainer`. Lessons are made on the CPU, and updates run on `device`."""

    def __init__(self, settings: PlusRecipe, device: str = "cpu") -> None:
        self.settings, self._device = settings, device
        network = Network(settings.width, settings.layers, settings.seed).to(device)
        super().__init__(network, Muon(network.parameters(), settings.decay))
        self.record = {"urgency": torch.tensor(settings.urgency), "instances": 0, "labelled": 0, "loss": 0.0}
        self._lessons: list[Lesson] = []

    @property
    def progress(self) -> float:
        return self.done / self.settings.steps

    def advance(self) -> None:
        settings, record = self.settings, self.record
        policy = Policy(Weights.of(self.export()), settings.slots, settings.share, 0.1)
        rng = np.random.default_rng((TRAINING_STREAM, settings.seed, self.done))
        trusted = self.done >= min(_TRUSTED_AFTER, settings.steps / 10)
        while record["labelled"] * settings.reuse < (self.done + 5 * _ROUND) * settings.batch:
            self._lessons.append(make_lesson(settings, policy, trusted, rng))
            record["labelled"] += len(self._lessons[-1].state.free) - 1
            record["instances"] += 1
        del self._lessons[: -settings.lessons]
        for _ in range(settings.trials * trusted):
            self._try_urgency(policy, rng)
        for _ in range(min(_ROUND, settings.steps - self.done)):
            *inputs, target, mask = (tensor.to(self._device) for tensor in batch(settings, self._lessons, rng))
            logits = self.network(*inputs).view_as(target)
            loss = torch.nn.functional.binary_cross_entropy_with_logits(logits, target, mask, reduction="sum")
            self.update(loss / len(target), scheduled(settings.learning_rate, self.progress))
            self.done += 1
            record["loss"] += (loss.item() / len(target) - record["loss"]) / min(self.done, 200)

    def _try_urgency(self, policy: Policy, rng: np.random.Generator) -> None:
        """Solve one instance with the weights nudged one way and the other, and move them to the cheaper side."""
        settings, urgency = self.settings, self.record["urgency"]
        state = start(varied(settings.kind, round(log_uniform(rng, *settings.trial_sizes)), rng))[0]
        signs, stream, lengths = rng.choice([-1.0, 1.0], len(urgency)), stream_from(rng), []
        for spread in (settings.trial_spread, -settings.trial_spread):
            weights = policy.weights._replace(urgency=(urgency.numpy() + spread * signs).astype(np.float32))
            joins = construct(policy._replace(weights=weights, noise=0.0), state, 0, ANY, stream.copy())
            lengths.append(np.hypot(*(state.xy[joins[:, 0]] - state.xy[joins[:, 1]]).T).sum())
        percent = np.clip(100 * np.log(lengths[0] / lengths[1]), -4, 4)
        urgency -= torch.from_numpy(scheduled(settings.trial_rate, self.progress) * percent * signs)

    def export(self) -> Checkpoint:
        tensors = arrays(self.network, np.float16) | {"urgency": self.record["urgency"].numpy().astype(np.float16)}
        config = {"features": 1, "kind": self.settings.kind, "slots": self.settings.slots}
        origin = {"updates": self.done, "instances": self.record["instances"], "loss": self.record["loss"]}
        return Checkpoint(tensors, config, origin)

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"lessons": [lesson.packed() for lesson in self._lessons]}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        self._lessons = [Lesson.unpacked(tensor) for tensor in state["lessons"]]
