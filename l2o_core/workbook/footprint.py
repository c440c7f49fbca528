"""What a call, or a new process, pays in time and memory."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

_PEAK = """
import sys, resource
if sys.platform == "linux":  # its getrusage counts the parent's memory as well
    own = next(int(line.split()[1]) for line in open("/proc/self/status") if line.startswith("VmHWM"))
    print(max(own, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss))
else:
    print(max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)) // 1024)
"""


def cpu_timed[Result](work: Callable[[], Result]) -> tuple[Result, float]:
    begun = time.process_time()
    return work(), time.process_time() - begun


def fresh_process(code: str, **environment: str) -> tuple[float, float]:
    """Seconds and peak megabytes of a new single-threaded interpreter that runs `code`, or of its largest child."""
    environment = {**os.environ, "OMP_NUM_THREADS": "1", **environment}
    start = time.perf_counter()
    output = subprocess.check_output([sys.executable, "-c", code + _PEAK], env=environment)
    return time.perf_counter() - start, int(output.split()[-1]) * 1024 / 1e6


def first_process(code: str) -> float:
    """The seconds of a `fresh_process` that must compile every kernel."""
    with tempfile.TemporaryDirectory() as cache:
        return fresh_process(code, NUMBA_CACHE_DIR=cache)[0]
