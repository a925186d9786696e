"""From a study to a version that has been measured and is ready to save."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from loanmark.arrays import row_hashes
from loanmark.classifiers import CLASSIFIERS
from loanmark.scoring.assessment import Assessment
from loanmark.scoring.backtest import Backtest
from loanmark.scoring.manifest import Data, Manifest, Trained
from loanmark.scoring.policy import RISK
from loanmark.scoring.version import Version, now
from loanmark.training import summaries
from loanmark.training.fitting import Fitted, Fitting, rows_to_scan
from loanmark.training.options import Options
from loanmark.training.study import Study


def train(study: Study, options: Options, step: Callable[[], None] = lambda: None) -> Version:
    """Calls `step` after each fold."""
    columns, labels = study.selection.columns, study.labels
    values, y = study.selection.values[:, study.training], study.classes[study.training]
    fitted = Fitting(columns, values, y, labels.classes, options).run(step)
    default = options.default_model or _default(fitted)
    backtest = _backtest(study, fitted[default]) if labels.positive else None
    by_name = dict(zip(columns.names, zip(columns.features, values)))
    fingerprints, copies = np.unique(row_hashes(values, y), return_counts=True)
    manifest = Manifest(
        created=now(),
        data=study.data,
        labels=labels,
        columns=columns,
        transform=options.transform_for(len(labels.classes)),
        default_model=default,
        models={},
        left_out=study.selection.left_out,
        strongest=study.strongest[:10],
        spreads=[
            summaries.spread(*by_name[s.name], y, labels.classes) for s in study.strongest[:2]
        ],
        profiles=[summaries.profile(*own) for own in by_name.values()],
        risk_profile=summaries.profile(RISK, backtest.risk) if backtest else None,
        repeat_share=float(copies[copies > 1].sum() / len(y)),
        notes=[],
    )
    models = {name: own.model for name, own in fitted.items()}
    version = Version("", manifest, models, fingerprints, backtest)
    trained = {name: _measure(version, name, own, study) for name, own in fitted.items()}
    notes = [*study.notes, *_notes(trained, study.data)]
    version = replace(
        version, manifest=manifest.model_copy(update={"models": trained, "notes": notes})
    )
    return version.with_policy(None) if backtest else version


def _notes(trained: dict[str, Trained], data: Data) -> Iterator[str]:
    for name, own in trained.items():
        validated, tested = own.cross_validation["rows"], own.test["rows"] if own.test else 0
        if validated + tested < data.training_rows + data.test_rows:
            yield (
                f"To bound the time, {name} was validated on {validated:,} of the training rows "
                f"and tested on {tested:,} held-out rows. It still searches every training row."
            )
    by_guessing = 1 - max(data.class_rows) / data.training_rows
    if any(1 - own.cross_validation["accuracy"] < by_guessing / 25 for own in trained.values()):
        yield (
            "The columns separate the classes almost perfectly. With loans, that means a leak. "
            "Only the penalty keeps logistic's coefficients finite, so their sizes say little."
        )


def _default(fitted: dict[str, Fitted]) -> str:
    """One that explains itself, or else the most accurate in cross-validation."""
    additive = [name for name, own in fitted.items() if own.model.best is not None]
    if "logistic" in additive:
        return "logistic"
    return max(additive or fitted, key=lambda name: fitted[name].validation.accuracy)


def _backtest(study: Study, fitted: Fitted) -> Backtest:
    actual, _, risk = fitted.validation.arrays()
    rows = np.flatnonzero(study.training)[fitted.rows]
    frame = study.block.frame
    groups = {
        name: summaries.groups(frame[name].gather(rows)) for name in study.selection.protected
    }
    return Backtest(risk, actual == 0, groups)


def _measure(version: Version, name: str, fitted: Fitted, study: Study) -> Trained:
    rows, test = np.flatnonzero(~study.training), None
    most = rows_to_scan(study.data.training_rows, len(study.labels.classes))
    if CLASSIFIERS[name].scans_training_rows and len(rows) > most:
        rows = np.random.default_rng(study.data.seed).choice(rows, most, replace=False)
    if len(rows):
        held_out = study.selection.values[:, rows], study.classes[rows]
        test = Assessment(version, [name]).add([held_out]).tallies[name].figures()
    return Trained(
        parameters=fitted.model.classifier.parameters(),
        cross_validation=fitted.validation.figures(),
        test=test,
        learned=fitted.learned,
    )
