import numpy as np
import pytest

from l2o_core.errors import UserError
from l2o_core.routing import Instance, solve
from l2o_core.selection import Selector

SIZES = range(10, 70, 4)
HEADER, ROWS = "file,savings,two-opt", [f"{n}.tsp,{100 + n},140" for n in SIZES]


def cities(n):
    return Instance(np.random.default_rng(n).integers(1000, size=(n, 2)))


@pytest.fixture
def table(tmp_path):
    """Writes a table beside its instances. In `ROWS`, savings is the cheaper below 40 nodes."""
    for n in SIZES:
        rows = [f"{i} {x} {y}" for i, (x, y) in enumerate(cities(n).xy, 1)]
        lines = ["TYPE : TSP", f"DIMENSION : {n}", "EDGE_WEIGHT_TYPE : EUC_2D", "NODE_COORD_SECTION", *rows]
        (tmp_path / f"{n}.tsp").write_text("\n".join(lines))

    def write(*lines, start="", end="\n"):
        (tmp_path / "costs.csv").write_bytes((start + end.join(lines)).encode())
        return tmp_path / "costs.csv"

    return write


def test_a_selector_from_a_table_drives_the_command(table, l2o, tmp_path, capsys):
    selector = Selector.from_csv(table(HEADER, *ROWS))
    assert [selector.choose(cities(n)) for n in (12, 65, 5000)] == ["savings", "two-opt", "two-opt"]
    assert selector.regrets["selector"] < selector.regrets["savings"] / 2
    selector.save(tmp_path / "mine.safetensors")
    assert l2o("solve", "10.tsp", "--solver", "auto", "--weights", "mine.safetensors") == 0
    printed = capsys.readouterr()
    assert (printed.err, printed.out.splitlines()[-1]) == ("Chose savings.\n", solve("10.tsp", "savings").cost_line)
    assert solve(cities(10_001), "auto", weights="mine.safetensors").solver == "savings"  # past two-opt's limit


def test_a_table_as_a_spreadsheet_saves_it_gives_the_same_selector(table):
    clean = Selector.from_csv(table(HEADER, *ROWS)).checkpoint.digest
    rows = [row.replace(",", ", ") + "," for row in (HEADER, *ROWS)]
    assert Selector.from_csv(table(*rows, ",,,", "", start="\ufeff", end="\r\n")).checkpoint.digest == clean


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([HEADER, *ROWS, "10.tsp,,5"], "The cost of savings on .*10.tsp is ''"),
        ([HEADER, *ROWS, '10.tsp,"1,234",5'], "is '1,234'"),
        ([HEADER, *ROWS, "10.tsp,0,5"], "above 0"),
        ([HEADER, *ROWS, "10.tsp,inf,inf"], "Every solver failed"),
        ([HEADER, *ROWS, "absent.tsp,1,2"], "absent.tsp"),
        ([HEADER, *ROWS[:3]], "Give 10 to"),
        (["file,a,a", *ROWS], "different names"),
        (ROWS, "must name every column"),
        ([row.replace(",", ";") for row in (HEADER, *ROWS)], "split by commas"),
        ([], "Cannot read"),
    ],
)
def test_a_bad_table_is_refused(lines, message, table):
    with pytest.raises(UserError, match=message):
        Selector.from_csv(table(*lines))


def test_a_selector_of_another_pool_or_kind_is_refused(tmp_path):
    selector = Selector.fit([cities(n) for n in SIZES], {"mine": [np.inf] * len(SIZES), "yours": SIZES})
    assert selector.rank(cities(20)) == ["yours", "mine"]
    with pytest.raises(UserError, match="fitted on TSPs"):
        selector.choose(Instance([(0, 0), (1, 1)], [0, 1], 1))
    selector.save(tmp_path / "selector")
    with pytest.raises(UserError, match="Unknown solver in the selector's pool 'yours'"):
        solve(cities(20), "auto", weights=tmp_path / "selector")


@pytest.mark.parametrize("instance", [cities(2), cities(30), Instance([(0, 0), (3, 4), (6, 8)], [0, 4, 3], 8)])
def test_the_shipped_auto_is_no_worse_than_savings(instance):
    assert solve(instance, "auto").cost <= solve(instance, "savings").cost + 1e-9
