"""Manifests of earlier formats, as today's. This happens in memory: the files never change."""

from typing import Any

from loanmark.store.identity import identities

Document = dict[str, Any]

# Format 1 knew a column's role only by its reason.
_ROLE_BY_REASON = {
    "an ID or a row number": "id",
    "protected: used only to report outcomes by group": "protected",
}


def upgraded(document: Document) -> Document:
    return _from_format_1(document) if document["format"] == 1 else document


def _from_format_1(document: Document) -> Document:
    """In format 1, each of `columns.features` is both an input and a term."""
    columns = document["columns"]
    return document | {
        **identities(document),
        "inputs": {
            "columns": [_input(feature, columns["missing"]) for feature in columns["features"]],
            "ignored": columns["unscored"],
            "ids": columns["ids"],
        },
        "terms": [_term(feature) for feature in columns["features"]],
        "left_out": [
            column | {"role": _ROLE_BY_REASON.get(column["reason"], "ignored")}
            for column in document["left_out"]
        ],
        "histograms": document["spreads"],
        "strategy": [row | {"held_out": None} for row in document["strategy"]],
        "models": {name: _model(results) for name, results in document["models"].items()},
    }


def _model(results: Document) -> Document:
    """In format 1, every number's curve is free, and no value stands apart from it."""
    learned = results["learned"]
    if "curves" not in learned:
        return results
    added: Document = {
        "label": None,
        "special_values": [],
        "special_effects": [],
        "protected": None,
    }
    curves = [
        curve | added | {"shape": "free" if curve["type"] == "number" else None}
        for curve in learned["curves"]
    ]
    return results | {"learned": learned | {"curves": curves}}


def _input(feature: Document, missing: list[str]) -> Document:
    shared = {key: feature[key] for key in ("type", "name", "typical", "has_blanks")}
    shared["blank_codes"] = missing
    if feature["type"] == "category":
        return shared | {"categories": feature["categories"], "ignore_trailing_zeros": True}
    return shared | {"decimal_mark": feature["mark"], "unit": feature["unit"]}


def _term(feature: Document) -> Document:
    shared = {key: feature[key] for key in ("type", "name", "has_blanks")}
    shared["inputs"] = [feature["name"]]
    if feature["type"] == "category":
        return shared | {"categories": feature["categories"], "common_count": feature["common"]}
    return shared | {"low": feature["low"], "high": feature["high"]}
