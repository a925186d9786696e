"""The versions in a models folder, as they are printed."""

from loanmark.cli.terminal import figure, interval, say, table
from loanmark.cli.views.trained import starred
from loanmark.scoring import findings
from loanmark.scoring.manifest import Manifest
from loanmark.store import Store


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
            manifest.created[:16].replace("T", " "),
            manifest.labels.target,
            interval([rule.approve_below, rule.decline_from]) if rule else "-",
        ]
        for model, results in manifest.models.items():
            measured = results.measured
            figures = map(figure, (measured["gini"], measured["auc"], measured["accuracy"]))
            shown = starred(model, model == manifest.default_model)
            rows.append([*about, shown, *figures, "test" if results.test else "CV"])
            about = [""] * len(about)
    header = ["version", "created (UTC)", "target", "cut-offs", "model"]
    header += ["Gini", "AUC", "accuracy", "on"]
    table(f"Versions in {store.folder} (* is the default model)", header, rows)
    for name, manifest in manifests.items():
        missing = findings.missing_guarantees(manifest)
        if missing:
            say(f"{name} {missing}")
