"""The validation report: one HTML file that loads nothing."""

from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from pydantic_core import to_jsonable_python

from loanmark.report.assets import FOLDER, chart_files
from loanmark.report.attention import MODELS_WITH_GUARANTEES, needs_attention
from loanmark.report.config_text import config_text
from loanmark.report.details import describe_model
from loanmark.report.overview import describe_version
from loanmark.schema.roles import Role
from loanmark.scoring.findings import gini_interval, missing_guarantees
from loanmark.scoring.points_table import points_table
from loanmark.scoring.policy_results import PolicyResults, policy_results
from loanmark.scoring.scorecard import scorecard
from loanmark.scoring.version import Version
from loanmark.store.history import Promotion

TEMPLATES = Path(__file__).parent / "templates"
MODEL_TITLES = {
    "knn": "KNN",
    "logistic": "Logistic",
    "lda": "LDA",
    "rule": "Rule",
    "forest": "Forest",
}


def render(version: Version, history: Sequence[Promotion]) -> str:
    """Return a version's report as HTML, with its styles, scripts and data inline.

    `history` has the promotions of the folder that holds the version, oldest first.
    """
    manifest, config = version.manifest, version.manifest.config
    files = [*chart_files(), FOLDER / "report.css", FOLDER / "report.js"]
    overview = describe_version(version, [version.name])
    has_points = version.models[manifest.default_model].is_additive
    template = _environment().get_template("report.html")
    return template.render(
        about=to_jsonable_python(overview),  # the template also embeds it as JSON
        models=[describe_model(version, name) for name in version.models],
        results=_results(version),
        attention=needs_attention(manifest, overview["notes"]),
        scored=manifest.terms,
        points=points_table(scorecard(version)) if has_points else [],
        config=config_text(version),
        is_config_recovered=config is None,
        is_lending=config is None or config.lending,
        is_weighted=bool(config and config.with_role(Role.WEIGHT)),
        missing_guarantees=missing_guarantees(manifest),
        is_model_guaranteed=manifest.default_model in MODELS_WITH_GUARANTEES,
        history=history,
        styles=_read_files(files, ".css"),
        scripts=_read_files(files, ".js"),
    )


def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES), autoescape=True, undefined=StrictUndefined
    )
    environment.policies["json.dumps_kwargs"] = {"sort_keys": False}  # columns keep their order
    environment.filters["shown"] = _format_or_dash
    environment.filters["gini_interval"] = gini_interval
    environment.filters["model_title"] = lambda name: MODEL_TITLES.get(name, name)
    environment.filters["utc"] = lambda time: f"{time[:16].replace('T', ' ')} UTC"
    return environment


def _results(version: Version) -> PolicyResults | None:
    """The results under the policy. Format 1 saved none, but kept its out-of-fold backtest."""
    manifest = version.manifest
    if manifest.policy_results or version.backtest is None:
        return manifest.policy_results
    return policy_results(version.backtest, None, manifest.policy)


def _format_or_dash(value: float | None, format_spec: str) -> str:
    return "\N{EN DASH}" if value is None else format(value, format_spec)


def _read_files(paths: list[Path], suffix: str) -> list[str]:
    return [path.read_text(encoding="utf-8") for path in paths if path.suffix == suffix]
