import os
import sys

import pytest
from hypothesis import settings

from l2o_core import cli, data

settings.register_profile("seeded", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def l2o(tmp_path, monkeypatch):
    """Runs the command in an empty folder, and returns its exit status or its error message."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["l2o", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        return stop.value.code

    return run


@pytest.fixture
def benchmark_folder():
    if not (data.folder() / "tsplib/solutions").exists():
        pytest.skip("needs the benchmarks: set L2O_DATA, or run `l2o data`")
    return data.folder()


@pytest.fixture
def no_benchmarks(tmp_path_factory):
    """The environment of a process that has no data. It must use the smoke profile or stored runs."""
    return {**os.environ, "L2O_DATA": "", "XDG_CACHE_HOME": str(tmp_path_factory.mktemp("cache"))}
