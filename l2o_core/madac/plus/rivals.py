"""MA-DAC+ against pymoo's own algorithms, on pymoo's problems. The grid, its exhibits and its claims."""

from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import scipy
from pymoo.algorithms.moo.moead import MOEAD
from pymoo.algorithms.moo.nsga3 import NSGA3
from pymoo.optimize import minimize
from pymoo.problems import get_problem

from l2o_core.madac.plus.algorithm import MADAC
from l2o_core.madac.plus.control import ACTION_COUNTS, CHOICES, FIXED_ACTION, POINTS
from l2o_core.madac.plus.episode import Front, positions
from l2o_core.madac.plus.search import OPERATORS, first_rays
from l2o_core.madac.policies import QPolicy
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.workbook.cells import Cell, Curves, Outcome, Runs
from l2o_core.workbook.claims import Claim, require
from l2o_core.workbook.footprint import cpu_timed
from l2o_core.workbook.parameters import MAX_RUNS, GridParameters
from l2o_core.workbook.plots import PALETTE, Picture, picture, some
from l2o_core.workbook.statistics import Estimate, bootstrap, geometric_ratio
from l2o_core.workbook.tables import Table, by_kind, comparison, summarise

# pymoo's name, its options, and where in their range the distance variables are optimal.
PROBLEMS: dict[str, tuple[str, dict[str, int], float]] = {
    "ZDT1_2": ("zdt1", {}, 0.0),
    "ZDT3_2": ("zdt3", {}, 0.0),
    "ZDT4_2": ("zdt4", {}, 0.5),
    "ZDT6_2": ("zdt6", {}, 0.0),
    "DTLZ1_3": ("dtlz1", {}, 0.5),
    "DTLZ5_3": ("dtlz5", {}, 0.5),
    "DTLZ7_3": ("dtlz7", {}, 0.0),
    "convex DTLZ2_3": ("convex_dtlz2", {}, 0.5),
    "WFG2_3": ("wfg2", {"n_var": 14, "n_obj": 3}, 0.35),
    "scaled DTLZ1_5": ("sdtlz1", {"n_var": 9, "n_obj": 5}, 0.5),
    "inverted DTLZ1_5": ("dtlz1^-1", {"n_var": 9, "n_obj": 5}, 0.5),
    "DTLZ1_10": ("dtlz1", {"n_var": 14, "n_obj": 10}, 0.5),
}
OURS, _FIXED, _RANDOM = "MA-DAC+", "MA-DAC+ (fixed setting)", "MA-DAC+ (random actions)"
RIVALS = ("pymoo MOEA/D", "pymoo NSGA-III")
KINDS = dict.fromkeys((*RIVALS, _FIXED, _RANDOM), "control") | {OURS: "improved"}
_SIZES = {"smoke": (3, 1), "quick": (50, 1), "full": (150, 5), "paper": (300, 30)}  # generations and runs


def problem_for(name: str) -> Any:
    return get_problem(PROBLEMS[name][0], **PROBLEMS[name][1])


@cache
def front(name: str) -> Front:
    """From optimal solutions, since pymoo downloads some of its fronts and draws others at random."""
    problem, m = problem_for(name), problem_for(name).n_obj
    placing = np.repeat(positions(20_000, m), 2 if name.startswith("WFG") else 1, axis=1)
    x = np.full((len(placing), problem.n_var), PROBLEMS[name][2])
    x[:, : placing.shape[1]] = placing
    return Front.of(problem.evaluate(problem.xl + x * (problem.xu - problem.xl)))


def algorithm_for(method: str, m: int, seed: int = 0, model: Checkpoint | None = None) -> Any:
    """Each has 210 members, and starts from the same directions."""
    rays, rng = first_rays(m, POINTS).round(9), np.random.default_rng(seed)
    if method in RIVALS:
        return (MOEAD if method == RIVALS[0] else NSGA3)((rays / rays.sum(axis=0)).T)
    controls = {_FIXED: lambda state: FIXED_ACTION, _RANDOM: lambda state: tuple(rng.integers(ACTION_COUNTS))}
    return MADAC(policy=QPolicy(model).decide if model else controls.get(method))


def timed_minimize(build: Callable[[], tuple[Any, Any]], generations: int, seed: int) -> tuple[Any, float]:
    """pymoo's result and CPU-seconds for a newly built problem and algorithm. Loading the kernels is not timed."""
    minimize(*build(), ("n_gen", min(generations, 2)), seed=seed)
    return cpu_timed(lambda: minimize(*build(), ("n_gen", generations), seed=seed))


def pymoo_run(problem: str, seed: int, method: str, generations: int, model: Checkpoint | None = None) -> Outcome:
    theirs, true = problem_for(problem), front(problem)
    result, seconds = timed_minimize(
        lambda: (theirs, algorithm_for(method, theirs.n_obj, seed, model)), generations, seed
    )
    # NSGA-III's `F` keeps one solution for each direction that it reached, so its whole population scores better.
    f = (result.pop.get("F") if method in RIVALS else result.F).T
    curves: Curves = {} if seed % MAX_RUNS else {"front": ((f - true.low) / true.span).T[:, :3].round(3).tolist()}
    if model:
        curves["actions"] = [list(action) for _, action in result.algorithm.actions]
    return Outcome({"igd": true.igd(f), "cpu_seconds": seconds}, curves)


class RivalParameters(GridParameters):
    columns = tuple(KINDS)
    everything = tuple(PROBLEMS)
    fewer: ClassVar = {"smoke": ("ZDT3_2",), "quick": ("ZDT3_2", "DTLZ7_3")}

    def model_names(self) -> list[str]:
        return ["madac-plus"] * any(method == OURS for _, method in self.pairs())

    def grid(self, models: Mapping[str, Checkpoint], prefix: str = "") -> list[Cell]:
        generations, runs = _SIZES[self.profile]
        cells = []
        for problem, method in self.pairs():
            model = {"model": models["madac-plus"]} if method == OURS else {}
            settings = {"method": method, "generations": generations, **model}
            cells += [Cell(problem, method, seed, pymoo_run, settings) for seed in self.seeds(runs)]
        return cells


def main_table(runs: Runs) -> Table:
    return comparison(summarise(runs, "igd", KINDS, OURS), dict.fromkeys(PROBLEMS, "all"))


def _ranks(*samples: np.ndarray) -> np.ndarray:
    """Each method's mean rank, by its mean on each problem."""
    return np.asarray(scipy.stats.rankdata([values.mean(axis=-1) for values in samples], axis=0).mean(axis=-1))


def overview_table(runs: Runs) -> Table:
    igds = runs.by_problem("igd")
    columns = {
        "kind": pd.Series(KINDS),
        "mean rank": igds.rank(axis=1).mean(),
        "IGD over each problem's best": igds.div(igds.min(axis=1), axis=0).prod() ** (1 / len(igds)),
        "CPU-seconds a run": runs.by_problem("cpu_seconds").mean(),
    }
    return by_kind(pd.DataFrame(columns).loc[runs.methods], ".2f")


def fronts(runs: Runs) -> Picture:
    problems = some(("ZDT3_2", "DTLZ7_3", "convex DTLZ2_3"), runs.problems)
    methods = some((*RIVALS, OURS), runs.methods)
    pairs = [(problem, method) for problem in problems for method in methods]
    title = "The first run's solutions over the true front, in its first two objectives, scaled"
    with picture(title, len(pairs), len(methods), size=(2.9, 2.2)) as drawn:
        for (problem, method), panel in zip(pairs, drawn.panels, strict=True):
            panel.scatter(front(problem).points[0], front(problem).points[1], s=14, color="0.88", linewidths=0)
            points = runs.curves(problem, method, "front")[0]
            panel.scatter(points[:, 0], points[:, 1], s=5, color=PALETTE[methods.index(method)], linewidths=0)
            panel.set(title=f"{method}, {problem}", xlim=(-0.05, 1.1), ylim=(-0.05, 1.1))
    return drawn


def choice_table(runs: Runs) -> Table:
    """How often each agent takes each action, in percent, in each third of a run."""
    decisions = [np.array(runs.outcomes[cell.key].curves["actions"]) for cell in runs.cells if cell.method == OURS]
    thirds = [[action for run in decisions for action in np.array_split(run, 3)[third]] for third in range(3)]
    rows = []
    for column, (agent, options) in enumerate((CHOICES | {"operator": OPERATORS}).items()):
        for index, option in enumerate(options):
            shares = [100 * np.mean([action[column] == index for action in own]) if own else np.nan for own in thirds]
            rows.append((f"{agent}: {option}", *shares))
    return Table.of(pd.DataFrame(rows, columns=["action", "first third", "second third", "last third"]), ".0f")


def claims(runs: Runs) -> list[Claim]:
    def measure(statistic: Any, metric: str, *methods: str) -> Estimate:
        require(runs, methods)
        return bootstrap(statistic, *(runs.values(method, metric) for method in methods))

    def rank_gap(*samples: np.ndarray) -> np.ndarray:
        ranks = _ranks(*samples)
        return np.asarray(ranks[0] - ranks[1:].min(axis=0))

    def ratio(text: str, metric: str, rival: str, bound: float) -> Claim:
        statistic = f"geometric-mean {'IGD' if metric == 'igd' else 'time'} ratio"
        return Claim(text, statistic, "<", bound, partial(measure, geometric_ratio, metric, OURS, rival))

    ranked = partial(measure, rank_gap, "igd", OURS, *RIVALS)
    return [
        Claim("MA-DAC+ outranks pymoo's MOEA/D and NSGA-III", "mean IGD rank less the better's", "<", 0, ranked),
        ratio("MA-DAC+ takes under half the time of pymoo's MOEA/D", "cpu_seconds", RIVALS[0], 0.5),
        ratio("MA-DAC+ beats its fixed setting", "igd", _FIXED, 1),
        ratio("MA-DAC+ beats random actions", "igd", _RANDOM, 1),
    ]
