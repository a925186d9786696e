"""The files that draw the charts, for the report and the console alike."""

from importlib.util import find_spec
from pathlib import Path

FOLDER = Path(__file__).parent / "web"


def chart_files() -> list[Path]:
    """In the order in which they load. Plotly's Python is never imported, only its script read."""
    plotly = find_spec("plotly")
    assert plotly is not None and plotly.origin is not None
    script = Path(plotly.origin).parent / "package_data" / "plotly.min.js"
    return [FOLDER / "base.css", script, FOLDER / "drawing.js", FOLDER / "charts.js"]
