"""What training has to ask or tell the user about a table."""

from dataclasses import dataclass, field

import tomlkit

from loanmark.errors import LoanmarkError, Message, Option, Part
from loanmark.schema.config import Config


@dataclass
class Diagnostics:
    """Questions, which stop the training, and notes, which are saved with the version.

    They are gathered over the whole table, so that one message can say all that must be decided.
    `config` is the one that the user gave. `answers` are the options that would settle them.
    """

    config: Config
    questions: list[Message] = field(default_factory=list)
    answers: list[Option] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def ask(self, *parts: Part) -> None:
        question = Message(*parts)
        self.questions.append(question)
        self.answers += [
            part for part in question.parts if isinstance(part, Option) and part.value is not None
        ]

    def note(self, text: str) -> None:
        self.notes.append(text)

    def error(self) -> LoanmarkError:
        """The error that puts every question, and gives the lines that a config file needs."""
        paragraphs: list[Part] = [*self.questions]
        if len(self.questions) > 1:
            numbered = [Message(f"{n}. ", question) for n, question in enumerate(self.questions, 1)]
            paragraphs = ["Training needs these decided first:", *numbered]
        if self.answers:
            paragraphs.append(
                "\n".join(["Or, at the top of a config file:", *self._config_lines()])
            )
        return LoanmarkError(Message.join("\n\n", paragraphs))

    def _config_lines(self) -> list[str]:
        """A line for each option. Where there is a choice, the lines are comments to pick from."""
        lists: dict[str, list[str]] = {}
        choices: list[tuple[str, object]] = []
        for answer in self.answers:
            if isinstance(answer.value, list):
                lists.setdefault(answer.name, [*getattr(self.config, answer.name)])
                lists[answer.name] += answer.value
            elif (answer.name, answer.value) not in choices:
                choices.append((answer.name, answer.value))
        lines = [f"  {toml_line(name, list(dict.fromkeys(v)))}" for name, v in lists.items()]
        return lines + [f"  # {toml_line(name, value)}" for name, value in choices]


def toml_line(key: str, value: object) -> str:
    return tomlkit.dumps({key: value}).strip()
