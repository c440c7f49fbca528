"""The one table style: whole and rounded in the notebook, as numbers in CSV, and escaped in LaTeX."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from l2o_core.workbook.cells import Runs
from l2o_core.workbook.statistics import marks

KINDS = ("published", "reproduced", "control", "improved", "yours")
SYMBOLS = {"+": "+", "-": "\N{MINUS SIGN}", "~": "≈", "": ""}
_LATEX = {"\N{MINUS SIGN}": "$-$", "≈": r"$\approx$", "<": "$<$", ">": "$>$", "|": "$|$", "\N{MICRO SIGN}": r"$\mu$"}


@dataclass(frozen=True, repr=False)
class Table:
    """`data` holds the numbers, and `shown` the text that a reader sees. `best` marks cells to set in bold."""

    data: pd.DataFrame
    shown: pd.DataFrame
    best: pd.DataFrame | None = None

    @classmethod
    def of(cls, data: pd.DataFrame, style: str = ".4g") -> Table:
        """Show a frame with its first column as the index, and its floats in the format `style`."""

        def text(value: object) -> str:
            if not isinstance(value, float):
                return "" if value is None else str(value)
            return "" if np.isnan(value) else format(value, style)

        return cls(data, data.set_index(data.columns[0]).map(text).rename_axis(None))

    def __repr__(self) -> str:
        return self.shown.to_string()

    def _styled(self, escape: str) -> pd.io.formats.style.Styler:
        style = self.shown.style.set_uuid("l2o").format(escape=escape)
        style = style.format_index(escape=escape, axis=0).format_index(escape=escape, axis=1)
        if self.best is not None:
            bold = np.where(self.best.reindex_like(self.shown).eq(True), "font-weight: bold", "")
            style = style.apply(lambda _: bold, axis=None)
        return style

    def _repr_html_(self) -> str:
        unbroken = self._styled("html").set_table_styles([{"selector": "td", "props": "white-space: nowrap"}])
        return unbroken.to_html()

    def latex(self) -> str:
        """A `tabular` that needs the booktabs package."""
        text = self._styled("latex").to_latex(hrules=True, convert_css=True, multicol_align="c", multirow_align="naive")
        return text.translate(str.maketrans(_LATEX))


def summarise(runs: Runs, metric: str, kinds: Mapping[str, str], reference: str) -> pd.DataFrame:
    """Mean, deviation and mark against `reference` for each problem and each method of `kinds` that was run."""
    frames = []
    for method in (method for method in runs.methods if method in kinds):
        values = runs.values(method, metric)
        compared = method != reference and reference in runs.methods
        columns = {
            "problem": runs.problems,
            "kind": kinds[method],
            "method": method,
            "mean": values.mean(axis=1),
            "std": pd.DataFrame(values).std(axis=1),
            "mark": marks(values, runs.values(reference, metric)) if compared else "",
        }
        frames.append(pd.DataFrame(columns))
    return pd.concat(frames, ignore_index=True)


def comparison(summary: pd.DataFrame, splits: Mapping[str, str], highest: bool = False, missing: str = "") -> Table:
    """Problems down and methods across, grouped by kind, with the marks counted after each split of the problems.

    The lowest published mean of a row is bold, and so is the lowest of ours, unless the `highest` is best.
    """
    data = summary.assign(split=summary["problem"].map(splits))
    data = data.sort_values("kind", key=lambda kind: kind.map(KINDS.index), kind="stable")
    text = [
        f"{mean:#.4g} {'' if np.isnan(std) else f'({std:.1e})'} {SYMBOLS[mark]}".strip()
        if np.isfinite(mean)
        else missing
        for mean, std, mark in zip(data["mean"], data["std"], data["mark"], strict=True)
    ]
    best = data.groupby(["problem", data["kind"] == "published"])["mean"].transform("max" if highest else "min")
    wide = data.assign(text=text, best=data["mean"] == best).pivot(index="problem", columns=["kind", "method"])
    rows: dict[str, Any] = {}
    for split in dict.fromkeys(splits.values()):
        problems = [problem for problem in splits if splits[problem] == split and problem in wide.index]
        rows |= {problem: wide["text"].loc[problem] for problem in problems}
        if problems:
            rows[f"{split}: +/\N{MINUS SIGN}/≈"] = wide["mark"].loc[problems].apply(_count_marks)
    shown = pd.DataFrame(rows).T.fillna("")
    shown.columns.names = [None, None]
    return Table(data, shown, pd.DataFrame(wide["best"]))


def _count_marks(column: pd.Series[str]) -> str:
    return "/".join(str((column == mark).sum()) for mark in "+-~") if column.isin(["+", "-", "~"]).any() else ""


def by_kind(frame: pd.DataFrame, style: str) -> Table:
    """A row for each method, grouped by the column `kind`."""
    data = frame.sort_values("kind", key=lambda kind: kind.map(KINDS.index), kind="stable")
    data = data.rename_axis(index="method", columns=None).reset_index().set_index(["kind", "method"])
    shown = data.map(lambda value: "" if np.isnan(value) else format(value, style))
    return Table(data.reset_index(), shown.rename_axis([None, None]))


def cost_table(runs: Runs) -> Table:
    """What each method's runs took."""
    seconds = runs.frame.drop_duplicates(["method", "key"]).groupby("method", sort=False)["seconds"]
    return Table.of(seconds.agg(runs="size", seconds="sum", per_run="mean").reset_index(), ".2f")
