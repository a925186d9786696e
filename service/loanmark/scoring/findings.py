"""What a reader must know about a version, in sentences: its guarantees, and any cautions."""

from typing_extensions import TypedDict

from loanmark.errors import listed
from loanmark.evaluation.figures import Figures
from loanmark.features.terms import PROTECTED_AGE
from loanmark.scoring.manifest import GuaranteeName, Manifest

GUARANTEES: dict[GuaranteeName, str] = {
    "shape": "Each number's curve is monotone, or has one turn where the evidence is strong. Only "
    "its special values stand apart.",
    "support": "An effect is backed by rows: a value or category that few loans had cannot move "
    "the risk much.",
    "blanks": "A blank scores no better than the average known value, and one that training rarely "
    "saw gets a warning.",
    "age": f"From {PROTECTED_AGE}, the applicant's age adds no more than the most favourable age "
    "does.",
    "range": "A value beyond the limits that follow each tail of the training rows gets a warning.",
}
# With more than two classes, a mean AUC below this shows no skill.
CHANCE_AUC = 0.55


class Guarantee(TypedDict):
    """A rule of the curves that logistic and LDA score with, and whether this version has it.

    `exceptions` are the columns that the config has put under another rule.
    """

    name: GuaranteeName
    text: str
    holds: bool
    exceptions: list[str]


def guarantees(manifest: Manifest) -> list[Guarantee]:
    return [
        {
            "name": name,
            "text": text,
            "holds": name in manifest.guarantees,
            "exceptions": _exceptions(manifest, name) if name in manifest.guarantees else [],
        }
        for name, text in GUARANTEES.items()
    ]


def _exceptions(manifest: Manifest, name: GuaranteeName) -> list[str]:
    columns = manifest.config.columns if manifest.config else {}
    return [
        column
        for column, stated in columns.items()
        if {
            "shape": stated.shape == "free",
            "blanks": stated.blank == "learned",
            "age": stated.protect_from not in (None, PROTECTED_AGE),
            "range": (stated.min, stated.max) != (None, None),
        }.get(name)
    ]


def missing_guarantees(manifest: Manifest) -> str | None:
    """Which guarantees a version of two classes lacks, and why."""
    missing = [name for name in GUARANTEES if name not in manifest.guarantees]
    if not (missing and manifest.labels.positive):
        return None
    cause = "It is not a model of loans."
    if manifest.transform != "curves":
        cause = f"They need curves, and its transform is {manifest.transform}."
    elif manifest.config is None:
        cause = "It was trained before them. Train again to get them."
    return f"lacks these guarantees: {listed(missing)}. {cause}"


def cautions(manifest: Manifest) -> list[str]:
    """What should stop a reader from trusting the default model's figures."""
    name = manifest.default_model
    validated, tested = manifest.models[name].cross_validation, manifest.models[name].test
    found = [*manifest.data_cautions]
    if not _beats_chance(validated):
        found.append(
            f"In cross-validation, {name} is no better than chance{_gini_text(validated)}. "
            "Do not decide with it."
        )
    elif tested and not _beats_chance(tested) and _falls_short(tested, validated):
        found.append(
            f"On the held-out rows, {name} is no better than chance{_gini_text(tested)}. "
            "Do not decide with it."
        )
    if manifest.policy_results and manifest.policy_results["difference"]:
        found.append(manifest.policy_results["difference"])
    return found


def gini_interval(figures: Figures) -> list[float] | None:
    interval = figures["auc_interval"]
    return interval and [2 * end - 1 for end in interval]


def _beats_chance(figures: Figures) -> bool:
    if figures["auc_interval"]:
        return figures["auc_interval"][0] > 0.5
    return figures["no_information_p_value"] < 0.05 or (figures["auc"] or 0) >= CHANCE_AUC


def _falls_short(tested: Figures, validated: Figures) -> bool:
    """Whether the held-out rows are enough to show that the model does worse on them."""
    interval, auc = tested["auc_interval"], validated["auc"]
    return bool(interval and auc and interval[1] < auc)


def _gini_text(figures: Figures) -> str:
    interval = gini_interval(figures)
    if not interval:
        return ""
    return (
        f": its Gini is {figures['gini']:.2f}, with a 95% interval of "
        f"{interval[0]:.2f} to {interval[1]:.2f}"
    )
