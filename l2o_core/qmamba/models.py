"""Q-Mamba's models, and their recipes at each profile."""

import math
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from l2o_core.nn.catalogue import Catalogue
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.qmamba.algorithms import ALGORITHMS, CORRECTED, GENERATIONS, OWN, RELEASED, VARIANTS
from l2o_core.qmamba.recipes import DataRecipe, OfflineRecipe, OnlineRecipe, PlusRecipe, Setting
from l2o_core.workbook.parameters import Parameters

if TYPE_CHECKING:
    from l2o_core.nn.loop import Trainer

ONLINE: dict[str, dict[str, Any]] = {
    "RLPSO": {"backbone": "mlp", "segment": 1, "discount": 0.0, "rate": 3e-5},
    "LDE": {"backbone": "lstm", "segment": 50, "discount": 0.99, "rate": 5e-3},
    "GLEET": {"backbone": "attention", "segment": 10, "discount": 0.999, "rate": 1e-4, "epochs": 3, "limit": 0.1},
}
OFFLINE: dict[str, dict[str, Any]] = {
    "DT": {"backbone": "attention", "rule": "imitate", "window": 20, "rate": 1e-3},
    "DeMa": {"backbone": "mamba", "rule": "imitate", "window": 20, "rate": 1e-3},
    "QDT": {"backbone": "attention", "rule": "relabel", "window": 20, "rate": 1e-3},
    "QT": {"backbone": "attention", "rule": "value", "window": 20, "rate": 1e-3},
    "Q-Transformer": {"backbone": "attention", "window": 3, "rate": 1e-3},
}
# Q-Mamba with one thing changed, on the corrected Alg0.
ABLATIONS: dict[str, dict[str, Any]] = {
    **{
        f"beta {beta}, lambda {weight}": {"reward_weight": beta, "caution": weight}
        for beta in (1, 10)
        for weight in (0, 1, 10)
        if (beta, weight) != (10, 1)
    },
    **{f"mu {share:g}": {"share": share} for share in (0, 0.25, 0.75, 1)},
    "causal rescaling": {"rescaling": "causal"},
    "no rescaling": {"rescaling": "none"},
    **{f"seed {n}": {"seed": 10**9 * n} for n in range(2, 6)},
}
_EQUAL = "Q-Mamba equal budget"  # the baselines'; as released, Q-Mamba itself has more
LENGTHS = {"smoke": 6, "quick": GENERATIONS, "full": GENERATIONS, "paper": GENERATIONS}
_SHARES = {"smoke": 0.001, "quick": 0.1, "full": 1, "paper": 1}  # of the shipped weights' rounds
_PLUS: dict[str, dict[str, Any]] = {
    "Alg0": {"rounds": 400, "emphasis": 4},
    "Alg1": {"rounds": 250, "emphasis": 4},
    "Alg2": {"rounds": 500, "emphasis": 4},
    OWN: {"rounds": 900, "hold": 10, "floor": 1e-14},
}
Recipe = OnlineRecipe | DataRecipe | OfflineRecipe | PlusRecipe


def model_name(method: str, algorithm: str, variant: str = CORRECTED) -> str:
    """Such as `qmamba-alg1-released`."""
    words = f"{method.replace('Q-Mamba', 'qmamba').replace('+', ' plus')} {algorithm}".replace(",", "").lower().split()
    return "-".join(words + ["released"] * (variant == RELEASED))


_MODELS = {
    model_name(*entry): entry
    for entry in [
        *((method, algorithm, RELEASED) for method in (*ONLINE, *OFFLINE, _EQUAL) for algorithm in ALGORITHMS),
        *(
            (kind, name, variant)
            for kind in ("Q-Mamba", "fixed", "data")
            for name in ALGORITHMS
            for variant in VARIANTS
        ),
        *(("Q-Mamba+", algorithm, CORRECTED) for algorithm in (*ALGORITHMS, OWN)),
        *((f"Q-Mamba {change}", "Alg0", CORRECTED) for change in ABLATIONS),
        ("fixed", OWN, CORRECTED),
    ]
}


def _needs(name: str) -> list[str]:
    method, algorithm, variant = _MODELS[name]
    if method == "data":
        return [model_name(teacher, algorithm, RELEASED) for teacher in ONLINE]
    if method in (*ONLINE, "fixed"):
        return []
    return [model_name("fixed" if method == "Q-Mamba+" else "data", algorithm, variant)]


def _plus_recipe(setting: Setting, fixed: bool) -> PlusRecipe:
    """Q-Mamba+'s, or that of the search for a fixed setting. As released, all training functions count alike."""
    plus = PlusRecipe(setting, **_PLUS[setting.algorithm])
    if not fixed:
        return plus
    if setting.algorithm == OWN:
        return replace(plus, blind=True, rounds=200, rate=0.005)
    return replace(
        plus, blind=True, rounds=60, rate=0.03, emphasis=plus.emphasis if setting.variant == CORRECTED else 1
    )


def recipe_for(name: str, profile: str, seed: int = 0) -> Recipe:
    """`paper` has the published data set, batch and epochs. How long the online methods trained was not published."""
    (method, algorithm, variant), paper, smoke = _MODELS[name], profile == "paper", profile == "smoke"
    setting, needs = Setting(algorithm, variant, LENGTHS[profile]), [recipe_for(n, profile, seed) for n in _needs(name)]

    def rounds(shipped: int) -> int:
        return math.ceil(shipped * _SHARES[profile])

    if method in ONLINE:
        return OnlineRecipe(setting, **ONLINE[method], rounds=rounds(OnlineRecipe.rounds) * (1 + 15 * paper), seed=seed)
    if method in ("fixed", "Q-Mamba+"):
        plus = _plus_recipe(setting, method == "fixed")
        plus = replace(plus, rounds=rounds(plus.rounds), seed=seed)
        return replace(plus, tasks=2, budgets=(50, 100)) if smoke else plus
    pairs = 105 if paper else rounds(8)  # rounds of collecting that give one data set
    if method == "data":
        teachers = tuple(need for need in needs if isinstance(need, OnlineRecipe))
        return DataRecipe(setting, teachers, pairs * (2 if name == model_name("data", "Alg0") else 1), seed)
    assert isinstance(needs[0], DataRecipe)
    changes = OFFLINE.get(method) or ABLATIONS.get(method.removeprefix("Q-Mamba "), {})
    recipe, actions = OfflineRecipe(needs[0], 96 * pairs, 64, **changes), len(ALGORITHMS[algorithm].counts)
    recipe = replace(recipe, seed=recipe.seed + seed, validation_runs=1 if smoke else 4 if algorithm == "Alg0" else 2)
    if (method, variant) == ("Q-Mamba", RELEASED):
        recipe = replace(recipe, updates=4 * recipe.updates, by_log_error=True)
    if paper:
        return replace(recipe, rounds=300, updates=math.ceil(recipe.trajectories / recipe.batch))
    # Batches that cost each method about the same: 12,000 of Q-Mamba's tokens, or 2,500 of a baseline's.
    tokens = (recipe.window or GENERATIONS) * (actions if recipe.rule == "decomposed" else 1)
    batch = math.ceil((2_500 if recipe.window else 12_000) / tokens)
    return replace(recipe, batch=batch, rounds=rounds(recipe.rounds), updates=2 if smoke else recipe.updates)


def _trained(name: str, parameters: Parameters) -> Checkpoint:
    path = CATALOGUE.train(name, replace(parameters, fresh=False))
    assert path
    return Checkpoint.load(path)


def _trainer(name: str, parameters: Parameters, device: str) -> Trainer:
    from l2o_core.qmamba.dataset import Collector
    from l2o_core.qmamba.offline import OfflineTrainer
    from l2o_core.qmamba.online import OnlineTrainer
    from l2o_core.qmamba.plus.training import PlusTrainer

    recipe = recipe_for(name, parameters.profile, parameters.seed)
    needs = [partial(_trained, need, parameters) for need in _needs(name)]
    if isinstance(recipe, OnlineRecipe):
        return OnlineTrainer(recipe, device)
    if isinstance(recipe, DataRecipe):
        return Collector(recipe, lambda: [need() for need in needs])
    if isinstance(recipe, OfflineRecipe):
        return OfflineTrainer(recipe, needs[0], device)
    return PlusTrainer(recipe, needs[0]() if needs else None, device)


CATALOGUE = Catalogue(_MODELS, _trainer, _needs)
train, shipped, obtain = CATALOGUE.train, CATALOGUE.shipped, CATALOGUE.obtain
