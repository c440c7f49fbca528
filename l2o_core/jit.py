"""How kernels are compiled and cached."""

import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
import numpy as np
from numpy.typing import NDArray

from l2o_core.paths import PACKAGE

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]
# A tuple's length is part of its numba type, so a kernel that takes `(0,) * m` is compiled with m as a
# constant, and its loops over the objectives unroll.
Size = tuple[int, ...]

_CONFIG: Any = numba.config  # its settings are made at run time


def _cache_folder() -> Path:
    # numba does not notice an edit to a kernel that is called from another file, so the cache is named
    # after every file that holds one.
    sources = (path.read_bytes() for path in sorted(PACKAGE.rglob("*.py")))
    digest = hashlib.sha256(b"".join(source for source in sources if re.search(rb"@\w*kernel|njit", source)))
    return Path(_CONFIG.CACHE_DIR or PACKAGE / "__pycache__") / f"kernels-{digest.hexdigest()[:12]}"


_CACHE = str(_cache_folder())


def _compile[Function: Callable[..., Any]](function: Function, **options: Any) -> Function:
    previous, _CONFIG.CACHE_DIR = _CONFIG.CACHE_DIR, _CACHE
    try:
        return cast(Function, numba.njit(cache=True, fastmath=True, error_model="numpy", **options)(function))
    finally:
        _CONFIG.CACHE_DIR = previous


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use and cache on disk. Kernels assume finite numbers and check no bounds."""
    return _compile(function)


def inner_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel for hot loops: it is inlined, allocates nothing and so counts no references."""
    return _compile(function, forceinline=True, _nrt=False)


def called_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that other kernels call, and that is always inlined into them.

    Otherwise a caller runs the callee's own code in the process that compiled both, but a copy that was optimised again
    when it comes from the cache. The two round differently, so a first run would not repeat.
    """
    return _compile(function, forceinline=True)
