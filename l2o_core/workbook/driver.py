"""Finding notebooks and running them through Papermill."""

import json
import logging
import pkgutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from l2o_core.errors import UserError, require_known
from l2o_core.paths import NOTEBOOKS
from l2o_core.workbook.output import output_folder
from l2o_core.workbook.parameters import Parameters

# Otherwise the kernel spends seconds searching the libraries' objects for garbage, as it imports them and as it exits.
_FEWER_COLLECTIONS = "import atexit, gc; gc.set_threshold(50_000); atexit.register(gc.freeze)"


@dataclass(frozen=True)
class Notebook:
    """The `l2o` entry of a notebook's metadata: its title, its `Parameters` class, and whether it must be named."""

    path: Path
    title: str
    parameters: str
    on_request: bool = False
    last: bool = False  # it sums up the others

    @property
    def name(self) -> str:
        return self.path.stem


def notebooks(folder: Path = NOTEBOOKS) -> list[Notebook]:
    paths = sorted(folder.glob("[0-9][0-9]_*.ipynb"))
    entries = {path: json.loads(path.read_bytes())["metadata"].get("l2o") for path in paths}
    return [Notebook(path, **entry) for path, entry in entries.items() if entry]


def find(names: Sequence[str], folder: Path = NOTEBOOKS) -> list[Notebook]:
    """The notebooks whose name contains one of `names`; without names, all that need not be named."""
    everything = notebooks(folder)
    parts = [Path(name).name.removesuffix(".ipynb").lower() for name in names]
    for name, part in zip(names, parts, strict=True):
        if not part or not any(part in notebook.name for notebook in everything):
            require_known("notebook", name, [notebook.name for notebook in everything])
    chosen = [n for n in everything if (any(part in n.name for part in parts) if parts else not n.on_request)]
    return sorted(chosen, key=lambda notebook: notebook.last)


def plan(
    chosen: Sequence[Notebook], options: Mapping[str, Any], texts: Mapping[str, str], names: Sequence[str] = ()
) -> dict[Notebook, Parameters]:
    """Check every notebook's parameters. One given as text goes to the notebooks that take it.

    A notebook that refuses a parameter of its own, such as `problems`, is left out. That is an error if it leaves
    none at all, or none for one of the `names`.
    """
    classes: dict[Notebook, type[Parameters]] = {n: pkgutil.resolve_name(n.parameters) for n in chosen}
    for name in texts:
        require_known("parameter", name, {known: None for cls in classes.values() for known in cls.defaults()})
    planned, refusals = {}, {}
    for notebook, cls in classes.items():
        own = {name: cls.parse(name, text) for name, text in texts.items() if name in cls.defaults()}
        cls(**{**options, **{name: value for name, value in own.items() if name in Parameters.defaults()}})
        try:
            if not (names or notebook.last):
                for name in texts.keys() & {"problems", "methods"}:
                    require_known("parameter", name, cls.defaults())
            planned[notebook] = cls(**{**options, **own})
        except UserError as error:
            refusals[notebook] = f"{notebook.name}: {error}"
    for found in (chosen, *(find([name]) for name in names)):
        found = [notebook for notebook in found if not notebook.last]
        if found and all(notebook in refusals for notebook in found):
            raise UserError(refusals[found[0]] + " Name the notebook that you mean." * (len(chosen) > 1))
    for notebook in (notebook for notebook in chosen if notebook not in planned):
        print(f"{notebook.name}: left out, as it does not take these parameters. Name it to see why.")
    for parameters in planned.values():
        output_folder(parameters)
    return planned


def execute(notebook: Notebook, parameters: Parameters, bars: bool = True) -> None:
    """Run a notebook, passing on its progress `bars`, and leave the executed copy in the output folder."""
    import papermill
    from nbclient.exceptions import DeadKernelError
    from traitlets.config import Config

    executed = output_folder(parameters) / f"{notebook.name}.executed.ipynb"
    for name in ("papermill", "asyncio"):  # they would log every output, and a traceback on Ctrl-C
        logging.getLogger(name).setLevel(logging.CRITICAL)
    try:
        papermill.execute_notebook(
            str(notebook.path),
            _unformatted(executed),
            parameters=asdict(parameters),
            progress_bar=False,
            log_output=True,
            stderr_file=sys.stderr if bars else None,
            request_save_on_cell_execute=False,
            extra_arguments=["--log-level=CRITICAL", f"--IPKernelApp.exec_lines={_FEWER_COLLECTIONS}"],
            config=Config(KernelManager={"shutdown_wait_time": 0.6}),  # it would wait in vain for joblib's trackers
        )
    except DeadKernelError as error:
        raise UserError("Its Python process was stopped. Run the same command to resume.") from error
    except papermill.PapermillExecutionError as error:
        if error.ename == UserError.__name__:
            raise UserError(error.evalue) from error
        raise UserError(f"{error.ename}: {error.evalue}. The traceback is in {executed}.") from error


def _unformatted(path: Path) -> str:
    """Papermill reads braces in a path as fields to fill."""
    return str(path).replace("{", "{{").replace("}", "}}")
