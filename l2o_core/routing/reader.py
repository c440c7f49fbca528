"""Reading TSPLIB and CVRPLIB files.

vrplib is not used here: it goes by row order instead of node ids, accepts a wrong DIMENSION, and passes over
constraints that it does not know.
"""

import re
from os import PathLike
from pathlib import Path

import numpy as np

from l2o_core.errors import UserError
from l2o_core.routing.instance import RULES, Instance, require_size

MAX_BYTES = 50_000_000
_KEYWORD = re.compile(r"([A-Za-z]\w*)\s*:?\s*(.*)")
_REMARKS = {"NAME", "COMMENT", "DISPLAY_DATA_TYPE", "DISPLAY_DATA_SECTION", "EDGE_WEIGHT_FORMAT", "NODE_COORD_TYPE"}
_USED = {"TYPE", "DIMENSION", "EDGE_WEIGHT_TYPE", "NODE_COORD_SECTION"}
_LOADS = ("CAPACITY", "DEMAND_SECTION", "DEPOT_SECTION")
_CONSTRAINTS = {
    "TIME_WINDOW": "time windows",
    "VRPTW": "time windows",
    "DISTANCE": "a limit on a route's length",
    "SERVICE_TIME": "service times",
    "VEHICLES": "a limit on the fleet",
    "FIXED_EDGES": "fixed edges",
    "EDGE_WEIGHT_SECTION": "a matrix of distances",
    "ATSP": "one-way distances",
}
_Rows = list[tuple[int, list[str]]]  # each with its line number


def _unsupported(what: str) -> UserError:
    meaning = next((f" ({text})" for word, text in _CONSTRAINTS.items() if word in what), "")
    return UserError(
        f"{what}{meaning} is not supported, and ignoring it would solve another problem. Remove it, or use PyVRP."
    )


def _number(what: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise UserError(f"{what} is {text[:40]!r}. Give a plain number, with a point for decimals.") from None


def _whole(what: str, text: str) -> int:
    number = _number(what, text)
    if not number.is_integer() or abs(number) > 2**53:
        raise UserError(f"{what} is {text[:40]!r}. Give a whole number.")
    return int(number)


def _split(text: str) -> tuple[dict[str, str], dict[str, _Rows]]:
    """The header's values and the sections' rows, by keyword in capitals."""
    header: dict[str, str] = {}
    sections: dict[str, _Rows] = {}
    rows: _Rows | None = None
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if not line or line.startswith("#") or line.upper() == "EOF":
            continue
        if not (match := _KEYWORD.fullmatch(line)):
            if rows is None:
                raise UserError(f"line {number}, {line[:40]!r}, is neither `KEYWORD : value` nor in a section.")
            rows.append((number, line.split()))
            continue
        key, value = match[1].upper(), match[2]
        if key in header and key != "COMMENT":
            raise UserError(f"{key} appears again on line {number}. Keep one.")
        if key not in _REMARKS | _USED | set(_LOADS):
            if not header and not any(word in key for word in _CONSTRAINTS):
                raise UserError(f"line {number}, {line[:40]!r}, is not a TSPLIB keyword. Give a .vrp or .tsp file.")
            raise _unsupported(f"{key} on line {number}")
        header[key], rows = value, None
        if key.endswith("_SECTION"):
            rows = sections[key] = [(number, value.split())] if value else []
        elif key == "DIMENSION":
            require_size(_whole(key, value))
        elif key == "TYPE" and not re.match(r"(TSP|C?VRP)\b", value.upper()):
            raise _unsupported(f"TYPE {value.upper()}")
        elif key == "EDGE_WEIGHT_TYPE" and value.upper() not in RULES:
            raise UserError(
                f"EDGE_WEIGHT_TYPE {value} is not supported. Give coordinates, and one of {', '.join(RULES)}."
            )
    return header, sections


def _by_id(name: str, rows: _Rows, columns: tuple[str, ...], dimension: int) -> dict[int, list[float]]:
    table: dict[int, list[float]] = {}
    for number, words in rows:
        if len(words) != 1 + len(columns):
            expected = " ".join(("id", *columns))
            raise UserError(f"line {number} of {name} is {' '.join(words)[:40]!r}. Give `{expected}`, apart by spaces.")
        node = _whole(f"the id on line {number}", words[0])
        if node in table:
            raise UserError(f"id {node} appears twice in {name}, again on line {number}. Give each node its own.")
        table[node] = [_number(f"{what} of node {node}", word) for what, word in zip(columns, words[1:], strict=True)]
    if len(table) != dimension:
        raise UserError(f"DIMENSION is {dimension}, but {name} has {len(table)} rows. Make them agree.")
    return table


def _depot(rows: _Rows) -> int:
    depots = [_whole(f"the depot on line {number}", word) for number, words in rows for word in words]
    if len(depots := [depot for depot in depots if depot != -1]) != 1:
        raise UserError(f"DEPOT_SECTION lists {len(depots)} depots, and only one depot is supported. Name exactly one.")
    return depots[0]


def _parse(text: str, stem: str) -> Instance:
    if "\0" in text:
        raise UserError("this is not plain text. Save it as UTF-8.")
    if re.search(r"^[ \t]*CUST\s*NO", text[:2000], re.IGNORECASE | re.MULTILINE):
        raise UserError("this is the Solomon format, whose time windows are not supported. Give a CVRPLIB .vrp file.")
    header, sections = _split(text)
    capacitated = "VRP" in header.get("TYPE", "").upper() or any(key in header for key in _LOADS)
    if capacitated and header.get("TYPE", "").upper().startswith("TSP"):
        raise UserError(
            "TYPE is TSP, yet the file has a capacity, demands or a depot. Set TYPE to CVRP, or remove those."
        )
    for key in ("DIMENSION", "EDGE_WEIGHT_TYPE", "NODE_COORD_SECTION", *_LOADS * capacitated):
        if key not in header:
            raise UserError(f"{key} is missing. Add it, or check that the file is whole.")
    dimension = _whole("DIMENSION", header["DIMENSION"])
    points = _by_id("NODE_COORD_SECTION", sections["NODE_COORD_SECTION"], ("x", "y"), dimension)
    ids, demand, capacity = sorted(points), [], 0.0
    if capacitated:
        demands, depot = (
            _by_id("DEMAND_SECTION", sections["DEMAND_SECTION"], ("demand",), dimension),
            _depot(sections["DEPOT_SECTION"]),
        )
        for node in (node for node in (*demands, depot) if node not in points):
            raise UserError(
                f"node {node} has a demand or is the depot, but is not in NODE_COORD_SECTION. Add it there."
            )
        ids.sort(key=lambda node: node != depot)
        demand, capacity = [demands[node][0] for node in ids], _number("CAPACITY", header["CAPACITY"])
    xy, rule = np.array([points[node] for node in ids]), header["EDGE_WEIGHT_TYPE"].upper()
    return Instance(xy, np.array(demand), capacity, rule, header.get("NAME") or stem, np.array(ids))  # type: ignore[arg-type]


def read(path: str | PathLike[str]) -> Instance:
    """The instance in a `.vrp` or `.tsp` file, with its depot first and the other nodes by id.

    Raises `UserError` for a malformed file, and for any keyword or constraint that the solvers do not model.
    """
    path = Path(path)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise UserError(f"the file is larger than the limit of {MAX_BYTES // 10**6} MB.")
        return _parse(path.read_text("utf-8-sig", errors="replace"), path.stem)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error
    except UserError as error:
        raise UserError(f"{path}: {error}") from None
