"""A version as files: a JSON manifest, and joblib files of builtins and numeric arrays.

Every stored name is written out here or in `stored_names`, so renaming code cannot change a file.
"""

import hashlib
import io
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import orjson
from joblib.numpy_pickle import NumpyUnpickler

from loanmark.classifiers import CLASSIFIERS
from loanmark.errors import UnavailableError
from loanmark.features.curves import Curves
from loanmark.features.standard import Standard
from loanmark.schema.inputs import Inputs
from loanmark.scoring.backtest import Backtest, outcomes_by_group
from loanmark.scoring.cutoff_curve import cutoff_curve
from loanmark.scoring.manifest import Manifest
from loanmark.scoring.model import Model, Transform
from loanmark.scoring.past_loans import PastLoans
from loanmark.scoring.version import SavedFile, Version
from loanmark.store import files
from loanmark.store.identity import identities
from loanmark.store.stored_names import from_stored, to_stored
from loanmark.store.upgrades import upgraded

FORMAT = 2
MANIFEST = "manifest.json"
TRAINING = "training.joblib"
PAST_LOANS = "past_loans.joblib"
ALLOWED_GLOBALS = {
    ("joblib.numpy_pickle", "NumpyArrayWrapper"),
    ("numpy", "ndarray"),
    ("numpy", "dtype"),
}

State = dict[str, Any]


def pack(version: Version, folder: Path) -> None:
    """Writes the version's files. One that is already saved becomes a hard link, not a copy."""
    packers: dict[str, Callable[[], State | None]] = {
        f"{name}.joblib": partial(_pack_model, model) for name, model in version.models.items()
    }
    packers[TRAINING] = lambda: {
        "fingerprints": version.fingerprints,
        "backtest": _pack_backtest(version.backtest),
        "held_out_backtest": _pack_backtest(version.held_out_backtest),
    }
    packers[PAST_LOANS] = lambda: _pack_past_loans(version.past_loans())
    digests = {}
    for file, packer in packers.items():
        saved = version.saved_files.get(file)
        if saved and _link(saved, folder / file):
            digests[file] = saved.digest
        elif state := packer():
            buffer = io.BytesIO()
            joblib.dump(state, buffer)
            digests[file] = _digest(buffer.getvalue())
            files.write(folder / file, buffer.getvalue())
    document = {"format": FORMAT, "files": digests, **version.manifest.model_dump(mode="json")}
    document |= identities(document)
    document["checksum"] = _checksum(document)
    files.write(folder / MANIFEST, orjson.dumps(document, option=orjson.OPT_INDENT_2))


def _link(saved: SavedFile, path: Path) -> bool:
    """Links `path` to the saved file, if that is still whole and the file system allows it."""
    try:
        if _digest(saved.path.read_bytes()) != saved.digest:
            return False
        path.hardlink_to(saved.path)
    except OSError:
        return False
    return True


def as_saved(version: Version, folder: Path) -> Version:
    """The version with the name, the identity and the files that it has in `folder`."""
    document = _read_document(folder)
    manifest = version.manifest.model_copy(update=identities(document))
    saved_files = _saved_files(folder, document)
    return replace(version, name=folder.name, manifest=manifest, saved_files=saved_files)


def _saved_files(folder: Path, document: State) -> dict[str, SavedFile]:
    return {file: SavedFile(folder / file, digest) for file, digest in document["files"].items()}


def unpack(folder: Path) -> Version:
    """The version in `folder`, once every file has passed its checksum."""
    document = _read_document(folder)
    try:
        manifest = Manifest.model_validate(upgraded(document))
        models = {
            name: _unpack_model(name, _read_state(folder / f"{name}.joblib", document))
            for name in manifest.models
        }
        training = _read_state(folder / TRAINING, document)
        backtest = _unpack_backtest(training["backtest"])
        if backtest and document["format"] == 1:  # which published groups of any size
            groups = outcomes_by_group(backtest, manifest.policy)
            manifest = manifest.model_copy(update={"groups": groups})
        held_out_backtest = _unpack_backtest(training.get("held_out_backtest"))
        # An earlier version has no curve. Its backtests give one, unless rules stopped some loans.
        has_tested_rules = any(rule["rows"] for rule in manifest.rule_results)
        if backtest and manifest.cutoff_curve is None and not has_tested_rules:
            curve = cutoff_curve(backtest, held_out_backtest, manifest.policy)
            manifest = manifest.model_copy(update={"cutoff_curve": curve})
        return Version(
            name=folder.name,
            manifest=manifest,
            models=models,
            fingerprints=training["fingerprints"],
            backtest=backtest,
            held_out_backtest=held_out_backtest,
            past_loans=partial(_unpack_past_loans, folder / PAST_LOANS, document),
            saved_files=_saved_files(folder, document),
        )
    except UnavailableError:
        raise
    except Exception as error:  # a foreign pickle can fail in any way
        cause = f"lists files that this loanmark cannot use ({type(error).__name__})"
        raise _refusal(folder / MANIFEST, cause) from None


def read_manifest(folder: Path) -> Manifest:
    return Manifest.model_validate(upgraded(_read_document(folder)))


def _pack_model(model: Model) -> State:
    return {
        "transform": "curves" if isinstance(model.transform, Curves) else "standard",
        "transform_state": to_stored(model.transform),
        "classifier": to_stored(model.classifier),
        "best": model.lowest_effects,
    }


def _unpack_model(name: str, state: State) -> Model:
    transform: Transform
    if state["transform"] == "curves":
        transform = from_stored(Curves, state["transform_state"])
    else:
        transform = from_stored(Standard, state["transform_state"])
    return Model(
        transform=transform,
        classifier=from_stored(CLASSIFIERS[name], state["classifier"]),
        lowest_effects=state["best"],
    )


def _pack_backtest(backtest: Backtest | None) -> State | None:
    if backtest is None:
        return None
    return {
        "risk": backtest.risk,
        "flagged": backtest.flagged,
        "defaulted": backtest.defaulted,
        "groups": backtest.groups,
        "weights": backtest.weights,
    }


def _unpack_backtest(state: State | None) -> Backtest | None:
    if state is None:
        return None
    return Backtest(
        risk=state["risk"],
        # Format 1 has no entry, since it never flagged a training row.
        flagged=state.get("flagged", np.zeros(len(state["risk"]), bool)),
        defaulted=state["defaulted"],
        groups=state["groups"],
        weights=state.get("weights"),
    )


def _pack_past_loans(past: PastLoans | None) -> State | None:
    if past is None:
        return None
    return {"columns": [column.model_dump() for column in past.columns], "values": past.values}


def _unpack_past_loans(path: Path, document: State) -> PastLoans | None:
    """The past loans, unless the version has none, or the lender has deleted their file."""
    if path.name not in document["files"] or not path.exists():
        return None
    state = _read_state(path, document)
    return PastLoans(Inputs(columns=state["columns"]).columns, state["values"])


def _read_document(folder: Path) -> State:
    """The manifest as it is stored."""
    path = folder / MANIFEST
    try:
        document = orjson.loads(_read_bytes(path))
        is_from_later_release = document["format"] > FORMAT
    except (orjson.JSONDecodeError, KeyError, TypeError):
        raise _refusal(path, "is damaged") from None
    if is_from_later_release:
        raise UnavailableError(
            f"{folder.name} has format {document['format']}, from a later loanmark; this one "
            f"reads up to format {FORMAT}. Upgrade loanmark."
        )
    if document.get("checksum") != _checksum(document):
        raise _refusal(path, "is damaged or was edited: its checksum does not match")
    return document


def _read_state(path: Path, document: State) -> State:
    content = _read_bytes(path)
    if _digest(content) != document["files"][path.name]:
        raise _refusal(path, "is damaged or was replaced: its checksum does not match")
    return _SafeUnpickler(str(path), io.BytesIO(content), ensure_native_byte_order=True).load()


class _SafeUnpickler(NumpyUnpickler):  # type: ignore[misc]
    """An unpickler for arrays alone. `joblib.load` would import and run whatever a file names."""

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in ALLOWED_GLOBALS:
            raise _refusal(Path(self.filename), f"names {module}.{name}, which is not allowed")
        return super().find_class(module, name)


def _read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except PermissionError:
        raise UnavailableError(
            f"{path.parent.name}/{path.name} cannot be read: this user lacks the permission. "
            "Run loanmark as the owner of the models folder, or give the folder to this user's "
            "group with chgrp -R and then chmod -R g+rX."
        ) from None
    except OSError as error:
        raise _refusal(path, f"cannot be read ({error.strerror})") from None


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _checksum(document: State) -> str:
    """The digest of everything in the manifest but the checksum itself."""
    rest = {key: value for key, value in document.items() if key != "checksum"}
    return _digest(orjson.dumps(rest, option=orjson.OPT_SORT_KEYS))


def _refusal(path: Path, cause: str) -> UnavailableError:
    return UnavailableError(
        f"{path.parent.name}/{path.name} {cause}. Restore the version from a copy, or train again."
    )
