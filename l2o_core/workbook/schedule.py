"""The order in which `l2o reproduce` runs its notebooks: one at a time on all cores, or one on each core."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import joblib

from l2o_core.errors import UserError
from l2o_core.workbook import driver
from l2o_core.workbook.driver import Notebook
from l2o_core.workbook.parameters import Parameters
from l2o_core.workbook.runner import run_tasks


def side_by_side(planned: Mapping[Notebook, Parameters]) -> list[Notebook]:
    """A quick notebook mostly imports, compiles and draws, which its workers would repeat or wait for.

    The first still has all cores, so that a table comes soon. Neighbours in the list are of different papers, and so
    share no kernels. Timings, summaries and notebooks that train stay alone.
    """
    short = [
        notebook
        for notebook, own in list(planned.items())[1:]
        if own.profile == "quick" and not (own.retrain or own.scheduler or notebook.on_request or notebook.last)
    ]
    workers = next(iter(planned.values())).jobs or joblib.cpu_count()
    return sorted(short, key=lambda notebook: notebook.name[1]) if 1 < workers <= len(short) / 2 else []


def _attempt(notebook: Notebook, parameters: Parameters, bars: bool = True) -> str:
    try:
        driver.execute(notebook, parameters, bars)
    except UserError as error:
        return str(error)
    return ""


def _together(notebooks: Sequence[Notebook], planned: Mapping[Notebook, Parameters]) -> Iterator[tuple[Notebook, str]]:
    tasks = [partial(_attempt, notebook, replace(planned[notebook], jobs=1), bars=False) for notebook in notebooks]
    for index, error in run_tasks(tasks, "notebooks", planned[notebooks[0]].jobs):
        yield notebooks[index], error


def execute_all(planned: Mapping[Notebook, Parameters]) -> Iterator[tuple[Notebook, str]]:
    """Yield each notebook as it ends, with its error, which is empty if it succeeded."""
    together = side_by_side(planned)
    for notebook, parameters in planned.items():
        if notebook not in together:
            yield notebook, _attempt(notebook, parameters)
        elif notebook == min(together, key=lambda other: other.name):
            yield from _together(together, planned)
