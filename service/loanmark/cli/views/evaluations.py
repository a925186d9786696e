"""An evaluation, as it is printed."""

from loanmark.cli.terminal import figure, interval, percent, say, table
from loanmark.errors import quoted
from loanmark.evaluation.figures import Figures
from loanmark.scoring import findings
from loanmark.scoring.backtest import DecisionOutcomes
from loanmark.scoring.evaluator import Evaluation
from loanmark.scoring.policy import DECISIONS

MAX_MATRIX_CLASSES = 30
MISTAKES_SHOWN = 10
FLAGGED_COLUMNS_SHOWN = 10
FIRST_FIGURES = ("gini", "auc", "ks")


def confusion_matrix(title: str, figures: Figures) -> None:
    """The matrix or, with too many classes to show, its commonest mistakes."""
    labels, counts = figures["confusion_matrix"]["labels"], figures["confusion_matrix"]["counts"]
    if len(labels) <= MAX_MATRIX_CLASSES:
        rows = [[label, *(f"{count:,}" for count in row)] for label, row in zip(labels, counts)]
        table(title, ["predicted \\ actual", *labels], rows)
        return
    mistakes = [
        (count, predicted, actual)
        for predicted, row in zip(labels, counts)
        for actual, count in zip(labels, row)
        if count and predicted != actual
    ]
    commonest = sorted(mistakes, reverse=True)[:MISTAKES_SHOWN]
    rows = [[predicted, actual, f"{count:,}"] for count, predicted, actual in commonest]
    table(f"{title}: its commonest mistakes", ["predicted", "actual", "rows"], rows)


def evaluation(figures: Evaluation) -> None:
    say(f"{figures['model']}, {figures['version']}: {figures['rows']:,} rows.")
    if figures["training_rows"]:
        say(
            f"{figures['training_rows']:,} rows equal a training row. About "
            f"{figures['training_rows_by_chance']:,} would by chance; any more flatter the model."
        )
    if figures["unlabelled_rows"]:
        say(f"{figures['unlabelled_rows']:,} rows have no outcome, and are left out.")
    if figures["flagged_rows"]:
        say(f"{figures['flagged_rows']:,} rows hold values unlike any in training.")
    for column in figures["flagged_columns"][:FLAGGED_COLUMNS_SHOWN]:
        say(f"  {column['message']}")
    if len(figures["flagged_columns"]) > FLAGGED_COLUMNS_SHOWN:
        say("  There are more, which --json lists.")
    if figures["decisions"]:
        _decisions(figures["decisions"])
    intervals = {
        "gini": findings.gini_interval(figures),
        "auc": figures["auc_interval"],
        "accuracy": figures["accuracy_interval"],
    }
    rows = [
        [name.replace("_", " "), figure(value), interval(intervals.get(name))]
        for name, value in (dict.fromkeys(FIRST_FIGURES) | dict(figures)).items()
        if isinstance(value, float)
    ]
    positive = figures["positive"]
    title = f"With {quoted(positive)} as positive" if positive else "Rates are means over classes"
    table(title, ["figure", "value", "95% interval"], rows)
    confusion_matrix("Confusion matrix", figures)


def _decisions(outcomes: DecisionOutcomes) -> None:
    rows = []
    for decision in DECISIONS:
        band = outcomes[decision]
        counts = [f"{band['rows']:,}", f"{band['defaults']:,}"]
        rows.append([decision, *counts, percent(band["default_rate"])])
        if "amount" in band:
            rows[-1] += [f"{band['amount']:,.0f}", f"{band['amount_defaulted']:,.0f}"]
    header = ["decision", "rows", "defaults", "default rate", "amount", "of it in default"]
    table("Decisions against outcomes", header[: len(rows[0])], rows)
    cost, profit = outcomes["cost"], outcomes["profit"]
    if cost is not None:
        say(f"  Mistakes cost {cost:,.2f}. Approved loans made {profit:,.2f}.")
