"""Versions and evaluations, as they are printed."""

from loanmark.cli.terminal import figure, interval, percent, say, table
from loanmark.errors import listed, quoted
from loanmark.evaluation.figures import Figures
from loanmark.scoring.assessment import Evaluation
from loanmark.scoring.manifest import Manifest
from loanmark.scoring.policy import DecisionOutcomes

WIDEST_MATRIX = 30


def training(manifest: Manifest) -> None:
    data, labels = manifest.data, manifest.labels
    classes = listed([f"{quoted(c)} ({n:,})" for c, n in zip(labels.classes, data.class_rows)])
    say(f"\n{data.file}: {data.training_rows:,} training rows, {data.test_rows:,} held out.")
    say(f"Split: {data.split}. Transform: {manifest.transform}.")
    say(f"{labels.target}: {classes}, from {len(manifest.columns.names)} columns.")
    for note in manifest.notes:
        say(f"Note: {note}")
    by_reason: dict[str, list[str]] = {}
    for column in manifest.left_out:
        by_reason.setdefault(column.reason, []).append(column.name)
    if by_reason:
        say("\nLeft out (--keep overrules a guard)")
        for reason, names in by_reason.items():
            say(f"  {', '.join(names)}: {reason}")
    table(
        "The strongest columns. Was each one known when the loan was made? If not, --exclude it.",
        ["column", "AUC alone"],
        [[column.name, figure(column.auc, ".3f")] for column in manifest.strongest],
    )
    _comparison(manifest)
    own = manifest.models[manifest.default_model]
    where = "held-out rows" if own.test else "cross-validation"
    _matrix(f"Confusion matrix: {manifest.default_model}, {where}", own.measured)
    groups(manifest)


def _comparison(manifest: Manifest) -> None:
    rows = []
    for name, own in manifest.models.items():
        k = f" (k={own.parameters['k']})" if "k" in own.parameters else ""
        shown = [
            n for f in (own.cross_validation, own.test) if f for n in (f["accuracy"], f["auc"])
        ]
        shown += [own.measured["log_loss"], own.measured["calibration_error"]]
        rows.append([name + k + " *" * (name == manifest.default_model), *map(figure, shown)])
    counts, test = manifest.data.class_rows, manifest.models[manifest.default_model].test
    commonest = counts.index(max(counts))
    header, guess = ["model", "CV accuracy", "CV AUC"], [max(counts) / sum(counts), 0.5]
    if test:
        right = sum(row[commonest] for row in test["confusion_matrix"]["counts"])
        header, guess = [*header, "test accuracy", "test AUC"], [*guess, right / test["rows"], 0.5]
    always = f"always {quoted(manifest.labels.classes[commonest])}"
    rows.append([always, *map(figure, guess), "-", "-"])
    table("Models (* is the default)", [*header, "log loss", "calibration error"], rows)


def _matrix(title: str, figures: Figures) -> None:
    labels, counts = figures["confusion_matrix"]["labels"], figures["confusion_matrix"]["counts"]
    if len(labels) <= WIDEST_MATRIX:
        rows = [[label, *(f"{n:,}" for n in row)] for label, row in zip(labels, counts)]
        table(title, ["predicted \\ actual", *labels], rows)
        return
    cells = ((n, p, a) for p, row in zip(labels, counts) for a, n in zip(labels, row))
    worst = sorted(((n, p, a) for n, p, a in cells if n and p != a), reverse=True)[:10]
    rows = [[predicted, actual, f"{n:,}"] for n, predicted, actual in worst]
    table(f"{title}: its commonest mistakes", ["predicted", "actual", "rows"], rows)


def evaluation(found: Evaluation) -> None:
    say(f"{found['model']}, {found['version']}: {found['rows']:,} rows.")
    chance = f"About {found['training_rows_by_chance']:,} would by chance"
    cautions = {
        f"equal a training row. {chance}; any more flatter the model": found["training_rows"],
        "have no outcome, and are left out": found["unlabelled_rows"],
        "hold values unlike any in training": found["flagged_rows"],
    }
    for caution, count in cautions.items():
        if count:
            say(f"{count:,} rows {caution}.")
    _matrix("Confusion matrix", found)
    intervals = {"accuracy": found["accuracy_interval"], "auc": found["auc_interval"]}
    rows = [
        [name.replace("_", " "), figure(value), interval(intervals.get(name))]
        for name, value in found.items()
        if isinstance(value, float)
    ]
    positive = found["positive"]
    title = f"With {quoted(positive)} as positive" if positive else "Rates are means over classes"
    table(title, ["figure", "value", "95% interval"], rows)
    if found["decisions"]:
        _decisions(found["decisions"])


def _decisions(found: DecisionOutcomes) -> None:
    bands = {"approve": found["approve"], "refer": found["refer"], "decline": found["decline"]}
    rows = [
        [name, f"{band['rows']:,}", f"{band['defaults']:,}", percent(band["default_rate"])]
        for name, band in bands.items()
    ]
    table("Decisions against outcomes", ["decision", "rows", "defaults", "default rate"], rows)
    if found["cost"] is not None:
        say(f"  Mistakes cost {found['cost']:,.2f}. Approved loans made {found['profit']:,.2f}.")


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
    if own := manifest.policy:
        low, high = own.approve_below, own.decline_from
        between = ", refer between" if low < high else ""
        say(f"\nPolicy: approve below {low:.4f}, decline from {high:.4f}{between}.")


def groups(manifest: Manifest) -> None:
    rows = []
    for own in manifest.groups:
        counts = f"{own['rows']:,}", f"{own['defaults']:,}"
        rates = own["approval_rate"], own["false_positive_rate"], own["false_negative_rate"]
        rows.append([own["column"], own["group"], *counts, *map(percent, rates)])
    if rows:
        rule = "under the policy" if manifest.policy else "by the most probable class"
        header = ["column", "group", "rows", "defaults", "approved", "good refused", "bad passed"]
        table(f"Outcomes by group (out-of-fold, {rule})", header, rows)
