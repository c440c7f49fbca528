"""Q-Mamba's claims and our targets. Intervals come from resampling the runs of each problem."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from l2o_core.qmamba import tables
from l2o_core.qmamba.algorithms import ALGORITHMS, CORRECTED, RELEASED
from l2o_core.qmamba.experiments import (
    BASELINES,
    CONTROLS,
    EQUAL,
    FIXED,
    PLUS,
    PROBLEMS,
    QMAMBA,
    RANDOM,
    RIVALS,
    MinimizeParameters,
)
from l2o_core.qmamba.models import ABLATIONS, ONLINE
from l2o_core.workbook.cells import Runs
from l2o_core.workbook.claims import Claim, NotTested, require
from l2o_core.workbook.statistics import Estimate, bootstrap, seed_interval


def _lead(runs: Runs, metric: str, method: str, rivals: Sequence[str]) -> Estimate:
    """The method's mean less that of the best rival, if there is any."""
    require(runs, [method, *rivals], PROBLEMS)

    def statistic(*samples: np.ndarray) -> np.ndarray:
        ours, *others = (sample.mean(axis=(-1, -2)) for sample in samples)
        return np.asarray(ours - (np.max if metric == "perf" else np.min)(others or [0 * ours], axis=0))

    return bootstrap(statistic, *(runs.values(name, metric) for name in (method, *rivals)))


def _no_clock() -> Estimate:
    raise NotTested("the budgets here are ours, and we do not know the authors' hardware")


def table(runs: Runs) -> list[Claim]:
    claims = []
    for name in ALGORITHMS:
        paper = tables.published().loc[name]["mean"]
        released = runs.where(algorithm=name, variant=RELEASED)
        perf = partial(_lead, released, "perf", QMAMBA)
        error = partial(_lead, runs.where(algorithm=name, variant=CORRECTED), "log_error", rivals=CONTROLS)
        quoted, lead = float(paper[QMAMBA]), float(paper[QMAMBA] - paper.drop(QMAMBA).max())
        claims += [
            Claim(
                f"{name}: at their budget, Q-Mamba beats all eight baselines",
                "lead in Perf",
                ">=",
                0,
                partial(_lead, released, "perf", EQUAL, BASELINES),
                lead,
            ),
            Claim(f"{name}: Q-Mamba's Perf is as published", "Perf", ">=", quoted - 0.003, partial(perf, ()), quoted),
            Claim(f"{name}: Q-Mamba beats random control", "lead in Perf", ">=", 0, partial(perf, [RANDOM])),
            Claim(f"{name}: Q-Mamba beats the best fixed setting", "lead in Perf", ">=", 0, partial(perf, [FIXED])),
            *(
                Claim(
                    f"{name}, corrected: {method} beats both controls",
                    "log error less the better one's",
                    "<",
                    0,
                    partial(error, method),
                )
                for method in (QMAMBA, PLUS)
            ),
        ]
    hours = tables.published().loc["Alg0"]["avg_train_hours"]
    ratio = float(hours[QMAMBA] / hours[list(ONLINE)].min())
    return [
        *claims,
        Claim("Q-Mamba trains faster than the online methods", "time over the fastest's", "<", 1, _no_clock, ratio),
    ]


def ablation(runs: Runs) -> list[Claim]:
    """These intervals are of chance in training, as five seeds of the default show it."""
    seeds = [QMAMBA, *(tables.ablation_column(change) for change in ABLATIONS if change.startswith("seed"))]

    def lead(others: list[str]) -> Estimate:
        require(runs, [*seeds, *others], PROBLEMS)
        return seed_interval(
            *(np.array([runs.values(name, "perf").mean() for name in names]) for names in (seeds, others))
        )

    def claim(text: str, *changes: str) -> Claim:
        others, paper = [tables.ablation_column(change) for change in changes], tables.published_ablation()
        quoted = paper[QMAMBA] - float(np.mean([paper[name] for name in others])) if others[0] in paper else None
        return Claim(text, "the default's lead in Perf", ">=", 0, partial(lead, others), quoted)

    return [
        claim("The conservative term helps", "beta 10, lambda 0"),
        claim("More of it does not", "beta 10, lambda 10"),
        claim("Weighting the reward by 10 helps", "beta 1, lambda 1"),
        claim("An even mix beats random trajectories alone", "mu 0"),
        claim("An even mix beats the teachers' alone", "mu 1"),
        claim("The rescaling that sees the future beats the causal one", "causal rescaling"),
        claim("It beats no rescaling", "no rescaling"),
    ]


def neuroevolution(runs: Runs) -> list[Claim]:
    def rank_lead(method: str, rivals: Sequence[str]) -> Estimate:
        def statistic(*returns: np.ndarray) -> np.ndarray:
            wins = [
                np.sign(returns[0][..., None] - other[..., None, :]).mean(axis=(-1, -2, -3)) for other in returns[1:]
            ]
            return np.asarray(50 + 50 * np.min(wins, axis=0))

        require(runs, [method, *rivals])
        return bootstrap(statistic, *(runs.values(name, "return") for name in (method, *rivals)))

    rule = "percent of pairs of runs won, against the hardest"
    return [
        Claim(f"{method} beats {text}", rule, ">=", 50, partial(rank_lead, method, rivals))
        for method in (QMAMBA, PLUS)
        for text, rivals in (("the online baselines", list(ONLINE)), ("both controls", CONTROLS))
    ]


def minimize(runs: Runs) -> list[Claim]:
    def share(rival: str) -> Estimate:
        wins = tables.wins(require(runs, [PLUS, rival], MinimizeParameters.everything), rival)
        return bootstrap(lambda values: values.mean(axis=(-1, -2)), wins)

    bounds = dict.fromkeys([*RIVALS, FIXED], 50) | {"SciPy DE": 75, "SciPy DE (30)": 75}
    return [
        Claim(f"{PLUS} beats {rival}", "percent of tasks", ">=", bound, partial(share, rival))
        for rival, bound in bounds.items()
    ]
