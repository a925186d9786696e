"""A new version beside the live one: how it compares, and the policy that it inherits."""

import numpy as np

from loanmark.errors import ConflictError, InputError
from loanmark.evaluation.paired import difference
from loanmark.scoring.assessment import Assessment
from loanmark.scoring.version import Version
from loanmark.tables import cells
from loanmark.tables.table import Table
from loanmark.tables.text import fold
from loanmark.training.study import Study

FEWEST_ROWS = 20


def _same_question(new: Version, live: Version) -> bool:
    """The same target, with no label that has changed sides."""
    ours, theirs = new.manifest.labels, live.manifest.labels
    if fold(ours.target) != fold(theirs.target) or len(ours.classes) != len(theirs.classes):
        return False
    return all(
        {theirs.codes[label] for label in labels if theirs.codes[label] >= 0} == {at}
        for at, labels in enumerate(ours.members)
    )


def inherit_policy(new: Version, live: Version) -> tuple[Version, str | None]:
    if live.manifest.policy is None:
        return new, None
    if not _same_question(new, live):
        return (
            new,
            f"The policy of {live.name} is not carried forward: the target or its labels differ.",
        )
    try:
        heir = new.with_policy(live.manifest.policy.renewed(new.require_backtest().risk))
    except ConflictError as error:
        return new, f"The policy of {live.name} is not carried forward. {error}"
    return heir, f"The policy of {live.name} is carried forward."


def compare(new: Version, live: Version, study: Study) -> str:
    """On the held-out rows that neither version was trained on."""
    opening = f"Against the live version, {live.name}"
    if not _same_question(new, live):
        return f"{opening}: not comparable, since the target or its labels differ."
    rows = np.flatnonzero(~study.training)
    block, actual, columns = study.block.take(rows), study.classes[rows], live.manifest.columns
    try:
        theirs = cells.typed(block, Table(block.frame.columns).find(columns.names), columns, None)
    except InputError as error:
        return f"{opening}: it cannot score this file. {error.faults[0]}"
    # Where rows are often equal by chance, dropping the matches would keep only the surprises.
    recognisable = live.manifest.repeat_share < 0.05
    fresh = ~(live.trained_on(theirs, actual) & recognisable)
    which = (
        "that neither was trained on" if recognisable else f"(some may have trained {live.name})"
    )
    if fresh.sum() < FEWEST_ROWS:
        return f"{opening}: only {fresh.sum()} held-out rows are new to it, too few to compare on."
    tallies, shown = [], []
    for version, values in ((new, study.selection.values[:, rows]), (live, theirs)):
        name = version.manifest.default_model
        tallies.append(
            Assessment(version, [name]).add([(values[:, fresh], actual[fresh])]).tallies[name]
        )
        figures = tallies[-1].figures()
        auc = "" if figures["auc"] is None else f", AUC {figures['auc']:.4f}"
        shown.append(f"{name}, accuracy {figures['accuracy']:.4f}{auc}")
    return (
        f"{opening}, on {fresh.sum():,} held-out rows {which}:\n"
        f"  new: {shown[0]}\n  {live.name}: {shown[1]}\n"
        f"  {difference(tallies[0], tallies[1], live.name)['verdict']}"
    )
