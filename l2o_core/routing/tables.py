"""The routing tables: mean gaps by size, beside the quoted ones."""

from collections.abc import Callable

import pandas as pd

from l2o_core.data import STAND_IN
from l2o_core.paths import PUBLISHED
from l2o_core.routing import benchmarks
from l2o_core.routing.benchmarks import FAMILIES, GENERATED, PAPER_XXL, SET_X, TSPLIB, XXL
from l2o_core.routing.columns import COLUMNS
from l2o_core.workbook.cells import Runs
from l2o_core.workbook.tables import KINDS, Table, by_kind

SMALL, LARGE, ALL = "up to 200", "over 200", "all"
FOUR = "the paper's four"
GROUPS: dict[str, Callable[[str], bool]] = {
    SMALL: lambda name: name not in GENERATED and benchmarks.size(name) <= 200,
    LARGE: lambda name: name not in GENERATED and benchmarks.size(name) > 200,
    ALL: lambda name: name not in GENERATED,
    FOUR: PAPER_XXL.__contains__,
    **{name: name.__eq__ for name in XXL},
    **{family: {name for name in GENERATED if name.startswith(f"{family}-")}.__contains__ for family in FAMILIES},
}
_AUTHORS_TSP225 = 3861  # the optimum that the authors divide by; TSPLIB's is 3916


def within(values: pd.DataFrame, group: str) -> pd.DataFrame:
    return values.loc[[problem for problem in values.index if GROUPS[group](benchmarks.original(problem))]]


def published(name: str) -> pd.DataFrame:
    """A table of the paper as [method, group], with `seconds` where it gives them."""
    table = pd.read_csv(PUBLISHED / f"elg_{name}.csv")
    if name == "set_xxl":
        wide = table.pivot_table("gap_percent", "method", "instance", sort=False)[PAPER_XXL]
        return wide.assign(**{FOUR: wide.mean(axis=1)})
    groups = [ALL if bucket == "total" else SMALL if bucket == "(0,200]" else LARGE for bucket in table["bucket"]]
    wide = table.assign(group=groups).pivot_table("gap_percent", "method", "group", sort=False)
    if "mean_seconds_per_instance" in table:
        wide["seconds"] = table.groupby("method")["mean_seconds_per_instance"].max()
    return wide


def _means(runs: Runs, groups: list[str], metric: str = "gap_percent") -> pd.DataFrame:
    """[method, group]. A method that missed part of a group has no mean for it."""
    values = runs.by_problem(metric)
    return pd.DataFrame({group: within(values, group).mean(skipna=False) for group in groups})


def _beside(runs: Runs, ours: pd.DataFrame, quoted: pd.DataFrame | None = None) -> Table:
    """Methods down, under their kind. Stand-ins are labelled, and get no quoted rows to be mistaken for."""
    ours = ours.dropna(how="all").dropna(how="all", axis=1)
    stand_in = any(problem.startswith(STAND_IN) for problem in runs.problems)
    parts = [] if quoted is None or stand_in else [quoted.reindex(columns=ours.columns).assign(kind="published")]
    data = pd.concat([*parts, ours.assign(kind=[COLUMNS[method].kind for method in ours.index])])
    return by_kind(data.rename(columns={name: name + " (stand-ins)" * stand_in for name in ours.columns}), ".2f")


def _noting_part(table: Table, runs: Runs, group: str, whole: int) -> Table:
    """Where only part of a benchmark was run, our rows say so: the quoted ones are of all of it."""
    count = len(within(runs.by_problem("gap_percent"), group))
    kinds = {kind: f"{kind} ({count} of {whole})" for kind in KINDS[1:] if count < whole}
    return Table(table.data.replace({"kind": kinds}), table.shown.rename(kinds, level=0))


def bucket_table(runs: Runs, name: str) -> Table:
    """Mean gaps in percent, and mean seconds per instance."""
    ours = _means(runs, [SMALL, LARGE, ALL]).assign(seconds=_means(runs, [ALL], "cpu_seconds")[ALL])
    return _noting_part(_beside(runs, ours, published(name)), runs, ALL, len(TSPLIB if name == "tsplib" else SET_X))


def paper_xxl_table(runs: Runs) -> Table:
    ours = _means(runs, [*PAPER_XXL, FOUR]).assign(seconds=_means(runs, [FOUR], "cpu_seconds")[FOUR])
    return _noting_part(_beside(runs, ours, published("set_xxl")), runs, FOUR, len(PAPER_XXL))


def family_table(runs: Runs) -> Table:
    """Mean gaps on the generated instances."""
    return _beside(runs, _means(runs, list(FAMILIES)))


def instance_table(runs: Runs, methods: list[str], seconds: bool = False) -> Table:
    """Each problem's gaps and, if asked, the last method's seconds."""
    chosen = [method for method in methods if method in runs.methods] or runs.methods
    gaps = runs.by_problem("gap_percent")[chosen]
    if seconds:
        gaps[f"{chosen[-1]} seconds"] = runs.by_problem("cpu_seconds")[chosen[-1]]
    gaps.loc["mean"] = gaps.mean(skipna=False)
    sizes = [*(str(benchmarks.size(problem)) for problem in runs.problems), ""]
    return Table.of(gaps.assign(size=sizes)[["size", *gaps]].rename_axis(columns=None).reset_index(), ".2f")


def optimum_table(runs: Runs) -> Table:
    """The mean gap by TSPLIB's optima, and with the authors' value for tsp225."""
    gaps = runs.by_problem("gap_percent")
    theirs = gaps.copy()
    if "tsp225" in runs.problems:
        theirs.loc["tsp225"] = 100 * (runs.by_problem("cost").loc["tsp225"] / _AUTHORS_TSP225 - 1)
    return _beside(runs, pd.DataFrame({"TSPLIB's optima": gaps.mean(), "the authors' optima": theirs.mean()}))
