"""Versions and evaluations, as they are printed."""

from loanmark.cli.views.evaluations import evaluation
from loanmark.cli.views.policies import cautions, groups, policy, strategy
from loanmark.cli.views.stored import history, saved, versions
from loanmark.cli.views.trained import training

__all__ = [
    "cautions",
    "evaluation",
    "groups",
    "history",
    "policy",
    "saved",
    "strategy",
    "training",
    "versions",
]
