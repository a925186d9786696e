"""Versions and evaluations, as they are printed."""

from collections import defaultdict

from loanmark.cli.terminal import figure, interval, percent, say, table
from loanmark.errors import listed, quoted
from loanmark.evaluation.figures import Figures
from loanmark.scoring.backtest import DecisionOutcomes
from loanmark.scoring.evaluator import Evaluation
from loanmark.scoring.manifest import Manifest
from loanmark.scoring.policy import DECISIONS
from loanmark.store import Store

MAX_MATRIX_CLASSES = 30
MISTAKES_SHOWN = 10


def training(manifest: Manifest) -> None:
    """What training did with the table, and how each model came out."""
    data, labels = manifest.data, manifest.labels
    classes = [f"{quoted(name)} ({rows:,})" for name, rows in zip(labels.classes, data.class_rows)]
    say(f"\n{data.file}: {data.training_rows:,} training rows, {data.test_rows:,} held out.")
    say(f"Split: {data.split}. Transform: {manifest.transform}.")
    say(f"{labels.target}: {listed(classes)}, from {len(manifest.terms)} columns.")
    for note in manifest.notes:
        say(f"Note: {note}")
    _left_out(manifest)
    table(
        "The strongest columns. Was each one known when the loan was made? If not, --exclude it.",
        ["column", "AUC alone"],
        [[column.name, figure(column.auc, ".3f")] for column in manifest.strongest],
    )
    _models(manifest)
    default = manifest.models[manifest.default_model]
    where = "held-out rows" if default.test else "cross-validation"
    _confusion_matrix(f"Confusion matrix: {manifest.default_model}, {where}", default.measured)
    groups(manifest)


def _left_out(manifest: Manifest) -> None:
    names_by_reason = defaultdict(list)
    for column in manifest.left_out:
        names_by_reason[column.reason].append(column.name)
    if names_by_reason:
        say("\nLeft out (--keep overrules a guard)")
    for reason, names in names_by_reason.items():
        say(f"  {', '.join(names)}: {reason}")


def _models(manifest: Manifest) -> None:
    """Each model's figures, above those of always guessing the commonest class."""
    rows = []
    for name, results in manifest.models.items():
        k = f" (k={results.parameters['k']})" if "k" in results.parameters else ""
        values = [results.cross_validation["accuracy"], results.cross_validation["auc"]]
        if results.test:
            values += [results.test["accuracy"], results.test["auc"]]
        values += [results.measured["log_loss"], results.measured["calibration_error"]]
        rows.append([_starred(name + k, name == manifest.default_model), *map(figure, values)])

    default = manifest.models[manifest.default_model]
    test, class_rows = default.test, _class_totals(default.cross_validation)
    commonest = class_rows.index(max(class_rows))
    header = ["model", "CV accuracy", "CV AUC"]
    guessing = [max(class_rows) / sum(class_rows), 0.5]
    if test:
        header += ["test accuracy", "test AUC"]
        guessing += [_class_totals(test)[commonest] / sum(_class_totals(test)), 0.5]
    always = f"always {quoted(manifest.labels.classes[commonest])}"
    rows.append([always, *map(figure, guessing), "-", "-"])
    table("Models (* is the default)", [*header, "log loss", "calibration error"], rows)


def _class_totals(figures: Figures) -> list[int]:
    return [sum(column) for column in zip(*figures["confusion_matrix"]["counts"])]


def _starred(model: str, is_default: bool) -> str:
    return f"{model} *" if is_default else model


def _confusion_matrix(title: str, figures: Figures) -> None:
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
    _confusion_matrix("Confusion matrix", figures)
    intervals = {"accuracy": figures["accuracy_interval"], "auc": figures["auc_interval"]}
    rows = [
        [name.replace("_", " "), figure(value), interval(intervals.get(name))]
        for name, value in figures.items()
        if isinstance(value, float)
    ]
    positive = figures["positive"]
    title = f"With {quoted(positive)} as positive" if positive else "Rates are means over classes"
    table(title, ["figure", "value", "95% interval"], rows)
    if figures["decisions"]:
        _decisions(figures["decisions"])


def _decisions(outcomes: DecisionOutcomes) -> None:
    rows = []
    for decision in DECISIONS:
        band = outcomes[decision]
        counts = [f"{band['rows']:,}", f"{band['defaults']:,}"]
        rows.append([decision, *counts, percent(band["default_rate"])])
    table("Decisions against outcomes", ["decision", "rows", "defaults", "default rate"], rows)
    cost, profit = outcomes["cost"], outcomes["profit"]
    if cost is not None:
        say(f"  Mistakes cost {cost:,.2f}. Approved loans made {profit:,.2f}.")


def strategy(manifest: Manifest) -> None:
    rows = []
    for row in manifest.strategy:
        shares = map(percent, (row["approved"], row["default_rate"], row["defaults_caught"]))
        rows.append([figure(row["cutoff"]), *shares, figure(row["profit"], ",.2f")])
    table(
        f"Approving below each cut-off ({manifest.default_model}, out-of-fold predictions)",
        ["cut-off", "approved", "their default rate", "defaults caught", "profit per applicant"],
        rows,
    )


def policy(manifest: Manifest) -> None:
    if manifest.policy:
        low, high = manifest.policy.approve_below, manifest.policy.decline_from
        between = ", refer between" if low < high else ""
        say(f"\nPolicy: approve below {low:.4f}, decline from {high:.4f}{between}.")


def groups(manifest: Manifest) -> None:
    """Outcomes for each protected group, if there are any."""
    rows = []
    for group in manifest.groups:
        counts = f"{group['rows']:,}", f"{group['defaults']:,}"
        rates = group["approval_rate"], group["false_positive_rate"], group["false_negative_rate"]
        rows.append([group["column"], group["group"], *counts, *map(percent, rates)])
    if rows:
        rule = "under the policy" if manifest.policy else "by the most probable class"
        header = ["column", "group", "rows", "defaults", "approved", "good refused", "bad passed"]
        table(f"Outcomes by group (out-of-fold, {rule})", header, rows)


def saved(name: str, store: Store) -> None:
    """Where a new version went, and which one is live now."""
    live = store.live()
    if live == name:
        status = f"{name} is now live."
    else:
        status = f"{live} is still live. To switch: loanmark promote {name}"
    say(f"\nSaved {store.folder / name}. {status}")


def versions(manifests: dict[str, Manifest], store: Store) -> None:
    """A row for each model of each version."""
    rows = []
    for name, manifest in manifests.items():
        rule = manifest.policy
        about = [
            f"{name} (live)" if name == store.live() else name,
            manifest.created[:16].replace("T", " "),
            manifest.labels.target,
            interval([rule.approve_below, rule.decline_from]) if rule else "-",
        ]
        for model, results in manifest.models.items():
            figures = [figure(results.measured["accuracy"]), figure(results.measured["auc"])]
            starred = _starred(model, model == manifest.default_model)
            rows.append([*about, starred, *figures, "test" if results.test else "CV"])
            about = [""] * len(about)
    header = ["version", "created (UTC)", "target", "cut-offs", "model", "accuracy", "AUC", "on"]
    table(f"Versions in {store.folder} (* is the default model)", header, rows)
