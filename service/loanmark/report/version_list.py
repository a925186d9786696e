"""The list of versions in a models folder: the body of `/versions`."""

from loanmark.errors import UnavailableError
from loanmark.report.schemas import RefusedVersion, VersionSummary
from loanmark.store import Store


def list_versions(store: Store, live_name: str | None) -> list[VersionSummary | RefusedVersion]:
    """Summarise every version, oldest first. One that cannot be read is listed with the cause."""
    return [_summarise_version(store, name, live_name) for name in store.names()]


def _summarise_version(
    store: Store, name: str, live_name: str | None
) -> VersionSummary | RefusedVersion:
    try:
        manifest = store.manifest(name)
    except UnavailableError as error:
        return RefusedVersion(version=name, refusal=str(error))
    default_model = manifest.models[manifest.default_model]
    return VersionSummary(
        version=name,
        identity=manifest.identity,
        model_identity=manifest.model_identity,
        live=name == live_name,
        created=manifest.created,
        target=manifest.labels.target,
        rows=manifest.data.training_rows,
        default_model=manifest.default_model,
        policy=manifest.policy,
        measured_on="test" if default_model.test else "cross_validation",
        gini=default_model.measured["gini"],
        accuracy=default_model.measured["accuracy"],
        auc=default_model.measured["auc"],
        guarantees=manifest.guarantees,
    )
