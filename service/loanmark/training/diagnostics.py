"""What training has to ask or tell the user about a table."""

from dataclasses import dataclass, field

from loanmark.errors import LoanmarkError, Message, Part


@dataclass
class Diagnostics:
    """Questions, which stop the training, and notes, which are saved with the version.

    They are gathered over the whole table, so that one message can say all that must be decided.
    """

    questions: list[Message] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def ask(self, *parts: Part) -> None:
        self.questions.append(Message(*parts))

    def note(self, text: str) -> None:
        self.notes.append(text)

    def error(self) -> LoanmarkError:
        """The error that puts every question."""
        if len(self.questions) == 1:
            return LoanmarkError(self.questions[0])
        numbered = [
            Message(f"{number}. ", question) for number, question in enumerate(self.questions, 1)
        ]
        heading = "Training needs these decided first:"
        return LoanmarkError(Message.join("\n\n", [heading, *numbered]))
