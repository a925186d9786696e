"""The validation report: one HTML file that loads nothing."""

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from loanmark.report import description
from loanmark.report.assets import FOLDER, chart_files
from loanmark.scoring.version import Version


def _shown(value: float | None, pattern: str) -> str:
    return "\N{EN DASH}" if value is None else format(value, pattern)


def render(version: Version) -> str:
    pages = Environment(loader=FileSystemLoader(FOLDER), autoescape=True, undefined=StrictUndefined)
    pages.filters["shown"] = _shown
    files = [*chart_files(), FOLDER / "report.css", FOLDER / "report.js"]
    styles, scripts = (
        [path.read_text(encoding="utf-8") for path in files if path.suffix == kind]
        for kind in (".css", ".js")
    )
    return pages.get_template("report.html").render(
        about=description.overview(version, [version.name]),
        models=[description.details(version, name) for name in version.models],
        styles=styles,
        scripts=scripts,
    )
