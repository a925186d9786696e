"""A newly trained version against the live one."""

from loanmark.errors import InputError, Message
from loanmark.evaluation.paired import difference
from loanmark.evaluation.tally import Tally
from loanmark.readers import cells
from loanmark.readers.numbers import NumberReader
from loanmark.readers.table import Table
from loanmark.schema.text import canonical
from loanmark.scoring.evaluator import Evaluator
from loanmark.scoring.summary import headline
from loanmark.scoring.version import HeldOut, LabelledRows, Version

MIN_ROWS = 20
# Where more training rows than this equal another, a match says little about a row's past.
MAX_REPEAT_SHARE = 0.05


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


def compare(new: Version, live: Version, held_out: HeldOut) -> Message:
    """How the two default models do on the held-out rows that neither was trained on."""
    opening = f"Against the live version, {live.name}"
    if not predict_the_same(new, live):
        return Message(f"{opening}: not comparable, since the target or its labels differ.")
    block, live_inputs = held_out.block, live.manifest.inputs
    try:
        names = Table(block.frame.columns).find(live_inputs.names)
        # Training has already settled this table's decimal mark.
        marks = [column.decimal_mark for column in new.manifest.inputs.numbers]
        reader = NumberReader(next(filter(None, marks), "."))
        live_values = cells.input_values(block, names, live_inputs, reader)
    except InputError as error:
        return Message(f"{opening}: it cannot score this file. ", error.faults[0].with_place())

    # Where rows are often equal by chance, dropping the matches would keep only the surprises.
    can_recognise = live.manifest.repeat_share < MAX_REPEAT_SHARE
    is_new = ~(live.trained_on(live_values, held_out.rows.classes) & can_recognise)
    if is_new.sum() < MIN_ROWS:
        return Message(
            f"{opening}: only {is_new.sum()} held-out rows are new to it, too few to compare on."
        )
    new_tally = _tally(new, held_out.rows.take(is_new))
    live_tally = _tally(live, held_out.rows._replace(input_values=live_values).take(is_new))
    which = (
        "that neither was trained on" if can_recognise else f"(some may have trained {live.name})"
    )
    return Message(
        f"{opening}, on {is_new.sum():,} held-out rows {which}:\n"
        f"  new: {_headline(new, new_tally)}\n"
        f"  {live.name}: {_headline(live, live_tally)}\n"
        f"  {difference(new_tally, live_tally, live.name)['verdict']}"
    )


def _tally(version: Version, rows: LabelledRows) -> Tally:
    model = version.manifest.default_model
    return Evaluator(version, [model]).add([rows]).tallies[model]


def _headline(version: Version, tally: Tally) -> str:
    figures = tally.figures()
    return f"{version.manifest.default_model}, {headline(figures, 4)}"
