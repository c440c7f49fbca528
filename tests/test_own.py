"""A user's own methods as columns."""

import importlib
import itertools
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from l2o_core.errors import UserError
from l2o_core.madac import models
from l2o_core.madac.own import ARENA as MADAC
from l2o_core.madac.policies import QPolicy
from l2o_core.qmamba.episode import random_actions
from l2o_core.qmamba.own import ARENA as QMAMBA
from l2o_core.ribbo.own import ARENA as RIBBO
from l2o_core.routing import solve
from l2o_core.routing.own import ARENA as ELG
from l2o_core.selection.own import ARENA as SELECTION
from l2o_core.workbook.book import Book
from l2o_core.workbook.own import Own
from l2o_core.workbook.parameters import Parameters


@pytest.fixture
def book(tmp_path):
    return Book("mine", Parameters("smoke", reuse=False, out=str(tmp_path), jobs=1))


def means(table):
    return table.data.pivot(index="problem", columns="method", values="mean")


def computed(capsys):
    return int(capsys.readouterr().out.split(" computed")[0].split()[-1])


def static(action):
    return lambda episode: action


def centre(f, dimension, budget, rng):
    f(np.zeros(dimension))


@pytest.mark.parametrize(
    ("arena", "twin", "method"),
    [
        (MADAC, "MA-DAC", QPolicy(models.shipped("madac-3"))),
        (RIBBO, "Box centre", centre),
        (QMAMBA, "Random", random_actions),
        (ELG, "Savings", lambda instance, rng: solve(instance, "savings")),
        (SELECTION, "LEHD", lambda nodes, pool: "LEHD"),
    ],
    ids=["madac", "ribbo", "qmamba", "elg", "selection"],
)
def test_one_of_our_methods_written_as_a_users_scores_the_same(arena, twin, method, book):
    found = means(arena.compare(book, {"mine": method}, "DTLZ2_3" * (arena is MADAC), twin))
    np.testing.assert_allclose(found["mine"], found[twin], rtol=1e-6)
    assert (found["mine"] > 0).all()


def test_only_an_edited_method_is_computed_and_it_replaces_its_rows(book, capsys):
    counts = []
    for action in ((0, 1, 1, 1), (0, 1, 1, 1), (1, 1, 0, 1)):
        table = MADAC.compare(book, {"my_method & 100%": static(action)}, "DTLZ2_3")
        counts.append(computed(capsys))
    assert counts == [6, 0, 2]
    book.finish()
    runs = pd.read_csv(book.out / "mine/runs.csv").query("method == 'my_method & 100%' and metric == 'igd'")
    assert (len(runs), runs["value"].mean()) == (2, pytest.approx(means(table).iloc[0]["my_method & 100%"]))
    assert r"my\_method \& 100\%" in (book.out / "mine/madac.tex").read_text()
    assert json.loads((book.out / "mine/manifest.json").read_text())["cells"]["computed"] == 2


def test_a_method_that_fails_on_one_problem_loses_no_other_run(book, capsys):
    def fragile(episode):
        return (0, 1, 1, 1) if episode.problem.n_obj == 3 else sys.exit("five")

    for expected in (12, 2):
        table = MADAC.compare(book, {"fragile": fragile})
        assert computed(capsys) == expected
    assert table.shown.loc["WFG9_5", ("yours", "fragile")] == "failed"
    assert means(table).notna().sum().to_dict() == {"MA-DAC": 2, "MOEA/D": 2, "fragile": 1}
    book.finish()
    assert 'fragile,2,"WFG9_5, seed 0",SystemExit: five' in (book.out / "mine/madac_failures.csv").read_text()


@pytest.mark.parametrize(
    ("arena", "method", "message"),
    [
        (MADAC, lambda episode: episode.step((0, 0, 0, 0)), "overspent"),
        (MADAC, static((2, 0, 0, 0)), "An action is four indices"),
        (RIBBO, lambda f, n, budget, rng: [f([0] * n) for _ in itertools.count()], "overspent"),
        (RIBBO, lambda f, n, budget, rng: f([np.nan] * n), "infeasible"),
        (RIBBO, lambda f, n, budget, rng: [0] * n, "never called f"),
        (QMAMBA, lambda episode: episode.step((0, 0, 0)), "overspent"),
        (ELG, lambda instance, rng: [range(1, instance.size + 1)], "above the capacity"),
        (ELG, lambda instance, rng: instance.demand.fill(0) or [range(1, instance.size + 1)], "above the capacity"),
        (ELG, lambda instance, rng: [[1]], "visited 0 times"),
        (ELG, lambda instance, rng: None, "list of routes"),
        (SELECTION, lambda nodes, pool: pool, "overspent"),
        (SELECTION, lambda nodes, pool: "mine", "Unknown solver"),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_a_broken_rule_is_reported(arena, method, message, book, capsys):
    found = means(arena.compare(book, {"mine": method}))
    assert message in capsys.readouterr().out
    assert found["mine"].isna().all()
    assert found[arena.reference].notna().all()


def test_state_and_global_randomness_do_not_leak_between_runs(tmp_path):
    calls = []

    def careless(episode):
        calls.append(0)
        return 0, np.random.randint(4), len(calls) % 7 % 4, 0  # noqa: NPY002

    books = (Book("mine", Parameters("smoke", reuse=False, out=str(tmp_path / str(n)), jobs=n)) for n in (1, 2))
    serial, parallel = (means(MADAC.compare(book, {"mine": careless}, "DTLZ2_3")) for book in books)
    pd.testing.assert_frame_equal(serial, parallel)


@pytest.mark.parametrize("name", ["=1+1", " @a", "", "two\nlines", "MOEA/D", 3])
def test_a_bad_name_is_refused(name, book):
    with pytest.raises(UserError, match="name"):
        MADAC.compare(book, {name: static((0, 0, 0, 0))})


def test_the_digest_follows_a_users_module(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    copies = []
    for head, factor in (("", 2), ("# moved down\n", 2), ("", 3)):
        (tmp_path / "hers.py").write_text(f"{head}K = {factor}\ndef helper(): return K\ndef method(): return helper()")
        sys.modules.pop("hers", None)
        copies.append(Own(importlib.import_module("hers").method))
    del sys.modules["hers"]
    assert copies[0].digest == copies[1].digest != copies[2].digest
    assert [own.copy()() for own in copies] == [2, 2, 3]


def test_a_class_has_the_same_digest_in_every_process():
    code = "from l2o_core.workbook.own import Own\nclass A:\n  def f(self): return {}\nprint(Own(A()).digest)"
    first, again, edited = (subprocess.check_output([sys.executable, "-c", code.format(n)]) for n in (1, 1, 2))
    assert first == again != edited
