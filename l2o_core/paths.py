"""Where the notebooks, stored runs, weights and published tables are, in a checkout or an installed wheel."""

from pathlib import Path

PACKAGE = Path(__file__).parent
ROOT = PACKAGE / "shipped" if (PACKAGE / "shipped").is_dir() else PACKAGE.parent
NOTEBOOKS = ROOT / "notebooks"
RESULTS = ROOT / "results"
WEIGHTS = PACKAGE / "weights"
PUBLISHED = PACKAGE / "published"
