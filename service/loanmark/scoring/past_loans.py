"""The input values of the loans that a version was trained and tested on."""

from dataclasses import dataclass

import numpy as np

from loanmark.arrays import Array
from loanmark.schema.inputs import UNSEEN, CategoryInput, Input


@dataclass(frozen=True)
class PastLoans:
    """What a rule or an amount is tested on, so that a new policy needs no retraining.

    `values` is (columns, rows): first the rows of the out-of-fold backtest, then the held-out ones.
    The `columns` are the model's inputs, and any others that a policy named at training.
    """

    columns: list[Input]
    values: Array

    def adding(self, column: Input, values: Array) -> "PastLoans":
        return PastLoans([*self.columns, column], np.vstack([self.values, values]))

    def values_of(self, column: Input, *, is_scored: bool) -> Array | None:
        """This input's values, unless they were not kept, or not in enough detail.

        A column that is not scored keeps only its common categories, and those that a rule named.
        """
        for kept, values in zip(self.columns, self.values):
            if (kept.name, kept.type) != (column.name, column.type):
                continue
            if not (isinstance(kept, CategoryInput) and isinstance(column, CategoryInput)):
                return values
            is_complete = is_scored or not (values == UNSEEN).any()
            shared = column.categories[: len(kept.categories)]
            if shared == kept.categories and (is_complete or shared == column.categories):
                return values
        return None
