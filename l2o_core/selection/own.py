"""Your own selector in the table for generated instances: `selector(nodes, pool)` returns one of the pool's names."""

import numpy as np

from l2o_core.errors import UserError, require_known
from l2o_core.selection.experiments import BEST, SyntheticParameters, kind
from l2o_core.selection.models import CATALOGUE, SEEDS
from l2o_core.selection.runs import BLOCKS, scored
from l2o_core.selection.splits import POOLS, Split
from l2o_core.workbook.arena import Arena
from l2o_core.workbook.cells import Outcome
from l2o_core.workbook.own import Own, reported


@reported
def own_selector_run(problem: str, seed: int, method: Own, split: Split) -> Outcome:
    selector, pool = method.copy(), POOLS[split.kind]
    ran = np.zeros((len(split.instances), len(pool)), bool)
    for row, nodes in enumerate(split.instances):
        choice = selector(nodes.copy(), pool)
        if isinstance(choice, list | tuple | set):
            raise UserError(f"The selector overspent: it may name one solver, not {choice!r}.")
        require_known("solver", choice, pool)
        ran[row, pool.index(choice)] = True
    return scored(split, ran)


ARENA = Arena(
    "selection",
    SyntheticParameters,
    CATALOGUE,
    reference="ranking",
    rivals=(BEST,),
    kind=kind,
    function=own_selector_run,
    shared=("split",),
    metric="gap_percent",
    labels={"strategy": "greedy"},
    most_runs=len(SEEDS),
    row=str,
    values=lambda outcome: outcome.curves.get("blocks", [np.nan] * BLOCKS),
)
