"""Identities that come from content. They are worked out once, at the first save, and stored."""

import hashlib
from typing import Any

import orjson

IDENTITY_LENGTH = 16
# The parts of a manifest, of any format, that an answer depends on, apart from the policy.
_SCORING_KEYS = ("labels", "default_model", "inputs", "terms", "columns")


def identities(document: dict[str, Any]) -> dict[str, str]:
    """The `model_identity` and `identity` of the version whose stored manifest this is."""
    model_files = [document["files"][f"{name}.joblib"] for name in sorted(document["models"])]
    model_identity = document.get("model_identity")
    if not model_identity:
        trained = document | {"inputs": document.get("trained_inputs") or document.get("inputs")}
        model_identity = _hash(
            [model_files, {k: trained[k] for k in _SCORING_KEYS if k in document}]
        )
    identity = document.get("identity")
    if not identity:
        trained_inputs = document.get("trained_inputs")
        columns = document["inputs"]["columns"] if trained_inputs else None
        added = [columns] if trained_inputs and columns != trained_inputs["columns"] else []
        identity = _hash([model_identity, document["policy"], *added])
    return {"model_identity": model_identity, "identity": identity}


def _hash(content: object) -> str:
    text = orjson.dumps(content, option=orjson.OPT_SORT_KEYS)
    return hashlib.sha256(text).hexdigest()[:IDENTITY_LENGTH]
