"""The peers that loanmark is compared to, each in its best ordinary set-up.

`classifiers` and `servers` hold one adapter for each peer. The apps and scripts beside them run as
processes of their own, in the peer's virtual environment.
"""
