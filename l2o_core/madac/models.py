"""MA-DAC's models, and their recipes at each profile."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from l2o_core.errors import require_known
from l2o_core.madac import recipes
from l2o_core.madac.episode import HORIZON
from l2o_core.madac.recipes import RaceRecipe, Recipe
from l2o_core.nn.catalogue import Catalogue
from l2o_core.problems.multiobjective import OBJECTIVE_COUNTS
from l2o_core.workbook.parameters import Parameters

if TYPE_CHECKING:  # running a trained policy does not need torch
    from l2o_core.nn.loop import Trainer

SEEDS = range(2, 6)  # the further trainings of madac-3


def _tuned(m: int, **changes: Any) -> Recipe:
    return replace(recipes.tuned_vdn(m), **changes)


_MAKERS: dict[str, Callable[[int], Recipe | RaceRecipe]] = {
    "madac": recipes.tuned_vdn,
    "madac-published": recipes.published_vdn,
    "dqn": partial(recipes.dqn, adaptation=False),
    "dqn-adaptive": partial(recipes.dqn, adaptation=True),
    "static": lambda m: RaceRecipe(recipes.training_problems(m)),
    **{f"madac-{reward.lower()}": partial(recipes.other_reward, reward=reward) for reward in ("R1", "R2", "R3")},
    **{mixing.lower(): partial(_tuned, mixing=mixing) for mixing in ("IQL", "QMIX")},
    "dqn-1": lambda m: replace(recipes.dqn(m, adaptation=True), frozen=(1, 2, 3)),
}


def model_name(kind: str, m: int) -> str:
    """Such as `madac-5`, the tuned policy for five objectives."""
    return f"{kind}-{m}"


RECIPES = {model_name(name, m): make(m) for name, make in _MAKERS.items() for m in OBJECTIVE_COUNTS} | {
    "madac-plus": recipes.plus(),
    "madac-mixed": recipes.mixed_vdn(),
    **{f"madac-mixed-without-{agent + 1}": replace(recipes.mixed_vdn(), frozen=(agent,)) for agent in range(4)},
    **{f"madac-3-seed-{n}": _tuned(3, seed=Recipe.seed + 10**9 * n) for n in SEEDS},
}
HORIZONS = {"smoke": 10, "quick": HORIZON, "full": HORIZON, "paper": HORIZON}
_MOST_STEPS = {"smoke": 2_000, "quick": 40_000, "full": math.inf, "paper": Recipe.steps}
_SHORT_RACES = {"smoke": ((1, 2), (2, 1)), "quick": ((1, 8), (4, 1))}


def recipe_for(name: str, profile: str, seed: int = 0) -> Recipe | RaceRecipe:
    """The model's recipe, with every schedule shrunk to the profile's budget."""
    require_known("model", name, sorted(RECIPES))
    recipe = replace(RECIPES[name], seed=RECIPES[name].seed + seed, horizon=HORIZONS[profile])
    if isinstance(recipe, RaceRecipe):
        return replace(recipe, stages=_SHORT_RACES.get(profile, recipe.stages))
    if recipe.game == "plus":  # its steps are whole periods, and each problem needs many episodes
        short = recipes.shortened(recipe, _MOST_STEPS[profile] / 2 if profile in ("smoke", "quick") else math.inf)
        count = math.ceil(len(recipe.problems) * short.steps / recipe.steps)
        return replace(short, problems=recipe.problems[-count:], episodes_per_round=count)
    return replace(
        recipes.shortened(recipe, _MOST_STEPS[profile]),
        decisions=recipe.decisions and min(recipe.decisions, recipe.horizon),
        steps_per_update=recipe.steps_per_update * recipe.horizon // HORIZON,
    )


def _trainer(name: str, parameters: Parameters, device: str) -> Trainer:
    from l2o_core.madac.race import Race
    from l2o_core.madac.training import QTrainer

    recipe = recipe_for(name, parameters.profile, parameters.seed)
    return Race(recipe) if isinstance(recipe, RaceRecipe) else QTrainer(recipe, device)


CATALOGUE = Catalogue(RECIPES, _trainer)
train, shipped, obtain = CATALOGUE.train, CATALOGUE.shipped, CATALOGUE.obtain
