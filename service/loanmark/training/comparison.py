"""A newly trained version against the live one."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from loanmark.arrays import Array, blocks, stacked
from loanmark.errors import InputError, Message
from loanmark.evaluation.paired import difference
from loanmark.evaluation.tally import Tally
from loanmark.readers import cells
from loanmark.readers.numbers import NumberReader
from loanmark.readers.table import Table
from loanmark.schema.text import canonical
from loanmark.scoring.evaluator import Evaluator
from loanmark.scoring.policy import DECLINE, Policy
from loanmark.scoring.summary import headline
from loanmark.scoring.version import LabelledRows, TrainingTable, Version
from loanmark.training.decision_changes import DecisionChanges

MIN_ROWS = 20
# Where more training rows than this equal another, a match says little about a row's past.
MAX_REPEAT_SHARE = 0.05
# A table holds only approved loans if it has under this share of the declines that are usual.
MAX_SHARE_OF_USUAL_DECLINES = 0.25
# A version that learned from such a table has hardly any usual declines. The next table is another
# unless it has over this many times as many.
MAX_DECLINES_AGAIN = 2


def predict_the_same(new: Version, live: Version) -> bool:
    """Whether both have the same target, with no label that has changed sides."""
    new_labels, live_labels = new.manifest.labels, live.manifest.labels
    if canonical(new_labels.target) != canonical(live_labels.target):
        return False
    if len(new_labels.classes) != len(live_labels.classes):
        return False
    for code, labels in enumerate(new_labels.members):
        live_codes = {live_labels.codes[label] for label in labels}
        if {live_code for live_code in live_codes if live_code >= 0} != {code}:
            return False
    return True


class Comparison:
    """A newly trained version and the live one, on the table that the new one was trained on.

    `obstacle` says why they cannot be compared, if they cannot. Rules on columns that the table
    lacks are left out of both.
    """

    def __init__(self, new: Version, live: Version, table: TrainingTable) -> None:
        self._table = table
        self._live_name = live.name
        self.obstacle: Message | None = None
        self._lost_declines: str | None = None
        if not predict_the_same(new, live):
            self.obstacle = Message("not comparable, since the target or its labels differ.")
            return
        # Training has already settled this table's decimal mark.
        reader = NumberReader(new.manifest.inputs.decimal_mark or ".")
        try:
            self._new, self._live = (_Reading(each, table, reader) for each in (new, live))
        except InputError as error:
            self.obstacle = Message("it cannot score this file. ", error.faults[0].with_place())
            self._lost_declines = _lost_declines(new, live)

    def text(self) -> Message:
        """How both rank the held-out rows, and how both decide every row."""
        opening = f"Against the live version, {self._live_name}"
        if self.obstacle:
            return Message(f"{opening}: ", self.obstacle)
        text = opening + self._ranking()
        if self._changes:
            rows, open_rows = len(self._table.classes), (self._table.classes < 0).sum()
            text += f"\n\nDecisions on all {rows:,} rows"
            text += f", of which {open_rows:,} have no outcome:" if open_rows else ":"
            text += "".join(f"\n  {line}" for line in self._changes.lines(self._live_name))
        if self.large_change:
            text += f"\n  The new version {self.large_change}."
        return Message(text)

    @cached_property
    def large_change(self) -> str | None:
        """Why the new version should not replace the live one unasked, as "decides ...".

        A policy that the lender has changed is meant to decide differently, so then it is the new
        model that is judged, under the live cut-offs. A version that learned from approved
        loans alone gets no such credit.
        """
        if not self._changes:
            return self._lost_declines
        new, live = self._new.version.manifest.policy, self._live.version.manifest.policy
        if self.only_approved:
            return self._changes.large_change() or self._changes.unfounded_change()
        if live is None or new == live:
            return self._changes.large_change()
        cutoffs = Policy(approve_below=live.approve_below, decline_from=live.decline_from)
        by_model = self._live.decisions_under(cutoffs), self._new.decisions_under(cutoffs)
        return DecisionChanges.between(*by_model).large_change()

    @cached_property
    def only_approved(self) -> str | None:
        """A caution, if hardly any row with an outcome is one that the live version declines."""
        live = None if self.obstacle else self._live.version
        if not (live and live.manifest.policy and live.backtest):
            return None
        is_declined = self._live.decisions[self._table.classes >= 0] == DECLINE
        usual = (live.backtest.decisions(live.manifest.policy) == DECLINE).mean()
        if _has_too_few_declines(is_declined, usual):
            evidence = f"where it declines {usual:.0%} of its own training rows"
        elif live.manifest.data_cautions and is_declined.mean() <= MAX_DECLINES_AGAIN * usual:
            evidence = "and it learned from such a table itself"
        else:
            return None
        return (
            f"The table holds only approved loans, or nearly: {live.name} would decline "
            f"{is_declined.sum():,} of its {len(is_declined):,} rows with an outcome, {evidence}. "
            "A model that never saw the riskiest applicants can take them for safer than they "
            "are. Train on the earlier loans too."
        )

    @cached_property
    def _changes(self) -> DecisionChanges | None:
        if self.obstacle or not (self._new.has_policy and self._live.has_policy):
            return None
        return DecisionChanges.between(self._live.decisions, self._new.decisions)

    def _ranking(self) -> str:
        """How the two default models do on the held-out rows that neither was trained on."""
        live, table = self._live.version, self._table
        rows, weights = table.held_out_rows, table.held_out_weights
        new_rows = LabelledRows(self._new.values[:, rows], table.classes[rows], weights)
        live_rows = new_rows._replace(input_values=self._live.values[:, rows])
        # Where rows are often equal by chance, dropping the matches would keep only the surprises.
        can_recognise = live.manifest.repeat_share < MAX_REPEAT_SHARE
        is_new = ~(live.trained_on(live_rows.input_values, live_rows.classes) & can_recognise)
        if is_new.sum() < MIN_ROWS:
            return f": only {is_new.sum()} held-out rows are new to it, too few to compare on."
        new_tally = _tally(self._new.version, new_rows.take(is_new))
        live_tally = _tally(live, live_rows.take(is_new))
        which = (
            "that neither was trained on"
            if can_recognise
            else f"(some may have trained {live.name})"
        )
        return (
            f", on {is_new.sum():,} held-out rows {which}:\n"
            f"  new: {_headline(self._new.version, new_tally)}\n"
            f"  {live.name}: {_headline(live, live_tally)}\n"
            f"  {difference(new_tally, live_tally, live.name)['verdict']}"
        )


def _lost_declines(new: Version, live: Version) -> str | None:
    """As `large_change`, from each version's own training rows, for want of rows in common."""
    policy = live.manifest.policy
    if not (policy and new.backtest and live.backtest):
        return None
    is_declined = new.backtest.decisions(policy) == DECLINE
    usual = (live.backtest.decisions(policy) == DECLINE).mean()
    if not _has_too_few_declines(is_declined, usual):
        return None
    return (
        f"may decide very differently: the live cut-offs decline {is_declined.mean():.0%} of its "
        f"training rows, against {usual:.0%} of {live.name}'s, as if it saw only approved loans"
    )


def _has_too_few_declines(is_declined: Array, usual_share: float) -> bool:
    expected = usual_share * len(is_declined)
    return expected >= MIN_ROWS and is_declined.sum() < MAX_SHARE_OF_USUAL_DECLINES * expected


class _Reading:
    """A table as one version reads it."""

    def __init__(self, version: Version, table: TrainingTable, reader: NumberReader) -> None:
        block = table.block
        filled = [name for name in block.frame.columns if block.column(name).count()]
        known = set(map(canonical, filled))
        names = [name for name in version.manifest.inputs.names if canonical(name) in known]
        self.version = version.restricted_to(names)
        self.has_policy = version.manifest.policy is not None
        inputs = self.version.manifest.inputs
        spelled = Table(block.frame.columns).find(inputs.names)
        # Training never read the rows without an outcome, so a fault there is only a blank.
        self.values = np.empty((len(spelled), len(block)))
        labelled, others = np.flatnonzero(table.classes >= 0), np.flatnonzero(table.classes < 0)
        self.values[:, labelled] = cells.input_values(
            block.take(labelled), spelled, inputs, reader.for_block()
        )
        self.values[:, others] = cells.unchecked_values(
            block.take(others), spelled, inputs, reader.for_block()
        )

    @cached_property
    def decisions(self) -> Array:
        return self.decisions_under(self.version.manifest.policy)

    def decisions_under(self, policy: Policy | None) -> Array:
        manifest = self.version.manifest.model_copy(update={"policy": policy})
        version = replace(self.version, manifest=manifest)

        def decide(rows: slice) -> Array:
            return np.asarray(version.score(self.values[:, rows], manifest.default_model).decisions)

        return stacked(decide, blocks(self.values.shape[1], len(self.values)))


def _tally(version: Version, rows: LabelledRows) -> Tally:
    model = version.manifest.default_model
    return Evaluator(version, [model]).add([rows]).tallies[model]


def _headline(version: Version, tally: Tally) -> str:
    figures = tally.figures()
    return f"{version.manifest.default_model}, {headline(figures, 4)}"
