"""The details of one model: the body of `/models/{name}`."""

from typing import Any

from loanmark.report.regions import score_regions
from loanmark.report.schemas import Details, Learned
from loanmark.scoring.manifest import ModelResults
from loanmark.scoring.version import Version


def describe_model(version: Version, name: str) -> Details:
    """Return a model's parameters, what it learned, its figures and its regions."""
    trained = version.manifest.models[version.choose(name)]
    return {
        "name": name,
        "version": version.name,
        "parameters": trained.parameters,
        **_learned_fields(trained),
        "cross_validation": trained.cross_validation,
        "test": trained.test,
        "regions": score_regions(version, name),
    }


def _learned_fields(trained: ModelResults) -> Learned:
    """Return what a model learned, as it was saved. Each classifier chooses its own fields."""
    fields: Any = trained.learned
    return fields
