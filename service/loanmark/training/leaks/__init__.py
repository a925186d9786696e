"""The guard against leaks: columns that were filled in after the loan's outcome was known."""

from loanmark.training.leaks.evidence import Evidence
from loanmark.training.leaks.search import find_leaks

__all__ = ["Evidence", "find_leaks"]
