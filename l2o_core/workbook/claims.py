"""A claim is a sentence, a statistic of the runs, and the bound that the statistic must keep."""

import operator
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from l2o_core.data import STAND_IN
from l2o_core.workbook.cells import Runs
from l2o_core.workbook.statistics import MIN_RUNS, Estimate, spread

_RELATIONS = {"<": operator.lt, "<=": operator.le, ">=": operator.ge}


class NotTested(Exception):
    """Raised by a claim's `measure` when the runs cannot test it. The message says why."""


def require(runs: Runs, methods: Iterable[str], problems: Collection[str] = (), repeats: int = MIN_RUNS) -> Runs:
    """The runs, if they hold these methods, all these problems, enough seeds, and no stand-in."""
    if any(problem.startswith(STAND_IN) for problem in runs.problems):
        raise NotTested("needs the real data, and ran on stand-ins")
    if missing := [method for method in methods if method not in runs.methods]:
        raise NotTested(f"needs {', '.join(missing)}")
    if not set(problems) <= set(runs.problems):
        raise NotTested(f"needs all {len(problems)} problems" if len(problems) > 3 else f"needs {', '.join(problems)}")
    if len({cell.seed for cell in runs.cells}) < repeats:
        raise NotTested(f"needs {repeats} runs or more")
    return runs


def timing_ratio(runs: Runs, problem: str, above: str, below: str = "") -> Estimate:
    """Over a benchmark's repeats, one metric or its ratio to another."""
    if problem not in runs.problems:
        raise NotTested(f"needs {problem}")
    timing = partial(runs.values, "timing", problems=[problem])
    return spread(timing(above) / (timing(below) if below else 1))


@dataclass(frozen=True)
class Claim:
    """It holds if `statistic relation bound`. `published` is that statistic of the paper's own numbers."""

    text: str
    statistic: str
    relation: Literal["<", "<=", ">="]
    bound: float
    measure: Callable[[], Estimate]
    published: float | None = None

    def judge(self, excuse: str = "") -> dict[str, Any]:
        """A row of `claims.csv`. Both ends of the interval must agree, or the verdict is `inconclusive`."""
        rule = f"{self.statistic} {self.relation} {self.bound:g}"
        row = {"claim": self.text, "published": self.published, "ours": None, "low": None, "high": None}
        try:
            if excuse:
                raise NotTested(excuse)
            ours, low, high = self.measure()
        except NotTested as why:
            return {**row, "verdict": "not tested", "rule": rule, "why": str(why)}
        holding = sum(_RELATIONS[self.relation](end, self.bound) for end in (low, high))
        verdict = ("not reproduced", "inconclusive", "reproduced")[holding]
        return {**row, "ours": ours, "low": low, "high": high, "verdict": verdict, "rule": rule, "why": ""}
