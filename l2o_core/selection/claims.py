"""Solver selection's claims and our targets."""

from functools import partial

import numpy as np

from l2o_core.selection import tables
from l2o_core.selection.experiments import BEST, ORACLE, PLUS, PORTFOLIO, AutoParameters
from l2o_core.selection.splits import LIBRARIES, POOLS, SYNTHETIC, Split
from l2o_core.workbook.cells import Runs
from l2o_core.workbook.claims import Claim, require
from l2o_core.workbook.statistics import Estimate, mean_interval, spread

_DIFFERENCE = "difference in gap"


def _difference(runs: Runs, problem: str, method: str, rival: str) -> Estimate:
    """Paired over ten blocks of the instances, with each method averaged over its trainings."""
    require(runs, [method, rival], [problem], repeats=1)
    return mean_interval(np.subtract(*(runs.curves(problem, name, "blocks").mean(axis=0) for name in (method, rival))))


def _gap(runs: Runs, problem: str, method: str) -> Estimate:
    """Over the trainings, on the very instances of the published number."""
    gaps = require(runs, [method], [problem], repeats=1 if method == PLUS else 2).values(
        method, "gap_percent", [problem]
    )[0]
    return spread(gaps) if method == PLUS else mean_interval(gaps)


def _quoted(problem: str, method: str, strategy: str = "greedy") -> float:
    return float(tables.published()["gap_percent"].get((problem, method, strategy), np.nan))


def complementarity(runs: Runs) -> list[Claim]:
    def most_wins(problem: str) -> Estimate:
        shares = require(runs, POOLS[Split(problem).kind], [problem], repeats=1).by_problem("win_percent").loc[problem]
        return spread(np.array([shares.max()]))

    def best_in_turn(problem: str) -> Estimate:
        gaps = tables.groups(require(runs, POOLS[Split(problem).kind], [problem], repeats=1), problem)
        return spread(np.array([gaps.iloc[:3].idxmin(axis=1).nunique()]))

    return [
        *(
            Claim(f"{p}: no solver wins most instances", "largest percent of wins", "<", 50, partial(most_wins, p))
            for p in SYNTHETIC
        ),
        *(
            Claim(
                f"{p}: the best solver changes with the layout",
                "best solvers of three layouts",
                ">=",
                2,
                partial(best_in_turn, p),
            )
            for p in SYNTHETIC
        ),
        *(
            Claim(
                f"{p}: the oracle beats the single best",
                _DIFFERENCE,
                "<",
                0,
                partial(_difference, runs, p, ORACLE, BEST),
                _quoted(p, ORACLE) - _quoted(p, BEST),
            )
            for p in (*SYNTHETIC, *LIBRARIES)
        ),
    ]


def table(runs: Runs, problems: tuple[str, ...]) -> list[Claim]:
    greedy, claims = runs.where(strategy="greedy"), []
    for p in problems:
        quoted = _quoted(p, "ranking")
        for text, method, rival in (
            ("selection beats the single best solver", "ranking", BEST),
            ("ranking beats classification", "ranking", "classification"),
            ("the hierarchical encoder beats graph attention", "ranking", "ranking (graph attention)"),
            ("it beats the manual features", "ranking", "ranking (manual features)"),
            ("it beats a choice by size alone", "ranking", "size alone"),
            ("it beats boosting on cheap features", "ranking", "boosting"),
            ("selector+ beats boosting", PLUS, "boosting"),
        ):
            measure, difference = partial(_difference, greedy, p, method, rival), _quoted(p, method) - _quoted(p, rival)
            claims.append(
                Claim(f"{p}: {text}", _DIFFERENCE, "<", 0, measure, None if np.isnan(difference) else difference)
            )
        claims += [
            Claim(
                f"{p}: ranking's gap is as published",
                "gap",
                "<=",
                quoted + 0.2,
                partial(_gap, greedy, p, "ranking"),
                quoted,
            ),
            Claim(
                f"{p}: selector+ reaches the published gap", "gap", "<=", quoted, partial(_gap, greedy, p, PLUS), quoted
            ),
        ]
    return claims


def portfolio(runs: Runs) -> list[Claim]:
    return [
        Claim(
            f"{p}: top-{k} beats the best portfolio of {k}",
            _DIFFERENCE,
            "<",
            0,
            partial(_difference, runs.where(k=str(k)), p, "ranking", PORTFOLIO),
        )
        for p in (*SYNTHETIC, *LIBRARIES)
        for k in (2, 3, 4)
    ]


def auto(runs: Runs) -> list[Claim]:
    def difference(name: str) -> Estimate:
        gaps = tables.libraries(require(runs, ["auto", "ELG+"], AutoParameters.everything, repeats=1))[name]
        return mean_interval((gaps["auto"] - gaps["ELG+"]).to_numpy())

    return [
        Claim(f"{name}: auto beats ELG+", _DIFFERENCE, "<", 0, partial(difference, name))
        for name in ("Set X", "TSPLIB")
    ]
