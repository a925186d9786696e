"""The files that draw the charts, for the report and the console alike."""

from importlib.util import find_spec
from pathlib import Path

from loanmark.errors import UnavailableError

FOLDER = Path(__file__).parent / "web"
CHART_SCRIPTS = (
    "drawing.js",
    "charts-performance.js",
    "charts-effects.js",
    "charts-coefficients.js",
    "charts-distributions.js",
    "charts-regions.js",
    "charts-policy.js",
    "charts.js",
)


def chart_files() -> list[Path]:
    """Return the charts' style sheet and scripts, in the order in which they load."""
    return [FOLDER / "base.css", _plotly_script(), *(FOLDER / name for name in CHART_SCRIPTS)]


def _plotly_script() -> Path:
    """Find the script that the plotly package ships, without importing its Python."""
    spec = find_spec("plotly")
    if spec is None or spec.origin is None:
        raise UnavailableError("The charts need plotly. Run: pip install plotly")
    return Path(spec.origin).parent / "package_data" / "plotly.min.js"
