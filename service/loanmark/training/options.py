"""What the user asked of a training run, and the questions that it must ask back."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field

from loanmark.classifiers import CLASSIFIERS
from loanmark.errors import LoanmarkError, listed, quoted
from loanmark.scoring.manifest import TransformName
from loanmark.tables.numerals import Mark

DEFAULT_CLASSIFIERS = ("knn", "logistic", "lda")


@dataclass(frozen=True)
class Options:
    target: str
    positive: Sequence[str] = ()
    negative: Sequence[str] = ()
    features: Sequence[str] = ()
    exclude: Sequence[str] = ()
    keep: Sequence[str] = ()
    categorical: Sequence[str] = ()
    missing: Sequence[str] = ()
    test_size: float = 0.2
    date: str | None = None
    date_format: str | None = None
    folds: int = 5
    seed: int = 0
    transform: TransformName | None = None
    k: int | None = None
    penalty: float | None = None
    classifiers: Sequence[str] = DEFAULT_CLASSIFIERS
    default_model: str | None = None
    encoding: str = "utf-8"
    decimal: Mark | None = None

    def __post_init__(self) -> None:
        unknown = [quoted(name) for name in self.classifiers if name not in CLASSIFIERS]
        rules = {
            f"--classifiers takes {listed(list(CLASSIFIERS))}, not {listed(unknown) or 'nothing'}.":
                self.classifiers and not unknown,
            f"--default-model must be among --classifiers: {listed(self.classifiers)}.":
                self.default_model in (None, *self.classifiers),
            "--test-size is a share, from 0 to 0.9.": 0 <= self.test_size <= 0.9,
            "--folds must be from 2 to 100.": 2 <= self.folds <= 100,
            "--seed must be from 0 to 4294967295.": 0 <= self.seed < 2**32,
            "--k must be 1 or more.": self.k is None or self.k >= 1,
            "--penalty must be from 0 to 1e12.": self.penalty is None or 0 <= self.penalty <= 1e12,
            "Curves cannot be fitted without a penalty. For the textbook fit, leave out "
            "--transform curves.": (self.transform, self.penalty) != ("curves", 0),
        }  # fmt: skip
        if broken := [rule for rule, holds in rules.items() if not holds]:
            raise LoanmarkError("\n".join(broken))

    def transform_for(self, classes: int) -> TransformName:
        return self.transform or ("curves" if classes == 2 and self.penalty != 0 else "standard")


def flag(name: str, *values: str) -> str:
    """An option as it can be pasted into a shell."""
    value = shlex.quote(",".join(values))
    return f"--{name}={value}" if value.startswith("-") else f"--{name} {value}"


@dataclass
class Findings:
    """Gathered over the whole table, so that one message can say all that has to be decided."""

    questions: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def stop_if_undecided(self) -> None:
        if len(self.questions) == 1:
            raise LoanmarkError(self.questions[0])
        if self.questions:
            numbered = (f"{at}. {question}" for at, question in enumerate(self.questions, 1))
            raise LoanmarkError("\n\n".join(["Training needs these decided first:", *numbered]))
