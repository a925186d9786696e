"""A new version beside the live one: the policy that it takes over, and how it differs."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from loanmark.errors import LoanmarkError, Message, os_errors_explained
from loanmark.schema.inputs import Input
from loanmark.scoring.manifest import Manifest
from loanmark.scoring.policy import Policy
from loanmark.scoring.version import Version
from loanmark.scoring.with_policy import with_policy
from loanmark.store import Store
from loanmark.threads import single_threaded_blas

if TYPE_CHECKING:
    from loanmark.training.comparison import Comparison


@dataclass(frozen=True)
class Retraining:
    """A version that is to follow the live one, with the live policy if it took that over.

    `remarks` say what happened to the policy, and `warnings` are what must not be missed.
    """

    version: Version
    comparison: "Comparison | None" = None
    remarks: list[Message] = field(default_factory=list)
    warnings: list[Message] = field(default_factory=list)


def apply_policy(version: Version, policy: Policy, like: Sequence[Input] = ()) -> Version:
    """The version with this policy. A newly trained one tests it on any column of its table."""
    if version.training_table and policy.as_config().column_names:
        from loanmark.training.policy_columns import with_policy_columns

        version = with_policy_columns(version, policy)
    return with_policy(version, policy, like)


def follow_live(version: Version, models_dir: Path) -> Retraining:
    """Compares a newly trained version with the live one, and carries the live policy forward."""
    if version.training_table is None:
        dropped = [Message(text) for text in dropped_live_rules(version.manifest, models_dir)]
        return Retraining(version, None, dropped, dropped)
    from loanmark.training.comparison import Comparison

    try:
        with os_errors_explained():
            store = Store(models_dir)
            live = store.load() if store.live() else None
    except LoanmarkError as error:
        problem = Message(
            "No comparison with the live version, and no policy from it: ", error.message
        )
        return Retraining(version, None, [problem], [problem])
    if live is None:
        return Retraining(version)

    table = version.training_table
    carried = _carry_policy(_taking_live_fields(version, live), live)
    with single_threaded_blas():
        comparison = Comparison(carried.version, live, table)
    if not comparison.only_approved:
        return replace(carried, comparison=comparison)
    manifest = carried.version.manifest.model_copy(
        update={"data_cautions": [comparison.only_approved]}
    )
    warnings = [*carried.warnings, Message(comparison.only_approved)]
    return Retraining(
        replace(carried.version, manifest=manifest), comparison, carried.remarks, warnings
    )


def _carry_policy(version: Version, live: Version) -> Retraining:
    """Gives the version the live policy or, if it states its own on the same terms, the cut-offs.

    They are never worked out afresh, since recorded loans are only those that were approved.
    """
    from loanmark.training.comparison import predict_the_same

    live_policy, stated = live.manifest.policy, version.manifest.policy
    if live_policy is None:
        return Retraining(version)
    not_carried = f"The policy of {live.name} is not carried forward"
    if not predict_the_same(version, live):
        problems = [] if stated else [Message(f"{not_carried}: the target or its labels differ.")]
        return Retraining(version, None, problems, problems)

    policy = stated.keeping_cutoffs(live_policy) if stated else live_policy
    try:
        version = apply_policy(version, policy, like=live.manifest.inputs.columns)
    except LoanmarkError as error:
        problem = Message(f"{not_carried}. ", error.message)
        return Retraining(version, None, [problem], [problem])
    dropped = [Message(text) for text in dropped_rules(live_policy, policy)]
    if policy == live_policy:
        remark = f"The policy of {live.name} is carried forward, with its cut-offs unchanged."
    elif policy.cutoffs == live_policy.cutoffs:
        remark = f"The cut-offs of {live.name} are kept."
    else:
        remark = f"The config's policy replaces that of {live.name}."
    return Retraining(version, None, [Message(remark), *dropped], dropped)


def _taking_live_fields(version: Version, live: Version) -> Version:
    """The version, made to accept every field that the live one's callers may send.

    An export of records lacks the columns that were ignored, which a frontend may still send.
    """
    inputs, live_inputs = version.manifest.inputs, live.manifest.inputs
    if version.manifest.labels.target != live.manifest.labels.target:
        return version
    inputs = inputs.with_columns(inputs.columns, [*live_inputs.names, *live_inputs.ignored])
    return replace(version, manifest=version.manifest.with_inputs(inputs))


def dropped_live_rules(manifest: Manifest, models_dir: Path) -> list[str]:
    """A sentence for each rule of the live policy that this version lacks."""
    store = Store(models_dir)
    try:
        with os_errors_explained():
            live_policy = store.manifest(None).policy
    except LoanmarkError:  # none is live, or it is damaged and must be replaced
        return []
    return dropped_rules(live_policy, manifest.policy)


def dropped_rules(earlier: Policy | None, policy: Policy | None) -> list[str]:
    """A sentence for each of the earlier policy's rules that this one lacks."""
    kept = {(rule.decision, rule.condition.casefold()) for rule in (policy.rules if policy else ())}
    return [
        f"This policy drops the rule to {rule.decision} if {rule.condition}."
        for rule in (earlier.rules if earlier else ())
        if (rule.decision, rule.condition.casefold()) not in kept
    ]
