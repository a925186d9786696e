"""What the reader of a report should look into, besides the version's cautions."""

from collections.abc import Iterator

from loanmark.errors import listed
from loanmark.features.terms import NumberTerm
from loanmark.schema.roles import Role
from loanmark.scoring.findings import guarantees, missing_guarantees
from loanmark.scoring.manifest import Manifest

MODELS_WITH_GUARANTEES = ("logistic", "lda")
MAX_NAMES = 10
_SHAPES_WITH_A_TURN = ("peak", "valley")
# Training's notes are plain sentences. Those with one of these phrases put the figures in doubt.
_DOUBTFUL_PHRASES = ("almost perfectly", "is kept by name", "every figure is rough")


def needs_attention(manifest: Manifest, notes: list[str]) -> list[str]:
    """A sentence or two for each point. `notes` are training's, as they are published."""
    return [
        *(note for note in notes if any(phrase in note for phrase in _DOUBTFUL_PHRASES)),
        *_protected_traits(manifest),
        *_guarantee_gaps(manifest),
        *_turns(manifest),
        *_untested(manifest),
        *manifest.policy_notes,
    ]


def _protected_traits(manifest: Manifest) -> Iterator[str]:
    protected = {group["column"] for group in manifest.groups}
    protected |= {column.name for column in manifest.left_out if column.role is Role.PROTECTED}
    scored = [name for term in manifest.terms for name in (term.name, *term.inputs)]
    for name in dict.fromkeys(scored):
        # With many classes there are no groups, and only training's note says so.
        is_noted = any(note.startswith(f"{name} is a protected trait") for note in manifest.notes)
        if name in protected or is_noted:
            yield f"{name} is a protected trait, and the model scores it."
    for term in manifest.terms:
        if isinstance(term, NumberTerm) and term.protect_from and manifest.transform == "curves":
            yield f"{term.name} is an age, and the model scores it."


def _guarantee_gaps(manifest: Manifest) -> Iterator[str]:
    if not manifest.labels.positive:
        return
    missing = missing_guarantees(manifest)
    if missing:
        yield f"This version {missing}"
    if manifest.guarantees and manifest.default_model not in MODELS_WITH_GUARANTEES:
        yield "Of the guarantees, only the one on range covers the model in use."
    for guarantee in guarantees(manifest):
        if guarantee["exceptions"]:
            columns = listed(guarantee["exceptions"], MAX_NAMES)
            yield f"The config overrules the guarantee on {guarantee['name']} for {columns}."


def _turns(manifest: Manifest) -> Iterator[str]:
    turning = [
        f"{curve['label'] or curve['feature']} ({curve['shape']})"
        for curve in manifest.curves
        if curve["shape"] in _SHAPES_WITH_A_TURN
    ]
    if turning:
        yield f"Review these curves, which have a turn: {listed(turning, MAX_NAMES)}."


def _untested(manifest: Manifest) -> Iterator[str]:
    if not manifest.data.test_rows:
        yield "No rows were held out, so every figure comes from the training rows."
    conditions = [rule["condition"] for rule in manifest.rule_results if rule["rows"] is None]
    if conditions:
        yield f"These rules could not be tested: {listed(conditions, MAX_NAMES)}."
