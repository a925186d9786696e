"""Versions on disk."""

from loanmark.store.versions import Store

__all__ = ["Store"]
