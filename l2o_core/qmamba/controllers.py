"""From a checkpoint to what plays it. Only the baselines load torch."""

from functools import partial

import numpy as np

from l2o_core.nn.checkpoints import Checkpoint
from l2o_core.qmamba.episode import Policy
from l2o_core.qmamba.lockstep import Controller, each
from l2o_core.qmamba.plus.policy import PlusPolicy
from l2o_core.qmamba.policy import QMambaPolicy


def policy(checkpoint: Checkpoint) -> Policy:
    """For one episode."""
    match checkpoint.config["family"]:
        case "qmamba":
            return QMambaPolicy(checkpoint)
        case "plus":
            return PlusPolicy(checkpoint)
        case "fixed":
            return lambda episode: np.array(checkpoint.config["bins"])
    control = controller(checkpoint)
    return lambda episode: np.asarray(control([episode])[0])


def controller(checkpoint: Checkpoint) -> Controller:
    """For one batch of episodes."""
    if checkpoint.config["family"] == "online":
        from l2o_core.qmamba.online import Sampler

        return Sampler.of(checkpoint)
    if checkpoint.config["family"] == "windowed":
        from l2o_core.qmamba.windowed import WindowedController

        return WindowedController(checkpoint)
    return each(partial(policy, checkpoint))
