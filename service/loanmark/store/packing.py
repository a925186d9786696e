"""A version as files: a JSON manifest, and joblib files of builtins and numeric arrays."""

import hashlib
import io
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any

import joblib
import orjson
from joblib.numpy_pickle import NumpyUnpickler

from loanmark.classifiers import CLASSIFIERS
from loanmark.errors import UnavailableError
from loanmark.scoring.backtest import Backtest
from loanmark.scoring.manifest import Manifest
from loanmark.scoring.model import Model
from loanmark.scoring.version import Version
from loanmark.tables.curves import Curves
from loanmark.tables.standard import Standard

FORMAT = 1
MANIFEST = "manifest.json"
TRAINING = "training.joblib"
TRANSFORMS = {"curves": Curves, "standard": Standard}
ALLOWED = {("joblib.numpy_pickle", "NumpyArrayWrapper"), ("numpy", "ndarray"), ("numpy", "dtype")}


def _state(frozen: Any) -> dict[str, Any]:
    return {field.name: getattr(frozen, field.name) for field in fields(frozen)}


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _checksum(document: dict[str, Any]) -> str:
    rest = {key: value for key, value in document.items() if key != "checksum"}
    return _digest(orjson.dumps(rest, option=orjson.OPT_SORT_KEYS))


def pack(version: Version) -> Iterator[tuple[str, bytes]]:
    states: dict[str, dict[str, Any]] = {
        f"{name}.joblib": {
            "transform": "curves" if isinstance(model.transform, Curves) else "standard",
            "transform_state": _state(model.transform),
            "classifier": _state(model.classifier),
            "best": model.best,
        }
        for name, model in version.models.items()
    }
    backtest = version.backtest and _state(version.backtest)
    states[TRAINING] = {"fingerprints": version.fingerprints, "backtest": backtest}
    digests = {}
    for file, state in states.items():
        joblib.dump(state, content := io.BytesIO())
        digests[file] = _digest(content.getvalue())
        yield file, content.getvalue()
    document = {"format": FORMAT, "files": digests, **version.manifest.model_dump(mode="json")}
    document["checksum"] = _checksum(document)
    yield MANIFEST, orjson.dumps(document, option=orjson.OPT_INDENT_2)


def _refusal(path: Path, cause: str) -> UnavailableError:
    return UnavailableError(
        f"{path.parent.name}/{path.name} {cause}. Restore the version from a copy, or train again."
    )


def _bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise _refusal(path, f"cannot be read ({error.strerror})") from None


def _document(folder: Path) -> dict[str, Any]:
    try:
        document = orjson.loads(_bytes(folder / MANIFEST))
        later = document["format"] > FORMAT
    except (orjson.JSONDecodeError, KeyError, TypeError):
        raise _refusal(folder / MANIFEST, "is damaged") from None
    if later:
        raise UnavailableError(
            f"{folder.name} has format {document['format']}, from a later loanmark; this one "
            f"reads up to format {FORMAT}. Upgrade loanmark."
        )
    if document.get("checksum") != _checksum(document):
        raise _refusal(folder / MANIFEST, "is damaged or was edited: its checksum does not match")
    return document


def read_manifest(folder: Path) -> Manifest:
    return Manifest.model_validate(_document(folder))


class _Unpickler(NumpyUnpickler):  # type: ignore[misc]
    """`joblib.load` would import and run whatever a file names."""

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in ALLOWED:
            raise _refusal(Path(self.filename), f"names {module}.{name}, which is not allowed")
        return super().find_class(module, name)


def unpack(folder: Path) -> Version:
    document = _document(folder)

    def load(file: str) -> Any:
        content = _bytes(folder / file)
        if _digest(content) != document["files"][file]:
            raise _refusal(folder / file, "is damaged or was replaced: its checksum does not match")
        return _Unpickler(str(folder / file), io.BytesIO(content), True).load()

    try:
        manifest, models = Manifest.model_validate(document), {}
        for name in manifest.models:
            classifier, state = CLASSIFIERS[name], load(f"{name}.joblib")
            transform = TRANSFORMS[state["transform"]](**state["transform_state"])
            models[name] = Model(transform, classifier(**state["classifier"]), state["best"])
        training = load(TRAINING)
        backtest = training["backtest"] and Backtest(**training["backtest"])
        return Version(folder.name, manifest, models, training["fingerprints"], backtest)
    except UnavailableError:
        raise
    except Exception as error:  # a foreign pickle can fail in any way
        cause = f"lists files that this loanmark cannot use ({type(error).__name__})"
        raise _refusal(folder / MANIFEST, cause) from None
