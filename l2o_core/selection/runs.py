"""The functions behind solver selection's cells. But for `auto_run`, no solver is run: its results are looked up."""

from functools import cache

import numpy as np

from l2o_core.data import STAND_IN
from l2o_core.jit import Bools, Floats
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.routing import benchmarks
from l2o_core.routing.solvers import run
from l2o_core.selection import auto, features, regression
from l2o_core.selection.selector import Selector
from l2o_core.selection.splits import POOLS, SYNTHETIC, Split
from l2o_core.selection.strategies import MASSES, best_portfolio, selected
from l2o_core.workbook.cells import Outcome, significant

BLOCKS = 10  # of a split's instances, whose means give the intervals
GROUPS = ("uniform", "1 to 3 clusters", "4 to 14 clusters", "under 150 nodes", "350 nodes or more")
_SCORES: dict[tuple[str, Split], Floats] = {}


def scored(split: Split, ran: Bools) -> Outcome:
    gaps = np.where(ran, split.gaps, np.inf).min(axis=1)
    metrics = {"gap_percent": gaps.mean(), "solver_seconds": (ran * split.seconds).sum(axis=1).mean()}
    return Outcome(metrics, {"blocks": significant([gaps[i::BLOCKS].mean() for i in range(BLOCKS)], 5)})


def pool_run(problem: str, seed: int, split: Split, solver: int) -> Outcome:
    """One solver: also its share of wins, the first on ties, and on generated instances its gap in each of `GROUPS`."""
    outcome = scored(split, (np.arange(len(POOLS[split.kind])) == solver)[None])
    outcome.metrics["win_percent"] = 100 * (split.costs.argmin(axis=1) == solver).mean()
    if problem.removeprefix(STAND_IN) in SYNTHETIC:
        sizes, clusters = split.layouts
        groups = clusters == 0, (clusters > 0) & (clusters < 4), clusters >= 4, sizes < 150, sizes >= 350
        outcome.curves["groups"] = significant(
            [split.gaps[rows, solver].sum() / max(rows.sum(), 1) for rows in groups], 4
        )
    return outcome


def portfolio_run(problem: str, seed: int, split: Split, k: int, chosen_on: Split) -> Outcome:
    return scored(split, best_portfolio(chosen_on.gaps, k))


@cache
def _features(split: Split, kind: str) -> Floats:
    return np.array([getattr(features, kind)(nodes) for nodes in split.instances])


@cache
def _fitted_scores(method: str, training: Split, split: Split) -> Floats:
    if method == "boosting":
        from sklearn.ensemble import GradientBoostingRegressor

        trees, regrets = (
            GradientBoostingRegressor(learning_rate=0.05, random_state=0),
            regression.regrets(training.costs),
        )
        return -np.column_stack(
            [trees.fit(_features(training, "cheap"), y).predict(_features(split, "cheap")) for y in regrets.T]
        )
    known, unknown = (_features(part, "rich")[:, : 1 if method == "size alone" else None] for part in (training, split))
    return regression.scores(regression.fit(known, training.costs), unknown)


def fitted_run(problem: str, seed: int, split: Split, method: str, training: Split, strategy: str, k: int) -> Outcome:
    """These are fitted here, in seconds, and have no chance in them."""
    return scored(split, selected(_fitted_scores(method, training, split), strategy, k, MASSES[split.kind]))


def network_run(problem: str, seed: int, split: Split, model: Checkpoint, strategy: str, k: int) -> Outcome:
    from l2o_core.selection.network import Network

    if (model.digest, split) not in _SCORES:
        inputs = list(_features(split, "manual")) if model.config["shape"]["encoder"] == "manual" else None
        _SCORES[model.digest, split] = Network.of(model).scores(split.instances, inputs)
    return scored(split, selected(_SCORES[model.digest, split], strategy, k, MASSES[split.kind]))


def auto_run(problem: str, seed: int, selector: Checkpoint, effort: str, rests_on: list[str]) -> Outcome:
    """`rests_on` holds the digests of the instance and of the pool's weights, for the cell's key."""
    instance = benchmarks.instance(problem)
    solver, settings = auto.choose(Selector(selector), instance, effort)
    gap = 100 * (run(solver, instance, seed, **settings).cost / benchmarks.reference(problem) - 1)
    return Outcome({"gap_percent": gap}, {"solver": [solver]})
