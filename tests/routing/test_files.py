"""Users' files in, and solutions out."""

import csv
import re
from pathlib import Path

import numpy as np
import pytest
import vrplib
from PIL import Image

from l2o_core.errors import UserError
from l2o_core.routing import Instance, Solution, benchmarks, read, solve

INPUTS = Path(__file__).with_name("inputs")
CLEAN = (INPUTS / "clean.vrp").read_text()
EXPECTED = {row["file"]: row["expected"] for row in csv.DictReader((INPUTS / "expected.csv").read_text().splitlines())}
REFUSALS = {
    "over-capacity.vrp": r"Node 6 has demand \d+, above the capacity 10",
    "wrong-dimension.vrp": "DIMENSION is 9, but NODE_COORD_SECTION has 8 rows",
    "duplicate-id.vrp": "id 2 appears twice",
    "not-a-number.vrp": "(?i)node 4",
    "two-depots.vrp": "only one depot is supported",
    "time-windows.vrp": "time windows",
    "route-limit.vrp": "DISTANCE",
    "solomon.vrp": "Solomon format",
    "cut-short.vrp": "DEMAND_SECTION is missing",
}
SQUARE = "TYPE: TSP\nDIMENSION: 4\nEDGE_WEIGHT_TYPE: EUC_2D\nNODE_COORD_SECTION\n7 0 0\n3 4 3\n5 4 0\n9 0 3\n"


@pytest.mark.parametrize("name", EXPECTED)
def test_each_file_gets_its_expected_result(name):
    expected = EXPECTED[name]
    if expected.startswith("refused"):
        with pytest.raises(UserError, match=REFUSALS[name]):
            solve(INPUTS / name)
    elif expected.startswith("cost"):
        assert {solve(INPUTS / name, solver).cost for solver in ("elg+", "elg", "pomo", "savings")} == {
            int(expected[5:])
        }
    else:
        assert solve(INPUTS / name).text() == solve(INPUTS / "clean.vrp").text()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("CAPACITY : 10", "CAPACITY : 10\nVEHICLES : 2", "a limit on the fleet"),
        ("CAPACITY : 10", "CAPACITY : 10\nCAPACITY : 20", "CAPACITY appears again"),
        ("CAPACITY : 10", "CAPACITY : 0", "The capacity is 0"),
        ("CAPACITY : 10", "CAPACITY : nan", "The capacity is nan"),
        ("EOF", "BACKHAUL_SECTION\n2 -1", "BACKHAUL_SECTION on line 27 is not supported"),
        ("EUC_2D", "MAN_2D", "EDGE_WEIGHT_TYPE MAN_2D is not supported"),
        ("TYPE : CVRP", "TYPE : OVRP", "TYPE OVRP is not supported"),
        ("TYPE : CVRP", "TYPE : TSP", "TYPE is TSP, yet"),
        ("DIMENSION : 8", "DIMENSION : 2000000", "the limit is 100,001"),
        ("2 12 80", "2 12,5 80", "x of node 2 is '12,5'"),
        ("2 12 80", "2 12 80 3", "Give `id x y`"),
        ("2 12 80", "2 inf 80", "Node 2 is at"),
        ("\n2 4\n", "\n2 -4\n", "Node 2 has demand -4"),
        ("\n1 0\n", "\n1 2\n", "The depot, node 1, has demand 2"),
        ("\n1\n-1", "\n12\n-1", "node 12 has a demand or is the depot"),
    ],
)
def test_a_faulty_file_is_refused_by_its_cause(old, new, message, tmp_path):
    (tmp_path / "a.vrp").write_text(CLEAN.replace(old, new))
    with pytest.raises(UserError, match=re.escape(message)):
        read(tmp_path / "a.vrp")


def test_decimal_demands_add_exactly():
    instance = Instance([(0, 0), (10, 0), (11, 0)], [0, 0.1, 0.2], 0.3)
    assert solve(instance).cost == 22  # in floating point, 0.1 + 0.2 is above 0.3


def test_vrplib_reads_the_solution_and_finds_its_cost(l2o, capsys, tmp_path):
    assert l2o("solve", INPUTS / "clean.vrp", "--out", "a.sol", "--plot", "a.png") == 0
    theirs, solution = vrplib.read_instance(INPUTS / "clean.vrp"), vrplib.read_solution("a.sol")
    cost = sum(theirs["edge_weight"].round()[[0, *route], [*route, 0]].sum() for route in solution["routes"])
    assert sorted(node for route in solution["routes"] for node in route) == list(range(1, 8))
    assert capsys.readouterr().out == f"Cost {cost:.0f}\n" == f"Cost {solution['cost']}\n"
    assert Image.open(tmp_path / "a.png").width == 800


def test_a_tour_names_the_files_own_ids(l2o, tmp_path):
    (tmp_path / "a.tsp").write_text("NAME: $\\bad{$\n" + SQUARE)
    assert l2o("solve", "a.tsp", "--out", "a.tour", "--plot", "a.png") == 0
    head, tour = (tmp_path / "a.tour").read_text().split("TOUR_SECTION")
    assert "Cost 14\nTYPE : TOUR\nDIMENSION : 4" in head
    assert " ".join(tour.split()) in ("3 5 7 9 -1 EOF", "3 9 7 5 -1 EOF")


def test_polishing_is_reported_apart(l2o, capsys):
    assert l2o("solve", INPUTS / "clean.vrp", "--solver", "two-opt", "--polish", "0.05") == 0
    built, polished, *_, last = capsys.readouterr().out.splitlines()
    assert built == f"Constructed by two-opt: {solve(INPUTS / 'clean.vrp', 'two-opt').cost:g}"
    assert polished.split()[-1] == last.split()[-1] < built.split()[-1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("b.vrp", "Cannot read b.vrp: No such file"),
        ("a.vrp --solver lkh", "Unknown solver 'lkh'"),
        ("a.vrp --out a.vrp", "would be overwritten"),
        ("a.vrp --out a.vrp/a.sol", "Cannot write a file"),
        ("a.vrp --plot a.pdf", "ends in .png"),
        ("a.vrp --polish -1", "polish must be"),
        ("a.vrp --solver elg --weights a.vrp", "not one of the ELG authors' checkpoints"),
    ],
)
def test_a_bad_command_changes_nothing(arguments, message, l2o, tmp_path):
    (tmp_path / "a.vrp").write_text(CLEAN)
    assert message in l2o("solve", *arguments.split())
    assert [path.read_text() for path in tmp_path.iterdir()] == [CLEAN]


@pytest.mark.parametrize(
    ("routes", "message"),
    [
        ([[1, 2], [3, 4], [5, 6]], "Node 8 is visited 0 times"),
        ([[1, 2], [3, 4], [5, 6], [7, 1]], "Node 2 is visited 2 times"),
        ([[1, 2, 3], [4], [5, 6], [7]], "Route 1 carries 12"),
        ([[0, 1, 2], [3, 4], [5, 6], [7]], "holds row 0"),
    ],
)
def test_the_checker_refuses_wrong_solutions(routes, message):
    with pytest.raises(UserError, match=message):
        Solution(read(INPUTS / "clean.vrp"), routes)


@pytest.mark.parametrize(("name", "length"), [("pcb442", 221_440), ("gr666", 423_710), ("att532", 309_636)])
def test_the_tours_in_file_order_have_the_lengths_in_tsplibs_manual(name, length, benchmark_folder):
    file = benchmark_folder / f"tsplib/{name}.tsp"
    if not file.exists():
        pytest.skip(f"needs {file.name}, which is not among the downloads")
    instance = read(file)
    assert Solution(instance, [list(range(instance.size))]).cost == length


@pytest.mark.parametrize(("rule", "cost"), [("EXACT_2D", 20.5), ("EUC_2D", 20), ("CEIL_2D", 22), ("ATT", 8)])
def test_distance_rules_by_hand(rule, cost):
    assert Solution(Instance([(0, 0), (2.25, 10)], rule=rule), [[0, 1]]).cost == cost


def test_every_tsplib_file_is_read_or_refused_by_name(benchmark_folder):
    for file in benchmark_folder.glob("tsplib/*.tsp"):
        if "EXPLICIT" in file.read_text():
            with pytest.raises(UserError, match="EXPLICIT is not supported"):
                read(file)
        else:
            assert read(file).size == benchmarks.size(file.stem)


def test_the_best_known_solutions_cost_what_their_files_say(benchmark_folder):
    for name in [*benchmarks.SET_X, *benchmarks.XXL]:
        theirs = vrplib.read_solution(benchmark_folder / benchmarks.files(name)[1])
        assert (
            Solution(benchmarks.instance(name), theirs["routes"]).cost == benchmarks.reference(name) == theirs["cost"]
        )
        assert benchmarks.instance(name).size == benchmarks.size(name)


def test_too_large_an_instance_is_refused_before_any_solving():
    instance = Instance(np.zeros((10_001, 2)))
    for options in ({"solver": "elg"}, {"polish": 1}):
        with pytest.raises(UserError, match="up to 10,000 nodes"):
            solve(instance, **options)
