"""A lender's steps: train, set a policy, save, compare, promote and load.

These are the public Python API, and the command line calls the same functions. What only training
needs is imported when it runs, so that loading a version does not wait for polars.
"""

import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from loanmark.errors import (
    ConflictError,
    LoanmarkError,
    Message,
    Option,
    os_errors_explained,
)
from loanmark.schema.config import Config
from loanmark.scoring.policy import from_costs, from_cutoffs
from loanmark.scoring.version import Version
from loanmark.store import Store
from loanmark.threads import single_threaded_blas

if TYPE_CHECKING:
    from loanmark.readers.source import Source
    from loanmark.training.cross_validation import OnProgress

Folder = str | os.PathLike[str]


def train(loans: "Source", *, on_progress: "OnProgress | None" = None, **options: Any) -> Version:
    """A new version, fitted to a path or to a pandas or polars frame. Nothing is saved yet.

    The `options` are those of `loanmark train`, as in `target="Status", positive="bad"`.
    `on_progress` is told the share of the work that is done.
    """
    from loanmark.training import pipeline, prepare

    config = Config.from_options(**options)
    with os_errors_explained(), single_threaded_blas():
        data = prepare.prepare(loans, config)
        return pipeline.train(data, config, on_progress or (lambda share: None))


def set_policy(
    version: Version,
    *,
    loss: float | None = None,
    margin: float | None = None,
    refer_share: float | None = None,
    approve_below: float | None = None,
    decline_from: float | None = None,
) -> Version:
    """A new, unsaved version with the same models, and a policy from costs or from cut-offs."""
    risk = version.require_backtest().risk
    has_costs = (loss, margin, refer_share) != (None, None, None)
    has_cutoffs = (approve_below, decline_from) != (None, None)
    if loss is not None and margin is not None and not has_cutoffs:
        return version.with_policy(from_costs(loss, margin, refer_share or 0, risk))
    if approve_below is not None and decline_from is not None and not has_costs:
        return version.with_policy(from_cutoffs(approve_below, decline_from))
    raise LoanmarkError(
        Message("A policy needs either ", Option("loss"), " and ", Option("margin")),
        Message(", with ", Option("refer_share"), " if you like, or "),
        Message(Option("approve_below"), " and ", Option("decline_from"), "."),
    )


def save(version: Version, models_dir: Folder = "models", *, promote: bool = False) -> Version:
    """Saves the version under the next free name, and returns it with that name.

    It becomes live with `promote`, or if it is the folder's first. A newly trained version without
    a policy takes over the live one's; where it cannot, a warning says why.
    """
    succession = succeed_live(version, models_dir)
    if succession.policy_problem:
        warnings.warn(str(succession.policy_problem), stacklevel=2)
    return add_version(succession.version, models_dir, promote=promote)


def load(models_dir: Folder = "models", version: str | None = None) -> Version:
    """The version of that name, or the live one."""
    with os_errors_explained():
        return Store(Path(models_dir)).load(version)


def promote(models_dir: Folder, version: str) -> None:
    """Makes the version of that name live. Rolling back is the same step."""
    with os_errors_explained():
        Store(Path(models_dir)).promote(version)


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


def succeed_live(version: Version, models_dir: Folder) -> Succession:
    """Carries the live policy forward to a newly trained version that has none of its own."""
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
    if live is None or live.manifest.policy is None or version.manifest.policy:
        return Succession(version, live)

    not_carried = f"The policy of {live.name} is not carried forward"
    if not predict_the_same(version, live):
        problem = Message(f"{not_carried}: the target or its labels differ.")
        return Succession(version, live, policy_problem=problem)
    try:
        policy = live.manifest.policy.renewed(version.require_backtest().risk)
        return Succession(version.with_policy(policy), live, took_policy=True)
    except ConflictError as error:
        return Succession(version, live, policy_problem=Message(f"{not_carried}. ", error.message))


def add_version(version: Version, models_dir: Folder, *, promote: bool) -> Version:
    """Saves the version as it is, and makes it live if asked or if none is."""
    store = Store(Path(models_dir))
    with os_errors_explained():
        saved = store.save(version)
        if promote or store.live() is None:
            store.promote(saved.name)
    return saved
