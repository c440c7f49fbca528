"""A user's own code as a cell's setting. It travels to any worker, and its digest changes when it is edited."""

import functools
import hashlib
import inspect
import io
import pickle
import random
import site
import sys
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from l2o_core.errors import UserError
from l2o_core.paths import PACKAGE
from l2o_core.workbook.cells import FAILED, Outcome

_DERIVED = ("__firstlineno__", "__static_attributes__", "__slotnames__")  # what Python may add to a class
_INSTALLED = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages(), PACKAGE)


def _is_users(module: ModuleType) -> bool:
    file = str(vars(module).get("__file__"))
    return file.endswith(".py") and not any(Path(file).is_relative_to(str(folder)) for folder in _INSTALLED)


@contextmanager
def _by_value() -> Iterator[None]:
    """The user's modules are copied as they are in memory. By name, a worker might lack them, or hold an older one."""
    known = cloudpickle.list_registry_pickle_by_value()
    modules = [
        module
        for name, module in list(sys.modules.items())
        if isinstance(module, ModuleType)
        and vars(module).get("__name__") == name
        and name not in known
        and _is_users(module)
    ]
    for module in modules:
        cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


def _meaning(code: CodeType) -> tuple[Any, ...]:
    """The text of a function from a notebook, which is the same in every Python, or else its bytecode.

    A file may have changed since it was loaded, and lambdas may share a line, so their text would not do.
    """
    if not (code.co_name.startswith("<") or code.co_filename.startswith("<") or Path(code.co_filename).exists()):
        with suppress(OSError):
            return (inspect.getsource(code),)
    arguments = code.co_argcount, code.co_kwonlyargcount, code.co_flags, code.co_varnames
    return code.co_code, code.co_exceptiontable, code.co_consts, code.co_names, arguments


class _Fingerprint(cloudpickle.Pickler):  # type: ignore[misc]
    """Leaves out where code was typed, the random name of a class, and which equal strings happen to be one object."""

    def persistent_id(self, value: Any) -> bytes | None:
        return hashlib.sha256(ascii(value).encode()).digest() if type(value) is str else None

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            return tuple, (_meaning(value),)
        reduced = super().reducer_override(value)
        if isinstance(value, type) and reduced is not NotImplemented and len(reduced) > 2:
            members = {name: member for name, member in reduced[2][0].items() if name not in _DERIVED}
            return reduced[0], (value.__name__, value.__bases__), members
        return reduced


class Own:
    """A snapshot of a callable or an object, with every function and value of the user's that it refers to."""

    def __init__(self, value: object) -> None:
        fingerprint = io.BytesIO()
        try:
            with _by_value():
                self._pickled = cloudpickle.dumps(value)
                _Fingerprint(fingerprint).dump(value)
        except (pickle.PicklingError, TypeError) as error:
            raise UserError(f"Your code cannot be copied for its runs: {error}. Make that object inside it.") from error
        self.digest = hashlib.sha256(fingerprint.getvalue()).hexdigest()

    def copy(self) -> Any:
        """A new one for each run, so that no run sees what another left behind."""
        return cloudpickle.loads(self._pickled)


def reported(function: Callable[..., Outcome]) -> Callable[..., Outcome]:
    """For a cell that calls a user's code: the global random generators are seeded, and an error is its outcome."""

    @functools.wraps(function)
    def guarded(problem: str, seed: int, **settings: Any) -> Outcome:
        states = random.getstate(), np.random.get_state()  # noqa: NPY002 - the user's code may draw from it
        random.seed(f"{problem} {seed}")
        np.random.seed(random.getrandbits(32))  # noqa: NPY002
        try:
            return function(problem, seed, **settings)
        except (Exception, SystemExit) as error:
            cause = "Refused" if isinstance(error, UserError) else type(error).__name__
            return Outcome({FAILED: 1}, {"error": [f"{cause}: {error}"[:500]]})
        finally:
            random.setstate(states[0])
            np.random.set_state(states[1])  # noqa: NPY002

    return guarded
