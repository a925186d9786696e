"""What a column of the training table is used for."""

from enum import StrEnum

from loanmark.schema.base import Frozen


class Role(StrEnum):
    SCORED = "scored"
    IGNORED = "ignored"
    ID = "id"  # copied to the output of `score`
    BORROWER = "borrower"  # an ID whose rows stay on one side of every split
    WEIGHT = "weight"  # how many loans each row stands for
    PROTECTED = "protected"  # used only to report outcomes by group


class LeftOut(Frozen):
    """A column that is not scored, with the reason in words."""

    name: str
    role: Role
    reason: str
