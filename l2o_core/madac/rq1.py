"""RQ1: MA-DAC against the paper's baselines and our controls. The grid and its tables."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from l2o_core.madac.episode import describe
from l2o_core.madac.models import HORIZONS, model_name
from l2o_core.madac.recipes import TRAINING_FAMILIES
from l2o_core.madac.runs import moead_bandit_run, moead_baseline_run, moead_random_run, moead_trained_run
from l2o_core.nn import report
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.paths import PUBLISHED
from l2o_core.problems.multiobjective import NAMES, Problem
from l2o_core.workbook.cells import Cell, Outcome, Runs
from l2o_core.workbook.parameters import GridParameters
from l2o_core.workbook.statistics import bootstrap, geometric_ratio
from l2o_core.workbook.tables import Table, comparison, summarise


@dataclass(frozen=True)
class Column:
    """A method. `model` names its weights, less the number of objectives."""

    kind: str
    function: Callable[..., Outcome]
    settings: Mapping[str, Any] = field(default_factory=dict)
    model: str = ""
    share: float = 1.0  # of the generations

    def model_for(self, problem: str) -> str:
        return model_name(self.model, Problem(problem).n_obj)


REFERENCE = "MA-DAC"
COLUMNS = {
    "MOEA/D": Column("reproduced", moead_baseline_run, {"children": 2}),
    "DQN": Column("reproduced", moead_trained_run, {"adaptation": False}, "dqn"),
    "MA-UCB": Column("reproduced", moead_bandit_run, {"adaptation": False}),
    "MA-DAC (published recipe)": Column("reproduced", moead_trained_run, model="madac-published"),
    "MA-DAC": Column("reproduced", moead_trained_run, model="madac"),
    "Best static": Column("control", moead_trained_run, model="static"),
    "Random actions": Column("control", moead_random_run),
    "MOEA/D (equal evaluations)": Column("control", moead_baseline_run, {"children": 1}),
    "MOEA/D (half the generations)": Column("control", moead_baseline_run, {"children": 2}, share=0.5),
    "DQN (adaptation on)": Column("control", moead_trained_run, model="dqn-adaptive"),
    "MA-UCB (adaptation on)": Column("control", moead_bandit_run, {"adaptation": True}),
}
TRAINING = [name for name in NAMES if name.startswith(TRAINING_FAMILIES)]
SPLITS = dict.fromkeys(TRAINING, "train") | {name: "test" for name in NAMES if name not in TRAINING}
_RUNS = {"smoke": 2, "quick": 5, "full": 30, "paper": 30}


class Rq1Parameters(GridParameters):
    columns = tuple(COLUMNS)
    everything = tuple(SPLITS)
    fewer: ClassVar = {"smoke": ("DTLZ2_3", "WFG9_5"), "quick": NAMES[::3]}


def model_names(parameters: Rq1Parameters) -> list[str]:
    return [COLUMNS[method].model_for(problem) for problem, method in parameters.pairs() if COLUMNS[method].model]


def grid(parameters: Rq1Parameters, models: Mapping[str, Checkpoint]) -> list[Cell]:
    cells = []
    for problem, method in parameters.pairs():
        column = COLUMNS[method]
        settings = {"horizon": round(HORIZONS[parameters.profile] * column.share), **column.settings}
        if column.model:
            settings["model"] = models[column.model_for(problem)]
        seeds = parameters.seeds(_RUNS[parameters.profile])
        cells += [Cell(problem, method, seed, column.function, settings) for seed in seeds]
    return cells


@cache
def published() -> pd.DataFrame:
    """The paper's table, in the columns of `summarise`."""
    table = pd.read_csv(PUBLISHED / "madac_main.csv", keep_default_na=False)
    table = table.assign(problem=table["problem"] + "_" + table["n_obj"].astype(str), kind="published")
    return table[["problem", "kind", "method", "mean", "std", "mark"]]


def published_means(method: str, problems: list[str]) -> np.ndarray:
    """As [problem, 1], like the values of a single run. A variant such as `MA-DAC (...)` has its method's."""
    return (
        published()
        .pivot(index="problem", columns="method", values="mean")
        .loc[problems, [method.split(" (")[0]]]
        .to_numpy()
    )


def _summary(runs: Runs) -> pd.DataFrame:
    return summarise(runs, "igd", {name: column.kind for name, column in COLUMNS.items()}, REFERENCE)


def main_table(runs: Runs) -> Table:
    """The paper's table beside ours."""
    quoted = published()[published()["problem"].isin(runs.problems)]
    return comparison(pd.concat([quoted, _summary(runs).query("kind == 'reproduced'")], ignore_index=True), SPLITS)


def control_table(runs: Runs) -> Table:
    """Our MA-DAC beside the controls."""
    summary = _summary(runs)
    shown = summary[(summary["kind"] == "control") | (summary["method"] == REFERENCE)]
    return comparison(shown if len(shown) else summary, SPLITS)


def agreement_table(runs: Runs) -> Table:
    """Our mean IGD over the published one."""
    ratios = pd.DataFrame(index=runs.problems)
    for method in (method for method in runs.methods if COLUMNS[method].kind == "reproduced"):
        ratios[method] = runs.values(method, "igd").mean(axis=1) / published_means(method, runs.problems)[:, 0]
    ratios.loc["geometric mean"] = ratios.prod() ** (1 / len(ratios)) if ratios.size else []
    return Table.of(ratios.reset_index(names="problem"), ".3f")


def overview_table(runs: Runs) -> Table:
    """Each method's IGD over the published MA-DAC's, as a geometric mean over problems."""
    groups = {split: [p for p in runs.problems if SPLITS[p] == split] for split in ("train", "test")}
    rows = []
    for method in runs.methods:
        row: dict[str, Any] = {"method": method, "kind": COLUMNS[method].kind}
        for split, problems in groups.items():
            if problems:
                row[split] = float(
                    geometric_ratio(runs.values(method, "igd", problems), published_means(REFERENCE, problems))
                )
        paper = published_means(REFERENCE, runs.problems)
        row["all"], row["low"], row["high"] = bootstrap(
            partial(geometric_ratio, reference=paper), runs.values(method, "igd")
        )
        row["all, last IGD"] = float(geometric_ratio(runs.values(method, "igd_last"), paper))
        rows.append(row)
    return Table.of(pd.DataFrame(rows), ".3f")


def training_table(models: Mapping[str, Checkpoint]) -> Table:
    """What each model cost, and the setting that each race chose."""
    chosen = [describe(model.config["action"]) if "action" in model.config else "" for model in models.values()]
    return Table.of(report.training_table(models, ("steps", "updates")).data.assign(**{"setting chosen": chosen}))
