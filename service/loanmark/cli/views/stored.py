"""The versions in a models folder, as they are printed."""

from loanmark.cli.terminal import figure, interval, say, table
from loanmark.cli.views.trained import starred
from loanmark.scoring import findings
from loanmark.scoring.manifest import Manifest
from loanmark.store import Store
from loanmark.store.history import Promotion


def saved(name: str, store: Store) -> None:
    """Where a new version went, and which one is live now."""
    live = store.live()
    if live == name:
        status = f"{name} is now live."
    else:
        status = f"{live} is still live. To switch: loanmark promote {name}"
    say(f"\nSaved {store.folder / name}. {status}")


def versions(manifests: dict[str, Manifest], store: Store) -> None:
    """A row for each model of each version."""
    rows = []
    for name, manifest in manifests.items():
        rule = manifest.policy
        about = [
            f"{name} (live)" if name == store.live() else name,
            manifest.identity,
            _minute(manifest.created),
            manifest.labels.target,
            interval([rule.approve_below, rule.decline_from]) if rule else "-",
        ]
        for model, results in manifest.models.items():
            measured = results.measured
            figures = map(figure, (measured["gini"], measured["auc"], measured["accuracy"]))
            shown = starred(model, model == manifest.default_model)
            rows.append([*about, shown, *figures, "test" if results.test else "CV"])
            about = [""] * len(about)
    header = ["version", "identity", "created (UTC)", "target", "cut-offs", "model"]
    header += ["Gini", "AUC", "accuracy", "on"]
    table(f"Versions in {store.folder} (* is the default model)", header, rows)
    for name, manifest in manifests.items():
        missing = findings.missing_guarantees(manifest)
        if missing:
            say(f"{name} {missing}")


def history(promotions: list[Promotion]) -> None:
    rows = [
        [
            _minute(row["time"]),
            row["version"],
            row["previous"] or "-",
            row["user"],
            row["note"] or "",
        ]
        for row in promotions
    ]
    if rows:
        table("History of promotions", ["time (UTC)", "version", "replaced", "user", "note"], rows)


def _minute(time: str) -> str:
    return time[:16].replace("T", " ")
