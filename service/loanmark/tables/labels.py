"""The target column: which labels make up which class."""

from functools import cached_property

from loanmark.errors import listed, quoted, suggestion
from loanmark.tables.columns import Frozen
from loanmark.tables.text import Codes, Value, tidy

UNLABELLED = -1
UNKNOWN = -2
BLANK_LABELS = ("", "na", "n/a", "#n/a", "nan", "null", "?")


class Labels(Frozen):
    """Each class is a list of labels, named by its first. Of two classes, the first is positive.

    `open` lists the labels that training left out, such as loans still running.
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
        known = {label: at for at, labels in enumerate(self.members) for label in labels}
        return Codes(dict.fromkeys([*BLANK_LABELS, *self.open], UNLABELLED) | known, UNKNOWN)

    def refusal(self, label: Value) -> str:
        labels = [label for labels in self.members for label in labels]
        return (
            f"the label {quoted(tidy(label))} was never seen in training, which had "
            f"{listed([quoted(label) for label in labels])}.{suggestion(tidy(label), labels)}"
        )
