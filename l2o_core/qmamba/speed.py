"""Q-Mamba in the speed benchmark: the cells, the table and our targets."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd
from scipy.optimize import differential_evolution
from threadpoolctl import threadpool_limits

from l2o_core.errors import requiring_benchmark
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.optimizer import minimize
from l2o_core.problems.noiseless import TEST, published
from l2o_core.qmamba.algorithms import ALGORITHMS, RELEASED
from l2o_core.qmamba.episode import Episode
from l2o_core.qmamba.models import model_name
from l2o_core.qmamba.policy import QMambaPolicy
from l2o_core.workbook.cells import Cell, Outcome, Runs
from l2o_core.workbook.claims import Claim, timing_ratio
from l2o_core.workbook.footprint import cpu_timed, first_process, fresh_process
from l2o_core.workbook.statistics import Estimate, spread
from l2o_core.workbook.tables import Table

PROBLEMS = ("mamba",)
MODELS = [model_name("Q-Mamba", algorithm, RELEASED) for algorithm in ALGORITHMS]
_MINIMIZE = "import l2o_core\nl2o_core.minimize(lambda x: abs(x - 1).sum(), [(-5, 5)] * 10, {}, 'qmamba')\n"
_BLOCK = "from l2o_core.qmamba.speed import block_seconds\nblock_seconds({!r}, {}, 1)\n"


def block_seconds(library: str, tokens: int, repeats: int) -> float:
    """The least time of a forward and backward pass of Q-Mamba's block on eight sequences, after a tiny one."""
    import torch

    from l2o_core.nn.mamba import Mamba

    with requiring_benchmark():
        from mambapy.mamba import MambaBlock, MambaConfig

    block = Mamba(14, states=32) if library == "ours" else MambaBlock(MambaConfig(14, 1, d_state=32))
    passes = [torch.randn(8, length, 14) for length in (4, *[tokens] * repeats)]
    return min([cpu_timed(partial(lambda x: block(x).square().sum().backward(), x))[1] for x in passes][1:])


def mamba_timing(problem: str, seed: int, lengths: list[int], budget: int, cold: bool, model: Checkpoint) -> Outcome:
    metrics = {}
    with threadpool_limits(1):
        for library in ("ours", "mambapy"):
            block_seconds(library, 4, 1)
            idle = fresh_process(_BLOCK.format(library, 4))[1] if cold else 0
            for name, tokens in zip(("short", "long"), lengths, strict=True):
                metrics[f"{library}_{name}_ms"] = 1000 * block_seconds(library, tokens, 3)
                if cold:
                    metrics[f"{library}_{name}_mb"] = fresh_process(_BLOCK.format(library, tokens))[1] - idle

        def episode(number: int) -> Episode:
            function = published()[number]
            return Episode("Alg0", function, function.dimension, seed, RELEASED).play(QMambaPolicy(model))

        metrics["episode_ms"] = 1000 * np.mean([min(cpu_timed(partial(episode, n))[1] for _ in range(2)) for n in TEST])
        centre, box = np.random.default_rng(seed).uniform(-4, 4, 10), [(-5, 5)] * 10
        for name, size, vectorized in (
            ("warm", 50, False),
            ("plain", budget, False),
            ("long", 100 * budget, False),
            ("vectorized", budget, True),
        ):

            def fun(x: np.ndarray) -> np.ndarray:
                return np.asarray(abs(x.T - centre).sum(axis=-1))[()]

            ours, seconds = cpu_timed(partial(minimize, fun, box, size, "qmamba", seed, vectorized=vectorized))
            metrics[f"ours_{name}_us"] = 1e6 * seconds / ours.nfev
            if size == budget:
                options = {"vectorized": vectorized, "updating": "deferred" if vectorized else "immediate", "rng": seed}
                rival = partial(differential_evolution, fun, box, maxiter=size // 150, tol=0, polish=False, **options)
                theirs, seconds = cpu_timed(rival)
                metrics[f"scipy_{name}_us"] = 1e6 * seconds / (150 * (theirs.nit + 1))
        del metrics["ours_warm_us"]
    if cold:
        metrics["first_s"] = first_process(_MINIMIZE.format(budget))
        metrics["later_s"], _ = fresh_process(_MINIMIZE.format(budget))
    return Outcome(metrics)


def grid(profile: str, problems: list[str], seeds: range, models: Mapping[str, Checkpoint]) -> list[Cell]:
    smoke = profile == "smoke"
    sizes = {"lengths": [20, 40] if smoke else [1500, 8000], "budget": 150 if smoke else 10_000, "cold": not smoke}
    settings = {**sizes, "model": models.get(MODELS[0])}
    return [Cell(problem, "timing", seed, mamba_timing, settings) for problem in problems for seed in seeds]


def table(runs: Runs) -> Table:
    medians = dict(runs.frame.groupby("metric")["value"].median())
    rows = {
        "Mamba block, 1,500 tokens (ms)": ("ours_short_ms", "mambapy_short_ms"),
        "Mamba block, 8,000 tokens (ms)": ("ours_long_ms", "mambapy_long_ms"),
        "its memory, 1,500 tokens (MB)": ("ours_short_mb", "mambapy_short_mb"),
        "its memory, 8,000 tokens (MB)": ("ours_long_mb", "mambapy_long_mb"),
        "one Alg0 episode with Q-Mamba (ms)": ("episode_ms", ""),
        "minimize per evaluation (\N{MICRO SIGN}s)": ("ours_plain_us", "scipy_plain_us"),
        "the same, vectorized": ("ours_vectorized_us", "scipy_vectorized_us"),
        "the same, with 100 times the budget": ("ours_long_us", ""),
        "minimize in a new process, first (s)": ("first_s", ""),
        "minimize in a new process, cached (s)": ("later_s", ""),
    }
    frame = pd.DataFrame(
        [(label, *(medians.get(name, np.nan) for name in names)) for label, names in rows.items()],
        columns=["measure", "ours", "mambapy or SciPy"],
    )
    return Table.of(frame.assign(ratio=frame.iloc[:, 2] / frame["ours"]).dropna(subset="ours"), ".4g")


def claims(runs: Runs, models: Mapping[str, Checkpoint]) -> list[Claim]:
    ratio = partial(timing_ratio, runs, PROBLEMS[0])

    def minutes() -> Estimate:
        ratio("episode_ms")
        return spread(np.array([model.origin["cpu_minutes"] for model in models.values()]))

    return [
        *(
            claim
            for name, tokens in (("short", "1,500"), ("long", "8,000"))
            for claim in (
                Claim(
                    f"Our Mamba outruns mambapy at {tokens} tokens",
                    "speed-up",
                    ">=",
                    15,
                    partial(ratio, f"mambapy_{name}_ms", f"ours_{name}_ms"),
                ),
                Claim(
                    f"It needs less memory at {tokens} tokens",
                    "share",
                    "<=",
                    0.25,
                    partial(ratio, f"ours_{name}_mb", f"mambapy_{name}_mb"),
                ),
            )
        ),
        Claim("Q-Mamba trains on a CPU", "CPU-minutes", "<=", 30, minutes),
        Claim("An Alg0 episode with Q-Mamba is quick", "milliseconds", "<=", 30, partial(ratio, "episode_ms")),
        Claim(
            "minimize outruns SciPy's differential evolution",
            "speed-up",
            ">=",
            2,
            partial(ratio, "scipy_plain_us", "ours_plain_us"),
        ),
        Claim(
            "It does with a vectorized function too",
            "speed-up",
            ">=",
            2,
            partial(ratio, "scipy_vectorized_us", "ours_vectorized_us"),
        ),
    ]
