"""From prepared data to a version that has been measured and is ready to save."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from loanmark.arrays import row_hashes
from loanmark.classifiers import CLASSIFIERS
from loanmark.schema.config import Config
from loanmark.scoring.backtest import Backtest
from loanmark.scoring.evaluator import Evaluator, LabelledRows
from loanmark.scoring.manifest import RISK, DataSummary, Manifest, ModelResults, now
from loanmark.scoring.version import HeldOut, Version
from loanmark.training import summaries
from loanmark.training.cross_validation import OnProgress, Validated, cross_validate, rows_to_scan
from loanmark.training.fitting import Fitted, Fitter, TrainingRows
from loanmark.training.prepare import TrainingData

STRONGEST_SHOWN = 10


def train(data: TrainingData, config: Config, on_progress: OnProgress) -> Version:
    """Cross-validates each model, fits it to all the training rows, and tests it on the others."""
    rows = data.training_rows()
    validated = cross_validate(rows, config, on_progress)
    fitter = Fitter(rows, config)
    fitted = {name: fitter.fit(name, result.k) for name, result in validated.items()}

    default = config.default_model or _default_model(fitted, validated)
    backtest = _backtest(data, rows, validated[default]) if data.labels.positive else None
    input_values = data.selection.input_values[:, data.is_training]
    fingerprints, copies = np.unique(row_hashes(input_values, rows.y), return_counts=True)
    manifest = _manifest(data, rows, config, default, backtest, copies[copies > 1].sum())
    models = {name: result.model for name, result in fitted.items()}
    held_out = _held_out(data)
    version = Version("", manifest, models, fingerprints, backtest, held_out)

    results = {
        name: _measure(version, name, fitted[name], validated[name], held_out) for name in fitted
    }
    notes = [*data.notes, *_notes(results, data.summary)]
    manifest = manifest.model_copy(update={"models": results, "notes": notes})
    version = replace(version, manifest=manifest)
    return version.with_policy(None) if backtest else version


def _default_model(fitted: dict[str, Fitted], validated: dict[str, Validated]) -> str:
    """One that gives reasons if there is one, or else the most accurate in cross-validation."""
    additive = [name for name, result in fitted.items() if result.model.is_additive]
    if "logistic" in additive:
        return "logistic"
    return max(additive or fitted, key=lambda name: validated[name].tally.accuracy)


def _backtest(data: TrainingData, rows: TrainingRows, validated: Validated) -> Backtest:
    actual, _, risk = validated.tally.predictions()
    table_rows = np.flatnonzero(data.is_training)[validated.rows]
    groups = {
        name: summaries.groups(data.block.column(name).gather(table_rows))
        for name in data.selection.protected
    }
    flagged = np.logical_or.reduce(rows.terms.flags(rows.values))[validated.rows]
    return Backtest(risk, flagged, actual == 0, groups)


def _manifest(
    data: TrainingData,
    rows: TrainingRows,
    config: Config,
    default_model: str,
    backtest: Backtest | None,
    repeated_rows: int,
) -> Manifest:
    """The manifest, as yet without the models' results and the notes."""
    histograms = []
    for strength in data.strongest[:2]:
        index = rows.terms.names.index(strength.name)
        histograms.append(
            summaries.histogram(rows.terms[index], rows.values[index], rows.y, rows.classes)
        )
    return Manifest(
        created=now(),
        data=data.summary,
        labels=data.labels,
        inputs=data.selection.inputs,
        terms=list(rows.terms),
        transform=config.transform_for(len(rows.classes)),
        default_model=default_model,
        models={},
        left_out=data.selection.left_out,
        strongest=data.strongest[:STRONGEST_SHOWN],
        histograms=histograms,
        profiles=[summaries.profile(term, values) for term, values in zip(rows.terms, rows.values)],
        risk_profile=summaries.profile(RISK, backtest.risk) if backtest else None,
        repeat_share=float(repeated_rows / len(rows.y)),
        notes=[],
    )


def _held_out(data: TrainingData) -> HeldOut:
    rows = np.flatnonzero(~data.is_training)
    return HeldOut(data.block.take(rows), data.selection.input_values[:, rows], data.classes[rows])


def _measure(
    version: Version, name: str, fitted: Fitted, validated: Validated, held_out: HeldOut
) -> ModelResults:
    """One model's results. The held-out rows go through the version, as an applicant would."""
    summary = version.manifest.data
    rows = np.arange(len(held_out.classes))
    limit = rows_to_scan(summary.training_rows, len(summary.class_rows))
    if CLASSIFIERS[name].scans_training_rows and len(rows) > limit:
        rows = np.random.default_rng(summary.seed).choice(rows, limit, replace=False)
    test = None
    if len(rows):
        tested = LabelledRows(held_out.input_values[:, rows], held_out.classes[rows])
        test = Evaluator(version, [name]).add([tested]).tallies[name].figures()
    return ModelResults(
        parameters=fitted.model.classifier.parameters(),
        cross_validation=validated.tally.figures(),
        test=test,
        learned=fitted.learned | validated.describe(),
    )


def _notes(results: dict[str, ModelResults], summary: DataSummary) -> Iterator[str]:
    for name, result in results.items():
        validated = result.cross_validation["rows"]
        tested = result.test["rows"] if result.test else 0
        if validated + tested < summary.training_rows + summary.test_rows:
            yield (
                f"To bound the time, {name} was validated on {validated:,} of the training rows "
                f"and tested on {tested:,} held-out rows. It still searches every training row."
            )
    error_by_guessing = 1 - max(summary.class_rows) / summary.training_rows
    lowest_error = min(1 - result.cross_validation["accuracy"] for result in results.values())
    if lowest_error < error_by_guessing / 25:
        yield (
            "The columns separate the classes almost perfectly. With loans, that means a leak. "
            "Only the penalty keeps logistic's coefficients finite, so their sizes say little."
        )
