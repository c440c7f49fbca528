import json
import shutil
from dataclasses import replace

import pandas as pd
import pytest

from l2o_core import sources
from l2o_core.errors import UserError
from l2o_core.files import exclusive, replacing
from l2o_core.madac.runs import moead_random_run
from l2o_core.paths import PACKAGE
from l2o_core.workbook.book import Book
from l2o_core.workbook.cells import Cell, Outcome
from l2o_core.workbook.claims import Claim
from l2o_core.workbook.parameters import Parameters
from l2o_core.workbook.statistics import Estimate
from l2o_core.workbook.tables import Table, by_kind, comparison, summarise

FAILING_SEEDS = set()


def toy(problem, seed, offset):
    if seed in FAILING_SEEDS:
        raise RuntimeError("broken off")
    return Outcome({"cost": len(problem) + offset + seed / 3}, {"curve": [seed, offset]})


def grid(method="A", offset=0, function=toy):
    return [Cell(problem, method, seed, function, {"offset": offset}) for problem in ("p", "qq") for seed in range(4)]


@pytest.fixture
def run(tmp_path):
    """Runs a grid through a whole book, and returns the book's runs and where its cells came from."""

    def run(cells, out="out", **options):
        book = Book("01_toy", Parameters(out=str(tmp_path / out), **{"jobs": 1, **options}), tmp_path / "results")
        runs = book.run(cells)
        book.judge([Claim("a | b", "x", "<", 1, lambda: Estimate(0.5, 0.4, 0.6))])
        book.finish()
        counts = json.loads((book.out / "01_toy/manifest.json").read_text())["cells"]
        return runs, (counts["reused"], counts["resumed"], counts["computed"])

    return run


def test_an_example_is_reused_only_for_the_same_settings_and_only_if_whole(tmp_path):
    calls = []

    def line(slope):
        calls.append(slope)
        return {"y": [slope, 2 * slope]}

    def drawn(slope, out="out", **options):
        book = Book("01_toy", Parameters(out=str(tmp_path / out), **options), tmp_path / "results")
        found = book.example("line", line, slope=slope)["y"]
        book.finish()
        return found

    assert [drawn(1, "results"), drawn(1, reuse=True), drawn(3, reuse=True)] == [[1, 2], [1, 2], [3, 6]]
    drawn(1, reuse=False)
    assert calls == [1, 3, 1]
    (tmp_path / "results/01_toy/line.json").write_text("{}")
    with pytest.raises(UserError, match="does not match its manifest"):
        drawn(1, reuse=True)


def test_reused_cells_keep_the_name_of_the_cpu_that_computed_them(run, tmp_path, monkeypatch):
    for cpu, cells, out, named in (
        ("old", grid(), "results", "old"),
        ("new", grid(), "results", "old"),
        ("new", grid() + grid("B", 1), "out", "new or old"),
    ):
        for module in ("book", "manifest"):
            monkeypatch.setattr(f"l2o_core.workbook.{module}.cpu_name", lambda cpu=cpu: cpu)
        run(cells, out, reuse=True)
        assert f"on {named}." in (tmp_path / out / "README.md").read_text()


def test_a_broken_off_run_resumes(run):
    FAILING_SEEDS.add(3)
    with pytest.raises(RuntimeError):
        run(grid())
    FAILING_SEEDS.clear()
    runs, counts = run(grid())
    assert counts == (0, 3, 5)
    assert runs.values("A", "cost")[1].tolist() == [2, 2.333333, 2.666667, 3]


def test_only_the_same_computation_matches(run):
    run(grid())
    assert run(grid(method="renamed"))[1] == (0, 8, 0)
    assert run(grid(offset=1))[1] == (0, 0, 8)
    assert run(grid(), fresh=True)[1] == (0, 0, 8)


def test_an_edited_function_is_recomputed_but_committed_results_survive(run):
    def toy(problem, seed, offset):
        return Outcome({"cost": 7})

    run(grid(), out="results")
    assert run(grid(function=toy), out="results", reuse=False)[1] == (0, 0, 8)
    assert run(grid())[1] == (8, 0, 0)


def test_the_source_digest_follows_imports(tmp_path, monkeypatch):
    shutil.copytree(PACKAGE, tmp_path / "l2o_core", ignore=shutil.ignore_patterns("__pycache__", "weights"))
    monkeypatch.setattr(sources, "_ROOT", tmp_path)
    digests = [sources.source_digest.__wrapped__(moead_random_run)]
    for edited in ("figures.py", "operators.py"):
        with (tmp_path / "l2o_core/madac" / edited).open("a") as file:
            file.write("# edited\n")
        digests.append(sources.source_digest.__wrapped__(moead_random_run))
    assert digests[0] == digests[1] != digests[2]


def test_reused_runs_equal_the_computed_and_a_new_column_costs_only_itself(run):
    computed, _ = run(grid(), out="results")
    reused, counts = run(grid() + grid("B", offset=1))
    assert counts == (8, 0, 8)
    pd.testing.assert_frame_equal(reused.frame[:8], computed.frame, check_exact=True)
    assert reused.curves("qq", "A", "curve").tolist() == [[0, 0], [1, 0], [2, 0], [3, 0]]


def test_altered_results_are_refused(run, tmp_path):
    run(grid(), out="results")
    stored = tmp_path / "results/01_toy/runs.csv"
    stored.write_text(stored.read_text().replace("1.333333", "0.333333"))
    with pytest.raises(UserError, match="does not match its manifest"):
        run(grid())


def test_workers_give_the_serial_values(run):
    cells = [Cell("WFG4_3", "random", seed, moead_random_run, {"horizon": 10}) for seed in range(6)]
    serial = run(cells)[0].values("random", "igd").tolist()
    assert run(cells, fresh=True, jobs=2)[0].values("random", "igd").tolist() == serial


def test_the_scorecard_has_the_verdict_except_at_smoke(run, tmp_path):
    run(grid())
    assert r"| a \| b | x &lt; 1 |  | 0.5 | 0.4 to 0.6 | **reproduced** |" in (tmp_path / "out/README.md").read_text()
    run(grid(), profile="smoke")
    assert "| not tested: the smoke profile" in (tmp_path / "out/README.md").read_text()


def test_a_rerun_drops_its_own_stale_files_and_no_others(run, tmp_path):
    book = Book("01_toy", Parameters(out=str(tmp_path / "out"), jobs=1, reuse=False))
    book.run(grid())
    book.judge([Claim("", "x", "<", 1, lambda: Estimate(0, 0, 0))])
    book.table("old", Table.of(pd.DataFrame({"a": [1], "b": [2]})))
    book.finish()
    (tmp_path / "out/01_toy/notes.txt").write_text("mine")
    run(grid())
    left = {path.name for path in (tmp_path / "out/01_toy").iterdir()}
    assert left == {"notes.txt", "runs.csv", "curves.json.xz", "claims.csv", "manifest.json"}


def test_a_damaged_store_is_named(run, tmp_path):
    run(grid())
    (tmp_path / "out/cells.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(UserError, match=r"cells\.sqlite.*Delete it"):
        run(grid())


def test_a_second_writer_is_refused_and_loses_no_cell(run, tmp_path, monkeypatch):
    monkeypatch.setattr("l2o_core.workbook.book._PATIENCE", 0.1)
    with exclusive(tmp_path / "out/.lock"), pytest.raises(UserError, match="Another run"):
        run(grid())
    assert run(grid())[1] == (0, 8, 0)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def fill_the_disk(path):
        with replacing(path) as scratch:
            scratch.write_text("half")
            raise OSError(28, "No space left on device")

    (tmp_path / "table.csv").write_text("old")
    with pytest.raises(UserError, match="No space left"):
        fill_the_disk(tmp_path / "table.csv")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("table.csv", "old")]


def test_a_comparison_shows_means_marks_and_counts_and_escapes_names(run):
    name = "my_method & <b>100%"
    runs, _ = run(grid() + grid(name, offset=5))
    summary = summarise(runs, "cost", {name: "control", "A": "reproduced"}, "A")
    table = comparison(summary, {"qq": "train", "p": "test"})
    assert table.shown.columns.tolist() == [("reproduced", "A"), ("control", name)]
    assert table.shown.loc["qq"].tolist() == ["2.500 (4.3e-01)", "7.500 (4.3e-01) −"]
    assert table.shown.iloc[1].tolist() == ["", "0/1/0"]
    assert r"my\_method \& $<$b$>$100\%" in table.latex()
    assert r"\bfseries 2.500 (4.3e-01) & 7.500 (4.3e-01) $-$" in table.latex()
    assert "<b>" not in table._repr_html_()


def test_grouped_rows_need_no_package_but_booktabs():
    latex = by_kind(pd.DataFrame({"kind": "control", "gap": [1.0, 2.0]}, ["a", "b"]), ".1f").latex()
    assert "control & a & 1.0 \\\\\n & b & 2.0" in latex


def test_different_seeds_share_no_run():
    first = Parameters(runs=1000)
    assert not set(first.seeds(30)) & set(replace(first, seed=1).seeds(30))
