"""`loanmark models`, `promote`, `policy`, `config` and `report`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from loanmark.cli import options as shared
from loanmark.cli.terminal import say
from loanmark.errors import UnavailableError

Amount = float | None


def models(models_dir: shared.ModelsDir = shared.MODELS) -> None:
    """List the versions, their figures, and the history of promotions."""
    from loanmark.cli import views

    store = shared.open_store(models_dir)
    manifests, refusals = {}, []
    for name in store.names():
        try:
            manifests[name] = store.load(name).manifest
        except UnavailableError as error:
            refusals.append(f"Refused: {error}")
    if manifests:
        views.versions(manifests, store)
    elif not refusals:
        say(f"{models_dir} has no versions. Run: loanmark train FILE --target COL")
    for refusal in refusals:
        say(refusal)
    views.history(store.history())


def promote(
    version: Annotated[str, Argument(metavar="VERSION", help="Such as v2.")],
    note: Annotated[str | None, Option(metavar="TEXT", help="Why, for the history.")] = None,
    without_policy: Annotated[
        bool, Option("--without-policy", help="Go ahead even if that drops the live policy.")
    ] = False,
    models_dir: shared.ModelsDir = shared.MODELS,
) -> None:
    """Make a version live. Rolling back is the same command."""
    from loanmark import workflow

    dropped = workflow.make_live(models_dir, version, note=note, without_policy=without_policy)
    say(f"{version} is now live.")
    for remark in dropped:
        say(remark)


def policy(
    loss: Annotated[Amount, Option(help="What a default costs.")] = None,
    margin: Annotated[Amount, Option(help="What a repaid loan earns.")] = None,
    refer_share: Annotated[Amount, Option(help="The share of applicants to refer.")] = None,
    approve_below: Annotated[Amount, Option(help="Approve below this probability.")] = None,
    decline_from: Annotated[Amount, Option(help="Decline from this probability.")] = None,
    amount: Annotated[
        str | None, Option(metavar="COL", help="The column with the loan's size.")
    ] = None,
    loss_share: Annotated[
        Amount, Option(help="The share of the amount that a default costs.")
    ] = None,
    margin_share: Annotated[Amount, Option(help="The share that a repaid loan earns.")] = None,
    config: shared.ConfigFile = None,
    promote: shared.Promote = False,
    version: shared.VersionName = None,
    models_dir: shared.ModelsDir = shared.MODELS,
) -> None:
    """Print the strategy table. Given costs or cut-offs, save a version that has that policy."""
    from loanmark import workflow
    from loanmark.cli import views
    from loanmark.retraining import dropped_live_rules, dropped_rules

    options = {
        "loss": loss,
        "margin": margin,
        "refer_share": refer_share,
        "approve_below": approve_below,
        "decline_from": decline_from,
        "amount": amount,
        "loss_share": loss_share,
        "margin_share": margin_share,
    }
    is_new = promote or config is not None or any(value is not None for value in options.values())
    if is_new and version is None:
        loaded = workflow.load_for_policy(models_dir)
    else:
        loaded = workflow.load(models_dir, version)
    risks, earlier = loaded.require_backtest().risk, loaded.manifest.policy
    dropped = []
    if is_new:
        changed = workflow.set_policy(loaded, config=config, **options)
        dropped = dropped_rules(earlier, changed.manifest.policy)
        dropped += dropped_live_rules(changed.manifest, models_dir)
        loaded = workflow.add_version(changed, models_dir)
        if promote and shared.open_store(models_dir).live() != loaded.name:
            workflow.make_live(models_dir, loaded.name)
    views.strategy(loaded.manifest)
    views.groups(loaded.manifest)
    views.policy(loaded.manifest)
    views.cautions(loaded.manifest)
    for remark in dict.fromkeys(dropped):
        say(f"\n{remark}")
    refers = is_new and loaded.manifest.policy and loaded.manifest.policy.refer_share
    # A small table has few risks too, but the share is missed only where many rows share one.
    few_risks = min(100 * loaded.manifest.data.folds, len(risks) / 2)
    if refers and len(set(risks.tolist())) < few_risks:
        say("The model gives few different risks, so the share referred can be far from yours.")
    if config:
        say("\nOnly the config's [policy] is applied. Any other change in it needs loanmark train.")
    if is_new:
        views.saved(loaded.name, shared.open_store(models_dir))
    else:
        command = f"loanmark policy --version {loaded.name} --loss L --margin M"
        say(f"\nTo give {loaded.name} a new policy: {command}")


def config(
    version: shared.VersionName = None, models_dir: shared.ModelsDir = shared.MODELS
) -> None:
    """Print a version's config, to edit and train on again."""
    from loanmark import workflow

    # TOML is UTF-8, whatever the terminal's encoding.
    sys.stdout.buffer.write(workflow.config_of(workflow.load(models_dir, version)).encode())


def report(
    output: Annotated[Path, Option(metavar="FILE", help="The HTML file to write.")],
    version: shared.VersionName = None,
    models_dir: shared.ModelsDir = shared.MODELS,
) -> None:
    """Write the validation report as one HTML file."""
    from loanmark import workflow
    from loanmark.readers.writer import replacing
    from loanmark.report.page import render

    loaded = workflow.load(models_dir, version)
    html = render(loaded, shared.open_store(models_dir).history())
    with replacing(output) as file:
        file.write(html.encode())
    say(f"Wrote the report on {loaded.name} to {output}.")
