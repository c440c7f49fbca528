"""The one runner: serial, on this machine's cores, or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from typing import TypeVar

import joblib
from tqdm import tqdm

from l2o_core.errors import UserError

_Result = TypeVar("_Result")


def _numbered(index: int, task: Callable[[], _Result]) -> tuple[int, _Result]:
    return index, task()


def _connect(scheduler: str, stack: ExitStack) -> None:
    try:
        from distributed import Client
    except ImportError as error:
        raise UserError('A scheduler needs Dask. Install the extra: pip install ".[cluster]".') from error
    try:
        stack.enter_context(Client(scheduler, timeout=10))
    except (OSError, ValueError) as error:
        raise UserError(f"No Dask scheduler answers at {scheduler}: {error}. Check the address.") from error
    stack.enter_context(joblib.parallel_config(backend="dask"))


def run_tasks(
    tasks: Sequence[Callable[[], _Result]], label: str, jobs: int = 0, scheduler: str = ""
) -> Iterator[tuple[int, _Result]]:
    """Yield each task's index and result as it finishes. Each local worker computes on one thread."""
    if not tasks:
        return
    with ExitStack() as stack:
        if scheduler:
            _connect(scheduler, stack)
        else:
            stack.enter_context(joblib.parallel_config(backend="loky", inner_max_num_threads=1))
        parallel = joblib.Parallel(n_jobs=jobs or -1, return_as="generator_unordered")
        finished = parallel(joblib.delayed(_numbered)(index, task) for index, task in enumerate(tasks))
        yield from tqdm(finished, desc=label, total=len(tasks), mininterval=2, ncols=80, smoothing=0)
