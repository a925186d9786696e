"""From prepared data to a version that has been measured and is ready to save."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np

from loanmark.arrays import Array, row_hashes
from loanmark.classifiers import CLASSIFIERS
from loanmark.errors import listed
from loanmark.evaluation.tally import Tally
from loanmark.features.terms import CategoryTerm
from loanmark.schema.config import Config, TransformName
from loanmark.scoring.backtest import Backtest
from loanmark.scoring.evaluator import Evaluator
from loanmark.scoring.findings import GUARANTEES
from loanmark.scoring.manifest import (
    RISK,
    DataSummary,
    GuaranteeName,
    Manifest,
    ModelResults,
    Strength,
    now,
)
from loanmark.scoring.past_loans import PastLoans
from loanmark.scoring.version import LabelledRows, TrainingTable, Version
from loanmark.scoring.with_policy import with_policy
from loanmark.training import summaries
from loanmark.training.cross_validation import OnProgress, Validated, cross_validate, rows_to_scan
from loanmark.training.fitting import Fitted, Fitter, TrainingRows
from loanmark.training.prepare import TrainingData
from loanmark.training.strength import strength

STRONGEST_SHOWN = 10


def train(data: TrainingData, on_progress: OnProgress) -> Version:
    """Cross-validates each model, fits it to all the training rows, and tests it on the others."""
    rows, config = data.rows, data.config
    fit = cache(Fitter(rows, config).fit)

    def fit_ahead() -> None:
        """Only KNN has a setting that must wait for the folds."""
        for name in config.classifiers:
            if name != "knn":
                fit(name, None)

    validated = cross_validate(rows, config, on_progress, side_jobs=[fit_ahead])
    fitted = {name: fit(name, result.k) for name, result in validated.items()}

    default = config.default_model or _default_model(fitted, validated)
    backtest = _backtest(data, validated[default]) if data.labels.positive else None
    input_values = data.features.input_values[:, data.is_training]
    fingerprints, copies = np.unique(row_hashes(input_values, rows.y), return_counts=True)
    manifest = _manifest(data, default, validated[default], backtest, copies[copies > 1].sum())
    models = {name: result.model for name, result in fitted.items()}
    held_out_rows = np.flatnonzero(~data.is_training)
    past_rows = np.append(np.flatnonzero(data.is_training)[validated[default].rows], held_out_rows)
    table = _training_table(data, past_rows, held_out_rows)
    version = Version("", manifest, models, fingerprints, backtest, training_table=table)
    held_out = LabelledRows(data.features.input_values, data.classes, data.weights).take(
        held_out_rows
    )

    test_rows = {name: _test_rows(version, name, held_out) for name in fitted}
    tested = {name: _test(version, name, test_rows[name]) for name in fitted}
    results = {name: _results(fitted[name], validated[name], tested[name]) for name in fitted}
    notes = [*data.notes, *_blank_notes(manifest), *_notes(results, data.summary, config.lending)]
    manifest = manifest.model_copy(update={"models": results, "notes": notes})
    version = replace(version, manifest=manifest)
    if backtest is None:
        return version
    held_out_backtest = _held_out_backtest(version, test_rows[default], tested[default])
    version = replace(version, held_out_backtest=held_out_backtest)
    if models[default].is_additive:  # no other model can be given a policy
        past = PastLoans(manifest.inputs.columns, data.features.input_values[:, past_rows])
        version = replace(version, past_loans=lambda: past)
    return with_policy(version, None)


def _default_model(fitted: dict[str, Fitted], validated: dict[str, Validated]) -> str:
    """One that gives reasons if there is one, or else the most accurate in cross-validation."""
    additive = [name for name, result in fitted.items() if result.model.is_additive]
    if "logistic" in additive:
        return "logistic"
    return max(additive or fitted, key=lambda name: validated[name].tally.accuracy)


def _backtest(data: TrainingData, validated: Validated) -> Backtest:
    rows = data.rows
    actual, _, risk = validated.tally.predictions()
    table_rows = np.flatnonzero(data.is_training)[validated.rows]
    groups = {
        name: summaries.groups(data.block.column(name).gather(table_rows))
        for name in data.selection.protected
    }
    flagged = _flagged_if_new(rows)[validated.rows]
    return Backtest(risk, flagged, actual == 0, groups, validated.tally.weights())


def _flagged_if_new(rows: TrainingRows) -> Array:
    """True for each training row that has a warning, or a category that no other row has."""
    flagged = np.logical_or.reduce(rows.terms.flags(rows.values))
    for term, values in zip(rows.terms, rows.values):
        if isinstance(term, CategoryTerm):
            categories, counts = np.unique(values, return_counts=True)
            flagged |= np.isin(values, categories[counts == 1])
    return flagged


def _held_out_backtest(
    version: Version, rows: LabelledRows, tested: Tally | None
) -> Backtest | None:
    if tested is None:
        return None
    actual, _, risk = tested.predictions()
    flagged = np.logical_or.reduce(version.terms.flags(version.terms.evaluate(rows.input_values)))
    return Backtest(risk, flagged, actual == 0, {}, rows.weights)


def _guarantees(config: Config, transform: TransformName) -> list[GuaranteeName]:
    if transform != "curves":
        return []
    return list(GUARANTEES) if config.lending else ["support", "range"]


def _manifest(
    data: TrainingData,
    default_model: str,
    validated: Validated,
    backtest: Backtest | None,
    repeated_rows: int,
) -> Manifest:
    """The manifest, as yet without the models' results and the notes."""
    rows, config, weights = data.rows, data.config, data.rows.fit_weights()
    strengths = [
        Strength(name=term.name, auc=strength(term, values, rows.y, len(rows.classes)))
        for term, values in zip(rows.terms, rows.values)
    ]
    strongest = sorted(strengths, key=lambda term: -term.auc)[:STRONGEST_SHOWN]
    risk_profile = None
    if backtest:
        risk_weights = None if weights is None else weights[validated.rows]
        risk_profile = summaries.profile(RISK, backtest.risk, risk_weights)
    histograms = []
    for strong in strongest[:2]:
        index = rows.terms.names.index(strong.name)
        histograms.append(
            summaries.histogram(rows.terms[index], rows.values[index], rows.y, rows.classes)
        )
    transform = config.transform_for(len(rows.classes))
    return Manifest(
        created=now(),
        config=config.model_copy(update={"policy": None}),
        data=data.summary,
        labels=data.labels,
        inputs=data.features.inputs,
        unscored_numbers=data.unscored_numbers,
        terms=list(rows.terms),
        transform=transform,
        default_model=default_model,
        models={},
        left_out=data.selection.left_out,
        strongest=strongest,
        histograms=histograms,
        profiles=[
            summaries.profile(term, values, weights)
            for term, values in zip(rows.terms, rows.values)
        ],
        risk_profile=risk_profile,
        repeat_share=float(repeated_rows / len(rows.y)),
        notes=[],
        guarantees=_guarantees(config, transform),
    )


def _training_table(data: TrainingData, past_rows: Array, held_out_rows: Array) -> TrainingTable:
    """The whole table. The positions that are given count only the rows with an outcome."""
    labelled = np.flatnonzero(data.sound_classes >= 0)
    return TrainingTable(
        block=data.sound_block,
        classes=data.sound_classes,
        past_rows=labelled[past_rows],
        held_out_rows=labelled[held_out_rows],
        held_out_weights=None if data.weights is None else data.weights[held_out_rows],
    )


def _test_rows(version: Version, name: str, held_out: LabelledRows) -> LabelledRows:
    """The held-out rows that this model is tested on: all of them, or a sample."""
    summary, count = version.manifest.data, len(held_out.classes)
    limit = rows_to_scan(summary.training_rows, len(summary.class_rows))
    if CLASSIFIERS[name].scans_training_rows and count > limit:
        sample = np.random.default_rng(summary.seed).choice(count, limit, replace=False)
        return held_out.take(sample)
    return held_out


def _test(version: Version, name: str, rows: LabelledRows) -> Tally | None:
    """One model on any held-out rows. They go through the version, as an applicant would."""
    return Evaluator(version, [name]).add([rows]).tallies[name] if len(rows.classes) else None


def _results(fitted: Fitted, validated: Validated, tested: Tally | None) -> ModelResults:
    return ModelResults(
        parameters=fitted.model.classifier.parameters(),
        cross_validation=validated.tally.figures(),
        test=None if tested is None else tested.figures(),
        learned=fitted.learned | validated.describe(),
    )


def _blank_notes(manifest: Manifest) -> Iterator[str]:
    """Names the columns whose blanks are too common to get a warning."""
    names = [term.name for term in manifest.terms if term.has_blanks and not term.refers_blanks]
    if names and "blanks" in manifest.guarantees:
        yield (
            f"A blank gets no warning in {listed(names, 30)}, so a failed lookup there would pass "
            'unnoticed. To refer such applicants, give the column blank = "refer" in the config.'
        )


def _notes(results: dict[str, ModelResults], summary: DataSummary, lending: bool) -> Iterator[str]:
    for name, result in results.items():
        validated = result.cross_validation["rows"]
        tested = result.test["rows"] if result.test else 0
        if validated + tested < summary.training_rows + summary.test_rows:
            yield (
                f"To bound the time, {name} was validated on {validated:,} of the training rows "
                f"and tested on {tested:,} held-out rows. It still searches every training row."
            )
    error_by_guessing = 1 - max(summary.class_rows) / summary.training_rows
    separating = [
        name
        for name, result in results.items()
        if 1 - result.cross_validation["accuracy"] < error_by_guessing / 25
    ]
    if separating:
        note = "The columns separate the classes almost perfectly."
        if lending and len(summary.class_rows) == 2:
            note += " With loans, that means a leak."
        if "logistic" in separating:
            note += " Logistic's coefficients may then be set by its penalty more than by the rows."
        yield note
