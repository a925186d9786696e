"""Learns from past loans which applicants will default, and explains every answer.

    version = loanmark.train(loans, target="Status", positive="bad")
    version.predict(applicants)
    loanmark.save(version, "models")

The functions are in `loanmark.workflow`. They load on first use, so that importing is fast.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from loanmark.errors import LoanmarkError

if TYPE_CHECKING:
    from loanmark.scoring.version import Version
    from loanmark.workflow import compare, config_of, load, promote, save, set_policy, train

__all__ = [
    "LoanmarkError",
    "Version",
    "compare",
    "config_of",
    "load",
    "promote",
    "save",
    "set_policy",
    "train",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'loanmark' has no attribute {name!r}")
    return getattr(import_module("loanmark.workflow"), name)


def __dir__() -> list[str]:
    return __all__
