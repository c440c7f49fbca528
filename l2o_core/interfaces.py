"""The speed benchmark's view from outside: each feature as a user starts it, in a new process."""

import re
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from l2o_core.paths import NOTEBOOKS
from l2o_core.routing.generator import varied
from l2o_core.workbook import driver
from l2o_core.workbook.cells import Cell, Outcome, Runs
from l2o_core.workbook.claims import Claim, NotTested
from l2o_core.workbook.footprint import first_process, fresh_process
from l2o_core.workbook.statistics import Estimate, spread
from l2o_core.workbook.tables import Table


class Use(NamedTuple):
    """Programs that read `size`, and `file`: a generated CVRP with that many customers."""

    size: int
    unit: str
    ours: str
    peer_name: str = ""
    peer: str = ""


def _command(arguments: str, program: str = "l2o_core.cli import main") -> str:
    """Its exit is put off until its memory has been read."""
    start = f"import sys\nfrom {program} as main\nsys.argv[1:] = f{arguments!r}.split()\n"
    return start + "try:\n    main()\nexcept SystemExit as stop:\n    if stop.code:\n        raise\n"


_FUNCTION = "f, box = lambda x: float(abs(x - 1).sum()), [(-5, 5)] * 10\n"
_MINIMIZE = _FUNCTION + "import l2o_core\nl2o_core.minimize(f, box, size, {!r})"
_CMA = "import cma\ncma.fmin2(f, [0] * 10, 2, {'bounds': [-5, 5], 'maxfevals': size, 'verbose': -9, 'verb_log': 0})"
_DE = "from scipy.optimize import differential_evolution as de\nde(f, box, maxiter=size // 150, tol=-1, polish=False)"
_PYMOO = """from pymoo.optimize import minimize
from pymoo.problems import get_problem
from {}
minimize(get_problem("dtlz2"), algorithm({}), ("n_gen", size), seed=1)"""
_NSGA3 = "pymoo.algorithms.moo.nsga3 import NSGA3 as algorithm\nfrom pymoo.util import ref_dirs"
_PYVRP = "import pyvrp, pyvrp.stop\npyvrp.solve(pyvrp.read(file, 'round'), pyvrp.stop.MaxIterations(1000))"
_COLUMN = "-p problems DTLZ2_3 -p methods MA-DAC -p runs {size}"
_BOOK = """from l2o_core.madac import models, rq1
from l2o_core.workbook.book import Book
own = rq1.Rq1Parameters(reuse=False, problems="DTLZ2_3", methods="MA-DAC", runs=size)
book = Book("mine", own)
book.table("table", rq1.main_table(own.run(book, models.obtain(book, own.model_names()))))
book.finish()"""
_PAPERMILL = "papermill.cli import papermill"
USES = {
    "minimize with ribbo": Use(150, "evaluations", _MINIMIZE.format("ribbo"), "pycma", _FUNCTION + _CMA),
    "minimize with qmamba": Use(10_000, "evaluations", _MINIMIZE.format("qmamba"), "SciPy DE", _FUNCTION + _DE),
    "MADAC in pymoo": Use(
        100,
        "generations",
        _PYMOO.format("l2o_core.madac import MADAC as algorithm", ""),
        "pymoo NSGA-III",
        _PYMOO.format(_NSGA3, "ref_dirs.get_reference_directions('das-dennis', 3, n_partitions=19)"),
    ),
    "routing.solve": Use(300, "customers", "from l2o_core import routing\nrouting.solve(file)", "PyVRP", _PYVRP),
    "l2o solve": Use(300, "customers", _command("solve {file}")),
    "l2o solve --solver auto": Use(300, "customers", _command("solve {file} --solver auto")),
    "a column in Python": Use(10, "runs", _BOOK),
    "a column by l2o reproduce": Use(10, "runs", _command(f"reproduce 10_madac {_COLUMN}")),
    "a column by Papermill": Use(10, "runs", _command(f"in.ipynb out.ipynb -p reuse False {_COLUMN}", _PAPERMILL)),
}
_HELP, _RUN_ALL, _WORKERS = "help", "run all", "workers"
PROBLEMS = (*USES, _HELP, _RUN_ALL, _WORKERS)
SMOKE = ("l2o solve", _HELP)


def _in_folder(code: str, folder: str, size: int = 0, notebook: str = "10_madac_rq1") -> str:
    """The program, set to run in a new subfolder that holds its input files."""
    own = Path(tempfile.mkdtemp(dir=folder))
    (own / "in.ipynb").write_bytes((NOTEBOOKS / f"{notebook}.ipynb").read_bytes())
    if re.search(r"\bfile\b", code):
        (own / "in.vrp").write_text(_vrp(size), "utf-8")
    return f"import os\nos.chdir({str(own)!r})\nsize, file = {size}, 'in.vrp'\n{code}"


def _vrp(size: int) -> str:
    instance = varied("cvrp", size, np.random.default_rng(size))
    points = [f"{i} {x:.0f} {y:.0f}" for i, (x, y) in enumerate(1000 * instance.plane, 1)]
    demands = [f"{i} {demand}" for i, demand in enumerate(instance.demand, 1)]
    header = [f"DIMENSION : {size + 1}", "TYPE : CVRP", "EDGE_WEIGHT_TYPE : EUC_2D", f"CAPACITY : {instance.capacity}"]
    return "\n".join([*header, "NODE_COORD_SECTION", *points, "DEMAND_SECTION", *demands, "DEPOT_SECTION", "1", "-1\n"])


def use_timing(problem: str, seed: int, share: float) -> Outcome:
    use, metrics = USES[problem], {}
    size = round(use.size * share)
    with tempfile.TemporaryDirectory() as folder:
        program = partial(_in_folder, folder=folder)
        if share == 1:
            metrics["first_s"] = first_process(program(use.ours, size=size))
        fresh_process(program(use.ours, size=size))  # fills the kernel cache
        for who, code in (("ours", use.ours), ("peer", use.peer)):
            for name, factor in (("usual", 1), ("tenfold", 10)) if code else ():
                metrics[f"{who}_{name}_s"], metrics[f"{who}_{name}_mb"] = fresh_process(
                    program(code, size=size * factor)
                )
    return Outcome(metrics)


def help_timing(problem: str, seed: int) -> Outcome:
    return Outcome({f"{name.strip('-')}_s": fresh_process(_command(name))[0] for name in ("--help", "list")})


def run_all_timing(problem: str, seed: int, notebook: str) -> Outcome:
    """With an empty kernel cache, as on a fresh clone."""
    with tempfile.TemporaryDirectory() as folder:
        program = _in_folder(_command("in.ipynb out.ipynb", _PAPERMILL), folder, notebook=notebook)
        return Outcome({"first_s": first_process(program)})


def worker_timing(problem: str, seed: int) -> Outcome:
    """The whole command, on a minute or two of runs, with the kernels compiled."""
    command = "reproduce 10_madac --profile full -p methods MA-DAC -p runs {} --jobs {}"
    with tempfile.TemporaryDirectory() as folder:
        fresh_process(_in_folder(_command(command.format(1, 2)), folder))
        times = {jobs: fresh_process(_in_folder(_command(command.format(30, jobs)), folder))[0] for jobs in (1, 2)}
    return Outcome({"one_worker_s": times[1], "two_workers_s": times[2]})


def grid(profile: str, problems: Sequence[str], seeds: range) -> list[Cell]:
    cells = []
    for problem in problems:
        if problem in USES:
            cells.append(Cell(problem, "process", seeds[0], use_timing, {"share": 0.05 if profile == "smoke" else 1}))
        elif problem == _RUN_ALL:
            names = [notebook.name for notebook in driver.notebooks() if not notebook.on_request]
            cells += [Cell(problem, name, seeds[0], run_all_timing, {"notebook": name}) for name in names]
        elif problem == _HELP:
            cells += [Cell(problem, "process", seed, help_timing, {}) for seed in seeds]
        else:
            cells.append(Cell(problem, "process", seeds[0], worker_timing, {}))
    return cells


def use_table(runs: Runs) -> Table:
    rows = []
    for cell in (cell for cell in runs.cells if cell.problem in USES):
        use, found = USES[cell.problem], runs.outcomes[cell.key].metrics
        size = f"{round(use.size * cell.settings['share']):,} {use.unit}"
        for who, name, first in (
            ("ours", cell.problem, found.get("first_s")),
            ("peer", f"peer: {use.peer_name}", None),
        ):
            if f"{who}_usual_s" in found:
                seconds, memory = ([found[f"{who}_{n}_{unit}"] for n in ("usual", "tenfold")] for unit in ("s", "mb"))
                rows.append((name, size, first, *seconds, *map(round, memory)))
    columns = ["use", "usual size", "first time (s)", "later (s)", "tenfold (s)", "usual (MB)", "tenfold (MB)"]
    return Table.of(pd.DataFrame(rows, columns=columns), ".1f")


def run_all_table(runs: Runs) -> Table:
    rows = [(c.method, runs.outcomes[c.key].metrics["first_s"]) for c in runs.cells if c.problem == _RUN_ALL]
    return Table.of(pd.DataFrame(rows, columns=["notebook", "seconds"]), ".1f")


def claims(runs: Runs) -> list[Claim]:
    def values(problem: str, *metrics: str) -> np.ndarray:
        if problem not in runs.problems:
            raise NotTested(f"needs {problem}")
        return runs.frame.query("problem == @problem and metric in @metrics")["value"].to_numpy()

    def speed_up() -> Estimate:
        return spread(values(_WORKERS, "one_worker_s") / values(_WORKERS, "two_workers_s"))

    return [
        Claim(
            "l2o --help and l2o list answer at once",
            "seconds",
            "<=",
            0.5,
            lambda: spread(values(_HELP, "help_s", "list_s")),
        ),
        Claim("Run All is quick on a fresh clone", "seconds", "<=", 20, lambda: spread(values(_RUN_ALL, "first_s"))),
        Claim("Two workers nearly halve the time", "speed-up", ">=", 1.8, speed_up),
    ]
