"""The steps from the inputs to the effects, the warnings, the rules and the decision."""

from collections import defaultdict
from collections.abc import Sequence

from loanmark.classifiers.linear import MAX_EXPONENT
from loanmark.export.sql import syntax
from loanmark.export.sql.inputs import IS_READABLE, UNSEEN_TEXT, input_names
from loanmark.export.sql.syntax import (
    Step,
    any_of,
    case,
    double,
    is_in,
    number,
    plus,
    text,
    without,
)
from loanmark.features.terms import CategoryTerm, Term
from loanmark.schema.config import Formula
from loanmark.schema.inputs import UNSEEN, CategoryInput, Input
from loanmark.scoring import policy as policies
from loanmark.scoring.rules import Check
from loanmark.scoring.scorecard import Piece, Scorecard, TermEffects

LOG_ODDS = f"{syntax.PREFIX}log_odds"
PROBABILITY = f"{syntax.PREFIX}probability"
WARNINGS = f"{syntax.PREFIX}warnings"
DECISION = f"{syntax.PREFIX}decision"


class ScoreSteps:
    """The steps for one scorecard. `values` and `effects` name each term's columns in the query."""

    def __init__(self, card: Scorecard) -> None:
        self._card = card
        manifest = card.version.manifest
        self._policy = manifest.policy
        self._inputs = {column.name: column for column in manifest.inputs.columns}
        self._checks = card.version.rulebook.checks if card.version.rulebook else []
        self._formulas: dict[str, tuple[Formula, list[str]]] = {
            term.name: (term.formula, term.inputs) for term in manifest.terms if term.formula
        }
        for name, derived in self._policy.derived.items() if self._policy else ():
            self._formulas[name] = derived.formula, derived.inputs
        derived_names = syntax.column_names("derived", list(self._formulas))
        self._names = input_names(manifest.inputs) | dict(zip(self._formulas, derived_names))
        self._caught = syntax.column_names("rule", [c.said["feature"] for c in self._checks])

        self.values = [self._names[term.name] for term in manifest.terms]
        self.effects = syntax.column_names("effect", card.version.terms.names)

    def steps(self) -> list[Step]:
        derived = {self._names[name]: self._derived(*how) for name, how in self._formulas.items()}
        effects = {
            name: double(_effect(each, value))
            for name, each, value in zip(self.effects, self._card.terms, self.values)
        }
        total = syntax.indented("\n+ ".join([number(self._card.base), *self.effects]))
        flags = [(self._flag(each.term), each.term.name) for each in self._card.terms]
        totals = {
            LOG_ODDS: case([(f"{IS_READABLE} = 1", total.lstrip())]),
            WARNINGS: syntax.joined(flags),
        }
        totals |= {
            name: syntax.one_if(self._catches(check))
            for name, check in zip(self._caught, self._checks)
        }
        probability = f"1 / (1 + EXP(-{_clipped(LOG_ODDS, MAX_EXPONENT)}))"
        return [
            Step("derived", "The derived columns.", derived),
            Step("effects", "What each column adds to the log odds of default.", effects),
            Step(
                "totals",
                "The log odds, the columns with a warning, and the rules that apply.",
                totals,
            ),
            Step("risks", "The probability of default.", {PROBABILITY: probability}),
            Step("decisions", "The policy's decision.", {DECISION: self._decision()}),
        ]

    def results(self) -> dict[str, str]:
        """The query's first results, by name."""
        log_odds = _clipped(LOG_ODDS, policies.MAX_SCORED_LOG_ODDS)
        even_odds, per_log_odds = policies.POINTS_AT_EVEN_ODDS, policies.POINTS_PER_LOG_ODDS
        points = f"{number(even_odds)} - {number(per_log_odds)} * {log_odds}"
        return {
            "probability": PROBABILITY,
            "score": f"ROUND(100 * ({points})) / 100",
            "decision": DECISION,
        }

    def further_results(self) -> dict[str, str]:
        """Those that follow the reasons."""
        results = {}
        policy = self._policy
        if policy and policy.amount and policy.loss_share:
            amount = self._known(policy.amount)
            loss = f"{PROBABILITY} * {number(policy.loss_share)} * {amount}"
            results["expected_loss"] = case([(f"{amount} >= 0", loss)])
        if self._checks:
            rules = [(f"{name} = 1", check.said) for name, check in zip(self._caught, self._checks)]
            results["rules"] = syntax.joined([(applies, rule["text"]) for applies, rule in rules])
            codes = [(applies, rule["code"]) for applies, rule in rules]
            results["rule_codes"] = syntax.joined(
                [(applies, code) for applies, code in codes if code]
            )
        unreadable = text("(a cell cannot be read)")
        return results | {"warnings": case([(f"{IS_READABLE} = 1", WARNINGS)], unreadable)}

    def _known(self, name: str) -> str:
        """An input, with NULL for each of its codes for unknown."""
        return without(self._names[name], self._inputs[name].unknown_values)

    def _derived(self, formula: Formula, sources: Sequence[str]) -> str:
        first, second = map(self._known, sources)
        if formula == "ratio":
            return f"{first} / NULLIF({second}, 0)"
        return double(f"FLOOR(({second} - {first}) / 10000)")

    def _flag(self, term: Term) -> str:
        """The condition under which a term's value gets a warning."""
        value = self._names[term.name]
        conditions = [f"{value} IS NULL"] if term.flags_blanks else []
        column = self._inputs.get(term.name)
        if isinstance(term, CategoryTerm) and isinstance(column, CategoryInput):
            rule_values = column.categories[len(term.categories) :]
            return any_of([*conditions, is_in(value, [UNSEEN_TEXT, *map(text, rule_values)])])
        known = without(value, term.codes.values() if term.type == "number" else ())
        limits = f"{known} NOT BETWEEN {number(term.low)} AND {number(term.high)}"
        return any_of([*conditions, limits])

    def _catches(self, check: Check) -> str:
        name = check.said["feature"]
        value, column = self._names[name], self._inputs.get(name)
        conditions = [f"{value} IS NULL"] if check.takes_blanks else []
        if check.among:
            conditions.append(is_in(value, (_literal(column, each) for each in check.among)))
        known = without(value, check.codes)
        if check.below is not None:
            conditions.append(f"{known} < {number(check.below)}")
        if check.above is not None:
            conditions.append(f"{known} > {number(check.above)}")
        return any_of(conditions)

    def _decision(self) -> str:
        """`Policy.decide`, from the strictest cause to the mildest."""
        if self._policy is None:
            return "CAST(NULL AS VARCHAR)"
        by_rules: dict[str, list[str]] = {"decline": [], "refer": []}
        for name, check in zip(self._caught, self._checks):
            by_rules[check.said["decision"]].append(f"{name} = 1")
        approve_below, decline_from = map(number, self._policy.cutoffs)
        causes = [
            (by_rules["decline"], "decline"),
            ([f"{WARNINGS} IS NOT NULL"], "refer"),
            ([f"{PROBABILITY} >= {decline_from}"], "decline"),
            ([f"{PROBABILITY} >= {approve_below}", *by_rules["refer"]], "refer"),
        ]
        branches = [
            (any_of(conditions), text(decision)) for conditions, decision in causes if conditions
        ]
        return case([(f"{PROBABILITY} IS NULL", "NULL"), *branches], text("approve"))


def _literal(column: Input | None, value: float) -> str:
    if isinstance(column, CategoryInput):
        return text(column.categories[int(value)])
    return number(value)


def _effect(effects: TermEffects, value: str) -> str:
    term = effects.term
    branches = [(f"{value} IS NULL", number(effects.blank))]
    if isinstance(term, CategoryTerm):
        names_by_effect = defaultdict(list)  # the rare categories share one
        for position, category in enumerate(term.categories):
            names_by_effect[effects.by_value[position]].append(text(category))
        branches += [
            (is_in(value, names), number(effect)) for effect, names in names_by_effect.items()
        ]
        return case(branches, number(effects.by_value[UNSEEN]))

    branches += [
        (f"{value} = {number(code)}", number(effect)) for code, effect in effects.by_value.items()
    ]
    *pieces, last = effects.pieces
    for piece in pieces:
        operator = "<=" if piece.includes_end else "<"
        branches.append((f"{value} {operator} {number(piece.end)}", _line(piece, value)))
    return case(branches, _line(last, value))


def _line(piece: Piece, value: str) -> str:
    if not piece.slope:
        return number(piece.effect)
    distance = f"({value} {plus(-piece.anchor)})" if piece.anchor else value
    return f"{number(piece.effect)} {plus(piece.slope)} * {distance}"


def _clipped(value: str, limit: float) -> str:
    bounds = [
        (f"{value} > {number(limit)}", number(limit)),
        (f"{value} < {number(-limit)}", number(-limit)),
    ]
    return syntax.one_line_case(bounds, value)
