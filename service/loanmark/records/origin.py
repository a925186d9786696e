"""What the records keep about each version, so that they can be read when it is gone."""

from typing import NamedTuple, Self

from loanmark.schema.inputs import Inputs
from loanmark.schema.labels import Labels
from loanmark.scoring.manifest import Manifest


class Origin(NamedTuple):
    """The version that made a record.

    A record of format 1 that fitted no version has an `identity` that no version has. Its
    `model_identity` and `inputs` are None, and its `labels` have only the classes' names.
    """

    identity: str
    model_identity: str | None
    labels: Labels
    inputs: Inputs | None

    @classmethod
    def of(cls, manifest: Manifest) -> Self:
        return cls(manifest.identity, manifest.model_identity, manifest.labels, manifest.inputs)

    @classmethod
    def from_row(
        cls, identity: str, model_identity: str | None, labels: str, inputs: str | None
    ) -> Self:
        parsed_inputs = Inputs.model_validate_json(inputs) if inputs else None
        return cls(identity, model_identity, Labels.model_validate_json(labels), parsed_inputs)

    def as_row(self) -> dict[str, str | None]:
        return {
            "identity": self.identity,
            "model_identity": self.model_identity,
            "labels": self.labels.model_dump_json(),
            "inputs": self.inputs.model_dump_json() if self.inputs else None,
        }

    def outcome_labels(self, live_labels: Labels) -> Labels:
        """Return its labels. If only its classes are known, the live labels of those serve."""
        if self.inputs is None and self.labels.classes == live_labels.classes:
            return live_labels
        return self.labels
