"""ELG's claims and our targets. An interval is Student's over the instances, paired where two methods are compared."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from l2o_core.data import STAND_IN
from l2o_core.routing.benchmarks import PAPER_XXL, SET_X, TSPLIB
from l2o_core.routing.tables import ALL, FOUR, LARGE, published, within
from l2o_core.workbook.cells import Runs
from l2o_core.workbook.claims import Claim, NotTested
from l2o_core.workbook.statistics import MIN_RUNS, Estimate, bootstrap, mean_interval, unpaired_interval

ELG, PLUS = "ELG-POMO", "ELG+"


@dataclass(frozen=True)
class _Judge:
    runs: Runs
    quoted: pd.DataFrame
    group: str = ALL

    def gaps(self, method: str, group: str) -> np.ndarray:
        if method not in self.runs.methods:
            raise NotTested(f"needs {method}")
        gaps = within(self.runs.by_problem("gap_percent"), group)[method].dropna()
        if any(problem.startswith(STAND_IN) for problem in gaps.index):
            raise NotTested("needs the benchmark's files, and ran on stand-ins")
        if len(gaps) < MIN_RUNS:
            raise NotTested(f"needs {MIN_RUNS} instances or more")
        return gaps.to_numpy()

    def _quoted(self, method: str, group: str) -> float | None:
        return float(self.quoted[group][method]) if method in self.quoted.index else None

    def beats(self, text: str, method: str, rival: str, group: str = "") -> Claim:
        group = group or self.group
        ours, theirs = self._quoted(method, group), self._quoted(rival, group)

        def measure() -> Estimate:
            return mean_interval(self.gaps(method, group) - self.gaps(rival, group))

        return Claim(text, "difference in mean gap", "<", 0, measure, ours - theirs if ours and theirs else None)

    def reaches(self, text: str, method: str, bound: float, count: int) -> Claim:
        def measure() -> Estimate:
            if len(gaps := self.gaps(method, self.group)) < count:
                raise NotTested(f"needs all {count} instances")
            return mean_interval(gaps)

        return Claim(text, "mean gap", "<=", bound, measure, self._quoted(method, self.group))

    def outdoes_the_quoted(self, text: str, rivals: list[str]) -> Claim:
        def measure() -> Estimate:
            raise NotTested("the rivals are only quoted")

        gaps = self.quoted[self.group]
        return Claim(text, "gap less the best rival's", "<", 0, measure, gaps[ELG] - gaps[rivals].min())

    def main(self, rivals: list[str], stretch: float, target: float, count: int) -> list[Claim]:
        level = round(self.quoted[self.group][ELG], 2)
        return [
            self.beats("ELG beats POMO", ELG, "POMO"),
            *([self.beats("ELG beats POMO past 200 nodes", ELG, "POMO", LARGE)] if self.group == ALL else []),
            self.outdoes_the_quoted(f"ELG beats {', '.join(rivals)}", rivals),
            self.beats("ELG beats plain savings", ELG, "Savings"),
            self.reaches("Our small ELG matches the published one", ELG, level, count),
            self.reaches("Our small ELG comes near it", ELG, stretch, count),
            self.reaches("ELG+ beats the published ELG", PLUS, level, count),
            self.reaches("ELG+ meets our target", PLUS, target, count),
            self.beats("ELG+ beats the best of 100 savings runs", PLUS, "Savings (best of 100)"),
            self.beats("ELG+ beats PyVRP at equal time", PLUS, "PyVRP (equal time)"),
        ]


def set_x(runs: Runs) -> list[Claim]:
    return _Judge(runs, published("set_x")).main(["Sym-POMO", "Omni-POMO", "LEHD", "BQ"], 8, 3.5, len(SET_X))


def set_xxl(runs: Runs) -> list[Claim]:
    judge = _Judge(runs, published("set_xxl"), FOUR)

    def over_starts() -> Estimate:
        judge.gaps(ELG, FOUR), judge.gaps("POMO", FOUR)
        ours, theirs = (runs.values(method, "gap_percent", PAPER_XXL) for method in (ELG, "POMO"))
        if ours.shape[1] < MIN_RUNS:
            raise NotTested(f"needs {MIN_RUNS} runs or more")
        return bootstrap(lambda differences: differences.mean(axis=(-1, -2)), ours - theirs)

    first, *others = judge.main(["Sym-POMO", "Omni-POMO", "LEHD", "BQ"], 20, 7.5, len(PAPER_XXL))
    return [
        first,
        replace(first, text="ELG beats POMO on these four, whatever the starts", measure=over_starts),
        *others,
    ]


def tsplib(runs: Runs) -> list[Claim]:
    rivals = ["Sym-POMO", "Omni-POMO", "Pointerformer", "DIFUSCO", "T2TCO"]
    return _Judge(runs, published("tsplib")).main(rivals, 5, 2.2, len(TSPLIB))


def ablation(runs: Runs) -> list[Claim]:
    judge = _Judge(runs, published("ablation"))

    def worsening(family: str) -> Estimate:
        return unpaired_interval(judge.gaps("POMO", "uniform-100"), judge.gaps("POMO", family))

    shifts = {"on clustered instances": "clustered-100", "on twice the customers": "uniform-200"}
    return [
        *(
            Claim(f"POMO gets worse {where}", "gap as trained less gap there", "<", 0, partial(worsening, family))
            for where, family in shifts.items()
        ),
        judge.beats("The local policy helps", ELG, "ELG-POMO (no local policy)"),
        judge.beats("The distance penalty helps", ELG, "ELG-POMO (no penalty)"),
        judge.beats("The positional encoding helps", ELG, "ELG-POMO (no positional encoding)"),
    ]
