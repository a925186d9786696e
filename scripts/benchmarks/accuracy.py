"""Accuracy of loanmark's classifiers against the peer classifiers, on the public loan tables.

AUC, log loss and calibration error are cross-validated over five folds, with row i in fold
i mod 5. One fit of the curves is also timed against one fit of optbinning.

The check tables have their own means. Logistic regression is also fitted with `lending = false`,
which frees the curves, to show what the guarantees cost.
"""

import warnings
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import log_loss, roc_auc_score
from threadpoolctl import threadpool_limits

from benchmarks import loanmark_adapter
from benchmarks.harness.arguments import read_arguments
from benchmarks.harness.results import print_table, record_ratio
from benchmarks.harness.timing import time_call
from benchmarks.loan_tables import FOLD_COUNT, LoanTable, assign_folds, list_tables
from benchmarks.loanmark_adapter import Dataset
from benchmarks.peers.classifiers import ClassifierAdapter, build_optbinning, choose_peers
from benchmarks.predictions import LOANMARK_THREADS, PEER_THREADS, predict_with_every_model


@dataclass(frozen=True)
class Scores:
    """One model's cross-validated scores on one table."""

    auc: float
    log_loss: float
    calibration_error: float


def compare_fit_times(table_name: str, dataset: Dataset) -> list[str]:
    """Time the curves and optbinning on every fold but the first."""
    X = dataset.X
    train_rows = assign_folds(len(X)) != 0
    y_train = dataset.is_positive[train_rows]

    fit_curves = loanmark_adapter.prepare_curves_fit(dataset, train_rows)
    with threadpool_limits(LOANMARK_THREADS):
        our_seconds = time_call(fit_curves, repeats=3)
    with threadpool_limits(PEER_THREADS):
        peer_seconds = time_call(lambda: build_optbinning(X).fit(X[train_rows], y_train), repeats=3)

    speedup = peer_seconds / our_seconds
    if table_name == "taiwan":
        ratio = record_ratio("One fit on taiwan: optbinning", speedup, target=3)
    else:
        ratio = f"{speedup:.1f}x"
    return [table_name, f"{our_seconds:.3f} s", f"{peer_seconds:.3f} s", ratio]


def cross_validate(table: LoanTable, peers: list[ClassifierAdapter]) -> dict[str, Scores]:
    """Score each model's out-of-fold risks on one table."""
    dataset = loanmark_adapter.read_dataset(table)
    free_curves = loanmark_adapter.read_dataset(table, ["logistic"], lending=False)
    folds = assign_folds(len(dataset.X))
    out_of_fold_risks: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(folds)))
    for fold in range(FOLD_COUNT):
        test_rows = folds == fold
        fold_risks = predict_with_every_model([dataset, free_curves], peers, ~test_rows, test_rows)
        for model, risks in fold_risks.items():
            out_of_fold_risks[model][test_rows] = risks
    return {
        model: score_risks(dataset.is_positive, risks, folds)
        for model, risks in out_of_fold_risks.items()
    }


def score_risks(is_positive: np.ndarray, risks: np.ndarray, folds: np.ndarray) -> Scores:
    """AUC is the mean over the folds. The other two scores pool all the rows."""
    fold_aucs = []
    for fold in range(FOLD_COUNT):
        in_fold = folds == fold
        fold_aucs.append(roc_auc_score(is_positive[in_fold], risks[in_fold]))
    return Scores(
        auc=float(np.mean(fold_aucs)),
        log_loss=log_loss(is_positive, risks),
        calibration_error=loanmark_adapter.calibration_error(is_positive, risks),
    )


def accuracy_row(model: str, table_scores: list[Scores]) -> list[str]:
    """A model's three mean scores, and then its AUC on each table."""
    aucs = [scores.auc for scores in table_scores]
    mean_log_loss = np.mean([scores.log_loss for scores in table_scores])
    mean_calibration_error = np.mean([scores.calibration_error for scores in table_scores])
    figures = [np.mean(aucs), mean_log_loss, mean_calibration_error, *aucs]
    return [model, *(f"{figure:.4f}" for figure in figures)]


def print_fit_times(tables: list[LoanTable]) -> None:
    rows = (compare_fit_times(table.name, loanmark_adapter.read_dataset(table)) for table in tables)
    print_table("One fit", ["Table", "loanmark", "optbinning", "Ratio"], rows)


def print_accuracy(title: str, tables: list[LoanTable], peers: list[ClassifierAdapter]) -> None:
    scores_by_model: dict[str, list[Scores]] = defaultdict(list)
    for table in tables:
        for model, scores in cross_validate(table, peers).items():
            scores_by_model[model].append(scores)
    table_names = [table.name for table in tables]
    header = ["Model", "Mean AUC", "Log loss", "Calibration error", *table_names]
    rows = [accuracy_row(model, scores) for model, scores in scores_by_model.items()]
    print_table(title, header, rows)


def main() -> None:
    warnings.simplefilter("ignore")
    arguments = read_arguments()
    tables = list_tables(arguments.data)
    check_tables = list_tables(arguments.data, check=True)
    peers = choose_peers(arguments.peers)
    if "optbinning" in arguments.peers:
        print_fit_times(tables)
    print_accuracy("Accuracy", tables, peers)
    if check_tables:
        print_accuracy("Accuracy on the check tables", check_tables, peers)


if __name__ == "__main__":
    main()
