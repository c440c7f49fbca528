"""RQ1: MA-DAC against the paper's baselines, our controls and MA-DAC+. The grid and its tables."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from l2o_core.madac.columns import SPLITS, Column, MadacParameters, published, published_means
from l2o_core.madac.episode import describe
from l2o_core.madac.runs import moead_bandit_run, moead_baseline_run, moead_plus_run, moead_random_run
from l2o_core.nn import report
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.workbook.cells import Runs
from l2o_core.workbook.statistics import bootstrap, geometric_ratio
from l2o_core.workbook.tables import Table, comparison, summarise

REFERENCE = "MA-DAC"
COLUMNS = {
    "MOEA/D": Column("reproduced", "", moead_baseline_run, {"children": 2}),
    "DQN": Column("reproduced", "dqn-{m}", settings={"adaptation": False}),
    "MA-UCB": Column("reproduced", "", moead_bandit_run, {"adaptation": False}),
    "MA-DAC (published recipe)": Column("reproduced", "madac-published-{m}"),
    "MA-DAC": Column("reproduced", "madac-{m}"),
    "Best static": Column("control", "static-{m}"),
    "Best static (late adaptation)": Column("control", "static-{m}", settings={"late": True}),
    "Random actions": Column("control", "", moead_random_run),
    "MOEA/D (equal evaluations)": Column("control", "", moead_baseline_run, {"children": 1}),
    "MOEA/D (half the generations)": Column("control", "", moead_baseline_run, {"children": 2}, share=0.5),
    "DQN (adaptation on)": Column("control", "dqn-adaptive-{m}"),
    "MA-UCB (adaptation on)": Column("control", "", moead_bandit_run, {"adaptation": True}),
    "MA-DAC+ (fixed setting)": Column("control", "", moead_plus_run),
    "MA-DAC+": Column("improved", "madac-plus", moead_plus_run),
}


class Rq1Parameters(MadacParameters):
    table, reference = COLUMNS, REFERENCE


def quoted_means(method: str, problems: list[str]) -> np.ndarray:
    """The published means of a method, or of the one that it is a variant of."""
    return published_means(method.split(" (")[0].removesuffix("+"), problems)


def _summary(runs: Runs) -> pd.DataFrame:
    return summarise(runs, "igd", {name: column.kind for name, column in COLUMNS.items()}, REFERENCE)


def main_table(runs: Runs) -> Table:
    """The paper's table beside ours."""
    quoted = published()[published()["problem"].isin(runs.problems)]
    return comparison(pd.concat([quoted, _summary(runs).query("kind != 'control'")], ignore_index=True), SPLITS)


def control_table(runs: Runs) -> Table:
    """Our MA-DAC beside the controls."""
    summary = _summary(runs)
    shown = summary[(summary["kind"] == "control") | (summary["method"] == REFERENCE)]
    return comparison(shown if len(shown) else summary, SPLITS)


def ratio_table(runs: Runs, means: Mapping[str, np.ndarray]) -> Table:
    """Each method's mean IGD over its `means`."""
    ratios = pd.DataFrame(index=runs.problems)
    for method, quoted in means.items():
        ratios[method] = runs.values(method, "igd").mean(axis=1) / quoted[:, 0]
    ratios.loc["geometric mean"] = ratios.prod() ** (1 / len(ratios)) if ratios.size else []
    return Table.of(ratios.reset_index(names="problem"), ".3f")


def agreement_table(runs: Runs) -> Table:
    """Our mean IGD over the published one."""
    methods = (method for method in runs.methods if COLUMNS[method].kind != "control")
    return ratio_table(runs, {method: quoted_means(method, runs.problems) for method in methods})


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
    data = report.training_table(models, ("steps", "updates")).data
    return Table.of(data.assign(**{"setting chosen": chosen}) if any(chosen) else data)
