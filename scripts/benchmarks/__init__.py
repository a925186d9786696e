"""Benchmarks of loanmark, alone and beside its peers. Each prints Markdown tables.

`__main__` lists the benchmarks, and runs each as a process of its own in a scratch folder.
`harness` holds the tools that they measure with, and `peers` what they compare loanmark to.
"""
