"""A version in a few words: the summary that a Python prompt or a notebook shows, and its parts."""

from collections.abc import Mapping
from html import escape
from typing import Any

from loanmark.errors import listed
from loanmark.evaluation.figures import Figures
from loanmark.scoring.findings import cautions
from loanmark.scoring.manifest import Manifest


def as_text(name: str, manifest: Manifest) -> str:
    lines = [f"  {heading}: {text}" for heading, text in _facts(manifest)]
    return "\n".join([_title(name), *lines])


def as_html(name: str, manifest: Manifest) -> str:
    left = 'style="text-align: left"'
    rows = [
        f"<tr><th {left}>{escape(heading)}</th><td {left}>{escape(text)}</td></tr>"
        for heading, text in _facts(manifest)
    ]
    return f"<table><caption>{escape(_title(name))}</caption>{''.join(rows)}</table>"


def headline(figures: Figures, digits: int) -> str:
    """The main figures in a few words, with Gini first where there is one."""
    named = {"Gini": figures["gini"], "AUC": figures["auc"], "accuracy": figures["accuracy"]}
    return ", ".join(
        f"{name} {value:.{digits}f}" for name, value in named.items() if value is not None
    )


def special_values(curve: Mapping[str, Any]) -> str:
    """A curve's special values, as a list in words."""
    return ", ".join(v if isinstance(v, str) else f"{v:.12g}" for v in curve["special_values"])


def _title(name: str) -> str:
    return f"loanmark version {name}" if name else "loanmark version, not saved"


def _facts(manifest: Manifest) -> list[tuple[str, str]]:
    """A heading and a text for each line."""
    data, labels, policy = manifest.data, manifest.labels, manifest.policy
    facts = [
        ("Predicts", f"{labels.target} ({listed(labels.classes)})"),
        ("Rows", f"{data.training_rows:,} for training, {data.test_rows:,} held out"),
        ("Scored", listed([term.name for term in manifest.terms], 30)),
    ]
    if manifest.left_out:
        left_out = [f"{column.name} ({column.reason})" for column in manifest.left_out]
        facts.append(("Left out", listed(left_out)))
    for model, results in manifest.models.items():
        where = "on held-out rows" if results.test else "in cross-validation"
        heading = f"{model} (default)" if model == manifest.default_model else model
        facts.append((heading, f"{headline(results.measured, 3)} {where}"))
    if policy:
        cutoffs = f"{policy.approve_below:.3f}, decline from {policy.decline_from:.3f}"
        facts.append(("Policy", f"approve below {cutoffs}"))
        facts += [("Rule", f"{rule.decision} if {rule.condition}") for rule in policy.rules]
    facts += [("Caution", caution) for caution in cautions(manifest)]
    return facts + [("Note", note) for note in [*manifest.notes, *manifest.policy_notes]]
