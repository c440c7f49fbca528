"""The methods of RIBBO's figures."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from l2o_core.ribbo.behaviours import BEHAVIOURS
from l2o_core.ribbo.models import PLUS, model_name
from l2o_core.ribbo.suites import SHIFTED


@dataclass(frozen=True)
class Column:
    """A method. `model` names its weights, less the problem."""

    kind: str
    optimizer: str
    model: str = ""
    settings: Mapping[str, Any] = field(default_factory=dict)

    def model_for(self, problem: str) -> str:
        return self.model if self.model in ("", PLUS) else model_name(self.model, problem)

    def runs_on(self, problem: str) -> bool:
        """The baselines are trained on the published problems only."""
        return problem not in SHIFTED or self.model not in BASELINES.values()


def _ribbo(model: str = "ribbo", **settings: Any) -> Column:
    return Column("reproduced", "transformer", model, settings)


BASELINES = {"BC": "bc", "BC Filter": "bc-filter", "OptFormer": "optformer"}
REQUESTS = {0: "RIBBO", 5: "RIBBO (asked for 5)", 10: "RIBBO (asked for 10)"}
NAIVE = {0: "Naive rule", 5: "Naive rule (asked for 5)"}
CENTRE, PYCMA, TEACHER, CROSS = "Box centre", "CMA-ES (well started)", "Ridge-fit teacher", "RIBBO (other four)"
COLUMNS = {
    **{name: Column("reproduced", name) for name in BEHAVIOURS},
    **{name: _ribbo(model) for name, model in BASELINES.items()},
    **{name: _ribbo(wanted=wanted) for wanted, name in REQUESTS.items()},
    **{name: _ribbo(wanted=wanted, hindsight=False) for wanted, name in NAIVE.items()},
    "RIBBO (no falling cap)": _ribbo(dynamic=False),
    "RIBBO (optimum not told)": _ribbo(told=False),
    CROSS: _ribbo("ribbo-without"),
    CENTRE: Column("control", "centre"),
    PYCMA: Column("control", "pycma"),
    "TPE": Column("control", "tpe"),
    "COBYQA": Column("control", "cobyqa"),
    TEACHER: Column("control", "teacher"),
    "RIBBO+": Column("improved", "plus", PLUS),
}
