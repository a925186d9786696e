"""The rules that a term is fitted and scored under: its limits, its shape, its blanks, its age."""

from typing import Any

import numpy as np

from loanmark.arrays import Array
from loanmark.errors import Message, Option, listed
from loanmark.features.curves.knots import MAX_SPECIAL_VALUES, SHARED_ROWS
from loanmark.features.terms import PROTECTED_AGE, NumberTerm, Term
from loanmark.schema.config import ColumnConfig, Config
from loanmark.training.diagnostics import Diagnostics

# A tail is as wide as from the last value to the one this many rows in.
TAIL_ROWS = 10
# A blank is rare if fewer rows than this had one, and they are under this share of all.
RARE_BLANK_ROWS = 10
RARE_BLANK_SHARE = 0.01


class TermRules:
    """Gives each term its rules, by the config or else by default.

    The defaults hold only `under_curves`. The other transforms stay as the textbooks have them.
    `age` names the term that is the applicant's age.
    """

    def __init__(
        self, config: Config, under_curves: bool, age: str | None, diagnostics: Diagnostics
    ) -> None:
        self._config = config
        self._under_curves = under_curves
        self._for_loans = under_curves and config.lending
        self._age = age
        self._diagnostics = diagnostics

    def apply(self, term: Term, values: Array, unit: str = "") -> Term:
        """The term with its rules. `values` are its training values."""
        settings = self._config.column(term.name)
        self._check(term, settings)
        blank = settings.blank or ("neutral" if self._for_loans else "learned")
        blank_rows = int(np.isnan(values).sum())
        is_rare = blank_rows < max(2, min(RARE_BLANK_ROWS, RARE_BLANK_SHARE * len(values)))
        rules: dict[str, Any] = {
            "label": settings.label,
            "reason": settings.reason,
            "code": settings.code,
            "blank": blank,
            "refers_blanks": blank == "refer" or (self._for_loans and is_rare),
        }
        if isinstance(term, NumberTerm):
            rules |= self._number_rules(term, values, unit, settings)
        return term.model_copy(update=rules)

    def _number_rules(
        self, term: NumberTerm, values: Array, unit: str, settings: ColumnConfig
    ) -> dict[str, Any]:
        known = np.sort(term.without_codes(values))
        known = known[~np.isnan(known)]
        codes = term.codes
        if self._for_loans and not term.formula and not codes and settings.shape != "free":
            codes = {f"{value:.12g}": value for value in _likely_codes(known)}
            known = known[~np.isin(known, list(codes.values()))]
        low, high = _limits(known if len(known) else np.zeros(1), unit, self._under_curves)

        protect_from = settings.protect_from
        if protect_from is None and self._for_loans and term.name == self._age:
            protect_from = PROTECTED_AGE
            self._diagnostics.note(
                f"{term.name} is taken for the applicant's age. From {PROTECTED_AGE} on, it adds "
                "no more than the most favourable age does."
            )
        return {
            "codes": codes,
            "low": low if settings.min is None else settings.min,
            "high": high if settings.max is None else settings.max,
            "has_close_limits": self._under_curves or (settings.min, settings.max) != (None, None),
            "shape": settings.shape or ("auto" if self._for_loans else "free"),
            "protect_from": protect_from or None,
        }

    def _check(self, term: Term, settings: ColumnConfig) -> None:
        """Asks about a key that could have no effect on this term."""
        given = settings.model_dump(exclude_none=True)
        for_numbers = [key for key in ("shape", "protect_from", "min", "max") if key in given]
        if for_numbers and not isinstance(term, NumberTerm):
            self._diagnostics.ask(
                f"{term.name} is read as categories, so it cannot have {listed(for_numbers)}."
            )
        has_rule = settings.shape not in (None, "free") or settings.blank == "neutral"
        if (has_rule or settings.protect_from) and not self._under_curves:
            self._diagnostics.ask(
                f"The rules for {term.name} need two classes and ",
                Message(Option("transform"), " curves. Leave them out, or use that."),
            )


def _limits(ordered: Array, unit: str, follow_tails: bool) -> tuple[float, float]:
    """The range outside which a value gets a warning, for these sorted training values.

    It reaches past each end by the width of that end's tail, or else of the whole range. Among
    positive values, the lower tail's width is a ratio, so that the range never reaches zero.
    """
    lowest, highest = float(ordered[0]), float(ordered[-1])
    if follow_tails:
        depth = min(TAIL_ROWS, len(ordered))
        low, high = 2 * lowest - ordered[depth - 1], 2 * highest - ordered[-depth]
        floor = lowest * (lowest / ordered[depth - 1]) if lowest > 0 else 0.0
    else:
        low, high = 2 * lowest - highest, 2 * highest - lowest
        floor = (lowest - highest) / 20
    if lowest >= 0:
        low = max(low, floor)
    if unit == "%" and lowest > 1:  # anything smaller may well be a fraction
        low = max(low, 1.0)
    return float(low), float(high)


def _likely_codes(ordered: Array) -> list[float]:
    """Values that are plainly no quantities, as -9 or 99999999 among counts and amounts.

    They are a few whole numbers, set well apart below zero, or that repeat far above the rest.
    """
    distinct, counts = np.unique(ordered, return_counts=True)
    negative = distinct[distinct < 0]
    if len(distinct) - len(negative) < 4:
        return []
    codes = []
    are_whole = bool((negative % 1 == 0).all())
    are_few = 0 < len(negative) <= MAX_SPECIAL_VALUES
    if are_few and are_whole and negative[-1] < -1 and (ordered < 0).sum() >= SHARED_ROWS:
        codes += negative.tolist()
    highest, rest = distinct[-1], ordered[: len(ordered) - counts[-1]]
    is_far_above = highest > 5 * max(rest[int(0.99 * len(rest))], 1)
    repeats = SHARED_ROWS <= counts[-1] < len(rest)
    # The top of a long tail is also far above most rows, but the tail leads up to it.
    if repeats and is_far_above and highest > 2 * rest[-SHARED_ROWS] and highest % 100:
        codes.append(float(highest))
    return codes[:MAX_SPECIAL_VALUES]
