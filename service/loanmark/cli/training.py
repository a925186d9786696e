"""`loanmark train`."""

from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

from loanmark.cli import options as shared
from loanmark.cli.terminal import progress, say
from loanmark.cli.versions import save
from loanmark.errors import LoanmarkError

if TYPE_CHECKING:
    from loanmark.scoring.version import Version
    from loanmark.training.options import Options
    from loanmark.training.study import Study

Many = list[str] | None


def _split(given: Many) -> list[str]:
    return [item.strip() for items in given or [] for item in items.split(",") if item.strip()]


def fit(file: Path, options: "Options") -> tuple["Study", "Version"]:
    from loanmark.training import pipeline, study

    prepared, steps = study.prepare(file, options), count(1)
    with progress("Training") as advance:
        return prepared, pipeline.train(
            prepared, options, lambda: advance(next(steps) / (options.folds + 1))
        )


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
    from loanmark.cli import views
    from loanmark.tables import writer
    from loanmark.training import succession
    from loanmark.training.options import DEFAULT_CLASSIFIERS, Options

    if save_held_out:
        writer.check_target(save_held_out, source=file)
    options = Options(
        target=target,
        positive=positive or [],
        negative=negative or [],
        features=_split(features),
        exclude=_split(exclude),
        keep=_split(keep),
        categorical=_split(categorical),
        missing=_split(missing),
        test_size=test_size,
        date=date,
        date_format=date_format,
        folds=folds,
        seed=seed,
        transform=transform,
        k=k,
        penalty=penalty,
        classifiers=list(dict.fromkeys(_split(classifiers))) or DEFAULT_CLASSIFIERS,
        default_model=default_model,
        encoding=encoding,
        decimal=decimal,
    )
    store, remarks = shared.open_store(models_dir), []
    study, version = fit(file, options)
    if store.live():
        try:
            live = store.load()
        except LoanmarkError as error:
            remarks = [f"No comparison with the live version, and no policy from it: {error}"]
        else:
            version, inherited = succession.inherit_policy(version, live)
            remarks = [succession.compare(version, live, study), inherited or ""]
    saved = save(store, version, promote=promote)
    views.training(version.manifest)
    for remark in filter(None, remarks):
        say(f"\n{remark}")
    views.policy(version.manifest)
    say(saved)
    if save_held_out:
        writer.write(save_held_out, [study.block.frame.filter(~study.training)])
