"""Learning curves: the mean AUC over the main loan tables when there are few rows to learn from.

The folds are those of `accuracy`. Each fold's training rows are cut to a seeded sample, which is
the same for every model, and all of its test rows are scored. Nothing is timed, so the folds are
fitted side by side, in a process for each core.
"""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.metrics import roc_auc_score

from benchmarks import loanmark_adapter
from benchmarks.harness.arguments import read_arguments
from benchmarks.harness.results import print_table
from benchmarks.loan_tables import FOLD_COUNT, assign_folds, list_tables
from benchmarks.loanmark_adapter import Dataset
from benchmarks.peers.classifiers import ClassifierAdapter, choose_peers
from benchmarks.predictions import predict_with_every_model

SAMPLE_SIZES = (500, 1000, 2000)
SEED = 0
CLASSIFIERS = ("logistic", "lda")


def sample_rows(train_rows: np.ndarray, size: int, fold: int) -> np.ndarray:
    """A mask of `size` of the training rows, or all if fewer. It holds each smaller sample."""
    shuffled = np.random.default_rng([SEED, fold]).permutation(np.flatnonzero(train_rows))
    sample = np.zeros_like(train_rows)
    sample[shuffled[:size]] = True
    return sample


def score_fold(dataset: Dataset, peers: Sequence[ClassifierAdapter], fold: int) -> pd.DataFrame:
    """The AUCs on one fold, with a row for each model and a column for each sample size."""
    test_rows = assign_folds(len(dataset.X)) == fold
    y_test = dataset.is_positive[test_rows]
    samples = {size: sample_rows(~test_rows, size, fold) for size in SAMPLE_SIZES}

    # A small table gives the same sample for several sizes, and that is fitted only once.
    distinct_samples = {sample.sum(): sample for sample in samples.values()}
    aucs = {}
    for row_count, sample in distinct_samples.items():
        with warnings.catch_warnings(action="ignore"):
            risks = predict_with_every_model([dataset], peers, sample, test_rows, peer_threads=1)
        aucs[row_count] = {model: roc_auc_score(y_test, risks[model]) for model in risks}
    return pd.DataFrame({size: aucs[sample.sum()] for size, sample in samples.items()})


def main() -> None:
    arguments = read_arguments()
    peers = choose_peers(arguments.peers)
    tables = list_tables(arguments.data)
    datasets = [loanmark_adapter.read_dataset(table, CLASSIFIERS) for table in tables]

    fold_aucs = Parallel(n_jobs=-1)(
        delayed(score_fold)(dataset, peers, fold)
        for dataset in datasets
        for fold in range(FOLD_COUNT)
    )
    # Every table has as many folds, so the mean over all folds is the mean over the tables.
    mean_aucs = sum(fold_aucs) / len(fold_aucs)

    header = ["Model", *(f"{size:,} rows" for size in SAMPLE_SIZES)]
    rows = [[model, *(f"{auc:.4f}" for auc in aucs)] for model, aucs in mean_aucs.iterrows()]
    print_table("Mean AUC by the number of training rows", header, rows)


if __name__ == "__main__":
    main()
