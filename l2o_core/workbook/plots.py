"""The one plot style. Importing this changes no setting of Matplotlib's."""

import io
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import matplotlib as mpl
import numpy as np
import scipy
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from PIL import Image

PALETTE = sns.color_palette("colorblind").as_hex()
LINES = {"published": ":", "reproduced": "-", "control": "--", "improved": "-."}
_STYLE = {**sns.axes_style("whitegrid"), **sns.plotting_context("paper"), "grid.color": "0.92"}


@dataclass(repr=False)
class Picture:
    """A figure's panels while it is drawn, and its PNG afterwards."""

    figure: Figure
    panels: list[Axes]
    png: bytes = b""

    def __repr__(self) -> str:
        return f"Figure: {self.figure.get_suptitle()}"

    def _repr_png_(self) -> bytes:
        return self.png

    def legend(self, columns: int = 5) -> None:
        """One legend under all panels, with each label once."""
        lines = {
            label: line for panel in self.panels for line, label in zip(*panel.get_legend_handles_labels(), strict=True)
        }
        if lines:
            self.figure.legend(lines.values(), lines, loc="outside lower center", ncols=columns, frameon=False)


@contextmanager
def picture(
    title: str, count: int = 1, columns: int = 4, size: tuple[float, float] = (2.7, 2.1), projection: str | None = None
) -> Iterator[Picture]:
    """Draw on `count` panels, each `size` inches."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    with mpl.rc_context(_STYLE):
        figure = Figure(figsize=(max(size[0] * columns, 8), size[1] * rows + 0.8), layout="constrained")
        figure.suptitle(title)
        drawn = Picture(figure, [figure.add_subplot(rows, columns, i + 1, projection=projection) for i in range(count)])
        yield drawn
        full, small = io.BytesIO(), io.BytesIO()
        figure.savefig(full, format="png", dpi=100)
    Image.open(full).convert("RGB").quantize(256, Image.Quantize.FASTOCTREE).save(small, "png")  # a third the size
    drawn.png = small.getvalue()


def some(wanted: Sequence[str], available: Sequence[str]) -> list[str]:
    """Those of `wanted` that were run, or else the first that was."""
    return [name for name in wanted if name in available] or [available[0]]


def band(panel: Axes, x: Sequence[float] | np.ndarray, runs: np.ndarray, label: str, colour: str, line: str) -> None:
    """The mean of the curves [run, x], in its 95% confidence band."""
    mean = runs.mean(axis=0)
    panel.plot(x, mean, label=label, color=colour, linestyle=line, linewidth=1.3)
    if len(runs) > 1:
        half = scipy.stats.t.ppf(0.975, len(runs) - 1) * scipy.stats.sem(runs)
        panel.fill_between(x, mean - half, mean + half, color=colour, alpha=0.15, linewidth=0)
