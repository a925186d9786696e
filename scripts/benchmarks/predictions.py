"""Fitting loanmark's classifiers and the peers to the same rows."""

from collections.abc import Sequence

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks import loanmark_adapter
from benchmarks.loanmark_adapter import Dataset
from benchmarks.peers.classifiers import ClassifierAdapter

LOANMARK_THREADS = 1
PEER_THREADS = 2


def predict_with_every_model(
    variants: Sequence[Dataset],
    peers: Sequence[ClassifierAdapter],
    train_rows: np.ndarray,
    test_rows: np.ndarray,
    peer_threads: int = PEER_THREADS,
) -> dict[str, np.ndarray]:
    """Each model's risks for the test rows, by its label in the table. loanmark's are in bold.

    `variants` are one table, read under each of loanmark's configs. The peers get the first.
    """
    risks = {}
    for variant in variants:
        with threadpool_limits(LOANMARK_THREADS):
            our_risks = loanmark_adapter.fit_and_predict(variant, train_rows, test_rows)
        suffix = "" if variant.config.lending else ", lending = false"
        risks |= {f"**{name}{suffix}**": model_risks for name, model_risks in our_risks.items()}

    X, y = variants[0].X, variants[0].is_positive.astype(int)
    for peer in peers:
        with threadpool_limits(peer_threads):
            risks[peer.label] = peer.fit_and_predict(X, y, train_rows, test_rows)
    return risks
