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
    content = [model_files, {key: document[key] for key in _SCORING_KEYS if key in document}]
    model_identity = document.get("model_identity") or _hash(content)
    identity = document.get("identity") or _hash([model_identity, document["policy"]])
    return {"model_identity": model_identity, "identity": identity}


def _hash(content: object) -> str:
    text = orjson.dumps(content, option=orjson.OPT_SORT_KEYS)
    return hashlib.sha256(text).hexdigest()[:IDENTITY_LENGTH]
