"""The paper's test protocol: greedy rollouts from many starts on the square's symmetries, and the best of them."""

import numpy as np
import torch

from l2o_core.jit import Ints
from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.routing.elg.network import Network
from l2o_core.routing.elg.rollout import roll_out
from l2o_core.routing.elg.view import Scaling, view_of
from l2o_core.routing.instance import Instance
from l2o_core.stream import stream_from


@torch.no_grad()
def best_rollout(
    instance: Instance,
    rng: np.random.Generator,
    model: Checkpoint,
    starts: int = 0,
    symmetries: int = 8,
    scaling: Scaling = "authors",
) -> Ints:
    """The visiting order. `starts` are drawn at random: by default 100, and fewer past 1,000 nodes."""
    starts = starts or min(100, max(2, 10**8 // instance.size**2))
    network, depots = Network.of(model), int(instance.kind == "cvrp")
    upright = view_of(instance, network.shape.local or network.shape.penalty, scaling)
    firsts, orders = depots + rng.permutation(instance.size)[:starts], []
    for symmetry in range(symmetries):
        view = upright.turned(symmetry)
        (decoder,) = network.decoders(network.encode(torch.from_numpy(view.inputs())[None]))
        tours, _ = roll_out(decoder, view, firsts, False, stream_from(rng))
        tours = tours[:, : np.flatnonzero(tours.any(axis=0))[-1] + 2]
        orders.append(tours[instance.score(tours, np.roll(tours, 1, axis=1)).argmin()].astype(np.int64))
    best = min(orders, key=lambda order: float(instance.score(order, np.roll(order, 1))))
    return np.asarray(np.r_[0, np.trim_zeros(best)] if depots else best)
