"""RQ1's claims and the rules that test them."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from l2o_core.madac.columns import SPLITS, TEST, published
from l2o_core.madac.rq1 import REFERENCE, quoted_means
from l2o_core.workbook.cells import Runs
from l2o_core.workbook.claims import Claim, NotTested, require
from l2o_core.workbook.statistics import Estimate, bootstrap, geometric_ratio, marks

_BASELINES = ("MOEA/D", "DQN", "MA-UCB")
_STATIC = ("Best static", "Best static (late adaptation)")
_ALL = list(SPLITS)
_Statistic = Callable[..., np.ndarray]


def _measure(runs: Runs, statistic: _Statistic, methods: Sequence[str], problems: list[str], whole: bool) -> Estimate:
    """Bootstrap the statistic on those of `problems` that were run. With `whole`, all must have been."""
    require(runs, methods, problems if whole else ())
    if not (present := [problem for problem in problems if problem in runs.problems]):
        raise NotTested("needs a test problem")
    return bootstrap(statistic, *(runs.values(method, "igd", present) for method in methods))


def _worst_ratio(ours: np.ndarray, *rivals: np.ndarray) -> np.ndarray:
    return np.asarray(np.max([geometric_ratio(ours, rival) for rival in rivals], axis=0))


def _clean_wins(ours: np.ndarray, *rivals: np.ndarray) -> np.ndarray:
    return np.asarray(np.all([marks(rival, ours) == "-" for rival in rivals], axis=0).sum(axis=-1))


def _count_within(low: float, high: float, paper: np.ndarray, values: np.ndarray) -> np.ndarray:
    ratio = values.mean(axis=-1) / paper[:, 0]
    return np.asarray(((low <= ratio) & (ratio <= high)).sum(axis=-1))


def claims(runs: Runs) -> list[Claim]:
    """The paper's claims, then a sceptic's, then whether our numbers match the paper's, then MA-DAC+'s."""

    def beats(text: str, rivals: Sequence[str], problems: list[str] = _ALL, method: str = REFERENCE) -> Claim:
        quoted = None
        if (present := [p for p in problems if p in runs.problems]) and set(rivals) <= set(_BASELINES):
            quoted = float(_worst_ratio(*(quoted_means(name, present) for name in (method, *rivals))))
        statistic = "geometric-mean IGD ratio" + " to the best rival" * (len(rivals) > 1)
        return Claim(
            text, statistic, "<", 1, partial(_measure, runs, _worst_ratio, (method, *rivals), problems, False), quoted
        )

    def on_all(statistic: _Statistic, *methods: str) -> Callable[[], Estimate]:
        return partial(_measure, runs, statistic, methods, _ALL, True)

    def near(method: str, low: float, high: float) -> Callable[[], Estimate]:
        return on_all(partial(_count_within, low, high, quoted_means(method, _ALL)), method)

    def reaches(text: str, method: str, problems: list[str] = _ALL, bound: float = 1) -> Claim:
        ratio = partial(geometric_ratio, reference=quoted_means(method, problems))
        measure = partial(_measure, runs, ratio, [method], problems, True)
        return Claim(text, "geometric-mean IGD over published", "<=", bound, measure)

    quoted_wins = float((published().query("mark == '-'").groupby("problem").size() == len(_BASELINES)).sum())
    return [
        beats("MA-DAC beats MOEA/D, DQN and MA-UCB", _BASELINES),
        Claim(
            "MA-DAC is significantly better on almost all 24 problems",
            "problems won against all three",
            ">=",
            20,
            on_all(_clean_wins, REFERENCE, *_BASELINES),
            quoted_wins,
        ),
        beats("MA-DAC generalises: it beats all three on the test problems", _BASELINES, TEST),
        beats("With the published recipe, MA-DAC beats all three", _BASELINES, method="MA-DAC (published recipe)"),
        beats("MA-DAC beats the best static setting", _STATIC),
        beats("MA-DAC beats the best static setting on the test problems", _STATIC, TEST),
        beats(
            "With the published recipe, MA-DAC beats the best static setting",
            _STATIC,
            method="MA-DAC (published recipe)",
        ),
        beats("MA-DAC beats random actions", ["Random actions"]),
        beats(
            "MA-DAC beats MOEA/D at equal evaluations", ["MOEA/D (equal evaluations)", "MOEA/D (half the generations)"]
        ),
        beats(
            "MA-DAC beats DQN and MA-UCB when they may adapt weights", ["DQN (adaptation on)", "MA-UCB (adaptation on)"]
        ),
        Claim("MOEA/D's IGD is as published", "problems within 5%", ">=", 22, near("MOEA/D", 0.95, 1.05)),
        Claim("MA-DAC's IGD is as published", "problems at most 3% above", ">=", 20, near(REFERENCE, 0, 1.03)),
        reaches("MA-DAC reaches the published IGD on average", REFERENCE),
        reaches("The published recipe reaches the published IGD on average", "MA-DAC (published recipe)"),
        reaches("MA-DAC+ is 5% ahead of the published MA-DAC on the test problems", "MA-DAC+", TEST, 0.95),
        beats("MA-DAC+ beats its fixed setting on the test problems", ["MA-DAC+ (fixed setting)"], TEST, "MA-DAC+"),
    ]
