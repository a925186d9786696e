"""The steps that rank the effects into reasons, as `scoring.reasons.Explainer` does."""

import math
from collections import defaultdict

from loanmark.export.sql import syntax
from loanmark.export.sql.scores import DECISION, LOG_ODDS, ScoreSteps
from loanmark.export.sql.syntax import Step, any_of, case, is_in, number, plus, text
from loanmark.features.terms import CategoryTerm, Term
from loanmark.scoring import wording
from loanmark.scoring.reasons import ROUNDING_NOISE, ReasonGroup, directions
from loanmark.scoring.scorecard import Scorecard
from loanmark.scoring.wording import Direction

BY_SHORTFALL = f"{syntax.PREFIX}by_shortfall"
# Far below any effect: the size of a term that cannot be a reason.
_NEVER = "-1e9"
_NOISE = number(ROUNDING_NOISE)


class ReasonSteps:
    """The steps that give each row up to `limit` reasons."""

    def __init__(self, card: Scorecard, scores: ScoreSteps, limit: int) -> None:
        self._terms = card.version.terms
        self._values, self._effects = scores.values, scores.effects
        model = card.version.models[card.model]
        learned = card.version.manifest.models[card.model].learned
        self._groups: list[ReasonGroup] = learned.get("reason_groups", [])
        self._directions = directions(model, learned)
        self._lowest_effects = [] if model.lowest_effects is None else model.lowest_effects.tolist()

        names = self._terms.names
        self._claims = syntax.column_names("claim", names)
        self._sizes = syntax.column_names("size", names)
        self._ranks = syntax.column_names("rank", names)
        self._places = [f"{syntax.PREFIX}reason_{n + 1}" for n in range(min(limit, len(names)))]
        # A term that makes one reason with others is ranked by the sum that it may be given.
        grouped = {name for group in self._groups for name in group["features"]}
        sums = syntax.column_names("sum", names)
        self._totals = [
            total if name in grouped else effect
            for name, total, effect in zip(names, sums, self._effects)
        ]

    def steps(self) -> list[Step]:
        if not self._places:
            return []
        claims: dict[str, str] = {}
        sums: dict[str, str] = {}
        for group in self._groups:
            claims |= self._group_claims(group)
            sums |= self._group_sums(group)
        adds_risk = any_of([f"{total} > {_NOISE}" for total in self._totals])
        by_shortfall = syntax.one_if(f"{DECISION} <> 'approve' AND NOT ({adds_risk})")
        sizes = {
            size: f"{total} {plus(-lowest)} * {BY_SHORTFALL}"
            for size, total, lowest in zip(self._sizes, self._totals, self._lowest_effects)
        }
        ranks = {rank: self._rank(index) for index, rank in enumerate(self._ranks)}
        places = {name: self._place(place) for place, name in enumerate(self._places, 1)}
        return [
            Step("claims", "Of columns that make one reason, the largest claim is named.", claims),
            Step("sums", "The column that is named takes their summed effect.", sums),
            Step(
                "shortfalls",
                "A refer or decline with no effect that adds risk is explained by shortfalls.",
                {BY_SHORTFALL: by_shortfall},
            ),
            Step("sizes", "Each effect, or how far it is above the lowest in training.", sizes),
            Step(
                "ranks", "Each column's place by its size. Of two equals, the earlier wins.", ranks
            ),
            Step("reasons", "The number of the column in each place, if it is a reason.", places),
        ]

    def results(self) -> dict[str, str]:
        """`reason_1`, with its `_effect`, `_text` and `_code`; then each later place's."""
        parts = {
            "": [text(term.name) for term in self._terms],
            "_effect": self._totals,
            "_text": [
                _sentence(*each) for each in zip(self._terms, self._values, self._directions)
            ],
            "_code": [text(term.code) for term in self._terms],
        }
        results = {}
        for place, name in enumerate(self._places, 1):
            for suffix, by_term in parts.items():
                branches = [
                    (f"{name} = {n}", each) for n, each in enumerate(by_term, 1) if each != "NULL"
                ]
                results[f"reason_{place}{suffix}"] = (
                    case(branches) if branches else "CAST(NULL AS VARCHAR)"
                )
        return results

    def _members(self, group: ReasonGroup) -> list[int]:
        return [self._terms.names.index(name) for name in group["features"]]

    def _group_claims(self, group: ReasonGroup) -> dict[str, str]:
        """Each member's effect or, if none adds risk, its shortfall. One opposed needs a blank."""
        members = self._members(group)
        eligible = [
            case([(f"{self._values[i]} IS NULL", self._effects[i])], _NEVER)
            if self._terms.names[i] in group["opposed"]
            else self._effects[i]
            for i in members
        ]
        adds_risk = any_of([f"{effect} > {_NOISE}" for effect in eligible])
        return {
            self._claims[i]: f"{effect} - {case([(adds_risk, '0')], number(lowest))}"
            for i, effect, lowest in zip(members, eligible, group["lowest_effects"])
        }

    def _group_sums(self, group: ReasonGroup) -> dict[str, str]:
        members = self._members(group)
        total = " + ".join(self._effects[i] for i in members)
        sums = {}
        for position, member in enumerate(members):
            wins = [
                f"{self._claims[member]} {'>' if rank < position else '>='} {self._claims[other]}"
                for rank, other in enumerate(members)
                if other != member
            ]
            sums[self._totals[member]] = case([(" AND ".join(wins), total)], _NEVER)
        return sums

    def _rank(self, index: int) -> str:
        size = self._sizes[index]
        ahead = [
            f"CAST({other} {'>=' if position < index else '>'} {size} AS INTEGER)"
            for position, other in enumerate(self._sizes)
            if position != index
        ]
        return " + ".join(["1", *ahead])

    def _place(self, place: int) -> str:
        """A shortfall in the first place is a reason even if it is zero."""
        always = f" OR {BY_SHORTFALL} = 1" if place == 1 else ""
        branches = [
            (f"{rank} = {place} AND ({size} > {_NOISE}{always})", str(n))
            for n, (rank, size) in enumerate(zip(self._ranks, self._sizes), 1)
        ]
        return case([(f"{LOG_ODDS} IS NULL", "NULL"), *branches])


def _sentence(term: Term, value: str, direction: Direction) -> str:
    """The sentence of a term's reason, by its value."""
    branches = [(f"{value} IS NULL", text(wording.blank_wording(term).text))]
    if isinstance(term, CategoryTerm):
        unseen, *known = wording.category_wordings(term)
        names_by_sentence = defaultdict(list)
        for each in known:
            names_by_sentence[each.text].append(text(each.category))
        branches += [(is_in(value, names), text(said)) for said, names in names_by_sentence.items()]
        return case(branches, text(unseen.text))

    for special, each in wording.special_wordings(term, direction).items():
        branches.append((f"{value} = {number(special)}", text(each.text)))
    too_low, too_high = (text(each.text) for each in wording.number_wordings(term))
    if math.isfinite(direction.pivot):
        branches.append((f"{value} < {number(direction.pivot)}", too_low))
    return case(branches, too_low if direction.pivot == math.inf else too_high)
