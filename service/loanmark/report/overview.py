"""The overview of a version: the body of `/models`."""

from loanmark.evaluation.figures import Figures
from loanmark.report.schemas import Headline, ModelSummary, Overview, PublicFeature
from loanmark.schema.inputs import CategoryInput, Input, NumberInput
from loanmark.scoring import findings
from loanmark.scoring.manifest import ModelResults
from loanmark.scoring.version import Version

# With hundreds of classes the matrices would swamp the list; each model's details have its own.
MAX_MATRIX_CLASSES = 30
# Earlier versions end a note with this, which training had not checked.
_WITHDRAWN_CLAIM = " Only the penalty keeps logistic's coefficients finite, so they say little."


def describe_version(version: Version, version_names: list[str]) -> Overview:
    """Return a version's overview. `version_names` lists all the versions that can be asked for."""
    manifest = version.manifest
    labels = manifest.labels
    return {
        "version": version.name,
        "identity": manifest.identity,
        "versions": version_names,
        "target": labels.target,
        "classes": labels.classes,
        "positive": labels.positive,
        "labels": dict(zip(labels.classes, labels.members)),
        "open_labels": labels.open,
        "features": [_describe_input(column) for column in manifest.inputs.columns],
        "derived": [
            {"name": term.name, "label": term.label, "formula": term.formula, "inputs": term.inputs}
            for term in manifest.terms
            if term.formula
        ],
        "example": manifest.inputs.example,
        "models": [_summarise_model(name, results) for name, results in manifest.models.items()],
        "created": manifest.created,
        "data": manifest.data,
        "transform": manifest.transform,
        "default_model": manifest.default_model,
        "left_out": manifest.left_out,
        "strongest": manifest.strongest,
        "spreads": manifest.histograms,
        "notes": [note.removesuffix(_WITHDRAWN_CLAIM) for note in manifest.notes],
        "cautions": findings.cautions(manifest),
        "guarantees": findings.guarantees(manifest),
        "policy": manifest.policy,
        "cutoff_scores": manifest.policy.cutoff_scores() if manifest.policy else None,
        "policy_notes": manifest.policy_notes,
        "policy_results": manifest.policy_results,
        "rule_results": manifest.rule_results,
        "strategy": manifest.strategy,
        "cutoff_curve": manifest.cutoff_curve,
        "groups": manifest.groups,
    }


def _describe_input(column: Input) -> PublicFeature:
    feature: PublicFeature = {
        "name": column.name,
        "label": column.label,
        "type": column.type,
        "has_blanks": column.has_blanks,
    }
    if isinstance(column, CategoryInput):
        feature["categories"] = column.categories
    elif isinstance(column, NumberInput):
        feature["unit"] = column.unit
        feature["missing_codes"] = [*column.codes, *column.blank_codes]
    return feature


def _summarise_model(name: str, results: ModelResults) -> ModelSummary:
    return {
        "name": name,
        "parameters": results.parameters,
        "cross_validation": _headline(results.cross_validation),
        "test": _headline(results.test) if results.test else None,
    }


def _headline(figures: Figures) -> Headline:
    """Pick the main figures out of a full evaluation."""
    headline: Headline = {
        "rows": figures["rows"],
        "gini": figures["gini"],
        "accuracy": figures["accuracy"],
        "accuracy_interval": figures["accuracy_interval"],
        "sensitivity": figures["sensitivity"],
        "specificity": figures["specificity"],
        "auc": figures["auc"],
        "auc_interval": figures["auc_interval"],
        "brier_score": figures["brier_score"],
        "log_loss": figures["log_loss"],
        "calibration_error": figures["calibration_error"],
    }
    matrix = figures["confusion_matrix"]
    if len(matrix["labels"]) <= MAX_MATRIX_CLASSES:
        headline["confusion_matrix"] = dict(matrix)
    return headline
