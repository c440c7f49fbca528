"""What trained models cost."""

from collections.abc import Mapping, Sequence

import pandas as pd

from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.workbook.tables import Table


def training_table(models: Mapping[str, Checkpoint], counts: Sequence[str]) -> Table:
    """Each model's size, and the `counts` and the cost that its file records."""
    rows = [
        (
            name,
            sum(t.size for t in model.tensors.values()),
            *(str(model.origin.get(count, "")) for count in counts),
            model.origin["cpu_minutes"],
        )
        for name, model in models.items()
    ]
    return Table.of(pd.DataFrame(rows, columns=["model", "parameters", *counts, "CPU-minutes"]), ".1f")
