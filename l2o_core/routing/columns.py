"""The methods of the routing tables, and each one's effort at each profile."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from l2o_core.routing.plus.search import default_passes
from l2o_core.routing.solvers import SOLVERS

AUTHORS = "ELG-POMO (authors' weights)"
_PROTOCOLS = {"smoke": (2, 1), "quick": (16, 2), "full": (100, 8), "paper": (1002, 8)}  # starts and symmetries
_XXL_PROTOCOLS = {"smoke": (1, 1), "quick": (2, 1), "full": (16, 1), "paper": (1000, 8)}
_EFFORTS = {"smoke": 0.02, "quick": 0.25, "full": 1, "paper": 1}  # of ELG+ and of PyVRP
# PyVRP's iterations in ELG+'s time are about a * size ** b, as measured on generated instances of 70 to 900 nodes.
_ITERATIONS = {"cvrp": (11_000, -0.38), "tsp": (56_000, -0.68)}


@dataclass(frozen=True)
class Column:
    """A method. `model` names its weights, less the kind, if they are not its solver's own."""

    kind: str
    solver: str
    settings: Mapping[str, Any] = field(default_factory=dict)
    model: str = ""

    def model_for(self, kind: str) -> str:
        name = self.model or SOLVERS[self.solver].model
        return name and f"{name}-{kind}"

    def settings_for(self, kind: str, size: int, profile: str) -> dict[str, Any]:
        starts, symmetries = (_XXL_PROTOCOLS if size > 1002 else _PROTOCOLS)[profile]
        passes = math.ceil(default_passes(size) * _EFFORTS[profile])
        protocol = {"starts": min(starts, size), "symmetries": symmetries}
        efforts: dict[str, dict[str, int]] = {
            "pomo": protocol,
            "elg": protocol,
            "elg+": {"passes": passes},
            "pyvrp": {"iterations": math.ceil(_ITERATIONS[kind][0] * size ** _ITERATIONS[kind][1] * _EFFORTS[profile])},
        }
        return {**efforts.get(self.solver, {}), **self.settings}


COLUMNS = {
    "POMO": Column("reproduced", "pomo"),
    "ELG-POMO": Column("reproduced", "elg"),
    "ELG-POMO (no local policy)": Column("reproduced", "elg", model="elg-no-local"),
    "ELG-POMO (no penalty)": Column("reproduced", "elg", model="elg-no-penalty"),
    "ELG-POMO (no positional encoding)": Column("reproduced", "elg", model="elg-no-positions"),
    "ELG-POMO (axes scaled alike)": Column("reproduced", "elg", {"scaling": "alike"}),
    AUTHORS: Column("reproduced", "elg"),
    "Nearest neighbour + 2-opt": Column("control", "two-opt"),
    "Savings": Column("control", "savings"),
    "Savings (best of 100)": Column("control", "savings", {"runs": 100}),
    "PyVRP (equal time)": Column("control", "pyvrp"),
    "ELG+ (one pass)": Column("improved", "elg+", {"passes": 1}),
    "ELG+ (independent passes)": Column("improved", "elg+", {"look_ahead": False}),
    "ELG+": Column("improved", "elg+"),
}
