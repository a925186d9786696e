"""A scorecard in forms that work without loanmark: SQL, and a table of points."""
