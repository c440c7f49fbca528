"""RQ2 and RQ3: other training sets, frozen agents, other rewards and other learners. The grids and their tables."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np
import pandas as pd

from l2o_core.madac import rq1
from l2o_core.madac.columns import SPLITS, Column, MadacParameters, published, published_means
from l2o_core.madac.models import SEEDS
from l2o_core.problems.multiobjective import OBJECTIVE_COUNTS, Problem
from l2o_core.workbook.cells import Runs
from l2o_core.workbook.plots import PALETTE, Picture, picture
from l2o_core.workbook.statistics import geometric_ratio
from l2o_core.workbook.tables import Table, comparison, summarise

# Five trainings of the default policy for three objectives, which differ only in their seed.
REPEATS = {"seed 1": Column("control", "madac-3")} | {
    f"seed {n}": Column("control", f"madac-3-seed-{n}") for n in SEEDS
}


def _reproduced(models: dict[str, str]) -> dict[str, Column]:
    return {name: Column("reproduced", model) for name, model in models.items()} | REPEATS


class AblationParameters(MadacParameters):
    source: ClassVar[str]  # the published table
    fewer: ClassVar = {"smoke": ("DTLZ2_3",), "quick": ("DTLZ2_3", "WFG4_3", "WFG7_3", "WFG8_3")}

    def runs_on(self, method: str, problem: str) -> bool:
        return method not in REPEATS or Problem(problem).n_obj == 3

    def quoted(self) -> pd.DataFrame:
        """The published table. RQ2's leaves out its reference, which is in RQ1's."""
        own = published(self.source)
        reference = published()[published()["method"] == self.reference].assign(mark="")
        return own if self.reference in set(own["method"]) else pd.concat([reference, own], ignore_index=True)


class GeneralisationParameters(AblationParameters):
    source, reference = "generalization", "MOEA/D"
    table: ClassVar = {"MOEA/D": rq1.COLUMNS["MOEA/D"]} | _reproduced(
        {"MA-DAC (M)": "madac-mixed"} | {f"MA-DAC ({m})": f"madac-{m}" for m in OBJECTIVE_COUNTS}
    )


class AgentParameters(AblationParameters):
    source, reference = "agent_ablation", "MA-DAC (M)"
    table: ClassVar = _reproduced(
        {f"MA-DAC (M) w/o {i}": f"madac-mixed-without-{i}" for i in range(1, 5)} | {"MA-DAC (M)": "madac-mixed"}
    )


class RewardParameters(AblationParameters):
    source, reference = "reward_ablation", "MA-DAC"
    table: ClassVar = _reproduced({f"MA-DAC-R{i}": f"madac-r{i}-{{m}}" for i in (1, 2, 3)} | {"MA-DAC": "madac-{m}"})


class LearnerParameters(AblationParameters):
    source, reference = "marl_algorithms", "DQN-1"
    table: ClassVar = _reproduced({"DQN-1": "dqn-1-{m}", "VDN": "madac-{m}", "IQL": "iql-{m}", "QMIX": "qmix-{m}"})


def main_runs(runs: Runs) -> Runs:
    return runs.only([cell for cell in runs.cells if cell.method not in REPEATS])


def _summary(parameters: AblationParameters, runs: Runs) -> pd.DataFrame:
    """The published rows of the problems that were run, then ours."""
    quoted, own = parameters.quoted(), main_runs(runs)
    ours = [summarise(own, "igd", dict.fromkeys(own.methods, "reproduced"), parameters.reference)] if own.cells else []
    return pd.concat([quoted[quoted["problem"].isin(runs.problems)], *ours], ignore_index=True)


def main_table(parameters: AblationParameters, runs: Runs) -> Table:
    return comparison(_summary(parameters, runs), SPLITS)


def rank_table(parameters: AblationParameters, runs: Runs) -> Table:
    """Average ranks of the means, among the published table's columns, for each split and number of objectives."""
    summary = _summary(parameters, runs)
    summary = summary[summary["method"].isin(published(parameters.source)["method"])]
    summary = summary.assign(rank=summary.groupby(["kind", "problem"])["mean"].rank())
    split = summary["problem"].map(SPLITS)
    rows = pd.concat(
        [summary.assign(problems=split + ", m = " + summary["problem"].str[-1]), summary.assign(problems=split)]
    )
    data = rows.groupby(["problems", "kind", "method"], sort=False)["rank"].mean().reset_index()
    shown = data.pivot(index="problems", columns=["kind", "method"], values="rank").map("{:.2f}".format)
    shown.index.name, shown.columns.names = None, [None, None]
    return Table(data, shown)


def agreement_table(parameters: AblationParameters, runs: Runs) -> Table:
    quoted = published(parameters.source)["method"].unique()
    methods = [method for method in runs.methods if method in quoted]
    return rq1.ratio_table(
        runs, {method: published_means(method, runs.problems, parameters.source) for method in methods}
    )


def seed_scores(runs: Runs) -> pd.Series:
    """For each training, the geometric mean of its IGD over the published MA-DAC's, on three objectives."""
    problems = [problem for problem in runs.problems if Problem(problem).n_obj == 3]
    scores = {
        method: float(geometric_ratio(runs.values(method, "igd", problems), published_means("MA-DAC", problems)))
        for method in runs.methods
        if method in REPEATS
    }
    return pd.Series(scores, dtype=float)


def seed_table(runs: Runs) -> Table:
    scores = seed_scores(runs)
    scores["standard deviation"] = scores.std()
    return Table.of(scores.rename_axis("training").reset_index(name="IGD over published"), ".3f")


def figure(parameters: AblationParameters, runs: Runs, subject: str, rivals: Sequence[str]) -> Picture:
    """Each rival's IGD over the subject's on every problem, published and ours, with the seeds' on a row below."""
    quoted = parameters.quoted().pivot(index="problem", columns="method", values="mean").loc[runs.problems]
    ours = runs.by_problem("igd").reindex(columns=list(parameters.table))
    seeds = ours[list(REPEATS)]
    title = f"Mean IGD over that of {subject}: a dot for each problem, and a bar at their geometric mean"
    with picture(title, size=(8, 0.55 * len(rivals) + 0.7)) as drawn:
        (panel,) = drawn.panels

        def strip(ratios: np.ndarray, height: float, label: str, colour: str) -> None:
            if (ratios := ratios[np.isfinite(ratios)]).size:
                panel.plot(ratios, np.full(len(ratios), height), ".", color=colour, alpha=0.6, label=label)
                panel.plot(np.exp(np.log(ratios).mean()), height, "|", color="black", markersize=9, markeredgewidth=2)

        for row, rival in enumerate(rivals):
            strip((quoted[rival] / quoted[subject]).to_numpy(), row - 0.16, "published", PALETTE[7])
            strip((ours[rival] / ours[subject]).to_numpy(), row + 0.16, "ours", PALETTE[0])
        strip(seeds.iloc[:, 1:].div(seeds.iloc[:, 0], axis=0).to_numpy().ravel(), len(rivals), "ours", PALETTE[0])
        panel.axvline(1, color="0.3", linewidth=0.8)
        panel.set(ylim=(len(rivals) + 0.5, -0.5), xlabel="ratio; above 1 is worse")
        panel.set_yticks(range(len(rivals) + 1), [*rivals, "only the training seed differs"])
        drawn.legend()
    return drawn
