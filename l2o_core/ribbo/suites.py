"""The paper's problems by name: each a family of tasks, split into training, validation and test."""

from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

from l2o_core.data import STAND_IN, checksums
from l2o_core.problems import hpo
from l2o_core.problems.bbob import FUNCTIONS, bbob
from l2o_core.problems.rover import Obstacles, rover, seeded_obstacles
from l2o_core.problems.task import Task

SHIFTED = tuple(f"{name}-shifted" for name in FUNCTIONS)
HPO = tuple(f"HPO-{space}" for space in hpo.DIMENSIONS)
PUBLISHED = (*FUNCTIONS, *HPO, "Rover")
_NUMBERS = {"training": range(50), "validation": range(50, 60), "test": range(60, 70)}


@dataclass(frozen=True)
class Suite:
    """An HPO suite's name starts with `STAND_IN` if it is to use made-up tables."""

    name: str
    obstacles: Obstacles = ()  # the rover's; empty for the seeded field

    @property
    def original(self) -> str:
        return self.name.removeprefix(STAND_IN)

    @property
    def files(self) -> list[str]:
        return [hpo.file_of(self.name.removeprefix("HPO-"))] if self.name in HPO else []

    @cached_property
    def digest(self) -> str:
        return sha256(
            repr((self.name, self.obstacles, [checksums()[file] for file in self.files])).encode()
        ).hexdigest()

    def tasks(self, part: str) -> list[Task]:
        if self.original in HPO:
            return hpo.split(self.original.removeprefix("HPO-"), part, real=self.name in HPO)
        if self.name == "Rover":
            return [rover(number, self.obstacles or seeded_obstacles()) for number in _NUMBERS[part]]
        return [bbob(self.name.removesuffix("-shifted"), number, self.name in SHIFTED)[0] for number in _NUMBERS[part]]
