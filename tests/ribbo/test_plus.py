import numpy as np
import pytest
from scipy import optimize

from l2o_core.problems import coco
from l2o_core.problems.task import Job, Task
from l2o_core.ribbo import tables
from l2o_core.ribbo.columns import PYCMA
from l2o_core.ribbo.lockstep import drive
from l2o_core.ribbo.plus import families
from l2o_core.ribbo.plus.experience import advantages
from l2o_core.ribbo.plus.policy import teacher
from l2o_core.ribbo.plus.recipe import PlusRecipe
from l2o_core.ribbo.plus.search import FEATURES
from l2o_core.ribbo.plus.surrogates import MODELS, trusted_steps
from l2o_core.ribbo.runs import coco_run
from l2o_core.workbook.cells import Cell, Outcome, Runs


@pytest.mark.parametrize(
    ("model", "curvature"), [("round local", np.eye(3)), ("sharp", np.array([[3, 1, 0], [1, 2, -0.5], [0, -0.5, 1]]))]
)
def test_a_model_recovers_a_quadratic_of_its_own_kind(model, curvature):
    search = teacher(Job(1, 3, 26, np.random.default_rng(0)))
    drive(search, [Task(lambda x: 9 + np.einsum("ni,ij,nj->n", x - 0.4, curvature, x - 0.4) / 2, 3)], 25)
    fits, index = search.fits, MODELS.index(model)
    assert fits.unit * fits.curvature[0, index] == pytest.approx(curvature, abs=0.1)
    assert fits.unit * fits.slope[0, index] == pytest.approx(curvature @ (search.best[0] - 0.4), abs=0.01)
    assert search.features().shape == (1, FEATURES)


@pytest.mark.parametrize("seed", range(6))
def test_the_trusted_step_is_scipys_constrained_minimum(seed):
    rng = np.random.default_rng(seed)
    slope, curvature, radius = rng.normal(size=4), rng.normal(2, 2, 4), 0.3 * 2**seed

    def value(step):
        return slope @ step + curvature @ step**2 / 2

    ball = optimize.NonlinearConstraint(np.linalg.norm, 0, radius)
    theirs = optimize.minimize(value, -0.01 * slope, constraints=ball)
    (ours,) = trusted_steps(slope[None], curvature[None], np.array([radius]))
    assert np.linalg.norm(ours) <= radius
    assert value(ours) == pytest.approx(theirs.fun, rel=0.02)


def test_training_never_draws_a_held_out_function_and_each_task_is_least_at_its_minimiser(monkeypatch):
    rng, numbers = np.random.default_rng(0), set()
    monkeypatch.setattr(families, "coco", lambda number, *rest: numbers.add(number) or coco.coco(number, *rest))
    for _ in range(300):
        drill = families.draw(int(rng.integers(2, 12)), rng, real=False)
        values = drill.task.function(np.vstack([drill.minimiser, rng.uniform(-1, 1, (5, drill.task.dimension))]))
        assert -1e-6 <= values[0] <= values[1:].min() + 3 * drill.floor + 1e-6
    assert numbers == set(range(1, 25)) - {7, 9, 12, 16, 17, 18, 21, 23}


def test_advantages_by_hand():
    recipe, reward = PlusRecipe(group=2, discount=1, trace=1), np.array([[1.0, 0], [2, 0], [0, 1]])
    advantage, target = advantages(recipe, reward, np.full((3, 2), 0.5))
    assert target.tolist() == [[3, 1], [2, 1], [0, 1]]
    assert np.sign(advantage).tolist() == [[1, -1], [1, -1], [-1, 1]]


def test_wins_ranks_and_the_share_to_match_by_hand():
    curves = {"RIBBO+": [[9, 4, 2, 1], [9, 8, 7, 6]], PYCMA: [[9, 9, 5, 4], [9, 6, 5, 5]]}
    cells = [Cell("f7_10", name, seed, coco_run, {"optimizer": name}) for name in curves for seed in (0, 1)]
    own = [curves[cell.method][cell.seed] for cell in cells]
    runs = Runs(cells, {c.key: Outcome({"error": e[-1]}, {"error": e}) for c, e in zip(cells, own, strict=True)})
    assert tables.wins(runs, "RIBBO+", PYCMA).tolist() == [[100, 0]]
    assert tables.ranks(runs)["RIBBO+"].tolist() == [[1, 2]]
    assert tables.shares_to_match(runs, "RIBBO+").tolist() == [[0.5, np.inf]]
