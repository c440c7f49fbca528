"""Your own policy in MA-DAC's main table: `policy(episode)` returns the four agents' actions for a generation."""

from l2o_core.errors import UserError
from l2o_core.madac import rq1, runs
from l2o_core.madac.models import CATALOGUE
from l2o_core.workbook.arena import Arena
from l2o_core.workbook.cells import Outcome
from l2o_core.workbook.own import Own, reported


@reported
def own_policy_run(problem: str, seed: int, method: Own, horizon: int) -> Outcome:
    policy, episode = method.copy(), runs.start(problem, seed, horizon, adaptation=True)
    while not episode.done:
        spent, action = episode.moead.evaluations, policy(episode)
        if episode.moead.evaluations != spent:
            raise UserError("The policy overspent: it ran a generation itself. It may only return an action.")
        episode.step(action)
    return Outcome({"igd": episode.best_igd, "igd_last": episode.igds[-1]})


ARENA = Arena(
    "madac",
    rq1.Rq1Parameters,
    CATALOGUE,
    reference=rq1.REFERENCE,
    rivals=("MOEA/D",),
    kind=lambda method: rq1.COLUMNS[method].kind,
    function=own_policy_run,
    shared=("horizon",),
    metric="igd",
)
