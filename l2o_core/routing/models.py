"""The routing models, and their recipes at each profile."""

import math
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from l2o_core.nn.catalogue import Catalogue
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.routing.elg.recipe import ElgRecipe, for_cpu, published, shapes
from l2o_core.routing.plus.recipe import RECIPES, PlusRecipe
from l2o_core.workbook.parameters import Parameters

if TYPE_CHECKING:  # ELG+ solves without torch
    from l2o_core.nn.loop import Trainer

_SHAPES = {f"{name}-{kind}": shape for kind in ("cvrp", "tsp") for name, shape in shapes(kind).items()}
_SHARES = {"smoke": 0.001, "quick": 0.08, "full": 1, "paper": 1}  # of the shipped weights' steps


def recipe_for(name: str, profile: str, seed: int = 0) -> ElgRecipe | PlusRecipe:
    share = _SHARES[profile]
    if name in RECIPES:
        plus = RECIPES[name]
        plus = replace(plus, steps=math.ceil(plus.steps * share), seed=plus.seed + seed)
        return replace(plus, batch=200, places=(24, 100), effort=plus.effort / 10) if profile == "smoke" else plus
    recipe = (published if profile == "paper" else for_cpu)(_SHAPES[name])
    first, second, third = (math.ceil(steps * share) for steps in recipe.stages)
    return replace(recipe, stages=(first, second, third), seed=recipe.seed + seed)


def _trainer(name: str, parameters: Parameters, device: str) -> Trainer:
    from l2o_core.routing.elg.training import ElgTrainer
    from l2o_core.routing.plus.training import PlusTrainer

    recipe = recipe_for(name, parameters.profile, parameters.seed)
    return PlusTrainer(recipe, device) if isinstance(recipe, PlusRecipe) else ElgTrainer(recipe, device)


def from_file(path: Path) -> Checkpoint:
    """One of our checkpoints, or the ELG authors'."""
    if path.suffix.lower() == ".safetensors":
        return Checkpoint.load(path)
    from l2o_core.routing.elg.authors import import_checkpoint

    return import_checkpoint(path)


CATALOGUE = Catalogue([*RECIPES, *_SHAPES], _trainer)
train, shipped, obtain = CATALOGUE.train, CATALOGUE.shipped, CATALOGUE.obtain
