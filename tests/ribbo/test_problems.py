import numpy as np
import pytest
from scipy import interpolate

from l2o_core.errors import UserError
from l2o_core.problems import bbob, hpo, rover
from l2o_core.problems.coco import HELD_OUT, SEEN, coco


@pytest.mark.parametrize(("function", "expected"), list(enumerate([283.3165, 1088.4892, 2698.5, 8.0210, 234.1667])))
def test_values_agree_with_the_authors_functions(function, expected):
    task, _ = bbob.bbob(bbob.FUNCTIONS[function], 0, False)
    assert task.function(np.arange(-2, 3, 0.5)[None] / 5) == pytest.approx([expected], abs=5e-5)


@pytest.mark.parametrize("name", bbob.FUNCTIONS)
@pytest.mark.parametrize("shifted", [False, True])
def test_each_task_is_zero_at_its_minimiser_and_higher_around_it(name, shifted):
    task, minimiser = bbob.bbob(name, 3, shifted)
    assert task.function(minimiser[None]) == pytest.approx([0], abs=1e-9)
    assert (task.function(minimiser + np.random.default_rng(0).normal(0, 0.01, (20, 10))) > 1e-4).all()
    assert (np.linalg.norm(minimiser) > 0.9) == shifted


def spline_reward(v, centres):
    """With SciPy's smoothing spline, as the original."""
    spline, _ = interpolate.splprep((1.2 * v.reshape(30, 2) - 0.1).T, k=3)
    path = np.transpose(interpolate.splev(np.linspace(0, 1, 1000), spline))
    blocked = (abs(path[:, None] - centres).max(axis=2) < 0.025).any(axis=1) | ((path < 0) | (path >= 1)).any(axis=1)
    length = np.r_[0, np.linalg.norm(np.diff(path, axis=0), axis=1).cumsum()]
    return 5 - np.trapezoid(0.05 + 20 * blocked, length) - 10 * abs(path[[0, -1]] - [[0.05], [0.95]]).sum()


def test_the_rover_agrees_with_scipys_spline():
    obstacles = rover.seeded_obstacles()
    assert len(obstacles) == 113
    for v in np.random.default_rng(0).random((20, 60)):
        assert rover.reward(*rover.field(obstacles), v) == pytest.approx(spline_reward(v, np.array(obstacles)))


def test_the_original_field_gives_the_original_value(benchmark_folder):
    if not (file := benchmark_folder / "rover/obstacles.csv").exists():
        pytest.skip("needs the original obstacles, which are not among the downloads")
    straight = np.linspace(0.125, 0.875, 30).repeat(2)
    assert rover.reward(*rover.field(rover.read_obstacles(file)), straight) == pytest.approx(-2.504187)


@pytest.mark.parametrize("text", ["x,y\n0.2,0.4\n", "\ufeffY, X\r\n0.4, 0.2\r\n,\r\n"])
def test_obstacles_are_read_by_their_columns_names(text, tmp_path):
    (tmp_path / "a.csv").write_text(text, "utf-8")
    assert rover.read_obstacles(tmp_path / "a.csv") == ((0.2, 0.4),)


@pytest.mark.parametrize(
    "text", ["", "0.2,0.4\n", "x,y\n", "x,y\n20,40\n", "x,y\n0.2,\n", "x,y\n0,2,0,4\n", "x,y\n0,1,0,1\n"]
)
def test_faulty_obstacles_are_refused(text, tmp_path):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(UserError, match="with the header x,y"):
        rover.read_obstacles(tmp_path / "a.csv")


def test_a_surrogate_predicts_as_scikit_learn():
    points = np.random.default_rng(0).uniform(-1, 1, (200, 6))
    expected = hpo.forest(*hpo.tables("DeepAR", False)[2]).predict(points)
    assert hpo.surrogate("DeepAR", 2, False).function(points) == pytest.approx(expected)


def test_the_hpo_splits_share_no_data_set(benchmark_folder):
    parts = [hpo.split("DeepAR", part, True) for part in ("training", "validation", "test")]
    assert [len(part) for part in parts] == [7, 1, 3]
    assert len({id(task) for part in parts for task in part}) == 11


def test_coco_tasks_are_zero_at_their_minimiser():
    assert sorted(SEEN + HELD_OUT) == list(range(1, 25))
    for number in SEEN:
        task, minimiser = coco(number, 101, 5)
        assert task.function(minimiser[None]) == pytest.approx([0], abs=1e-6)
