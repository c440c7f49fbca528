"""The scorecard: every claim of every finished notebook in an output folder, as Markdown."""

import csv
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from l2o_core.files import write_text
from l2o_core.workbook.manifest import cell_cpus, read_manifest
from l2o_core.workbook.output import SCORECARD_MARK

_INTRODUCTION = """# Scorecard

A claim is **reproduced** when its whole 95% interval keeps the rule, **not reproduced** when none of it does, and
**inconclusive** otherwise. Each notebook says what its intervals cover; most leave out chance in training.
*Published* is the same statistic of the paper's numbers, and is empty where the paper has none.
"""


def _row(*cells: str) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|").replace("<", "&lt;") for cell in cells) + " |"


def judged(out: Path) -> Iterator[tuple[Path, dict[str, Any], list[dict[str, str]]]]:
    """The folder, manifest and claims of each finished notebook that makes any."""
    for folder in sorted(path.parent for path in out.glob("*/manifest.json")):
        manifest = read_manifest(folder, verify=["claims.csv"])
        with (folder / "claims.csv").open(encoding="utf-8", newline="") as file:
            if claims := list(csv.DictReader(file)):
                yield folder, manifest, claims


def scorecard(out: Path) -> str:
    lines = [SCORECARD_MARK, "", _INTRODUCTION]
    for folder, manifest, claims in judged(out):
        lines += [f"## [{folder.name}]({folder.name})", ""]
        cpus = " or ".join(cell_cpus(manifest))
        lines += [f"Profile `{manifest['parameters']['profile']}`: {manifest['scope']}, on {cpus}.", ""]
        lines += [_row("Claim", "Rule", "Published", "Ours", "Interval", "Verdict"), _row(*["---"] * 6)]
        for claim in claims:
            interval = f"{claim['low']} to {claim['high']}" if claim["ours"] else ""
            verdict = f"not tested: {claim['why']}" if claim["why"] else f"**{claim['verdict']}**"
            lines.append(_row(claim["claim"], claim["rule"], claim["published"], claim["ours"], interval, verdict))
        lines.append("")
    return "\n".join(lines)


def write_scorecard(out: Path) -> None:
    write_text(out / "README.md", scorecard(out))
