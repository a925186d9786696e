"""AUC, log loss and calibration over five folds, with row i in fold i mod 5."""

import sys
import tomllib
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from catboost import CatBoostClassifier
from interpret.glassbox import ExplainableBoostingClassifier
from lightgbm import LGBMClassifier
from optbinning import BinningProcess
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

from benchmarks.harness import fastest, ratio, table
from benchmarks.peers.pipeline import categories, prepared
from loanmark.arrays import Array
from loanmark.evaluation.ranking import calibration
from loanmark.tables.columns import Category
from loanmark.tables.curves import Curves
from loanmark.tables.reader import open_table
from loanmark.training.fitting import Fitting
from loanmark.training.options import Options
from loanmark.training.study import Study, prepare

OURS = ("logistic", "lda", "knn", "forest")
PEERS: dict[str, Callable[[pd.DataFrame], Any]] = {
    "scikit-learn logistic": prepared,
    "scikit-learn forest": lambda X: prepared(
        X, RandomForestClassifier(200, min_samples_leaf=3, n_jobs=-1, random_state=0)
    ),
    "optbinning": lambda X: make_pipeline(
        BinningProcess(
            list(X),
            categorical_variables=categories(X),
            binning_transform_params={name: {"metric_missing": "empirical"} for name in X},
        ),
        LogisticRegression(max_iter=1000),
    ),
    "LightGBM": lambda X: LGBMClassifier(verbose=-1),
    "additive EBM": lambda X: ExplainableBoostingClassifier(interactions=0, n_jobs=-1),
    "CatBoost": lambda X: CatBoostClassifier(
        500, cat_features=categories(X), verbose=0, allow_writing_files=False
    ),
}


def read(
    path: Path, target: str, positive: str, exclude: tuple[str, ...] = ()
) -> tuple[Study, Options]:
    """Every column but those excluded, with no guard."""
    with open_table(path, [target]) as opened:
        features = [name for name in opened.names if name not in (target, *exclude)]
    options = Options(target, [positive], features=features, test_size=0, classifiers=OURS)
    return prepare(path, options), options


def as_frame(study: Study) -> pd.DataFrame:
    """The same values for the peers."""
    columns = {}
    for at, (feature, values) in enumerate(
        zip(study.selection.columns.features, study.selection.values)
    ):
        names = (
            [feature.show(value) or "(blank)" for value in values]
            if isinstance(feature, Category)
            else None
        )
        columns[f"c{at}"] = values if names is None else pd.Series(names, dtype=object)
    return pd.DataFrame(columns)


def predictions(
    study: Study, options: Options, X: pd.DataFrame, held: Array
) -> Iterator[tuple[str, Array]]:
    columns, values, y = study.selection.columns, study.selection.values, study.classes
    with threadpool_limits(1):
        fitting = Fitting(columns, values[:, ~held], y[~held], study.labels.classes, options)
        for name, fitted in fitting.run().items():
            matrix = fitted.model.transform.apply(values[:, held], columns.flags(values[:, held]))
            yield f"**{name}**", fitted.model.classifier.probabilities(matrix)[:, 0]
    for name, make in PEERS.items():
        own = X.astype(dict.fromkeys(categories(X), "category")) if name == "LightGBM" else X
        with threadpool_limits(2):
            yield name, make(X).fit(own[~held], 1 - y[~held]).predict_proba(own[held])[:, 1]


def one_fit(name: str, study: Study) -> list[str]:
    rows, X = np.arange(len(study.classes)) % 5 > 0, as_frame(study)
    values, positive = study.selection.values[:, rows], study.classes[rows] == 0
    with threadpool_limits(1):
        ours = fastest(partial(Curves.fit, study.selection.columns, values, positive, None), 3)
    with threadpool_limits(2):
        theirs = fastest(lambda: PEERS["optbinning"](X).fit(X[rows], positive), 3)
    times = (
        ratio("One fit on taiwan: optbinning", theirs / ours, 2)
        if name == "taiwan"
        else f"{theirs / ours:.1f}x"
    )
    return [name, f"{ours:.3f} s", f"{theirs:.3f} s", times]


def main(folder: Path) -> None:
    listing = (
        own if (own := folder / "tables.toml").exists() else Path(__file__).with_name(own.name)
    )
    studies = {
        Path(file).stem: read(folder / file, **about)
        for file, about in tomllib.loads(listing.read_text()).items()
    }
    table(
        "One fit",
        ["Table", "loanmark", "optbinning", "Ratio"],
        (one_fit(name, study) for name, (study, _) in studies.items()),
    )
    found: dict[str, list[list[float]]] = defaultdict(list)
    for study, options in studies.values():
        X, positive, folds = as_frame(study), study.classes == 0, np.arange(len(study.classes)) % 5
        risks: dict[str, Array] = defaultdict(partial(np.zeros, len(folds)))
        for fold in range(5):
            for model, risk in predictions(study, options, X, folds == fold):
                risks[model][folds == fold] = risk
        for model, risk in risks.items():
            auc = np.mean(
                [roc_auc_score(positive[folds == at], risk[folds == at]) for at in range(5)]
            )
            gaps = [
                row["rows"] * abs(row["expected"] - row["observed"])
                for row in calibration(positive, risk)
            ]
            found[model].append([auc, log_loss(positive, risk), sum(gaps) / len(risk)])
    means = ["Mean AUC", "Log loss", "Calibration error"]
    rows = (
        [model, *(f"{n:.4f}" for n in [*np.mean(own, axis=0), *np.array(own)[:, 0]])]
        for model, own in found.items()
    )
    table("Accuracy", ["Model", *means, *studies], rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(Path(sys.argv[1]))
