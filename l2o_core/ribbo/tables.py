"""RIBBO's tables, and the statistics behind them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import scipy

from l2o_core.problems.coco import coco_shape
from l2o_core.ribbo.columns import COLUMNS, PYCMA
from l2o_core.ribbo.experiments import MAIN_COCO
from l2o_core.ribbo.suites import Suite
from l2o_core.workbook.cells import Runs
from l2o_core.workbook.tables import Table, by_kind


def _by_kind(frame: pd.DataFrame, style: str) -> Table:
    return by_kind(frame.assign(kind=[COLUMNS[method].kind for method in frame.index]), style)


def among(runs: Runs, problems: Sequence[str]) -> Runs:
    """The runs on those problems, or on their stand-ins."""
    return runs.only([cell for cell in runs.cells if Suite(cell.problem).original in problems])


def means(runs: Runs, metric: str, style: str = ".4f") -> Table:
    return _by_kind(runs.by_problem(metric).T, style)


def median_errors(runs: Runs) -> Table:
    return _by_kind(among(runs, MAIN_COCO).by_problem("error", "median").T, ".3g")


def ranks(runs: Runs) -> dict[str, np.ndarray]:
    """Each method's rank [problem, instance] by final error among all that were run, from 1 for the best."""
    return dict(
        zip(
            runs.methods,
            scipy.stats.rankdata([runs.values(name, "error") for name in runs.methods], axis=0),
            strict=True,
        )
    )


def wins(runs: Runs, method: str, rival: str) -> np.ndarray:
    """100 for each task [problem, instance] that the method ends strictly lower on, else 0."""
    return 100.0 * (runs.values(method, "error") < runs.values(rival, "error"))


def shares_to_match(runs: Runs, method: str) -> np.ndarray:
    """The share of the budget in which the method reaches pycma's final error on each task, or infinity."""
    ours, theirs = (
        np.array([runs.curves(problem, name, "error") for problem in runs.problems]) for name in (method, PYCMA)
    )
    reached = ours <= theirs[..., -1:]
    return np.where(reached.any(axis=2), (1 + reached.argmax(axis=2)) / reached.shape[2], np.inf)


def _against_pycma(runs: Runs, method: str) -> dict[str, float]:
    if not {method, PYCMA} <= set(runs.methods) or method == PYCMA:
        return {}
    share = float(np.median(shares_to_match(runs, method)))
    return {"beats pycma (%)": wins(runs, method, PYCMA).mean(), "budget to match it (%)": 100 * share}


def overview(runs: Runs) -> Table:
    """In ten dimensions."""
    runs = among(runs, MAIN_COCO)
    rows = {
        name: {"mean rank": rank.mean(), **_against_pycma(runs, name)}
        for name, rank in (ranks(runs) if runs.cells else {}).items()
    }
    return _by_kind(pd.DataFrame(rows).T, ".2f")


def by_dimension(runs: Runs) -> Table:
    """RIBBO+ against pycma."""
    rows = []
    for dimension in sorted({coco_shape(problem)[1] for problem in runs.problems}):
        part = among(runs, [problem for problem in runs.problems if coco_shape(problem)[1] == dimension])
        sizes = {
            "budget": part.cells[0].settings["budget"],
            "tasks": len({(cell.problem, cell.seed) for cell in part.cells}),
        }
        rows.append({"problems": f"{dimension}-D", **sizes, **_against_pycma(part, "RIBBO+")})
    return Table.of(pd.DataFrame(rows), ".1f")
