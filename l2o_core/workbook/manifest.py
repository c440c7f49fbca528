"""`manifest.json`: how a notebook's files came about. It is written last, so it also marks them as whole."""

import json
import platform
import shutil
import subprocess
from collections.abc import Iterable, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

from l2o_core.errors import UserError
from l2o_core.files import sha256
from l2o_core.machine import cpu_name
from l2o_core.paths import ROOT

FORMAT = 1
_PACKAGES = {
    "botorch",
    "cma",
    "gymnasium",
    "ioh",
    "mambapy",
    "mujoco",
    "optuna",
    "scikit-learn",
    "l2o-workbook",
    "llvmlite",
    "moocore",
    "numba",
    "numpy",
    "pandas",
    "pygmo",
    "pymoo",
    "pyvrp",
    "rl4co",
    "scipy",
    "torch",
}


def _commit() -> str | None:
    if not (ROOT / ".git").exists() or not shutil.which("git"):
        return None
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False).stdout.strip() or None


def environment() -> dict[str, Any]:
    installed = {found.name.lower(): found.version for found in metadata.distributions()}
    return {
        "commit": _commit(),
        "cpu": cpu_name(),
        "system": " ".join((platform.system(), *platform.libc_ver())).strip(),
        "python": platform.python_version(),
        "packages": {name: installed[name] for name in sorted(_PACKAGES & installed.keys())},
    }


def cell_cpus(manifest: Mapping[str, Any]) -> list[str]:
    """The processors on which its cells may have been computed, reused ones included."""
    return list(manifest.get("cell_cpus") or [manifest["cpu"]])


def read_manifest(folder: Path, verify: Iterable[str] = ()) -> dict[str, Any]:
    """Read a finished notebook's manifest, and check the files named in `verify` against it."""
    remedy = "Restore the folder, or delete it and run its notebook again."
    try:
        manifest: dict[str, Any] = json.loads((folder / "manifest.json").read_bytes())
    except ValueError as error:
        raise UserError(f"{folder / 'manifest.json'} is damaged. {remedy}") from error
    if manifest["format"] > FORMAT:
        raise UserError(f"{folder} has format {manifest['format']}. Upgrade L2O Workbook to read it.")
    for name in verify:
        if not (folder / name).exists() or sha256(folder / name) != manifest["files"][name]:
            raise UserError(f"{folder / name} does not match its manifest. {remedy}")
    return manifest
