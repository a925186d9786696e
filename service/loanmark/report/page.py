"""The validation report: one HTML file that loads nothing."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from pydantic_core import to_jsonable_python

from loanmark.report.assets import FOLDER, chart_files
from loanmark.report.details import describe_model
from loanmark.report.overview import describe_version
from loanmark.scoring.findings import gini_interval, missing_guarantees
from loanmark.scoring.version import Version


def render(version: Version) -> str:
    """Return a version's report as HTML, with its styles, scripts and data inline."""
    environment = Environment(
        loader=FileSystemLoader(FOLDER), autoescape=True, undefined=StrictUndefined
    )
    environment.filters["shown"] = _format_or_dash
    environment.filters["gini_interval"] = gini_interval
    files = [*chart_files(), FOLDER / "report.css", FOLDER / "report.js"]
    overview = describe_version(version, [version.name])
    return environment.get_template("report.html").render(
        about=to_jsonable_python(overview),  # the template also embeds it as JSON
        models=[describe_model(version, name) for name in version.models],
        missing_guarantees=missing_guarantees(version.manifest),
        styles=_read_files(files, ".css"),
        scripts=_read_files(files, ".js"),
    )


def _format_or_dash(value: float | None, format_spec: str) -> str:
    return "\N{EN DASH}" if value is None else format(value, format_spec)


def _read_files(paths: list[Path], suffix: str) -> list[str]:
    return [path.read_text(encoding="utf-8") for path in paths if path.suffix == suffix]
