"""A lender's steps: train, set a policy, save, compare, promote and load.

These are the public Python API, and the command line calls the same functions. What only training
needs is imported when it runs, so that loading a version does not wait for polars.
"""

import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from loanmark.errors import (
    Command,
    ConflictError,
    LoanmarkError,
    Message,
    Option,
    os_errors_explained,
)
from loanmark.schema.config import Config, PolicyConfig, read_policy
from loanmark.scoring.policy import from_config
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
    return _with_stated_policy(version, settings.policy) if settings.policy else version


def set_policy(version: Version, *, config: FilePath | None = None, **options: Any) -> Version:
    """A new, unsaved version with the same models and another policy.

    The `options` are `loss`, `margin` and `refer_share`, or `approve_below` and `decline_from`.
    They override the `[policy]` table of the `config` file.
    """
    with os_errors_explained():
        return _with_stated_policy(version, read_policy(config, **options))


def _with_stated_policy(version: Version, stated: PolicyConfig) -> Version:
    backtest = version.require_backtest()
    return version.with_policy(from_config(stated, backtest.risk, backtest.weights))


def config_of(version: Version) -> str:
    """The version's config as TOML, with what training found about each column as comments."""
    from loanmark.report.config_text import config_text

    return config_text(version)


def save(version: Version, models_dir: FilePath = "models", *, promote: bool = False) -> Version:
    """Saves the version under a new name, and returns it with that name.

    It becomes live with `promote`, or if it is the folder's first. A newly trained version without
    a policy takes over the live one's; where it cannot, a warning says why.
    """
    succession = succeed_live(version, models_dir)
    if succession.policy_problem:
        warnings.warn(str(succession.policy_problem), stacklevel=2)
    return add_version(succession.version, models_dir, promote=promote)


def load(models_dir: FilePath = "models", version: str | None = None) -> Version:
    """The version of that name, or the live one."""
    with os_errors_explained():
        return Store(Path(models_dir)).load(version)


def promote(
    models_dir: FilePath, version: str, *, note: str | None = None, without_policy: bool = False
) -> None:
    """Makes the version of that name live, and logs that with the `note`. So does a rollback.

    A version with no policy does not replace one that has a policy, unless `without_policy`.
    """
    store = Store(Path(models_dir))
    with os_errors_explained():
        if not without_policy:
            _check_that_policy_stays(store, version)
        store.promote(version, note)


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
    """In words, how a newly trained version does against the live one on its held-out rows."""
    from loanmark.training import comparison

    if new.held_out is None:
        raise LoanmarkError("Only a newly trained version has held-out rows to compare on.")
    with single_threaded_blas():
        return comparison.compare(new, live, new.held_out)


class Succession(NamedTuple):
    """A version that is to follow the `live` one, with the live policy if it took that over."""

    version: Version
    live: Version | None = None
    took_policy: bool = False
    policy_problem: Message | None = None


def succeed_live(version: Version, models_dir: FilePath) -> Succession:
    """Carries the live policy forward to a newly trained version that has none of its own.

    One that states the same policy as the live one keeps the live cut-offs.
    """
    if version.held_out is None:
        return Succession(version)
    from loanmark.training.comparison import predict_the_same

    try:
        with os_errors_explained():
            store = Store(Path(models_dir))
            live = store.load() if store.live() else None
    except LoanmarkError as error:
        opening = "No comparison with the live version, and no policy from it: "
        return Succession(version, policy_problem=Message(opening, error.message))
    if live is None or live.manifest.policy is None:
        return Succession(version, live)
    live_policy, stated = live.manifest.policy, version.manifest.policy
    if stated:
        is_same = stated.as_config() == live_policy.as_config() and predict_the_same(version, live)
        return Succession(version.with_policy(live_policy) if is_same else version, live, is_same)

    not_carried = f"The policy of {live.name} is not carried forward"
    if not predict_the_same(version, live):
        problem = Message(f"{not_carried}: the target or its labels differ.")
        return Succession(version, live, policy_problem=problem)
    try:
        return Succession(_with_stated_policy(version, live_policy.as_config()), live, True)
    except ConflictError as error:
        return Succession(version, live, policy_problem=Message(f"{not_carried}. ", error.message))


def add_version(version: Version, models_dir: FilePath, *, promote: bool) -> Version:
    """Saves the version as it is, and makes it live if asked or if none is."""
    store = Store(Path(models_dir))
    with os_errors_explained():
        saved = store.save(version)
        if promote:
            _check_that_policy_stays(store, saved.name)
        if promote or store.live() is None:
            store.promote(saved.name)
    return saved
