"""`loanmark train`."""

import atexit
import gc
from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from loanmark.cli import options as shared
from loanmark.cli.terminal import progress, say
from loanmark.errors import Message

Many = list[str] | None


def train(
    file: shared.File,
    config: shared.ConfigFile = None,
    target: Annotated[str | None, Option(metavar="COL", help="The column to predict.")] = None,
    positive: Annotated[Many, Option(metavar="LABEL", help="Means default. Repeatable.")] = None,
    negative: Annotated[Many, Option(metavar="LABEL", help="Means repaid. Repeatable.")] = None,
    features: Annotated[Many, Option(metavar="A,B", help="Score exactly these columns.")] = None,
    exclude: Annotated[Many, Option(metavar="A,B", help="Leave these columns out.")] = None,
    keep: Annotated[Many, Option(metavar="A,B", help="Overrule a guard on these.")] = None,
    categorical: Annotated[Many, Option(metavar="A,B", help="Numbers that are codes.")] = None,
    missing: Annotated[Many, Option(metavar="A,B", help="Values that mean unknown.")] = None,
    lending: Annotated[
        bool | None, Option(help="Whether the table is of loans. By default it is.")
    ] = None,
    test_size: Annotated[
        float | None, Option(help="The share to hold out.  [default: 0.2]")
    ] = None,
    date: Annotated[str | None, Option(metavar="COL", help="Hold out the latest rows.")] = None,
    date_format: Annotated[str | None, Option(help="The dates' pattern, as %d/%m/%Y.")] = None,
    folds: Annotated[int | None, Option(help="For cross-validation.  [default: 5]")] = None,
    seed: Annotated[int | None, Option(help="Settles the split.  [default: 0]")] = None,
    transform: Annotated[
        Literal["curves", "standard", "none"] | None,
        Option(help="By default, curves for two classes and standard for more."),
    ] = None,
    k: Annotated[int | None, Option("--k", help="KNN's number of neighbours.")] = None,
    penalty: Annotated[float | None, Option(help="Logistic's; 0 is the textbook fit.")] = None,
    classifiers: Annotated[
        Many, Option(metavar="A,B", help="By default knn,logistic,lda. Also: rule, forest.")
    ] = None,
    default_model: Annotated[str | None, Option(help="Answers when no model is named.")] = None,
    save_held_out: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the held-out rows to this file.")
    ] = None,
    encoding: Annotated[str | None, Option(help="Of a CSV file.  [default: utf-8]")] = None,
    decimal: shared.Decimal = None,
    promote: shared.Promote = False,
    models_dir: shared.ModelsDir = shared.MODELS,
) -> None:
    """Fit the models, compare them, and save a new version."""
    # Searches for cycles among the libraries' objects would take a fifth of a small table's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)

    from loanmark import workflow
    from loanmark.cli import views
    from loanmark.readers import writer
    from loanmark.retraining import follow_live

    if save_held_out:
        writer.check_target(save_held_out, source=file)
    options = {
        "target": target,
        "positive": positive,
        "negative": negative,
        "features": _split_at_commas(features),
        "exclude": _split_at_commas(exclude),
        "keep": _split_at_commas(keep),
        "categorical": _split_at_commas(categorical),
        "missing": _split_at_commas(missing),
        "lending": lending,
        "test_size": test_size,
        "date": date,
        "date_format": date_format,
        "folds": folds,
        "seed": seed,
        "transform": transform,
        "k": k,
        "penalty": penalty,
        "classifiers": _split_at_commas(classifiers),
        "default_model": default_model,
        "encoding": encoding,
        "decimal": decimal,
    }
    with progress("Training") as advance:
        version = workflow.train(file, config=config, on_progress=advance, **options)
    retraining = follow_live(version, models_dir)
    version = workflow.add_version(retraining.version, models_dir)

    views.training(version.manifest)
    if retraining.comparison:
        say(Message("\n", retraining.comparison.text()))
    for remark in retraining.remarks:
        say(Message("\n", remark))
    views.cautions(version.manifest)
    try:
        if promote:
            workflow.promote_new(version, retraining, models_dir)
    finally:  # the version is saved even if its promotion is refused
        views.saved(version.name, shared.open_store(models_dir))
        table = version.training_table
        if save_held_out and table:
            writer.write(save_held_out, [table.block.frame[table.held_out_rows]])


def _split_at_commas(arguments: Many) -> list[str] | None:
    """The items of a flag that may be repeated, and may list several with commas between."""
    items = [item.strip() for argument in arguments or [] for item in argument.split(",")]
    return [item for item in items if item] or None
