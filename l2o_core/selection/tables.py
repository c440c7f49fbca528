"""Solver selection's tables."""

from functools import cache

import numpy as np
import pandas as pd

from l2o_core.data import STAND_IN
from l2o_core.paths import PUBLISHED
from l2o_core.routing import benchmarks
from l2o_core.routing.columns import COLUMNS
from l2o_core.selection.auto import POOL
from l2o_core.selection.experiments import BEST, ORACLE, SOLVERS, kind
from l2o_core.selection.runs import GROUPS
from l2o_core.workbook.cells import Runs
from l2o_core.workbook.tables import KINDS, Table, by_kind


@cache
def published() -> pd.DataFrame:
    """By split, method and strategy. The paper's top-p is the released one."""
    table = pd.concat(pd.read_csv(PUBLISHED / f"selection_{name}.csv") for name in ("synthetic", "libraries"))
    singles = table[table["slide_rank"] == 1].assign(loss=BEST, method="greedy")
    oracles = table[table["kind"] == "oracle"].assign(loss=ORACLE, method="greedy")
    rows = pd.concat(
        [table[table["kind"] == "selection"].replace({"method": {"top_p": "top_p_released"}}), singles, oracles]
    )
    return rows.set_index(["split", "loss", "method"])[["gap_percent", "mean_seconds_per_instance"]].sort_index()


def summary(runs: Runs) -> pd.DataFrame:
    """Over the trainings, for each problem, method and strategy."""
    keys, frame = ["problem", "method", "strategy", "k"], runs.frame
    gaps, seconds = (
        frame[frame["metric"] == m].groupby(keys, sort=False)["value"] for m in ("gap_percent", "solver_seconds")
    )
    data = pd.DataFrame({"gap_percent": gaps.mean(), "std": gaps.std(), "seconds": seconds.mean()}).reset_index()
    quoted = published().reindex(pd.MultiIndex.from_frame(data[keys[:3]])).to_numpy()
    return data.assign(kind=data["method"].map(kind), published_gap=quoted[:, 0], published_seconds=quoted[:, 1])


def main_table(runs: Runs) -> Table:
    data = summary(runs).drop(columns="k")
    data = data[~data["method"].isin(SOLVERS)] if set(runs.methods) - set(SOLVERS) else data
    data = data.sort_values("kind", key=lambda kinds: kinds.map(KINDS.index), kind="stable")

    def text(column: str, style: str = "{:.2f}") -> pd.Series[str]:
        return data[column].map(lambda value: "" if np.isnan(value) else style.format(value))

    columns = {"gap, published": text("published_gap"), "gap": text("gap_percent", "{:.3f}") + text("std", " ({:.2f})")}
    columns |= {"seconds, published": text("published_seconds"), "seconds": text("seconds")}
    long = data[["problem", "kind", "method", "strategy"]].assign(**columns).set_index(["kind", "method", "strategy"])
    parts = {problem: long[long["problem"] == problem].drop(columns="problem") for problem in runs.problems}
    return Table(data, pd.concat(parts, axis=1).rename_axis([None] * 3))


def pool_table(runs: Runs, metric: str) -> Table:
    frame = runs.by_problem(metric).T.dropna(how="all")
    return by_kind(frame.assign(kind=frame.index.map(kind)), ".3f" if metric == "gap_percent" else ".1f")


def groups(runs: Runs, problem: str) -> pd.DataFrame:
    """Gaps [group, solver], on generated instances."""
    cells = [cell for cell in runs.cells if cell.problem == problem]
    curves = {cell.method: runs.outcomes[cell.key].curves.get("groups") for cell in cells}
    return pd.DataFrame({solver: curve for solver, curve in curves.items() if curve}, list(GROUPS))


def groups_table(runs: Runs) -> Table:
    frame = pd.concat({problem: groups(runs, problem).T for problem in runs.problems}, names=["problem", "solver"])
    return Table(frame.reset_index(), frame.map("{:.2f}".format).rename_axis([None, None]))


def portfolio_table(runs: Runs) -> Table:
    data = summary(runs)[["problem", "kind", "method", "k", "gap_percent", "std", "seconds"]]
    wide = data.replace({"k": {"": "all"}}).pivot_table("gap_percent", ["problem", "kind", "method"], "k", sort=False)
    shown = wide.map(lambda gap: "" if np.isnan(gap) else f"{gap:.3f}").rename_axis([None] * 3)
    return Table(data, shown)


def libraries(runs: Runs) -> dict[str, pd.DataFrame]:
    """The gaps [problem, method] of each routing benchmark that was run."""
    gaps, stand_in = runs.by_problem("gap_percent"), STAND_IN * runs.problems[0].startswith(STAND_IN)
    parts = {
        stand_in + name: gaps[gaps.index.map(benchmarks.kind) == k]
        for name, k in (("Set X", "cvrp"), ("TSPLIB", "tsp"))
    }
    return {name: part for name, part in parts.items() if len(part)}


def auto_table(runs: Runs) -> Table:
    columns = {}
    for name, gaps in libraries(runs).items():
        pool = gaps[[method for method in gaps if method in POOL]]
        columns[name] = gaps.assign(**{ORACLE: pool.min(axis=1)}).mean()
    frame = pd.DataFrame(columns)
    return by_kind(frame.assign(kind=[COLUMNS[m].kind if m in POOL else kind(m) for m in frame.index]), ".3f")


def choices_table(runs: Runs) -> Table:
    """How many instances auto gave to each solver."""
    rows = [
        (benchmarks.kind(c.problem).upper(), *runs.outcomes[c.key].curves["solver"])
        for c in runs.cells
        if c.method == "auto"
    ]
    return Table.of(pd.DataFrame(rows, columns=["kind", "solver"]).value_counts(sort=False).reset_index())
