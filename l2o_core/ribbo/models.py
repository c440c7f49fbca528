"""RIBBO's models, and their recipes at each profile."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

from l2o_core.data import STAND_IN, is_available
from l2o_core.nn.catalogue import Catalogue
from l2o_core.problems.bbob import FUNCTIONS
from l2o_core.problems.rover import Obstacles
from l2o_core.ribbo.plus.recipe import PlusRecipe
from l2o_core.ribbo.recipe import METHODS, Recipe, Shape, for_cpu
from l2o_core.ribbo.suites import HPO, PUBLISHED, SHIFTED, Suite
from l2o_core.workbook.parameters import Parameters

if TYPE_CHECKING:
    from l2o_core.nn.loop import Trainer

PLUS = "ribbo-plus"
HELD_OUT = ("GriewankRosenbrock", "Lunacek", "GriewankRosenbrock-shifted")
BUDGETS = {"smoke": 12, "quick": 150, "full": 150, "paper": 150}
_SHARES = {"smoke": 0.004, "quick": 0.05, "full": 1, "paper": 1}  # of the shipped weights' steps


def model_name(method: str, suite: str) -> str:
    return f"{method}-{suite.lower()}"


_MODELS: dict[str, tuple[str, tuple[str, ...]]] = {
    **{model_name(method, suite): (method, (suite,)) for suite in PUBLISHED for method in METHODS},
    **{model_name("ribbo", suite): ("ribbo", (suite,)) for suite in SHIFTED},
    **{
        model_name("ribbo-without", held): (
            "ribbo",
            tuple(s for s in (SHIFTED if held in SHIFTED else FUNCTIONS) if s != held),
        )
        for held in HELD_OUT
    },
}


def _is_here(suites: tuple[str, ...], profile: str) -> bool:
    return is_available((file for suite in suites for file in Suite(suite).files), download=profile != "smoke")


def recipe_for(name: str, profile: str, seed: int = 0, obstacles: Obstacles = ()) -> Recipe | PlusRecipe:
    """Without the HPO tables, it trains on stand-ins and says so."""
    share = _SHARES[profile]
    if name == PLUS:
        plus = PlusRecipe(real=_is_here(HPO, profile), seed=PlusRecipe.seed + seed)
        plus = replace(plus, rounds=max(2, math.ceil(plus.rounds * share)))
        return replace(plus, imitating=1, batches=1, work=200, longest=25) if profile == "smoke" else plus
    method, suites = _MODELS[name]
    suites = tuple(STAND_IN * (not _is_here((suite,), profile)) + suite for suite in suites)
    recipe = Recipe(Shape(method, BUDGETS[profile]), suites, obstacles if "Rover" in suites else (), seed=seed)
    recipe = recipe if profile == "paper" else for_cpu(recipe)
    shrunk = {size: math.ceil(getattr(recipe, size) * share) for size in ("steps", "runs", "restarts")}
    return replace(recipe, **shrunk)


def _trainer(name: str, parameters: Parameters, device: str) -> Trainer:
    from l2o_core.ribbo.plus.training import PlusTrainer
    from l2o_core.ribbo.training import RibboTrainer

    recipe = recipe_for(name, parameters.profile, parameters.seed, getattr(parameters, "centres", ()))
    return PlusTrainer(recipe, device) if isinstance(recipe, PlusRecipe) else RibboTrainer(recipe, device)


CATALOGUE = Catalogue([PLUS, *_MODELS], _trainer)
train, shipped, obtain = CATALOGUE.train, CATALOGUE.shipped, CATALOGUE.obtain
