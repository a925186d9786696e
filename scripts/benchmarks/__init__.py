"""loanmark beside its peers. Each module is one benchmark, and prints Markdown tables."""
