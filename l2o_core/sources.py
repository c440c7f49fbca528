"""A fingerprint of the code behind a function or class, so that work stored before an edit is not resumed."""

import hashlib
import inspect
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

_ROOT = Path(__file__).parents[1]
_IMPORT = re.compile(r"^\s*from (l2o_core[\w.]*) import (\([^)]*|.*)", re.MULTILINE)
_NAMED = re.compile(r'"(l2o_core[\w.]*):\w+"')  # to be imported when it is needed


def _path(module: str) -> Path:
    path = _ROOT.joinpath(*module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


def _imports(source: str) -> list[str]:
    modules = _NAMED.findall(source)
    for parent, names in _IMPORT.findall(source):
        children = [f"{parent}.{name}" for name in re.findall(r"\w+", names)]
        modules += [parent, *(child for child in children if _path(child).is_file())]
    return modules


@cache
def package_digest() -> str:
    """SHA-256 of all our source, as text, so that it is the same on every system."""
    paths = sorted((_ROOT / "l2o_core").rglob("*.py"), key=Path.as_posix)
    return hashlib.sha256("".join(path.read_text("utf-8") for path in paths).encode()).hexdigest()


@cache
def source_digest(code: Callable[..., Any]) -> str:
    """SHA-256 of `code`, its module if that is ours, and every module of ours which that one imports in turn."""
    sources: dict[str, str] = {}
    pending = [code.__module__] if code.__module__.startswith("l2o_core.") else []
    while pending:
        module = pending.pop()
        if module not in sources:
            sources[module] = _path(module).read_text("utf-8")
            pending += _imports(sources[module])
    text = inspect.getsource(code) + "".join(sources[module] for module in sorted(sources))
    return hashlib.sha256(text.encode()).hexdigest()
