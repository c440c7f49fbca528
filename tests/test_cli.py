import subprocess
import sys

import pytest

from l2o_core.workbook import driver


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("reproduce --profile fast", "Unknown profile 'fast'. Choose from: smoke, quick"),
        ("reproduce rbibo", "Unknown notebook 'rbibo'. Choose from: 00_start_here"),
        ("reproduce -p run 3", "Unknown parameter 'run'. Choose from:"),
        ("reproduce -p runs 2.5", "runs must be a whole number, not '2.5'"),
        ("reproduce -p runs -1", "runs must be from 0 to 1000"),
        ("reproduce -p retrain maybe", "retrain must be True or False"),
        ("reproduce -p problems DTLZ2_4", "Unknown problem 'DTLZ2_4'. Choose from: DTLZ2_3"),
        ("reproduce -p methods NSGA", "Unknown method 'NSGA'. Choose from: MOEA/D"),
        ("reproduce madac speed -p problems WFG5_3", "Unknown problem 'WFG5_3'"),
        ("reproduce set_x -p checkpoint ELG.pt", "ELG.pt is not one of the ELG authors' checkpoints"),
        ("reproduce xxl -p problems Ghent1 -p methods POMO", "None of these methods runs on these problems"),
        ("reproduce synthetic -p runs 6", "runs is at most 5"),
        ("reproduce own_problem -p file nowhere.vrp", "nowhere.vrp"),
        ("reproduce table1 -p algorithms Alg3", "Unknown algorithm 'Alg3'"),
        ("reproduce -p runs", "-p takes a name and a value"),
        ("reproduce --jobs -2", "jobs must be from 0"),
        ("train madac", "Unknown model 'madac'. Choose from: dqn-1-3"),
        ("train madac-3 --minutes 0", "--minutes must be above 0"),
        ("train madac-3 --device abacus", "Cannot train on 'abacus'"),
    ],
)
def test_bad_input_gets_one_message_before_any_work(arguments, message, l2o, tmp_path):
    assert message in l2o(*arguments.split())
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("out", "cause"), [("README.md", "it is a file"), ("README.md/x", "Not a directory"), (".", "overwrite its README")]
)
def test_a_bad_output_folder_is_refused(out, cause, l2o, tmp_path):
    (tmp_path / "README.md").write_text("mine")
    assert cause in l2o("reproduce", "--out", out)
    assert (tmp_path / "README.md").read_text() == "mine"


def test_list_names_the_notebooks(l2o, capsys):
    assert l2o("list") == 0
    numbers = " ".join(line[:2] for line in capsys.readouterr().out.splitlines())
    assert numbers == "00 10 11 12 13 14 15 16 20 21 22 23 30 31 32 33 40 41 42 43 44 50 51 52 53 80 81 90"


@pytest.mark.parametrize(("problem", "numbers"), [("DTLZ2_3", "10 11 12 13 14 00"), ("X-n101-k25", "30 33 44 00")])
def test_a_problem_alone_picks_the_notebooks_that_have_it(problem, numbers, tmp_path):
    planned = driver.plan(driver.find(()), {"out": str(tmp_path)}, {"problems": problem})
    assert " ".join(notebook.name[:2] for notebook in planned) == numbers


@pytest.mark.parametrize(
    ("module", "absent"),
    [
        ("l2o_core.cli", {"torch", "numba", "pandas"}),
        ("l2o_core.madac.rq1", {"torch"}),
        ("l2o_core.routing", {"torch", "numba", "pandas"}),
        ("l2o_core.routing.plus.search, l2o_core.routing.models", {"torch", "pandas"}),
    ],
)
def test_imports_stay_light(module, absent):
    loaded = subprocess.check_output([sys.executable, "-c", f"import sys, {module}; print(*sys.modules)"], text=True)
    assert not absent & set(loaded.split())
