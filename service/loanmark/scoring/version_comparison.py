"""Two versions on the same labelled rows, with a paired test of their default models."""

from collections.abc import Callable, Iterable

from typing_extensions import TypedDict

from loanmark.errors import ConflictError
from loanmark.evaluation.figures import Difference
from loanmark.evaluation.paired import difference
from loanmark.scoring.evaluator import Evaluation, Evaluator
from loanmark.scoring.version import LabelledRows, Version


class VersionComparison(TypedDict):
    """One version's `evaluation`, the one that it is set `against`, and the first less the second.

    The `model` of the `difference` is the name of the second version.
    """

    evaluation: Evaluation
    against: Evaluation
    difference: Difference


def compare_versions(
    version: Version, rival: Version, read_rows: Callable[[Version], Iterable[LabelledRows]]
) -> VersionComparison:
    """Compare two versions. `read_rows` gives the one table as each version's own inputs."""
    refusal = f"{version.name} and {rival.name} cannot be compared on the same rows"
    if _outcomes_of(version) != _outcomes_of(rival):
        raise ConflictError(f"{refusal}: they have different targets or labels.")

    model, rival_model = version.manifest.default_model, rival.manifest.default_model
    evaluator = Evaluator(version, [model]).add(read_rows(version))
    rival_evaluator = Evaluator(rival, [rival_model]).add(read_rows(rival))
    evaluation, against = evaluator.evaluation(model), rival_evaluator.evaluation(rival_model)
    if evaluation["weighted_by"] != against["weighted_by"]:
        raise ConflictError(f"{refusal}: they weight the rows differently. Leave out the weights.")
    gap = difference(evaluator.tallies[model], rival_evaluator.tallies[rival_model], rival.name)
    return {"evaluation": evaluation, "against": against, "difference": gap}


def _outcomes_of(version: Version) -> tuple[str, list[set[str]]]:
    labels = version.manifest.labels
    return labels.target, [set(members) for members in labels.members]
