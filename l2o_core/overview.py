"""The first notebook's exhibits, from the tables and verdicts in a folder of finished notebooks."""

from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd
from matplotlib.ticker import FormatStrFormatter, LogLocator, NullFormatter

from l2o_core.workbook.manifest import read_manifest
from l2o_core.workbook.plots import PALETTE, Picture, picture
from l2o_core.workbook.scorecard import judged
from l2o_core.workbook.tables import Table

VERDICTS = ("reproduced", "inconclusive", "not reproduced", "not tested")
_PAIR = ["published", "reproduced"]


def verdict_table(folder: Path) -> Table:
    """How many of each notebook's claims got each verdict."""
    rows = [
        (own.name, manifest["parameters"]["profile"], *(sum(c["verdict"] == v for c in claims) for v in VERDICTS))
        for own, manifest, claims in judged(folder)
    ]
    return Table.of(pd.DataFrame(rows, columns=["notebook", "profile", *VERDICTS]))


def claim_table(folder: Path) -> Table:
    """Every claim, under its notebook's number."""
    columns = ["claim", "published", "ours", "low", "high", "verdict"]
    rows = [(own.name[:2], *map(claim.get, columns)) for own, _, claims in judged(folder) for claim in claims]
    data = pd.DataFrame(rows, columns=["notebook", *columns])
    return Table(data, data.set_index(["notebook", "claim"]).rename_axis([None, None]))


def _paired(table: pd.DataFrame, index: list[str], value: str) -> pd.DataFrame:
    return table.pivot_table(value, index, "kind").reindex(columns=_PAIR).reset_index()


def _madac(table: pd.DataFrame) -> pd.DataFrame:
    return _paired(table, ["problem", "method"], "mean")


def _elg(table: pd.DataFrame) -> pd.DataFrame:
    gaps = table.drop(columns=["seconds", "all", "the paper's four"], errors="ignore").melt(["kind", "method"])
    return _paired(gaps, ["variable", "method"], "value")


def _selection(table: pd.DataFrame) -> pd.DataFrame:
    own = table[table["kind"] == "reproduced"]
    return own.assign(published=own["published_gap"], reproduced=own["gap_percent"], method=own["problem"])


def _qmamba(table: pd.DataFrame) -> pd.DataFrame:
    own = table[table["kind"] == "reproduced"]
    method = own["method"].where(own["method"] == "Q-Mamba", "its baselines")
    return own.assign(published=1 - own["published"], reproduced=1 - own["perf"], method=method)


# Each panel's title, the numbers of its notebooks, and how their `table.csv` gives pairs of values.
_PANELS: dict[str, tuple[tuple[str, ...], Callable[[pd.DataFrame], pd.DataFrame]]] = {
    "MA-DAC: IGD": (("10",), _madac),
    "ELG: gap (%)": (("30", "31", "32"), _elg),
    "Solver selection: gap (%)": (("41", "42"), _selection),
    "Q-Mamba: 1 − Perf": (("50",), _qmamba),
}


def _pairs(folder: Path) -> Iterator[pd.DataFrame]:
    for title, (numbers, pairs) in _PANELS.items():
        for manifest in (path for number in numbers for path in folder.glob(f"{number}_*/manifest.json")):
            if "table.csv" in read_manifest(manifest.parent)["files"]:
                read_manifest(manifest.parent, verify=["table.csv"])
                table = pd.read_csv(manifest.parent / "table.csv")
                yield pairs(table)[["method", *_PAIR]].dropna().assign(paper=title)


def pairs(folder: Path) -> pd.DataFrame:
    """Every cell of the papers' main tables that we reproduced, beside its published value. Lower is better."""
    found = list(_pairs(folder))
    return pd.concat(found, ignore_index=True) if found else pd.DataFrame(columns=["method", *_PAIR, "paper"])


def agreement_table(folder: Path) -> Table:
    cells = pairs(folder)
    ratios = (cells["reproduced"] / cells["published"]).astype(float).groupby(cells["paper"], sort=False)
    columns = {"cells": ratios.size(), "median": ratios.median(), "least": ratios.min(), "greatest": ratios.max()}
    return Table.of(pd.DataFrame(columns).reset_index(), ".2f")


def figure(folder: Path) -> Picture:
    cells = pairs(folder)
    with picture("Published against reproduced. Above the line, ours is worse", len(_PANELS), size=(2.6, 2.3)) as drawn:
        for title, panel in zip(_PANELS, drawn.panels, strict=True):
            own = cells[(cells["paper"] == title) & (cells["reproduced"] > 0)]
            panel.set(title=title, xlabel="published", ylabel="ours", box_aspect=1)
            if own.empty:
                continue
            for colour, (method, dots) in zip(PALETTE, own.groupby("method", sort=False), strict=False):
                panel.scatter(dots["published"], dots["reproduced"], s=12, color=colour, label=method, linewidths=0)
            limits = own[_PAIR].to_numpy().min() / 1.3, own[_PAIR].to_numpy().max() * 1.3
            panel.plot(limits, limits, color="0.4", linewidth=0.8, zorder=0.9)
            panel.set(xscale="log", yscale="log", xlim=limits, ylim=limits)
            for axis in (panel.xaxis, panel.yaxis):
                axis.set_major_locator(LogLocator(subs=(1,) if limits[1] > 50 * limits[0] else (1, 2, 5)))
                axis.set(major_formatter=FormatStrFormatter("%g"), minor_formatter=NullFormatter())
            panel.legend(frameon=False, handletextpad=0, borderpad=0, labelspacing=0.2, fontsize=7, loc="lower right")
    return drawn
