"""The target column: which labels make up which class."""

from functools import cached_property

from loanmark.errors import listed, quoted, suggestion
from loanmark.schema.base import Frozen
from loanmark.schema.text import Codes, Value, tidy

UNLABELLED = -1
UNKNOWN = -2
BLANK_LABELS = ("", "na", "n/a", "#n/a", "nan", "null", "?")


class Labels(Frozen):
    """The classes of the target column. Of two classes, the first is the positive one.

    `members` has each class's labels, the first of which names the class. `open` lists the labels
    that training left out, such as those of loans still running.
    """

    target: str
    members: list[list[str]]
    open: list[str] = []

    @cached_property
    def classes(self) -> list[str]:
        return [labels[0] for labels in self.members]

    @cached_property
    def positive(self) -> str | None:
        return self.classes[0] if len(self.classes) == 2 else None

    @cached_property
    def codes(self) -> Codes:
        """Each label's class number, `UNLABELLED` for a blank or open one, or else `UNKNOWN`."""
        unlabelled = dict.fromkeys([*BLANK_LABELS, *self.open], UNLABELLED)
        labelled = {label: code for code, labels in enumerate(self.members) for label in labels}
        return Codes(unlabelled | labelled, UNKNOWN)

    def refusal(self, label: Value) -> str:
        """The message for a label that training never saw."""
        known = [known for labels in self.members for known in labels]
        return (
            f"the label {quoted(tidy(label))} was never seen in training, which had "
            f"{listed([quoted(name) for name in known])}.{suggestion(tidy(label), known)}"
        )
