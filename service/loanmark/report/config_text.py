"""A version's config as a TOML file, with what training found as comments."""

from collections.abc import Iterator

import tomlkit
from tomlkit.items import Table

from loanmark.errors import listed, quoted
from loanmark.features.terms import CategoryTerm, Term
from loanmark.schema.config import Config
from loanmark.schema.inputs import CategoryInput, DateInput, Input
from loanmark.schema.roles import Role
from loanmark.scoring.manifest import Manifest
from loanmark.scoring.summary import special_values
from loanmark.scoring.version import Version


def config_text(version: Version) -> str:
    """The config that gives this version again.

    Only what the lender decided is a key. What training inferred is a comment, so that the guards
    run afresh on the next export.
    """
    manifest = version.manifest
    config = manifest.config or _recovered_config(manifest)
    document = tomlkit.document()
    document.add(_comment(f"The config of {version.name or 'a new version'}: edit it, and train."))
    if manifest.config is None:
        document.add(_comment("This version kept no config, so check the options recovered here."))
    options = config.model_dump(mode="json", exclude={"columns"}, exclude_defaults=True)
    document.update(options)

    columns = tomlkit.table(is_super_table=True)
    names = [*(term.name for term in manifest.terms), *(c.name for c in manifest.left_out)]
    for name in dict.fromkeys([*names, *config.columns]):
        table = columns[name] = _column_table(name, manifest)
        table.update(config.column(name).model_dump(mode="json", exclude_defaults=True))
    for name, derived in (manifest.policy.derived if manifest.policy else {}).items():
        if name not in config.columns:  # it came with the policy of an earlier version
            columns[name] = {"role": Role.IGNORED.value, derived.formula: derived.inputs}
    document["columns"] = columns
    if manifest.policy:
        document["policy"] = manifest.policy.as_config().model_dump(exclude_defaults=True)
    return tomlkit.dumps(document)


def _column_table(name: str, manifest: Manifest) -> Table:
    """A column's table, with its comments and no keys."""
    comments = [
        f"{column.role.capitalize()}: {column.reason.removeprefix('protected: ')}."
        for column in manifest.left_out
        if column.name == name
    ]
    for term in manifest.terms:
        if term.name == name:
            comments += [_scored_as(term), *_rules(term, manifest)]
    for column in manifest.inputs.columns:
        if column.name == name:
            comments += _read_as(column)
    users = [term.name for term in manifest.terms if term.formula and name in term.inputs]
    if users:
        comments.append(f"Callers send it for {listed(users)}.")
    table = tomlkit.table()
    for comment in comments:
        table.add(_comment(comment))
    return table


def _scored_as(term: Term) -> str:
    blanks = "with blanks" if term.has_blanks else "never blank"
    if isinstance(term, CategoryTerm):
        examples = listed([quoted(category) for category in term.categories], 5)
        return f"Scored: categories, {blanks}: {examples}."
    return f"Scored: a number, {blanks}. It gets a warning outside {term.low:g} to {term.high:g}."


def _rules(term: Term, manifest: Manifest) -> Iterator[str]:
    """What training chose for the term's curve."""
    for curve in manifest.curves:
        if curve["feature"] == term.name and curve["shape"]:
            yield f"Shape: {curve['shape']}."
            if curve["special_values"]:
                yield f"Special values, outside the shape: {special_values(curve)}."
            if curve["protected"]:
                yield f"Protected from {curve['protected']['from']:g} on."
    if term.has_blanks and term.refers_blanks:
        yield "A blank gets a warning."


def _read_as(column: Input) -> list[str]:
    if isinstance(column, DateInput):
        return [f"Read as dates, in ISO 8601 or as {column.pattern}."]
    if isinstance(column, CategoryInput) or not column.unit:
        return []
    return [f"Its unit is {quoted(column.unit)}."]


def _comment(text: str) -> tomlkit.items.Comment:
    """A comment. Users' names are in it, so nothing may end its line."""
    return tomlkit.comment("".join(c if c.isprintable() else " " for c in text))


def _recovered_config(manifest: Manifest) -> Config:
    """As much of the config as a manifest of format 1 shows."""
    labels, data = manifest.labels, manifest.data
    positive, negative = labels.members if labels.positive else ([], [])
    columns = {
        column.name: {"role": Role.IGNORED}
        for column in manifest.left_out
        if column.reason in ("excluded by name", "not in --features")
    }
    coded = {
        column.name: {"type": "category"}
        for column in manifest.model_inputs.columns
        if isinstance(column, CategoryInput)
    }
    return Config.from_options(
        target=labels.target,
        positive=positive,
        negative=negative,
        missing=manifest.inputs.columns[0].blank_codes,
        test_size=round(data.test_rows / (data.test_rows + data.training_rows), 2),
        date=data.split.removeprefix("latest by ") if data.split.startswith("latest") else None,
        folds=data.folds,
        seed=data.seed,
        transform=manifest.transform,
        classifiers=list(manifest.models),
        default_model=manifest.default_model,
        columns=columns | coded,
    )
