"""What the user asks of a training run. The flags and the Python keywords both become this."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

from loanmark.errors import LoanmarkError, Message, Option, listed, suggestion
from loanmark.schema.numerals import Mark

TransformName = Literal["curves", "standard", "none"]


def _as_text(value: Any) -> Any:
    """A label or a frame's column may be named by a number."""
    return str(value) if isinstance(value, int | float) else value


def _as_list(value: Any) -> Any:
    """One name stands for a list of one, and None for an empty list."""
    if value is None:
        return []
    return [value] if isinstance(value, str | int | float) else value


def _without_repeats(names: list[str]) -> list[str]:
    return list(dict.fromkeys(names))


Name = Annotated[str, BeforeValidator(_as_text)]
Names = Annotated[list[Name], BeforeValidator(_as_list)]


class Config(BaseModel):
    """The options of `train`. docs/training.md says what each means."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    target: Name
    positive: Names = []
    negative: Names = []
    features: Names = []
    exclude: Names = []
    keep: Names = []
    categorical: Names = []
    missing: Names = []
    test_size: float = Field(0.2, ge=0, le=0.9)
    date: Name | None = None
    date_format: str | None = None
    folds: int = Field(5, ge=2, le=100)
    seed: int = Field(0, ge=0, lt=2**32)
    transform: TransformName | None = None
    k: int | None = Field(None, ge=1)
    penalty: float | None = Field(None, ge=0, le=1e12)
    classifiers: Annotated[Names, AfterValidator(_without_repeats)] = Field(
        ["knn", "logistic", "lda"], min_length=1
    )
    default_model: str | None = None
    encoding: str = "utf-8"
    decimal: Mark | None = None

    @classmethod
    def from_options(cls, **options: Any) -> Self:
        """The config for these options, or an error that names each one at fault."""
        try:
            config = cls(**options)
        except ValidationError as error:
            problems = [cls._explain(details) for details in error.errors()]
        else:
            problems = config._conflicts()
        if problems:
            raise LoanmarkError(Message.join("\n", problems))
        return config

    @classmethod
    def _explain(cls, details: ErrorDetails) -> Message:
        name = str(details["loc"][0])
        if details["type"] == "extra_forbidden":
            return Message(Option(name), f" is not an option.{suggestion(name, cls.model_fields)}")
        if details["type"] == "missing":
            return Message(Option(name), " is needed.")
        return Message(Option(name), f"{details['msg'].removeprefix('Input')}.")

    def _conflicts(self) -> list[Message]:
        conflicts = []
        if self.default_model not in (None, *self.classifiers):
            among = Message(Option("classifiers"), f": {listed(self.classifiers)}.")
            conflicts.append(Message(Option("default_model"), " must be among ", among))
        if self.transform == "curves" and self.penalty == 0:
            conflicts.append(
                Message(
                    "Curves cannot be fitted without a penalty. For the textbook fit, leave out ",
                    Option("transform", "curves"),
                    ".",
                )
            )
        return conflicts

    def transform_for(self, class_count: int) -> TransformName:
        """The transform that was asked for, or the default for this many classes."""
        if self.transform:
            return self.transform
        return "curves" if class_count == 2 and self.penalty != 0 else "standard"
