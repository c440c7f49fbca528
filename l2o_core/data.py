"""Benchmark files: downloaded once, or read from the folder that `L2O_DATA` names, and always checked."""

import hashlib
import os
import warnings
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import requests
from tqdm import tqdm

from l2o_core.errors import UserError
from l2o_core.files import sha256
from l2o_core.paths import PACKAGE

with warnings.catch_warnings(action="ignore"):  # in a notebook, its progress bar asks for widgets that we do not use
    import pooch

_PYVRP = "https://raw.githubusercontent.com/PyVRP/Instances/1445e12e99fc8c252994e45c902ed61db645fa58"
STAND_IN = "stand-in for "  # starts the name of a generated problem that takes the place of a missing one
ORIGINS = {
    "cvrplib/X": f"{_PYVRP}/CVRP",
    "cvrplib/XXL": f"{_PYVRP}/CVRP/XXL",
    "tsplib": "https://raw.githubusercontent.com/mastqe/tsplib/775541365dc3f7f3cd6faa8d0e206036d2c45e0e",
    "hpo": "https://raw.githubusercontent.com/icdishb/hyperparameter-transfer-learning-evaluations/33fec5e9a8f01ba85e3de0f61090798b5232044d",
    "selection": "https://raw.githubusercontent.com/lamda-bbo/neural-solver-selection/51a580bf653bddb1e7e0b443d1b2fce6d927c318",
}
LENT: dict[str, Path] = {}  # on a cluster's worker, the files that the client sent


class Unavailable(UserError):
    """A file is not here and could not be downloaded."""


@cache
def checksums() -> dict[str, str]:
    """By its path in the data folder, each file's SHA-256 or, if we have never had the file, its git blob id."""
    return dict(line.split() for line in (PACKAGE / "data_registry.txt").read_text("utf-8").splitlines())


def folder() -> Path:
    return Path(os.environ.get("L2O_DATA") or pooch.os_cache("l2o-workbook")).expanduser()


def _matches(path: Path, checksum: str) -> bool:
    if checksum.startswith("git:"):
        return checksum[4:] == hashlib.sha1(b"blob %d\0" % path.stat().st_size + path.read_bytes()).hexdigest()
    return sha256(path) == checksum


def fetch(name: str, download: bool = True) -> Path:
    """The checked file. Nothing is ever written into `L2O_DATA`."""
    path, own = LENT.get(name, folder() / name), bool(os.environ.get("L2O_DATA"))
    (url,) = (ORIGINS[group] + name.removeprefix(group) for group in ORIGINS if name.startswith(f"{group}/"))
    if path.is_file():
        if not _matches(path, checksums()[name]):
            remedy = f"Fetch it again from {url}" if own else "Delete it and run `l2o data`"
            raise UserError(f"{path} does not match its checksum: it is damaged or was altered. {remedy}.")
        return path
    if own:
        raise UserError(f"L2O_DATA has no {path}. Fetch it from {url}, or unset L2O_DATA to have it downloaded.")
    if not download:
        raise Unavailable(f"{name} has not been downloaded. Run `l2o data`.")
    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(url, None, path.name, path.parent, downloader=pooch.HTTPDownloader(timeout=10))
    except requests.RequestException as error:
        remedy = "Check the connection and run `l2o data`, or name a copy in L2O_DATA"
        raise Unavailable(f"Cannot download {url} ({type(error).__name__}). {remedy}.") from error
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. Mend that and run `l2o data`.") from error
    if not _matches(path, checksums()[name]):
        path.unlink()
        raise Unavailable(f"The download of {name} did not match its checksum, and was deleted. Run `l2o data`.")
    return path


def is_available(names: Iterable[str], download: bool) -> bool:
    try:
        for name in dict.fromkeys(names):
            fetch(name, download)
    except Unavailable:
        return False
    return True


def fetch_all() -> tuple[int, Path]:
    """All but solver selection's three large files, which are fetched if they are ever needed."""
    names = [name for name, checksum in checksums().items() if not checksum.startswith("git:")]
    for name in tqdm(names, desc="data", ncols=80, delay=1):
        fetch(name)
    return len(names), folder()
