"""The one runner: serial, on this machine's cores, or on a Dask cluster."""

import os
import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import BrokenExecutor

import joblib
from tqdm import tqdm

from l2o_core.errors import UserError
from l2o_core.sources import package_digest


def _end_with(parent: int) -> None:
    """An idle worker would otherwise outlive a killed parent."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _numbered[Result](index: int, task: Callable[[], Result], package: str) -> tuple[int, Result]:
    if package and package != package_digest():
        raise UserError("A worker has another version of L2O Workbook. Install this one there, and restart it.")
    return index, task()


def run_tasks[Result](
    tasks: Sequence[Callable[[], Result]], label: str, jobs: int = 0, scheduler: str = "", files: Collection[str] = ()
) -> Iterator[tuple[int, Result]]:
    """Yield each task's index and result as it finishes. Each local worker computes on one thread.

    A cluster's workers are sent the benchmark `files`.
    """
    if not tasks:
        return
    if scheduler:
        from l2o_core.workbook.cluster import cluster

        workers, package = cluster(scheduler, files), package_digest()
    else:
        start = {"initializer": _end_with, "initargs": (os.getpid(),)}
        workers, package = joblib.parallel_config(backend="loky", inner_max_num_threads=1, **start), ""
    with workers:
        parallel = joblib.Parallel(n_jobs=jobs or -1, return_as="generator_unordered")
        try:
            finished = parallel(joblib.delayed(_numbered)(index, task, package) for index, task in enumerate(tasks))
            yield from tqdm(finished, desc=label, total=len(tasks), mininterval=2, ncols=80, smoothing=0)
        except BrokenExecutor as error:
            raise UserError("A worker crashed or ran out of memory. Finished runs are kept: run again.") from error
