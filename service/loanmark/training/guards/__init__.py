"""Columns that should not simply be scored, and why. No guard here sees the outcome."""

from loanmark.training.guards.age import age_advice, find_age
from loanmark.training.guards.borrowers import find_borrower
from loanmark.training.guards.columns import Column, Verdict
from loanmark.training.guards.judge import judge_columns

__all__ = ["Column", "Verdict", "age_advice", "find_age", "find_borrower", "judge_columns"]
