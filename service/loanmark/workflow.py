"""A lender's steps: train, set a policy, save, compare, promote and load.

These are the public Python API, and the command line calls the same functions. What only training
needs is imported when it runs, so that loading a version does not wait for polars.
"""

import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

from loanmark.errors import (
    Command,
    ConflictError,
    LoanmarkError,
    Message,
    Option,
    os_errors_explained,
)
from loanmark.retraining import Retraining, apply_policy, dropped_live_rules, follow_live
from loanmark.schema.config import Config, check_derived_columns, read_policy
from loanmark.schema.policy_config import PRICING, PolicyConfig
from loanmark.scoring.policy import Policy, from_config
from loanmark.scoring.version import Version
from loanmark.store import Store
from loanmark.threads import single_threaded_blas

if TYPE_CHECKING:
    from loanmark.readers.source import Source
    from loanmark.training.cross_validation import OnProgress

FilePath = str | os.PathLike[str]


def train(
    loans: "Source",
    *,
    config: FilePath | None = None,
    on_progress: "OnProgress | None" = None,
    **options: Any,
) -> Version:
    """A new version, fitted to a path or to a pandas or polars frame. Nothing is saved yet.

    The `options` are those of `loanmark train`, as in `target="Status", positive="bad"`. They
    override the `config` file. `on_progress` is told the share of the work that is done.
    """
    from loanmark.training import pipeline, prepare

    with os_errors_explained(), single_threaded_blas():
        settings = Config.from_options(config, **options)
        version = pipeline.train(prepare.prepare(loans, settings), on_progress or (lambda _: None))
    return (
        apply_policy(version, _from_stated(version, settings.policy))
        if settings.policy
        else version
    )


def set_policy(version: Version, *, config: FilePath | None = None, **options: Any) -> Version:
    """A new, unsaved version with the same models and another policy.

    The `options` are the keys of the config's `[policy]` table, and override those in the `config`
    file. Without a file, the version's rules and amount stay unless new ones are given.
    """
    current = version.manifest.policy
    with os_errors_explained():
        stated = read_policy(config, current.as_config() if current else None, **options)
        if config:
            check_derived_columns(config, stated, version.manifest.config)
    policy = _from_stated(version, stated)
    if current:
        policy = policy.model_copy(update={"derived": current.derived})
    # Options that state the costs ask for new cut-offs. A file states them at every edit.
    if all(options.get(key) is None for key in PRICING):
        policy = policy.keeping_cutoffs(current)
    return apply_policy(version, policy)


def _from_stated(version: Version, stated: PolicyConfig) -> Policy:
    backtest = version.require_backtest()
    return from_config(stated, backtest.risk, backtest.weights)


def config_of(version: Version) -> str:
    """The version's config as TOML, with what training found about each column as comments."""
    from loanmark.report.config_text import config_text

    return config_text(version)


def save(version: Version, models_dir: FilePath = "models", *, promote: bool = False) -> Version:
    """Saves the version under a new name, and returns it with that name.

    It becomes live with `promote`, or if it is the folder's first. A newly trained version without
    a policy takes over the live one's; where it cannot, a warning says why. One that decides very
    differently from the live one is saved, but its promotion is refused.
    """
    retraining = follow_live(version, Path(models_dir))
    for warning in retraining.warnings:
        warnings.warn(str(warning), stacklevel=2)
    saved = add_version(retraining.version, models_dir)
    if promote:
        promote_new(saved, retraining, models_dir)
    return saved


def load(models_dir: FilePath = "models", version: str | None = None) -> Version:
    """The version of that name, or the live one."""
    with os_errors_explained():
        return Store(Path(models_dir)).load(version)


def promote(
    models_dir: FilePath, version: str, *, note: str | None = None, without_policy: bool = False
) -> None:
    """Makes the version of that name live, and logs that with the `note`. So does a rollback.

    A version with no policy does not replace one that has a policy, unless `without_policy`. A
    warning names each live rule that the version lacks.
    """
    for dropped in make_live(models_dir, version, note=note, without_policy=without_policy):
        warnings.warn(dropped, stacklevel=2)


def make_live(
    models_dir: FilePath, version: str, *, note: str | None = None, without_policy: bool = False
) -> list[str]:
    """Promotes the version, and returns a sentence for each rule that no longer applies."""
    store = Store(Path(models_dir))
    with os_errors_explained():
        if not without_policy:
            _check_that_policy_stays(store, version)
        dropped = dropped_live_rules(store.manifest(version), Path(models_dir))
        store.promote(version, note)
    return dropped


def _check_that_policy_stays(store: Store, name: str) -> None:
    new, live, manifests = store.manifest(name), store.live(), store.manifests()
    if new.policy or live not in manifests or not manifests[live].policy:
        return
    twins = [
        twin
        for twin, manifest in manifests.items()
        if manifest.policy and manifest.model_identity == new.model_identity
    ]
    advice = Message("Give it one with ", Command("set_policy"), " and ", Option("version", name))
    if twins:
        advice = Message(f"The same model with a policy is {twins[-1]}")
    raise ConflictError(
        f"{name} has no policy, and the live {live} has one, so decisions would stop. ",
        advice,
        Message(
            f". To go ahead all the same, promote {name} with ", Option("without_policy", True)
        ),
    )


def load_for_policy(models_dir: FilePath) -> Version:
    """The live version, unless a newer model waits: a new policy could be meant for either."""
    live = load(models_dir)
    with os_errors_explained():
        manifests = Store(Path(models_dir)).manifests()
    # By each model's first version, with the name of its last.
    latest = {manifest.model_identity: name for name, manifest in manifests.items()}
    newest_model, newest = latest.popitem()
    if newest_model != live.manifest.model_identity:
        raise ConflictError(
            f"{live.name} is live, but {newest} has a newer model. Say which gets the policy: ",
            Message(Option("version", newest), " or ", Option("version", live.name)),
        )
    return live


def compare(new: Version, live: Version) -> Message:
    """In words, how a newly trained version ranks and decides beside the live one."""
    from loanmark.training.comparison import Comparison

    if new.training_table is None:
        raise LoanmarkError("Only a newly trained version has its table to compare on.")
    with single_threaded_blas():
        return Comparison(new, live, new.training_table).text()


def add_version(version: Version, models_dir: FilePath) -> Version:
    """Saves the version as it is. It becomes live only if none is."""
    store = Store(Path(models_dir))
    with os_errors_explained():
        saved = store.save(version)
        if store.live() is None:
            store.promote(saved.name)
    return saved


def promote_new(saved: Version, retraining: Retraining, models_dir: FilePath) -> None:
    """Makes a version live that has just been saved, unless it decides very differently."""
    if Store(Path(models_dir)).live() == saved.name:
        return
    change = retraining.comparison and retraining.comparison.large_change
    if change:
        raise ConflictError(
            f"{saved.name} is saved, but not promoted, since it {change}. If that is meant, run: ",
            Command("promote", saved.name),
        )
    make_live(models_dir, saved.name)
