"""Q-Mamba's tables."""

from collections.abc import Mapping
from functools import cache

import numpy as np
import pandas as pd
import scipy

from l2o_core.nn import report
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.paths import PUBLISHED
from l2o_core.problems.coco import coco_shape
from l2o_core.qmamba.algorithms import ALGORITHMS, RELEASED, VARIANTS
from l2o_core.qmamba.experiments import EQUAL, PLUS, QMAMBA, RANDOM, AblationParameters, kind, model_of
from l2o_core.qmamba.models import ABLATIONS
from l2o_core.workbook.cells import Runs
from l2o_core.workbook.statistics import marks
from l2o_core.workbook.tables import SYMBOLS, Table, by_kind


@cache
def published() -> pd.DataFrame:
    """Table 1, by algorithm and method."""
    return pd.read_csv(PUBLISHED / "qmamba_table1.csv").set_index(["algorithm", "method"])


@cache
def published_ablation() -> dict[str, float]:
    """By our column's name."""
    names, table = {"beta 10 lambda 1": ""}, pd.read_csv(PUBLISHED / "qmamba_ablation.csv")
    changes = (f"beta {beta} lambda {weight}" for beta, weight in zip(table["beta"], table["lambda"], strict=True))
    return {
        QMAMBA + names.get(change, f" ({change})"): mean for change, mean in zip(changes, table["mean"], strict=True)
    }


def ranks(runs: Runs, values: np.ndarray) -> dict[str, np.ndarray]:
    """Among the methods, on each problem and seed, from `values` [method, problem, run]. 1 is the least."""
    return dict(zip(runs.methods, scipy.stats.rankdata(values, axis=0), strict=True))


def _stacked(runs: Runs, metric: str) -> np.ndarray:
    return np.array([runs.values(method, metric) for method in runs.methods])


def summary(runs: Runs, paper: Mapping[str, float]) -> pd.DataFrame:
    """A run's value is its mean over the functions. Marks compare those with random control's."""
    places, rows = ranks(runs, _stacked(runs, "log_error")), []
    for method in runs.methods:
        row = {
            "kind": kind(method),
            "method": method,
            "published": paper.get(QMAMBA if method == EQUAL else method, np.nan),
        }
        for metric, sign in (("perf", -1), ("log_error", 1)):
            values = runs.values(method, metric).mean(axis=0)
            compared = RANDOM in runs.methods and method != RANDOM
            mark = str(marks(sign * values, sign * runs.values(RANDOM, metric).mean(axis=0))) if compared else ""
            row |= {metric: values.mean(), f"{metric}_std": pd.Series(values).std(), f"{metric}_mark": mark}
        rows.append(row | {"rank": places[method].mean()})
    return pd.DataFrame(rows)


def _shown(data: pd.DataFrame, index: list[str]) -> Table:
    def text(metric: str, digits: int) -> list[str]:
        cells = zip(data[metric], data[f"{metric}_std"], data[f"{metric}_mark"], strict=True)
        return [
            f"{mean:.{digits}f} ({std:.{digits}f}) {SYMBOLS[mark]}".replace(" (nan)", "") for mean, std, mark in cells
        ]

    quoted = data["published"].map("{:.4f}".format).replace("nan", "")
    columns = {"Perf, published": list(quoted), "Perf": text("perf", 4), "log error": text("log_error", 2)}
    shown = data[index].assign(**columns, rank=data["rank"].map("{:.1f}".format)).set_index(index)
    return Table(data, shown.loc[:, shown.any()].rename_axis([None] * len(index)))


def main_table(runs: Runs, variant: str) -> Table:
    frames = []
    for algorithm in (algorithm for algorithm in ALGORITHMS if runs.where(algorithm=algorithm, variant=variant).cells):
        paper = dict(published().loc[algorithm]["mean"]) if variant == RELEASED else {}
        frames.append(summary(runs.where(algorithm=algorithm, variant=variant), paper).assign(algorithm=algorithm))
    if not frames:
        return Table.of(pd.DataFrame({"method": []}))
    return _shown(pd.concat(frames, ignore_index=True), ["algorithm", "kind", "method"])


def by_function(runs: Runs, metric: str, methods: tuple[str, ...], variant: str) -> Table:
    """The means on each function, for a few methods."""
    frame = runs.frame.query("metric == @metric and method in @methods and variant == @variant")
    means = frame.pivot_table("value", ["algorithm", "method"], "problem", sort=False).rename_axis(columns=None)
    shown = means.map(("{:.4f}" if metric == "perf" else "{:.2f}").format).rename_axis([None, None])
    return Table(means.reset_index(), shown)


def times(runs: Runs, models: Mapping[str, Checkpoint]) -> Table:
    """Training and one test run, as means over the algorithms, beside the published hours and seconds."""
    paper, rows = published().groupby("method")[["avg_train_hours", "avg_infer_seconds"]].mean(), {}
    for variant in VARIANTS:
        for method, part in runs.frame.query("variant == @variant").groupby("method", sort=False):
            names = [
                name for algorithm in part["algorithm"].unique() if (name := model_of(str(method), algorithm, variant))
            ]
            minutes = np.mean([models[name].origin["cpu_minutes"] for name in names]) if names else np.nan
            hours, seconds = paper.loc[method] if method in paper.index and variant == RELEASED else (np.nan, np.nan)
            rows[f"{method}, {variant}"] = (hours, minutes, seconds, part["seconds"].median())
    columns = ["training, published (h)", "training (CPU-min)", "one run, published (s)", "one run, median (s)"]
    return Table.of(pd.DataFrame(rows.values(), list(rows), columns).reset_index(names="method"), ".2f")


def training_table(models: Mapping[str, Checkpoint]) -> Table:
    """What each model cost, and the bins of each fixed setting."""
    bins = [" ".join(map(str, model.config.get("bins", ()))) for model in models.values()]
    return Table.of(report.training_table(models, ("episodes", "updates")).data.assign(bins=bins), ".1f")


def ablation_table(runs: Runs) -> Table:
    return _shown(summary(runs, published_ablation()), ["kind", "method"])


def ablation_column(change: str) -> str:
    return AblationParameters.columns[1 + list(ABLATIONS).index(change)]


def returns_table(runs: Runs) -> Table:
    """The best return, and the mean rank by it."""
    places = ranks(runs, -_stacked(runs, "return"))
    frame = runs.by_problem("return").T.assign(rank=[places[method].mean() for method in runs.methods])
    return by_kind(frame.assign(kind=list(map(kind, runs.methods))), ".1f")


def scores(runs: Runs, method: str) -> np.ndarray:
    """What orders two runs: the final log error or, if both reached the floor, the evaluations that they needed."""
    return np.asarray(runs.values(method, "log_error") + 1e-9 * runs.values(method, "evaluations"))


def wins(runs: Runs, rival: str) -> np.ndarray:
    """100 for each task [problem, instance] on which Q-Mamba+ beats the rival."""
    return np.asarray(100.0 * (scores(runs, PLUS) < scores(runs, rival)))


def minimize_table(runs: Runs) -> Table:
    places = ranks(runs, np.array([scores(runs, method) for method in runs.methods]))
    dimensions, rows = np.array([coco_shape(problem)[1] for problem in runs.problems]), {}
    for method in runs.methods:
        errors, beaten = runs.values(method, "log_error"), PLUS in runs.methods and method != PLUS
        rows[method] = {
            "kind": kind(method),
            **{f"log error, {d}-D": errors[dimensions == d].mean() for d in np.unique(dimensions)},
            "solved, %": 100 * (errors <= -8).mean(),
            "rank": places[method].mean(),
            f"beaten by {PLUS}, %": wins(runs, method).mean() if beaten else np.nan,
        }
    return by_kind(pd.DataFrame.from_dict(rows, orient="index"), ".1f")
