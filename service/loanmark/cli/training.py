"""`loanmark train`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from loanmark.cli import options as shared
from loanmark.cli.terminal import progress, say
from loanmark.errors import Message

Many = list[str] | None


def train(
    file: shared.File,
    target: Annotated[str, Option(metavar="COL", help="The column to predict.")],
    positive: Annotated[Many, Option(metavar="LABEL", help="Means default. Repeatable.")] = None,
    negative: Annotated[Many, Option(metavar="LABEL", help="Means repaid. Repeatable.")] = None,
    features: Annotated[Many, Option(metavar="A,B", help="Score exactly these columns.")] = None,
    exclude: Annotated[Many, Option(metavar="A,B", help="Leave these columns out.")] = None,
    keep: Annotated[Many, Option(metavar="A,B", help="Overrule a guard on these.")] = None,
    categorical: Annotated[Many, Option(metavar="A,B", help="Numbers that are codes.")] = None,
    missing: Annotated[Many, Option(metavar="A,B", help="Values that mean unknown.")] = None,
    test_size: Annotated[float, Option(help="The share of rows to hold out.")] = 0.2,
    date: Annotated[str | None, Option(metavar="COL", help="Hold out the latest rows.")] = None,
    date_format: Annotated[str | None, Option(help="The dates' pattern, as %d/%m/%Y.")] = None,
    folds: Annotated[int, Option(help="Folds for cross-validation.")] = 5,
    seed: Annotated[int, Option(help="Settles the split and the folds.")] = 0,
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
    encoding: shared.Encoding = "utf-8",
    decimal: shared.Decimal = None,
    promote: shared.Promote = False,
    models_dir: shared.ModelsDir = shared.MODELS,
) -> None:
    """Fit the models, compare them, and save a new version."""
    from loanmark import workflow
    from loanmark.cli import views
    from loanmark.readers import writer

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
    given = {name: value for name, value in options.items() if value is not None}
    with progress("Training") as advance:
        version = workflow.train(file, on_progress=advance, **given)
    succession = workflow.succeed_live(version, models_dir)
    version = workflow.add_version(succession.version, models_dir, promote=promote)

    views.training(version.manifest)
    if succession.live:
        say(Message("\n", workflow.compare(version, succession.live)))
        if succession.took_policy:
            say(f"\nThe policy of {succession.live.name} is carried forward.")
    if succession.policy_problem:
        say(Message("\n", succession.policy_problem))
    views.policy(version.manifest)
    views.saved(version.name, shared.open_store(models_dir))
    if save_held_out and version.held_out:
        writer.write(save_held_out, [version.held_out.block.frame])


def _split_at_commas(arguments: Many) -> list[str] | None:
    """The items of a flag that may be repeated, and may list several with commas between."""
    items = [item.strip() for argument in arguments or [] for item in argument.split(",")]
    return [item for item in items if item] or None
