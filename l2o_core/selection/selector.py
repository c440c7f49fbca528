"""selector+ for anyone's pool of solvers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from l2o_core.errors import UserError
from l2o_core.jit import Floats
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.routing import Instance, read
from l2o_core.selection import regression
from l2o_core.selection.features import rich

if TYPE_CHECKING:
    import pandas as pd

MIN_INSTANCES, MAX_INSTANCES, MAX_SOLVERS = 10, 20_000, 100
Source = Instance | str | PathLike[str]


def _described(source: Source) -> tuple[str, Floats]:
    if not isinstance(source, Instance | str | PathLike):
        raise UserError(f"Give an Instance or a file's path, not a {type(source).__name__}.")
    instance = source if isinstance(source, Instance) else read(source)
    loads = [instance.demand / instance.capacity] if instance.capacity else []
    return instance.kind, rich(np.column_stack([instance.plane, *loads]))


def _cost(value: Any, solver: str, where: str) -> float:
    try:
        if float(value) > 0:
            return float(value)
    except TypeError, ValueError:
        pass
    raise UserError(
        f"The cost of {solver} on {where} is {value!r}. Give a number above 0, such as 27.5, or inf if it failed."
    )


def _checked(instances: Sequence[Source], costs: Mapping[str, ArrayLike] | pd.DataFrame) -> tuple[list[str], Floats]:
    if not hasattr(costs, "items"):
        raise UserError("Give the costs by solver, as a DataFrame or as {name: [a cost for each instance]}.")
    columns = [(str(name), np.asarray(column, object)) for name, column in costs.items()]
    solvers = [name for name, _ in columns]
    if not 2 <= len(set(solvers)) == len(solvers) <= MAX_SOLVERS:
        raise UserError(f"Give the costs of 2 to {MAX_SOLVERS} solvers with different names, not of {solvers}.")
    if not MIN_INSTANCES <= len(instances) <= MAX_INSTANCES:
        raise UserError(f"Give {MIN_INSTANCES} to {MAX_INSTANCES:,} instances, not {len(instances):,}.")
    for name, column in (pair for pair in columns if pair[1].shape != (len(instances),)):
        raise UserError(f"There are {len(instances)} instances, but {column.size} costs of {name}.")
    places = [
        f"instance {i + 1}" if isinstance(source, Instance) else str(source) for i, source in enumerate(instances)
    ]
    table = np.array([[_cost(column[i], name, place) for name, column in columns] for i, place in enumerate(places)])
    for row in np.flatnonzero(np.isinf(table).all(axis=1)):
        raise UserError(f"Every solver failed on {places[row]}. Leave it out.")
    return solvers, table


@dataclass(frozen=True)
class Selector:
    """Foretells which solver of a pool gives the cheapest solution. Raises `UserError` for bad input."""

    checkpoint: Checkpoint

    @classmethod
    def fit(cls, instances: Sequence[Source], costs: Mapping[str, ArrayLike] | pd.DataFrame) -> Selector:
        """From TSPs or from CVRPs, and each solver's cost on each of them, in the same order."""
        solvers, table = _checked(instances := list(instances), costs)
        kinds, rows = zip(*map(_described, instances), strict=True)
        if len(set(kinds)) > 1:
            raise UserError("These are TSPs and CVRPs together. Fit one selector for each kind.")
        features, regret = np.array(rows), regression.regrets(table)
        chosen = regression.held_out_scores(features, table).argmax(axis=1)
        found = {
            "selector": regret[np.arange(len(table)), chosen].mean(),
            **dict(zip(solvers, regret.mean(0), strict=True)),
        }
        origin = {"instances": len(table), "regrets": [(name, float(value)) for name, value in found.items()]}
        return cls(Checkpoint(regression.fit(features, table), {"kind": kinds[0], "solvers": solvers}, origin))

    @classmethod
    def from_csv(cls, path: str | PathLike[str]) -> Selector:
        """The first column holds each instance's file, relative to the table. Every other is a solver's costs."""
        import pandas as pd

        try:
            table = pd.read_csv(path, header=None, dtype=str, keep_default_na=False, nrows=MAX_INSTANCES + 2)
        except (OSError, ValueError) as error:
            raise UserError(f"Cannot read {path} as comma-separated UTF-8: {str(error).strip()}.") from error
        table = table.map(str.strip)
        filled = table != ""
        table = table.loc[filled.any(axis=1), filled.any(axis=0)]
        if table.shape[1] < 3:
            raise UserError(f"{path} needs a column of files and one for each of two or more solvers, split by commas.")
        (_, *solvers), rows = table.iloc[0], table.iloc[1:]
        if "" in solvers or (Path(path).parent / table.iloc[0].iloc[0]).suffix.lower() in (".vrp", ".tsp"):
            raise UserError(f"The first row of {path} must name every column, as in: file,first solver,second solver.")
        return cls.fit(
            [Path(path).parent / file for file in rows.iloc[:, 0]], rows.iloc[:, 1:].set_axis(solvers, axis=1)
        )

    @property
    def regrets(self) -> dict[str, float]:
        """Mean percent above the pool's best: of the selector, by five-fold cross-validation, and of each solver."""
        return dict(self.checkpoint.origin["regrets"])

    def rank(self, instance: Source) -> list[str]:
        """The solvers, the most promising first."""
        (kind, features), config = _described(instance), self.checkpoint.config
        if kind != config["kind"]:
            raise UserError(f"This selector was fitted on {config['kind'].upper()}s, and this is a {kind.upper()}.")
        scores = regression.scores(self.checkpoint.tensors, features[None])[0]
        return [config["solvers"][i] for i in np.argsort(-scores, kind="stable")]

    def choose(self, instance: Source) -> str:
        return self.rank(instance)[0]

    def save(self, path: str | PathLike[str]) -> None:
        self.checkpoint.save(Path(path))

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Selector:
        checkpoint = Checkpoint.load(Path(path))
        if "solvers" not in checkpoint.config:
            raise UserError(f"{path} does not hold a selector. Name a file from `Selector.save`.")
        return cls(checkpoint)
