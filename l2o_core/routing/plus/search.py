"""Choosing among the policy's completions. A join that has been fixed is never undone."""

import numpy as np
from threadpoolctl import threadpool_limits

from l2o_core.jit import Ints
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.routing.instance import Instance
from l2o_core.routing.plus.construct import ANY, Policy, construct
from l2o_core.routing.plus.fragments import after, start, walk
from l2o_core.routing.plus.policy import Weights
from l2o_core.stream import stream_from


def default_passes(size: int) -> int:
    """12 at 1,000 nodes; more where a pass is cheap."""
    return int(np.clip(12 * (1000 / size) ** 0.6, 8, 60))


def search(
    instance: Instance,
    rng: np.random.Generator,
    model: Checkpoint,
    passes: int = 0,
    look_ahead: bool = True,
    share: float = 0.1,
    noise: float = 0.1,
) -> Ints:
    """The visiting order of the best completion seen, for the work of about `passes` whole constructions.

    With `look_ahead` this is the rollout algorithm (Bertsekas et al., 1997): as the work is spent, more and more of
    the best completion's first joins are fixed, and later completions go on from those. Without, all start afresh.
    """
    state, rows = start(instance)
    policy, stream = Policy(Weights.of(model), model.config["slots"], share, 0.0), stream_from(rng)
    passes, spent = passes or default_passes(instance.size), 1.0
    with threadpool_limits(1):  # the products are too small to share
        best = construct(policy, state, 0, ANY, stream)
        least, policy = instance.score(*rows[best].T), policy._replace(noise=noise)
        while spent < passes:
            fixed = best[: int(len(best) * look_ahead * spent / passes)]
            joins = np.vstack([fixed, construct(policy, after(state, fixed), 0, ANY, stream)])
            spent += max(1 - len(fixed) / len(best), 0.05)
            if (score := instance.score(*rows[joins].T)) < least:
                best, least = joins, score
    return rows[walk(best, len(rows))]
