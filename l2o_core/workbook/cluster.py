"""A Dask cluster whose workers share no disk with us. Weights travel in the cells, benchmark files beside them."""

import sys
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import joblib

from l2o_core import data
from l2o_core.errors import UserError

try:
    from distributed import Client, KilledWorker, WorkerPlugin
except ImportError as error:
    raise UserError('A scheduler needs Dask. Install the extra: pip install ".[cluster]".') from error


class _Files(WorkerPlugin):
    """Dask sets this up on every worker, also on those that join later."""

    def __init__(self, names: Collection[str]) -> None:
        self.name = f"l2o-{uuid.uuid4().hex}"
        self._contents = {name: data.fetch(name).read_bytes() for name in names}

    def setup(self, worker: Any) -> None:
        for name, content in self._contents.items():
            path = Path(worker.local_directory, "l2o-data", name)
            if not path.exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
            data.LENT[name] = path


@contextmanager
def cluster(scheduler: str, files: Collection[str]) -> Iterator[None]:
    """Within the block, joblib runs its tasks on the scheduler's workers."""
    try:
        client = Client(scheduler, timeout=10)
    except (OSError, ValueError) as error:
        raise UserError(f"No Dask scheduler answers at {scheduler}: {error}. Check the address.") from error
    with client:
        if not client.nthreads():
            print(f"Waiting for a worker to join {scheduler}.", file=sys.stderr, flush=True)
            client.wait_for_workers(1)
        plugin = _Files(files)
        try:
            client.register_plugin(plugin)
            with joblib.parallel_config(backend="dask"):
                yield
        except ModuleNotFoundError as error:
            raise UserError(f"A worker lacks {error.name}. Install L2O Workbook there as it is here.") from error
        except KilledWorker as error:
            raise UserError("One run ended every worker that tried it. Give them more memory, and resume.") from error
        finally:
            if client.status == "running":
                client.unregister_worker_plugin(plugin.name)
