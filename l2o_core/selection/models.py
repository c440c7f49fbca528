"""The selectors, and their recipes at each profile."""

from dataclasses import replace
from typing import TYPE_CHECKING

from l2o_core.data import STAND_IN, is_available
from l2o_core.nn.catalogue import Catalogue
from l2o_core.selection.auto import AutoRecipe, Labeller
from l2o_core.selection.recipe import Recipe, Shape, for_cpu
from l2o_core.selection.splits import POOLS, Split
from l2o_core.workbook.parameters import Parameters

if TYPE_CHECKING:
    from l2o_core.nn.loop import Trainer

# Each one's encoder and loss.
NETWORKS = {
    "classification": ("hierarchical", "classification"),
    "ranking": ("hierarchical", "ranking"),
    "ranking (summed readouts)": ("summed", "ranking"),
    "ranking (graph attention)": ("attention", "ranking"),
    "ranking (manual features)": ("manual", "ranking"),
}
SEEDS = (54321, 4321, 2024, 216, 924)  # the authors'
SMOKE_COUNT = 20  # instances of a split


def model_name(method: str, kind: str, run: int) -> str:
    """Such as `ranking-hierarchical-tsp-1`, for the first of the five runs."""
    encoder, loss = NETWORKS[method]
    return f"{loss}-{encoder}-{kind}-{run + 1}"


_MODELS = {model_name(m, kind, run): (m, kind, run) for m in NETWORKS for kind in POOLS for run in range(len(SEEDS))}
AUTO = {kind: f"auto-{kind}" for kind in POOLS}


def training_split(kind: str, profile: str, prefix: str = "") -> Split:
    """The authors' 1,000 validation instances or, at `paper`, their 10,000 training instances."""
    return Split(
        f"{prefix}{kind.upper()}{'train' if profile == 'paper' else 'val'}", SMOKE_COUNT * (profile == "smoke")
    )


def recipe_for(name: str, profile: str, seed: int = 0) -> Recipe | AutoRecipe:
    """Without the authors' data, it trains on stand-ins and says so."""
    if name in AUTO.values():
        auto = AutoRecipe(name.removeprefix("auto-"), seed=seed)
        smaller = {
            "smoke": replace(auto, instances=10, sizes=(8, 12), effort="smoke"),
            "quick": replace(auto, instances=30),
        }
        return smaller.get(profile, auto)
    method, kind, run = _MODELS[name]
    prefix = STAND_IN * (not is_available(training_split(kind, profile).files, download=profile != "smoke"))
    encoder, loss = NETWORKS[method]
    recipe = Recipe(Shape(kind, encoder), training_split(kind, profile, prefix), loss, seed=SEEDS[run] + seed)
    if profile == "paper":
        return replace(recipe, validation=training_split(kind, "full", prefix))
    return for_cpu(recipe) if profile == "full" else replace(for_cpu(recipe), rounds=2)


def _trainer(name: str, parameters: Parameters, device: str) -> Trainer:
    from l2o_core.selection.training import SelectorTrainer

    recipe = recipe_for(name, parameters.profile, parameters.seed)
    return Labeller(recipe) if isinstance(recipe, AutoRecipe) else SelectorTrainer(recipe, device)


CATALOGUE = Catalogue([*_MODELS, *AUTO.values()], _trainer)
train, shipped, obtain = CATALOGUE.train, CATALOGUE.shipped, CATALOGUE.obtain
