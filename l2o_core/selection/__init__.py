"""Neural solver selection (Gao et al., ICML 2025): choosing a routing solver for each instance."""

from l2o_core.selection.selector import Selector

__all__ = ["Selector"]
