"""MA-DAC (Xue et al., NeurIPS 2022): four agents configure MOEA/D while it runs. `MADAC` is our version for pymoo."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from l2o_core.madac.plus.algorithm import MADAC

__all__ = ["MADAC"]


def __getattr__(name: str) -> Any:
    """pymoo is imported only by those who ask for the algorithm."""
    if name == "MADAC":
        from l2o_core.madac.plus.algorithm import MADAC

        return MADAC
    raise AttributeError(f"module 'l2o_core.madac' has no attribute {name!r}")
