"""The speed notebook's parameters, which span every method's jobs."""

from collections.abc import Collection
from dataclasses import dataclass

from l2o_core import interfaces
from l2o_core.madac import speed as madac
from l2o_core.qmamba import speed as qmamba
from l2o_core.ribbo import speed as ribbo
from l2o_core.routing import speed as routing
from l2o_core.selection import speed as selection
from l2o_core.workbook.parameters import Parameters, select

_PROBLEMS = (
    *madac.PROBLEMS,
    *routing.PROBLEMS,
    *ribbo.PROBLEMS,
    *selection.PROBLEMS,
    *qmamba.PROBLEMS,
    *interfaces.PROBLEMS,
)
_NOT_AT_SMOKE = {*madac.PROBLEMS[1:], *interfaces.PROBLEMS} - set(interfaces.SMOKE)
_REPEATS = {"smoke": 1, "quick": 1, "full": 3, "paper": 3}


@dataclass(frozen=True)
class SpeedParameters(Parameters):
    problems: str = ""  # comma-separated; empty for the profile's

    def __post_init__(self) -> None:
        super().__post_init__()
        self.chosen(_PROBLEMS)

    def chosen(self, among: Collection[str]) -> list[str]:
        default = [name for name in _PROBLEMS if self.profile != "smoke" or name not in _NOT_AT_SMOKE]
        return [name for name in select("problem", self.problems, _PROBLEMS, default) if name in among]

    @property
    def repeats(self) -> range:
        return self.seeds(_REPEATS[self.profile])
