"""RIBBO's claims and our targets. Intervals come from resampling the runs of each problem."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from l2o_core.problems.bbob import FUNCTIONS
from l2o_core.ribbo import tables
from l2o_core.ribbo.behaviours import BEHAVIOURS
from l2o_core.ribbo.columns import BASELINES, CENTRE, CROSS, NAIVE, PYCMA, REQUESTS, TEACHER
from l2o_core.ribbo.experiments import MAIN_COCO
from l2o_core.ribbo.models import HELD_OUT
from l2o_core.ribbo.suites import HPO, PUBLISHED, SHIFTED
from l2o_core.workbook.cells import Runs
from l2o_core.workbook.claims import Claim, NotTested, require
from l2o_core.workbook.statistics import Estimate, bootstrap

_BEHAVIOURS = list(BEHAVIOURS)


def _part(runs: Runs, problems: Sequence[str], methods: Sequence[str], whole: bool = False) -> Runs:
    """The runs on those of the problems that were run or, if the claim is of the `whole` list, on all of them."""
    part = tables.among(runs, problems)
    if len(part.problems) < (len(problems) if whole else 1):
        raise NotTested(f"needs {'all' if whole else 'one'} of {', '.join(problems)}")
    return require(part, methods)


def _measure(
    runs: Runs,
    problems: Sequence[str],
    methods: Sequence[str],
    statistic: Callable[[np.ndarray], np.ndarray],
    metric: str = "score",
    whole: bool = False,
) -> Callable[[], Estimate]:
    """`statistic` takes the means [method, ..., problem]."""

    def measure() -> Estimate:
        part = _part(runs, problems, methods, whole)
        samples = (part.values(method, metric) for method in methods)
        return bootstrap(lambda *values: statistic(np.mean(values, axis=-1)), *samples)

    return measure


def _leads(runs: Runs, text: str, problems: Sequence[str], method: str, rivals: Sequence[str]) -> Claim:
    """On each problem, the rival is the best of them there."""
    measure = _measure(
        runs, problems, [method, *rivals], lambda means: (means[0] - means[1:].max(axis=0)).mean(axis=-1)
    )
    return Claim(text, "mean lead in score", ">=", 0, measure)


def curves(runs: Runs) -> list[Claim]:
    def matched(means: np.ndarray) -> np.ndarray:
        return np.asarray((means[0] >= means[1:].max(axis=0)).sum(axis=-1))

    def off_average(means: np.ndarray) -> np.ndarray:
        return np.asarray(abs(means[0] - means[1:].mean(axis=0)).mean(axis=-1))

    def count(text: str, problems: Sequence[str], method: str) -> Claim:
        return Claim(
            text, "functions of five", ">=", 4, _measure(runs, problems, [method, *_BEHAVIOURS], matched, whole=True)
        )

    leads = partial(_leads, runs)
    return [
        count("RIBBO matches the best behaviour algorithm on BBOB", FUNCTIONS, "RIBBO"),
        leads("RIBBO matches the best behaviour algorithm on HPO", HPO, "RIBBO", _BEHAVIOURS),
        leads("RIBBO matches the best behaviour algorithm on the rover", ["Rover"], "RIBBO", _BEHAVIOURS),
        *(leads(f"RIBBO beats {name}", PUBLISHED, "RIBBO", [name]) for name in BASELINES),
        Claim(
            "BC is about the behaviour algorithms' average",
            "mean distance in score",
            "<=",
            0.05,
            _measure(runs, PUBLISHED, ["BC", *_BEHAVIOURS], off_average),
        ),
        leads(
            "RIBBO beats one query at the centre, where that is the optimum",
            [f for f in FUNCTIONS if f not in ("RosenbrockRotated", "Lunacek")],
            "RIBBO",
            [CENTRE],
        ),
        count(
            "RIBBO matches the best behaviour algorithm without the falling cap", FUNCTIONS, "RIBBO (no falling cap)"
        ),
        count("RIBBO matches the best behaviour algorithm with shifted optima", SHIFTED, "RIBBO"),
        leads("RIBBO beats a well-started CMA-ES with shifted optima", SHIFTED, "RIBBO", [PYCMA]),
        count("RIBBO+ matches the best behaviour algorithm with shifted optima", SHIFTED, "RIBBO+"),
        leads("RIBBO+ matches the best behaviour algorithm on HPO", HPO, "RIBBO+", _BEHAVIOURS),
        leads("RIBBO+ matches the best behaviour algorithm on the rover", ["Rover"], "RIBBO+", _BEHAVIOURS),
    ]


def cross(runs: Runs) -> list[Claim]:
    return [
        _leads(
            runs,
            f"Trained on the other four, RIBBO matches the best behaviour algorithm on {held}",
            [held],
            CROSS,
            _BEHAVIOURS,
        )
        for held in HELD_OUT
    ]


def regret(runs: Runs) -> list[Claim]:
    def of_regret(methods: Sequence[str], statistic: Callable[[np.ndarray], np.ndarray]) -> Callable[[], Estimate]:
        return _measure(runs, FUNCTIONS, methods, lambda means: statistic(means).mean(axis=-1), "regret")

    def last_request() -> Estimate:
        part = _part(runs, FUNCTIONS, [NAIVE[5]])
        requests = np.array([part.curves(problem, NAIVE[5], "request")[:, -1] for problem in part.problems])
        return bootstrap(lambda values: values.mean(axis=(-1, -2)), requests)

    return [
        Claim(
            "Asking for more regret gives more",
            "regret asked for 0 less that for 10",
            "<",
            0,
            of_regret([REQUESTS[0], REQUESTS[10]], lambda m: m[0] - m[1]),
        ),
        Claim(
            "RIBBO delivers the regret that it is asked for",
            "mean distance from 10",
            "<=",
            2.5,
            of_regret([REQUESTS[10]], lambda m: abs(m[0] - 10)),
        ),
        Claim("The naive rule's requests fall below zero", "last request, from 5", "<", 0, last_request),
        *(
            _leads(runs, f"Relabelling beats the naive rule from {wanted}", FUNCTIONS, "RIBBO", [name])
            for wanted, name in NAIVE.items()
        ),
    ]


def plus(runs: Runs) -> list[Claim]:
    def over_tasks(
        rival: str, values: Callable[[Runs], np.ndarray], average: Callable[..., np.ndarray] = np.mean
    ) -> Callable[[], Estimate]:
        return lambda: bootstrap(
            partial(average, axis=(-1, -2)), values(_part(runs, MAIN_COCO, ["RIBBO+", rival], whole=True))
        )

    def rank_lead(rival: str, part: Runs) -> np.ndarray:
        return np.asarray(tables.ranks(part)["RIBBO+"] - tables.ranks(part)[rival])

    return [
        Claim(
            "RIBBO+ beats pycma",
            "percent of tasks",
            ">=",
            85,
            over_tasks(PYCMA, lambda part: tables.wins(part, "RIBBO+", PYCMA)),
        ),
        Claim(
            "RIBBO+ reaches pycma's final value early",
            "median share of the budget",
            "<=",
            0.5,
            over_tasks(PYCMA, lambda part: tables.shares_to_match(part, "RIBBO+"), np.median),
        ),
        *(
            Claim(
                f"RIBBO+ ranks ahead of {rival}",
                "difference in mean rank",
                "<",
                0,
                over_tasks(rival, partial(rank_lead, rival)),
            )
            for rival in ("GP-EI", "TPE", "COBYQA", TEACHER)
        ),
    ]
