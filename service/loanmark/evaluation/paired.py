"""Whether two models really differ, judged on the same rows."""

import math

from loanmark.evaluation.figures import Difference
from loanmark.evaluation.ranking import Ranks, delong_error
from loanmark.evaluation.tally import Tally

LEVEL = 0.05


def difference(ours: Tally, theirs: Tally, name: str) -> Difference:
    """DeLong's test of the AUCs, and McNemar's exact test of the accuracies."""
    from scipy import special  # a server that only predicts need not load it

    (actual, predicted, risk), (_, rival, rival_risk) = ours.arrays(), theirs.arrays()
    wins = int(((predicted == actual) & (rival != actual)).sum())
    losses = int(((predicted != actual) & (rival == actual)).sum())
    accuracy_gap = (wins - losses) / len(actual)
    accuracy_p = min(1.0, 2 * float(special.bdtr(min(wins, losses), wins + losses, 0.5)))

    auc_gap = auc_p = None
    positive = actual == 0
    if len(ours.classes) == 2 and positive.any() and not positive.all():
        gaps = Ranks(positive, risk).placements() - Ranks(positive, rival_risk).placements()
        auc_gap = float(gaps[positive].mean())
        if (error := delong_error(positive, gaps)) is not None:
            auc_p = math.erfc(abs(auc_gap) / max(error, 1e-12) / math.sqrt(2))

    measure, gap, p, evidence = "accuracy", accuracy_gap, accuracy_p, f"{len(actual):,} rows"
    if auc_gap is not None and auc_p is not None:
        measure, gap, p = "AUC", auc_gap, auc_p
        evidence += f", {positive.sum():,} of them {ours.classes[0]}"
    size = f"{measure} {gap:+.4f}, " + ("p < 0.001" if p < 0.001 else f"p = {p:.2g}")
    verdict = (
        f"{'Better' if gap > 0 else 'Worse'} than {name} ({size})."
        if p < LEVEL
        else f"No real difference from {name} shows in {evidence} ({size})."
    )
    return {
        "model": name,
        "accuracy_difference": accuracy_gap,
        "accuracy_p_value": accuracy_p,
        "auc_difference": auc_gap,
        "auc_p_value": auc_p,
        "differs": p < LEVEL,
        "verdict": verdict,
    }
