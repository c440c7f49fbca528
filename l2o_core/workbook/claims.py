"""A claim is a sentence, a statistic of the runs, and the bound that the statistic must keep."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from l2o_core.workbook.statistics import Estimate

_RELATIONS = {"<": operator.lt, "<=": operator.le, ">=": operator.ge}


class NotTested(Exception):
    """Raised by a claim's `measure` when the runs cannot test it. The message says why."""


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
