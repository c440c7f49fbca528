"""The `l2o` command. Heavy libraries are imported only by the command that needs them."""

import math
import sys
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from l2o_core.errors import UserError, require_known
from l2o_core.files import require_writable
from l2o_core.workbook import driver
from l2o_core.workbook.parameters import PROFILES, Parameters

app = typer.Typer(
    help="Re-run learning-to-optimize papers and check their claims.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

_METHODS = ("madac", "qmamba", "routing", "selection", "ribbo")
Profile = Annotated[str, typer.Option(metavar="P", help=f"One of {', '.join(PROFILES)}.")]
Out = Annotated[str, typer.Option(metavar="DIR", help="The output folder.", show_default="runs/<profile>")]
Fresh = Annotated[bool, typer.Option("--fresh", help="Ignore the work that is stored in the output folder.")]


class _TakesPairs(TyperCommand):
    """Typer cannot repeat an option of two values, so `-p KEY VALUE` is handed to it as `-p KEY=VALUE`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        joined, words = [], iter(args)
        for word in words:
            joined.append(word)
            if word == "-p":
                pair = list(islice(words, 2))
                if len(pair) < 2 or "=" in pair[0]:
                    raise UserError("-p takes a name and a value, as in: -p runs 10")
                joined.append("=".join(pair))
        return super().parse_args(ctx, joined)


@app.command("list")
def list_notebooks() -> None:
    """Name the notebooks."""
    notebooks = driver.notebooks()
    width = 2 + max(len(notebook.name) for notebook in notebooks)
    for notebook in notebooks:
        print(f"{notebook.name:<{width}}{notebook.title}{' (runs only when named)' * notebook.on_request}")


@app.command(cls=_TakesPairs)
def reproduce(
    names: Annotated[list[str] | None, typer.Argument(metavar="NAME", help="Parts of notebooks' names.")] = None,
    profile: Profile = "quick",
    retrain: Annotated[bool, typer.Option("--retrain", help="Train the models; do not use shipped weights.")] = False,
    out: Out = "",
    jobs: Annotated[int, typer.Option(metavar="N", help="Workers.", show_default="one per core")] = 0,
    scheduler: Annotated[str, typer.Option(metavar="ADDRESS", help="Compute the cells on a Dask cluster.")] = "",
    fresh: Fresh = False,
    pairs: Annotated[
        list[str] | None,
        typer.Option("-p", metavar="KEY VALUE", help="Set a notebook's parameter."),
    ] = None,
) -> None:
    """Run notebooks and write their tables, figures and scorecard. A run that was stopped resumes."""
    from tqdm import tqdm

    from l2o_core.workbook.schedule import execute_all

    options = {"profile": profile, "retrain": retrain, "out": out, "jobs": jobs, "scheduler": scheduler}
    texts = dict(pair.partition("=")[::2] for pair in pairs or ())
    planned = driver.plan(driver.find(names or ()), {**options, "fresh": fresh, "reuse": False}, texts, names or ())
    failed = False
    for notebook, error in execute_all(planned):
        folder, failed = planned[notebook].folder, failed or bool(error)
        if error:
            tqdm.write(f"Error in {notebook.name}: {error}", sys.stderr)
        else:
            tqdm.write(f"{notebook.name}: tables in {folder / notebook.name}, verdicts in {folder / 'README.md'}")
    raise typer.Exit(int(failed))


@app.command()
def train(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="Such as madac-3. A wrong name lists them all.")],
    profile: Profile = "full",
    minutes: Annotated[
        float, typer.Option(metavar="M", help="Stop after this long.", show_default="no limit")
    ] = math.inf,
    device: Annotated[str, typer.Option(metavar="D", help="Where the updates run: cpu, cuda, cuda:1, ...")] = "cpu",
    seed: Annotated[int, typer.Option(metavar="N", help="As the notebooks' parameter.")] = 0,
    out: Out = "",
    fresh: Fresh = False,
) -> None:
    """Train one model. The same command resumes, and `reproduce --retrain` picks the weights up."""
    catalogues: dict[str, Any] = {}
    for method in _METHODS:
        if model not in catalogues:  # the later methods' libraries would take time and memory
            catalogue = import_module(f"l2o_core.{method}.models").CATALOGUE
            catalogues |= dict.fromkeys(sorted(catalogue.names), catalogue)
    require_known("model", model, catalogues)
    parameters = Parameters(profile=profile, seed=seed, out=out, fresh=fresh)
    if not minutes > 0:
        raise UserError(f"--minutes must be above 0, not {minutes}.")
    weights = catalogues[model].train(model, parameters, minutes, device)
    print(f"Weights: {weights}" if weights else "Time is up. Run the same command, without --fresh, to resume.")


@app.command()
def solve(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A CVRPLIB .vrp or a TSPLIB .tsp file.")],
    solver: Annotated[str, typer.Option(metavar="S", help="A wrong name lists them all.")] = "elg+",
    polish: Annotated[float, typer.Option(metavar="SECONDS", help="Let PyVRP improve the solution.")] = 0,
    out: Annotated[Path | None, typer.Option(metavar="F", help="Write the .sol or .tour file here.")] = None,
    plot: Annotated[Path | None, typer.Option(metavar="F", help="Draw the routes in this .png file.")] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed gives the same solution.")] = 0,
    weights: Annotated[Path | None, typer.Option(metavar="F", help="Use these in place of the shipped ones.")] = None,
) -> None:
    """Solve a routing problem. Prints the solution, unless --out is given, and last `Cost <number>`."""
    from l2o_core.routing import solve as solve_instance

    if plot and plot.suffix.lower() != ".png":
        raise UserError(f"--plot writes a PNG. Give a name that ends in .png, not {plot}.")
    require_writable([path for path in (out, plot) if path], keep=[path for path in (file, weights) if path])
    solution = solve_instance(file, solver, seed=seed, polish=polish, weights=weights)
    if solution.solver != solver:
        print(f"Chose {solution.solver}.", file=sys.stderr)
    if solution.unpolished:
        print(f"Constructed by {solution.solver}: {solution.unpolished.cost:.15g}")
        print(f"Polished by PyVRP: {solution.cost:.15g}")
    if out:
        solution.write(out)
    else:
        print(solution.text().removesuffix(solution.cost_line + "\n"), end="")
    print(solution.cost_line)
    if plot:
        solution.plot(plot)


@app.command()
def data() -> None:
    """Download the benchmarks, or check those in the folder that L2O_DATA names."""
    from l2o_core.data import fetch_all

    count, folder = fetch_all()
    print(f"{count} files in {folder} match their checksums.")


def main() -> None:
    try:
        app()
    except UserError as error:
        sys.exit(f"Error: {error}")
