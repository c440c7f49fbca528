"""The five selection notebooks' parameters and grids."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from l2o_core.errors import UserError
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.routing import benchmarks
from l2o_core.routing import experiments as routing
from l2o_core.routing import models as routing_models
from l2o_core.routing.columns import COLUMNS
from l2o_core.selection.auto import POOL
from l2o_core.selection.models import AUTO, NETWORKS, SEEDS, SMOKE_COUNT, model_name, training_split
from l2o_core.selection.runs import auto_run, fitted_run, network_run, pool_run, portfolio_run
from l2o_core.selection.splits import LIBRARIES, POOLS, SYNTHETIC, Split
from l2o_core.selection.strategies import STRATEGIES
from l2o_core.workbook.cells import Cell
from l2o_core.workbook.parameters import MAX_RUNS, GridParameters

PLUS, BEST, ORACLE = "selector+", "single best", "oracle"
PORTFOLIO, BLIND_PORTFOLIO = "best portfolio", "portfolio chosen in advance"
FITTED = ("size alone", "boosting", PLUS)
SOLVERS = tuple(dict.fromkeys(solver for pool in POOLS.values() for solver in pool))
Models = Mapping[str, Checkpoint]
_RUNS = {"smoke": 1, "quick": 2, "full": 5, "paper": 5}


def kind(method: str) -> str:
    if method in (PLUS, "auto", "ELG+"):
        return "improved"
    return "reproduced" if method in NETWORKS else "published" if method in SOLVERS else "control"


class SelectionParameters(GridParameters):
    """A subclass is one experiment on the authors' results."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.runs > len(SEEDS):
            raise UserError(f"There are {len(SEEDS)} trainings of each selector, so runs is at most {len(SEEDS)}.")

    def runs_on(self, method: str, problem: str) -> bool:
        return method not in SOLVERS or method in POOLS[Split(problem).kind]

    def strategies(self, method: str) -> list[tuple[str, int]]:
        """Each with its k."""
        return [(name, 2) for name in (STRATEGIES if method in ("classification", "ranking", PLUS) else STRATEGIES[:2])]

    def _models(self, problem: str, method: str) -> dict[int, str]:
        seeds = self.seeds(_RUNS[self.profile]) if method in NETWORKS else ()
        return {seed: model_name(method, Split(problem).kind, seed % MAX_RUNS) for seed in seeds}

    def model_names(self) -> list[str]:
        return [name for pair in self.pairs() for name in self._models(*pair).values()]

    def _cells(self, problem: str, method: str, models: Models, prefix: str) -> list[Cell]:
        split = Split(prefix + problem, SMOKE_COUNT * (self.profile == "smoke"))
        pool, training = POOLS[split.kind], training_split(split.kind, self.profile, prefix)

        def cell(function: Any, name: str, count: int, seed: int = self.seeds(1)[0], /, **settings: Any) -> Cell:
            labels = {"strategy": name, "k": str(count) * (name == "top_k")}
            return Cell(split.name, method, seed, function, {"split": split, **settings}, labels)

        if method in SOLVERS:
            return [cell(pool_run, "greedy", 1, solver=pool.index(method))]
        if method in (BEST, ORACLE):
            return [cell(portfolio_run, "greedy", 1, k=1 if method == BEST else len(pool), chosen_on=split)]
        cells = []
        for name, k in self.strategies(method):
            if method in (PORTFOLIO, BLIND_PORTFOLIO):
                cells.append(cell(portfolio_run, name, k, k=k, chosen_on=split if method == PORTFOLIO else training))
            elif method in FITTED:
                cells.append(cell(fitted_run, name, k, method=method, training=training, strategy=name, k=k))
            for seed, model in self._models(problem, method).items():
                cells.append(cell(network_run, name, k, seed, model=models[model], strategy=name, k=k))
        return cells

    def grid(self, models: Models, prefix: str = "") -> list[Cell]:
        return [cell for pair in self.pairs() for cell in self._cells(*pair, models, prefix)]

    def files(self, cell: Cell) -> list[str]:
        return [file for split in cell.settings.values() if isinstance(split, Split) for file in split.files]


class ComplementarityParameters(SelectionParameters):
    columns = (*SOLVERS, BEST, ORACLE)
    everything = (*SYNTHETIC, *LIBRARIES)
    fewer: ClassVar = {}


class SyntheticParameters(SelectionParameters):
    columns = (*SOLVERS, *NETWORKS, BEST, ORACLE, *FITTED)
    everything: ClassVar[Sequence[str]] = SYNTHETIC
    fewer: ClassVar[Mapping[str, Sequence[str]]] = {"smoke": SYNTHETIC[:1], "quick": SYNTHETIC[:1]}


class LibraryParameters(SyntheticParameters):
    everything = LIBRARIES
    fewer: ClassVar = {"smoke": LIBRARIES[1:]}


class PortfolioParameters(SelectionParameters):
    columns = ("ranking", PORTFOLIO, BLIND_PORTFOLIO, ORACLE, *FITTED)
    everything = (*SYNTHETIC, *LIBRARIES)
    fewer: ClassVar = {"smoke": LIBRARIES[:1], "quick": LIBRARIES}

    def strategies(self, method: str) -> list[tuple[str, int]]:
        return [("top_k", k) for k in range(1, 5)]


class AutoParameters(GridParameters):
    """The pool's columns are those of the routing notebooks, and so are computed once."""

    columns = (*POOL, "auto")
    everything = (*benchmarks.SET_X, *benchmarks.TSPLIB)
    fewer: ClassVar = {
        "smoke": benchmarks.SET_X[:1],
        "quick": (*routing.SetXParameters.fewer["quick"][:4], *routing.TsplibParameters.fewer["quick"][:4]),
    }

    def model_names(self) -> list[str]:
        return [AUTO[benchmarks.kind(problem)] for problem, method in self.pairs() if method == "auto"]

    def grid(self, models: Models, prefix: str = "") -> list[Cell]:
        cells = []
        for experiment in (routing.SetXParameters, routing.TsplibParameters):
            pairs = [pair for pair in self.pairs() if pair[0] in experiment.everything]
            weights = {
                name: routing_models.shipped(name) for m in POOL if (name := COLUMNS[m].model_for(experiment.kind))
            }
            if methods := ",".join(method for _, method in pairs if method in POOL):
                problems = ",".join(problem for problem, _ in pairs)
                own = experiment(self.profile, self.seed, runs=self.runs, problems=problems, methods=methods)
                cells += own.grid(weights, prefix)
            for problem in (prefix + problem for problem, method in pairs if method == "auto"):
                digests = [benchmarks.data_digest(problem), *(model.digest for model in weights.values())]
                settings = {"selector": models[AUTO[experiment.kind]], "effort": self.profile, "rests_on": digests}
                cells += [Cell(problem, "auto", seed, auto_run, settings) for seed in self.seeds(1)]
        return cells

    def files(self, cell: Cell) -> Sequence[str]:
        return benchmarks.files(cell.problem)
