"""Your own controller for Q-Mamba's Alg0: `controller(episode)` returns a bin for each action, every generation."""

from l2o_core.errors import UserError
from l2o_core.qmamba import runs
from l2o_core.qmamba.experiments import QMAMBA, RANDOM, AblationParameters, kind
from l2o_core.qmamba.models import CATALOGUE
from l2o_core.workbook.arena import Arena
from l2o_core.workbook.cells import Outcome
from l2o_core.workbook.own import Own, reported


@reported
def own_controller_run(problem: str, seed: int, method: Own, algorithm: str, variant: str, generations: int) -> Outcome:
    controller, episode = method.copy(), runs.start(problem, seed, algorithm, variant, generations)
    while not episode.done:
        generation, action = episode.t, controller(episode)
        if episode.t != generation:
            raise UserError("The controller overspent: it ran a generation itself. It may only return an action.")
        episode.step(action)
    return Outcome({"perf": episode.perf, "log_error": episode.log_error})


ARENA = Arena(
    "qmamba",
    AblationParameters,
    CATALOGUE,
    reference=QMAMBA,
    rivals=(RANDOM,),
    kind=kind,
    function=own_controller_run,
    shared=("algorithm", "variant", "generations"),
    metric="log_error",
)
