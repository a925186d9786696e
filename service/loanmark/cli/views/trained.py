"""A newly trained version, as it is printed."""

from collections import defaultdict

from loanmark.cli.terminal import figure, say, table
from loanmark.cli.views.evaluations import confusion_matrix
from loanmark.cli.views.policies import groups, policy
from loanmark.errors import listed, quoted
from loanmark.evaluation.figures import Figures
from loanmark.scoring.manifest import Manifest, ModelResults
from loanmark.scoring.summary import special_values

TURNS = ("peak", "valley")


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
    title = "The strongest columns"
    if manifest.config is None or manifest.config.lending:
        title += ". Was each one known when the loan was made? If not, --exclude it."
    table(
        title,
        ["column", "AUC alone"],
        [[column.name, figure(column.auc, ".3f")] for column in manifest.strongest],
    )
    _curves(manifest)
    _models(manifest)
    policy(manifest)
    default = manifest.models[manifest.default_model]
    where = "held-out rows" if default.test else "cross-validation"
    confusion_matrix(f"Confusion matrix: {manifest.default_model}, {where}", default.measured)
    groups(manifest)


def _left_out(manifest: Manifest) -> None:
    names_by_reason = defaultdict(list)
    for column in manifest.left_out:
        names_by_reason[column.reason].append(column.name)
    if names_by_reason:
        say("\nLeft out (--keep overrules a guard)")
    for reason, names in names_by_reason.items():
        say(f"  {', '.join(names)}: {reason}")


def _curves(manifest: Manifest) -> None:
    """The numbers by the shape of their curves, and what else an analyst should review."""
    names_by_shape = defaultdict(list)
    for curve in manifest.curves:
        special = f" (apart: {special_values(curve)})" if curve["special_values"] else ""
        names_by_shape[curve["shape"]].append(curve["feature"] + special)
    names_by_shape.pop(None, None)
    if names_by_shape:
        say("\nHow the risk moves as each number grows (shape in the config overrules it)")
    for shape, names in sorted(names_by_shape.items(), key=lambda item: item[0] in TURNS):
        say(f"  {shape}: {', '.join(names)}")
    turning = [curve["feature"] for curve in manifest.curves if curve["shape"] in TURNS]
    if turning:
        say(f"Review these curves, which have a turn: {', '.join(turning)}.")
    for group in manifest.models[manifest.default_model].learned.get("reason_groups", []):
        say(f"These make one reason: {', '.join(group['features'])}.")


def _models(manifest: Manifest) -> None:
    """Each model's figures, above those of always guessing the commonest class."""
    rows = {}
    for name, results in manifest.models.items():
        k = f" (k={results.parameters['k']})" if "k" in results.parameters else ""
        rows[starred(name + k, name == manifest.default_model)] = _model_figures(results)
    default = manifest.models[manifest.default_model]
    class_rows = _class_totals(default.cross_validation)
    commonest = class_rows.index(max(class_rows))
    guessing: dict[str, float | None] = {}
    for where, figures in _measurements(default).items():
        accuracy = _class_totals(figures)[commonest] / sum(_class_totals(figures))
        guessing |= {f"{where} Gini": 0, f"{where} AUC": 0.5, f"{where} accuracy": accuracy}
    headings = list(_model_figures(default))
    rows[f"always {quoted(manifest.labels.classes[commonest])}"] = guessing
    table(
        "Models (* is the default)",
        ["model", *headings],
        [[name, *(figure(row.get(heading)) for heading in headings)] for name, row in rows.items()],
    )


def _measurements(results: ModelResults) -> dict[str, Figures]:
    return {"CV": results.cross_validation} | ({"test": results.test} if results.test else {})


def _model_figures(results: ModelResults) -> dict[str, float | None]:
    """By heading. Two classes lead with Gini: accuracy at 50% says little about a loan book."""
    measurements = _measurements(results).items()
    gini = {f"{where} Gini": figures["gini"] for where, figures in measurements}
    auc = {f"{where} AUC": figures["auc"] for where, figures in measurements}
    accuracy = {f"{where} accuracy": figures["accuracy"] for where, figures in measurements}
    fit = {
        "log loss": results.measured["log_loss"],
        "calibration error": results.measured["calibration_error"],
    }
    if results.measured["positive"]:
        return {**gini, **auc, **fit, **accuracy}
    return {**accuracy, **auc, **fit}


def _class_totals(figures: Figures) -> list[int]:
    return [sum(column) for column in zip(*figures["confusion_matrix"]["counts"])]


def starred(model: str, is_default: bool) -> str:
    return f"{model} *" if is_default else model
