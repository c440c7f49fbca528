"""Vehicle routing and the travelling salesman: ELG, ELG+ and their controls."""

from l2o_core.routing.instance import Instance
from l2o_core.routing.reader import read
from l2o_core.routing.solution import Solution
from l2o_core.routing.solvers import solve

__all__ = ["Instance", "Solution", "read", "solve"]
