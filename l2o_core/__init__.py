"""L2O Workbook: learning-to-optimize papers, re-implemented, re-run and checked."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from l2o_core.optimizer import Optimizer, minimize

__all__ = ["Optimizer", "minimize"]
__version__ = "0.6.0"


def __getattr__(name: str) -> Any:
    """The public names are imported when first used, so that the command starts quickly."""
    if name in __all__:
        return getattr(import_module("l2o_core.optimizer"), name)
    if name in ("madac", "routing", "selection"):
        return import_module(f"l2o_core.{name}")
    raise AttributeError(f"module 'l2o_core' has no attribute {name!r}")
