"""A scorecard as one SELECT.

The query is a chain of steps that mirror `Version.score`. `inputs` reads the cells, `scores` works
out the effects and the decision, and `reasons` ranks the effects. `query` joins the steps up.
"""

from loanmark.export.sql.query import select

__all__ = ["select"]
