"""`--solver auto`: selector+ over the solvers that we ship, and how its labels are made."""

from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np

from l2o_core.errors import UserError, require_known
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.paths import WEIGHTS
from l2o_core.routing import Instance, models
from l2o_core.routing.columns import COLUMNS, Column
from l2o_core.routing.generator import TRAINING_STREAM, log_uniform, varied
from l2o_core.routing.solvers import SOLVERS, run
from l2o_core.selection.selector import Selector

# As in the routing tables, where none has much more time than ELG+.
POOL = ("ELG+", "PyVRP (equal time)", "ELG-POMO", "POMO", "Savings (best of 100)", "Nearest neighbour + 2-opt")


def plan(name: str, instance: Instance, profile: str = "full") -> tuple[str, dict[str, Any]]:
    """The solver and its settings, for a member of `POOL` or for a solver's own name, which gives its defaults."""
    column = COLUMNS[name] if name in POOL else Column("", name)
    settings = column.settings_for(instance.kind, instance.size, profile) if name in POOL else {}
    model = column.model_for(instance.kind)
    return column.solver, settings | ({"model": models.shipped(model)} if model else {})


def choose(selector: Selector, instance: Instance, profile: str = "full") -> tuple[str, dict[str, Any]]:
    """The most promising solver among those that take an instance of this size."""
    names = selector.rank(instance)
    for name in names:
        require_known("solver in the selector's pool", name, [*SOLVERS, *POOL])
    for name in names:
        if instance.size <= SOLVERS[COLUMNS[name].solver if name in POOL else name].limit:
            return plan(name, instance, profile)
    raise UserError(f"No solver in the selector's pool takes {instance.size:,} nodes. Use elg+.")


def from_file(instance: Instance, weights: str | PathLike[str] | None) -> tuple[str, dict[str, Any]]:
    return choose(Selector.load(weights or WEIGHTS / f"auto-{instance.kind}.safetensors"), instance)


@dataclass(frozen=True)
class AutoRecipe:
    kind: str
    instances: int = 120
    sizes: tuple[int, int] = (15, 500)
    effort: str = "full"  # the profile at which the solvers run
    seed: int = 0


class Labeller:
    """A `Trainer`. Each round runs the pool on one generated instance, and the selector is fitted at the end."""

    def __init__(self, settings: AutoRecipe) -> None:
        self.settings = settings
        self._costs: list[list[float]] = []

    @property
    def progress(self) -> float:
        return len(self._costs) / self.settings.instances

    def _instance(self, index: int) -> Instance:
        rng = np.random.default_rng((TRAINING_STREAM, self.settings.seed, index))
        return varied(self.settings.kind, round(log_uniform(rng, *self.settings.sizes)), rng)

    def advance(self) -> None:
        instance = self._instance(len(self._costs))
        plans = [plan(name, instance, self.settings.effort) for name in POOL]
        self._costs.append([run(solver, instance, 0, **settings).cost for solver, settings in plans])

    def state_dict(self) -> dict[str, Any]:
        return {"costs": self._costs}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._costs = state["costs"]

    def export(self) -> Checkpoint:
        instances = [self._instance(index) for index in range(len(self._costs))]
        return Selector.fit(instances, dict(zip(POOL, np.transpose(self._costs), strict=True))).checkpoint
