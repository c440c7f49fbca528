"""The claims of RQ2 and RQ3. A ranking must stand out from the spread between training seeds."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from l2o_core.madac.ablations import REPEATS, AblationParameters, seed_scores
from l2o_core.madac.columns import SPLITS, TEST, published, published_means
from l2o_core.problems.multiobjective import OBJECTIVE_COUNTS, Problem
from l2o_core.workbook.cells import Runs
from l2o_core.workbook.claims import Claim, NotTested, require
from l2o_core.workbook.statistics import Estimate, bootstrap, geometric_ratio, seed_margin


def _beats(
    parameters: AblationParameters, runs: Runs, text: str, method: str, rival: str, among: Sequence[str] = tuple(SPLITS)
) -> Claim:
    problems = [problem for problem in among if problem in runs.problems]

    def measure() -> Estimate:
        """The wider of two intervals: for chance in the runs, and for chance in training."""
        require(runs, (method, rival, *REPEATS))
        if not problems:
            raise NotTested("needs one of its problems")
        ratio, low, high = bootstrap(geometric_ratio, *(runs.values(name, "igd", problems) for name in (method, rival)))
        columns = [parameters.table[name] for name in (method, rival) if parameters.table[name].model]
        trainings = [len({column.model_for(problem) for problem in problems}) for column in columns]
        margin = float(np.exp(seed_margin(np.log(seed_scores(runs).to_numpy()), trainings)))
        return Estimate(ratio, min(low, ratio / margin), max(high, ratio * margin))

    means = parameters.quoted().pivot(index="problem", columns="method", values="mean").loc[problems]
    quoted = float(np.exp(np.log(means[method] / means[rival]).mean())) if problems else None
    return Claim(text, "geometric-mean IGD ratio", "<", 1, measure, quoted)


def _as_published(parameters: AblationParameters, runs: Runs) -> Claim:
    methods = list(published(parameters.source)["method"].unique())
    paper = [published_means(method, list(SPLITS), parameters.source)[:, 0] for method in methods]

    def share(*samples: np.ndarray) -> np.ndarray:
        within = [values.mean(axis=-1) <= 1.05 * means for values, means in zip(samples, paper, strict=True)]
        return np.asarray(100 * np.mean(within, axis=(0, -1)))

    def measure() -> Estimate:
        require(runs, methods, SPLITS)
        return bootstrap(share, *(runs.values(method, "igd", list(SPLITS)) for method in methods))

    return Claim("Our IGD is as published", "% of cells at most 5% above", ">=", 85, measure)


def generalisation(parameters: AblationParameters, runs: Runs) -> list[Claim]:
    beats = partial(_beats, parameters, runs)
    claims = [beats("MA-DAC (M) beats MOEA/D on the test problems", "MA-DAC (M)", "MOEA/D", TEST)]
    for m in OBJECTIVE_COUNTS:
        others = [problem for problem in TEST if Problem(problem).n_obj != m]
        text = f"MA-DAC ({m}) beats MOEA/D on test problems with other numbers of objectives"
        claims.append(beats(text, f"MA-DAC ({m})", "MOEA/D", others))
    for m in OBJECTIVE_COUNTS:
        text = f"MA-DAC (M) is robust: it beats MA-DAC ({m}) on the test problems"
        claims.append(beats(text, "MA-DAC (M)", f"MA-DAC ({m})", TEST))
    return [*claims, _as_published(parameters, runs)]


def agents(parameters: AblationParameters, runs: Runs) -> list[Claim]:
    jobs = ("weights", "neighbourhood", "operator", "scale")
    claims = [
        _beats(parameters, runs, f"It is necessary to tune the {job}", "MA-DAC (M)", f"MA-DAC (M) w/o {number}")
        for number, job in enumerate(jobs, 1)
    ]
    return [*claims, _as_published(parameters, runs)]


def rewards(parameters: AblationParameters, runs: Runs) -> list[Claim]:
    claims = [_beats(parameters, runs, f"The triangle reward beats R{i}", "MA-DAC", f"MA-DAC-R{i}") for i in (1, 2, 3)]
    return [*claims, _as_published(parameters, runs)]


def learners(parameters: AblationParameters, runs: Runs) -> list[Claim]:
    pairs = (("VDN", "DQN-1"), ("IQL", "DQN-1"), ("QMIX", "DQN-1"), ("VDN", "IQL"), ("QMIX", "IQL"))
    claims = [_beats(parameters, runs, f"{method} beats {rival}", method, rival) for method, rival in pairs]
    return [*claims, _as_published(parameters, runs)]
