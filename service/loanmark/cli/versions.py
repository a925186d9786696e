"""`loanmark models`, `promote`, `policy` and `report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from loanmark.cli import options as shared
from loanmark.cli.terminal import figure, say, table
from loanmark.errors import LoanmarkError, UnavailableError

if TYPE_CHECKING:
    from loanmark.scoring.version import Version
    from loanmark.store import Store

Amount = float | None


def save(store: "Store", version: "Version", *, promote: bool) -> str:
    """Saves the version, and makes it live if asked or if it is the first. Says which."""
    name, live = store.save(version).name, store.live()
    saved = f"\nSaved {store.folder / name}."
    if promote or live is None:
        store.promote(name)
        return f"{saved} {name} is now live."
    return f"{saved} {live} is still live. To switch: loanmark promote {name}"


def models(models_dir: shared.ModelsDir = shared.MODELS) -> None:
    """List the versions and their figures."""
    store, rows, refusals = shared.open_store(models_dir), [], []
    for name in store.names():
        try:
            manifest = store.load(name).manifest
        except UnavailableError as error:
            refusals.append(f"Refused: {error}")
            continue
        policy = manifest.policy
        about = [
            name + " (live)" * (name == store.live()),
            manifest.created[:16].replace("T", " "),
            manifest.labels.target,
            f"{policy.approve_below:.3f} to {policy.decline_from:.3f}" if policy else "-",
        ]
        for model, own in manifest.models.items():
            figures, default = own.measured, model == manifest.default_model
            measured = [
                figure(figures["accuracy"]),
                figure(figures["auc"]),
                "test" if own.test else "CV",
            ]
            rows.append([*about, model + " *" * default, *measured])
            about = [""] * len(about)
    if rows:
        header = [
            "version",
            "created (UTC)",
            "target",
            "cut-offs",
            "model",
            "accuracy",
            "AUC",
            "on",
        ]
        table(f"Versions in {models_dir} (* is the default model)", header, rows)
    elif not refusals:
        say(f"{models_dir} has no versions. Run: loanmark train FILE --target COL")
    for refusal in refusals:
        say(refusal)


def promote(
    version: Annotated[str, Argument(metavar="VERSION", help="Such as v2.")],
    models_dir: shared.ModelsDir = shared.MODELS,
) -> None:
    """Make a version live. Rolling back is the same command."""
    shared.open_store(models_dir).promote(version)
    say(f"{version} is now live.")


def policy(
    loss: Annotated[Amount, Option(help="What a default costs.")] = None,
    margin: Annotated[Amount, Option(help="What a repaid loan earns.")] = None,
    refer_share: Annotated[Amount, Option(help="The share of applicants to refer.")] = None,
    approve_below: Annotated[Amount, Option(help="Approve below this probability.")] = None,
    decline_from: Annotated[Amount, Option(help="Decline from this probability.")] = None,
    promote: shared.Promote = False,
    version: shared.VersionName = None,
    models_dir: shared.ModelsDir = shared.MODELS,
) -> None:
    """Print the strategy table. Given costs or cut-offs, save a version that has that policy."""
    from loanmark.cli import views
    from loanmark.scoring.policy import from_costs, from_cutoffs

    store = shared.open_store(models_dir)
    loaded = store.load(version)
    risk, chosen = loaded.require_backtest().risk, None
    costs, cutoffs = {loss, margin, refer_share} != {None}, {approve_below, decline_from} != {None}
    if loss is not None and margin is not None and not cutoffs:
        chosen = from_costs(loss, margin, refer_share or 0, risk)
    elif approve_below is not None and decline_from is not None and not costs:
        chosen = from_cutoffs(approve_below, decline_from)
    elif costs or cutoffs or promote:
        raise LoanmarkError(
            "A policy needs either --loss and --margin, with --refer-share if you like, "
            "or --approve-below and --decline-from."
        )
    if chosen:
        loaded = loaded.with_policy(chosen)
        closing = save(store, loaded, promote=promote)
    else:
        closing = f"\nTo give {loaded.name} a new policy: loanmark policy --loss L --margin M"
    views.strategy(loaded.manifest)
    views.groups(loaded.manifest)
    views.policy(loaded.manifest)
    if refer_share and len(set(risk.tolist())) < 100 * loaded.manifest.data.folds:
        say("The model gives few different risks, so the share referred can be far from yours.")
    say(closing)


def report(
    output: Annotated[Path, Option(metavar="FILE", help="The HTML file to write.")],
    version: shared.VersionName = None,
    models_dir: shared.ModelsDir = shared.MODELS,
) -> None:
    """Write the validation report as one HTML file."""
    from loanmark.report.page import render
    from loanmark.tables.writer import replacing

    loaded = shared.open_store(models_dir).load(version)
    with replacing(output) as file:
        file.write(render(loaded).encode())
    say(f"Wrote the report on {loaded.name} to {output}.")
