"""What a lender can rely on in logistic and LDA under curves, on awkward random tables."""

from functools import cache

import numpy as np
import polars as pl
import pytest

import loanmark

MODELS = ("logistic", "lda")
SEEDS = range(16)
ROUNDING = 1e-8
DIRECTIONS = {"flat": [], "rising": [1], "falling": [-1], "peak": [1, -1], "valley": [-1, 1]}
# The most log odds that one training row may account for.
PER_ROW = {"logistic": 0.1, "lda": 0.15}


def train(columns, is_bad, rules=None, **options):
    """A version that scores every column, under the `rules` for each, and holds no rows out."""
    status = np.where(is_bad, "bad", "good")
    return loanmark.train(
        pl.DataFrame({**columns, "Status": status}, nan_to_null=True),
        target="Status",
        positive="bad",
        classifiers=MODELS,
        columns={name: {"role": "scored"} | (rules or {}).get(name, {}) for name in columns},
        test_size=0,
        folds=2,
        **options,
    )


def outcomes(random, logit):
    return random.logistic(size=len(logit)) < logit


def scored(version, model, name, values):
    """The scores of a typical applicant who has each of these values in turn."""
    inputs = version.manifest.inputs
    rows = np.empty((len(inputs.names), len(values)))
    for row, column in zip(rows, inputs.columns):
        cells = values if column.name == name else [column.typical]
        if column.type == "category":
            cells = [np.nan if cell is None else column.categories.index(cell) for cell in cells]
        row[:] = cells
    return version.score(rows, model)


def risk(version, model, name, values):
    probabilities = scored(version, model, name, values).probabilities
    return np.log(probabilities[:, 0] / probabilities[:, 1])


def flagged(version, name, values):
    scores = scored(version, "logistic", name, values)
    return scores.flags[version.terms.names.index(name)].tolist()


def curves(version, model):
    return {curve["feature"]: curve for curve in version.manifest.models[model].learned["curves"]}


def number_curves(version, model):
    return {name: c for name, c in curves(version, model).items() if c["type"] == "number"}


def grid(curve, seen):
    """The values seen and the knots, round numbers, some between and beside, and some far out."""
    seen = np.unique([*seen[~np.isnan(seen)], *curve["values"]])
    round_numbers = np.outer(10.0 ** np.arange(-2, 8), np.arange(-9, 10)).ravel()
    points = np.unique([*seen, *round_numbers, -1e15, 1e15])
    points = np.unique([*points, *(points[1:] + points[:-1]) / 2, *(points - 0.01), *(points + 1)])
    is_special = np.isclose(points[:, None], curve["special_values"], rtol=0, atol=1e-3)
    is_protected = points >= (curve["protected"] or {"from": np.inf})["from"]
    return points[~is_special.any(axis=1) & ~is_protected]


def directions(risks):
    """The direction of each run in which the risk only rises or only falls."""
    steps = np.diff(risks)
    signs = np.sign(steps[np.abs(steps) > 1e-11])
    return signs[np.diff(signs, prepend=0) != 0].tolist()


def awkward_columns(random, rows):
    def sometimes(share, special, usual):
        return np.where(random.random(rows) < share, special, usual).astype(float)

    income = random.lognormal(10.5, 0.6, rows)
    codes = random.choice([-9, -8, -7], rows)
    return {
        "heaped": sometimes(0.6, income.round(-4), income.round()),
        "near_copy": (income * random.lognormal(0, 0.05, rows)).round(2),
        "zero_pile": sometimes(random.uniform(0.2, 0.9), 0, random.lognormal(6, 1, rows).round(1)),
        "tally": random.poisson(random.choice([0.1, 1, 6]), rows).astype(float),
        "coded": sometimes(0.2, codes, sometimes(0.3, 0, random.integers(1, 80, rows))),
        "top_coded": sometimes(0.05, 99999999, sometimes(0.1, -1, random.integers(0, 300, rows))),
        "heavy_tail": random.standard_cauchy(rows) ** 3,
        "constant": np.full(rows, 7.0),
        "nearly_constant": sometimes(3 / rows, 5, 1),
        "Age": random.integers(18, 85, rows).astype(float),
    }


@cache
def awkward_table(seed):
    """Columns with wiggles, spikes at their commonest values and safe blanks, and their version."""
    random = np.random.default_rng(seed)
    rows = [40, 150, 800, 2500][seed % 4]
    columns = awkward_columns(random, rows)
    logit = np.full(rows, random.uniform(-2.5, 0))
    for values in columns.values():
        _, position, counts = np.unique(values, return_inverse=True, return_counts=True)
        rank = counts.cumsum()[position] / rows
        logit += random.uniform(0, 0.8) * np.sin(random.uniform(1, 15) * rank + random.normal())
        logit += (random.normal(size=len(counts)) * (counts > rows / 30))[position] / 2
        is_blank = random.random(rows) < random.choice([0, 0, 2 / rows, 0.1, 0.5])
        logit -= is_blank
        values[is_blank] = np.nan
    logit += columns["Age"] >= 62
    is_bad = outcomes(random, logit - logit.mean() - random.uniform(0, 2))
    is_bad[:12] = np.arange(12) % 2
    weights = random.lognormal(0, 1, rows) if seed % 3 == 0 else np.ones(rows)
    version = train({**columns, "weight": weights}, is_bad, {"weight": {"role": "weight"}})
    return columns, weights, version


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("seed", SEEDS)
class TestOnAwkwardTables:
    def test_a_curve_has_its_published_shape_and_at_most_one_turn(self, seed, model):
        columns, _, version = awkward_table(seed)
        for name, curve in number_curves(version, model).items():
            risks = risk(version, model, name, grid(curve, columns[name]))
            assert directions(risks) == DIRECTIONS[curve["shape"]], name

    def test_at_most_three_values_stand_apart_and_none_is_a_round_sum(self, seed, model):
        _, _, version = awkward_table(seed)
        for name, curve in number_curves(version, model).items():
            assert len(curve["special_values"]) <= 3, name
            assert set(curve["special_values"]) <= {-9, -8, -7, -1, 0, 99999999}, name

    def test_a_blank_scores_no_better_than_the_average_known_value(self, seed, model):
        columns, weights, version = awkward_table(seed)
        for name in number_curves(version, model):
            values = columns[name]
            (blank,) = risk(version, model, name, [np.nan])
            codes = list(version.terms[version.terms.names.index(name)].codes.values())
            for is_known in (~np.isnan(values), ~np.isnan(values) & ~np.isin(values, codes)):
                risks = risk(version, model, name, values[is_known])
                assert blank >= np.average(risks, weights=weights[is_known]) - ROUNDING, name

    def test_from_62_age_adds_no_more_than_the_most_favourable_age(self, seed, model):
        _, _, version = awkward_table(seed)
        younger = risk(version, model, "Age", np.arange(18, 62, 0.25))
        older = risk(version, model, "Age", [62, 62.5, 70, 84, 120])
        assert older.max() <= younger.min() + ROUNDING


@pytest.mark.parametrize("seed", SEEDS)
def test_lda_never_reverses_a_curve(seed):
    columns, _, version = awkward_table(seed)
    for name, curve in number_curves(version, "logistic").items():
        values = [*grid(curve, columns[name]), *curve["special_values"], np.nan]
        logistic, lda = (np.diff(risk(version, model, name, values)) for model in MODELS)
        assert (logistic * lda).min() >= -1e-14, name


@pytest.mark.parametrize("seed", range(3))
def test_lda_does_not_reverse_one_of_two_near_copies(seed):
    random = np.random.default_rng(seed)
    x, gap = random.normal(size=(2, 3000))
    columns = {"x": x, "y": x + gap / 2}
    version = train(
        columns, outcomes(random, 2 * x - gap), {n: {"shape": "rising"} for n in columns}
    )
    for name in columns:
        assert directions(risk(version, "lda", name, np.linspace(-4, 4))) in ([], [1])


@pytest.mark.parametrize("rows", [25, 80, 600])
def test_the_shapes_hold_under_almost_no_penalty(rows):
    random = np.random.default_rng(rows)
    columns = awkward_columns(random, rows)
    version = train(columns, np.arange(rows) % 3 == 0, penalty=0.001)
    for model in MODELS:
        assert all(c["shape"] in DIRECTIONS for c in number_curves(version, model).values())


def test_a_turn_needs_strong_evidence():
    random = np.random.default_rng(0)
    columns = {f"x{n}": random.normal(size=3000) for n in range(21)}
    weak_trends = sum(columns[f"x{n}"] for n in range(1, 11)) / 10
    version = train(columns, outcomes(random, columns["x0"] ** 2 / 2 + weak_trends - 2))
    true_turn, *others = (curve["shape"] for curve in curves(version, "logistic").values())
    assert true_turn == "valley"
    assert sum(shape in ("peak", "valley") for shape in others) <= 1


@pytest.mark.parametrize(("shape", "sign"), [("rising", 1), ("falling", -1)])
def test_a_shape_in_the_config_overrules_the_rows(shape, sign):
    random = np.random.default_rng(0)
    columns = awkward_columns(random, 1500)
    logit = sum(np.sin(values.argsort().argsort() / 150) for values in columns.values()) / 2
    version = train(columns, outcomes(random, logit), {name: {"shape": shape} for name in columns})
    for model in MODELS:
        for name, curve in number_curves(version, model).items():
            risks = risk(version, model, name, grid(curve, columns[name]))
            assert directions(risks) in ([], [sign]), name
            assert curve["shape"] in ("flat", shape)


def test_the_top_of_a_long_tailed_count_stays_on_its_curve():
    random = np.random.default_rng(0)
    records = np.repeat(np.arange(7.0), [7000, 600, 20, 15, 12, 10, 12])
    version = train({"records": records}, outcomes(random, records % 6 - 2))
    for model in MODELS:
        assert directions(risk(version, model, "records", np.arange(8))) == [1]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("few", "bad_rate"), [(1, 0.2), (3, 0.05), (8, 0.02), (15, 0.05)])
def test_a_value_that_few_loans_had_cannot_move_the_risk_much(few, bad_rate, weighted):
    random = np.random.default_rng(few)
    rows = 3000
    odd = {"kind": "odd", "flag": 1.0, "amount": 5000.0, "blank": np.nan}
    columns = {
        "kind": random.choice(["one", "two"], rows),
        "flag": np.zeros(rows),
        "amount": random.uniform(0, 100, rows),
        "blank": random.normal(size=rows),
    }
    is_bad, weights = random.random(rows) < bad_rate, np.ones(rows)
    usual = {name: values[200:].copy() for name, values in columns.items()}
    for n, name in enumerate(odd):
        chosen = slice(n * few, (n + 1) * few)
        columns[name][chosen], is_bad[chosen], weights[chosen] = odd[name], True, 1 + 9 * weighted
    rules = {"weight": {"role": "weight"}, "flag": {"type": "number"}}
    version = train({**columns, "weight": weights}, is_bad, rules)
    for model in MODELS:
        for name, value in odd.items():
            moved = risk(version, model, name, [value]) - risk(version, model, name, usual[name])
            assert moved.min() <= PER_ROW[model] * few * 1.05, (model, name)


def test_one_heavily_weighted_loan_cannot_move_the_risk_of_its_category_much():
    random = np.random.default_rng(0)
    kind = np.repeat(["small", "one", "two"], [60, 3000, 3000])
    is_bad, weights = random.random(len(kind)) < 0.05, np.ones(len(kind))
    is_bad[0], weights[0] = True, 60
    version = train({"kind": kind, "weight": weights}, is_bad, {"weight": {"role": "weight"}})
    for model in MODELS:
        assert np.ptp(risk(version, model, "kind", ["small", "one", "two"])) < 1


def test_a_few_loans_spread_along_a_tail_cannot_move_the_risk_much():
    random = np.random.default_rng(0)
    arrears = np.append(random.integers(0, 2, 3000), np.arange(2.0, 12))
    version = train({"arrears": arrears}, (random.random(len(arrears)) < 0.03) | (arrears > 1))
    for model in MODELS:
        assert np.ptp(risk(version, model, "arrears", [1, 11])) <= PER_ROW[model] * 10 * 1.05


@pytest.mark.parametrize(
    ("exact", "noisy", "share_of_others"),
    [(0.3, 0.1 + 0.2, 0.5), (0.3, float(np.float32(0.3)), 0), (0, 5e-17, 0.5), (0, 5e-17, 0.02)],
)
def test_rounding_noise_that_tracks_the_outcome_is_not_learned(exact, noisy, share_of_others):
    random = np.random.default_rng(0)
    is_noisy = random.random(2000) < 0.4
    x = np.where(is_noisy, noisy, exact)
    x = np.where(random.random(2000) < share_of_others, random.uniform(1, 9, 2000), x)
    version = train({"x": x, "other": random.normal(size=2000)}, outcomes(random, is_noisy - 1.5))
    for model in MODELS:
        assert np.ptp(risk(version, model, "x", [exact, noisy])) < 0.01


def test_one_blank_does_not_cost_a_code_its_effect():
    random = np.random.default_rng(0)
    x = np.where(random.random(3000) < 0.4, -9, random.uniform(0, 50, 3000))
    x[0] = np.nan
    version = train({"x": x}, outcomes(random, -2.0 * (x == -9)))
    code, known, blank = risk(version, "logistic", "x", [-9, 25, np.nan])
    assert known - code == pytest.approx(2, abs=0.4)
    assert blank == pytest.approx(known, abs=0.2)


@cache
def against_the_rules(**rules):
    """A version for loans that wiggle with x, are safer if blank, and are riskier when old."""
    random = np.random.default_rng(0)
    rows = 4000
    x, months = random.uniform(0, 12, rows), random.uniform(1, 90, rows)
    age, account_age = random.integers(18, 85, (2, rows))
    home = random.choice(["own", "rent", ""], rows)
    months[random.random(rows) < 0.3] = np.nan
    rarely_blank = np.append([np.nan] * 3, random.normal(size=rows - 3))
    logit = np.sin(1.5 * x) - np.isnan(months) - (home == "") + (age + account_age) / 30 - 4
    columns = {"x": x, "months": months, "home": home, "rarely_blank": rarely_blank}
    columns |= {"account_age": account_age, "Age": age}
    lending = rules.pop("lending", True)
    by_column = {name: dict([rule]) for name, rule in rules.items()}
    return train(columns, outcomes(random, logit), by_column, lending=lending)


def blank_advantages(version, model):
    """By how much a blank beats the average known value, in a number and in a category."""
    months = risk(version, model, "months", [np.nan, *range(1, 90)])
    home = risk(version, model, "home", [None, "own", "rent"])
    return np.array([risks[1:].mean() - risks[0] for risks in (months, home)])


def penalty_from(version, model, name, age):
    """What this age and later ones add, at most, over the most favourable earlier age."""
    older = risk(version, model, name, np.arange(age, 100))
    return older.max() - risk(version, model, name, np.arange(18, age)).min()


@pytest.mark.parametrize("model", MODELS)
class TestWhereTheRowsGoAgainstTheRules:
    def test_a_safer_blank_scores_better_only_if_it_is_learned(self, model):
        assert blank_advantages(against_the_rules(), model).max() < 0.02
        learned = against_the_rules(months=("blank", "learned"), home=("blank", "learned"))
        assert blank_advantages(learned, model).min() > 0.5

    def test_a_free_shape_may_turn_many_times(self, model):
        x = np.linspace(0, 12, 200)
        assert len(directions(risk(against_the_rules(), model, "x", x))) <= 2
        free = against_the_rules(x=("shape", "free"))
        assert len(directions(risk(free, model, "x", x))) > 4
        assert curves(free, model)["x"]["shape"] == "free"

    def test_the_age_of_an_account_is_not_taken_for_the_applicants(self, model):
        assert penalty_from(against_the_rules(), model, "Age", 62) <= ROUNDING
        assert penalty_from(against_the_rules(), model, "account_age", 62) > 1

    def test_protect_from_moves_the_age_or_turns_the_rule_off(self, model):
        version = against_the_rules(account_age=("protect_from", 50), Age=("protect_from", False))
        assert penalty_from(version, model, "account_age", 50) <= ROUNDING
        assert np.ptp(risk(version, "logistic", "account_age", [18, 49.9])) > 0.5
        assert penalty_from(version, model, "Age", 62) > 1

    def test_a_table_that_is_not_of_loans_has_no_rules_on_shape_blanks_or_age(self, model):
        version = against_the_rules(lending=False)
        assert len(directions(risk(version, model, "x", np.linspace(0, 12, 200)))) > 4
        assert blank_advantages(version, model).min() > 0.5
        assert penalty_from(version, model, "Age", 62) > 1
        assert flagged(version, "rarely_blank", [np.nan]) == [False]


def test_a_blank_is_flagged_if_training_rarely_saw_one_or_the_config_refers_it():
    usual = against_the_rules()
    assert flagged(usual, "rarely_blank", [np.nan, 0]) == [True, False]
    assert flagged(usual, "x", [np.nan]) == [True]
    assert flagged(usual, "months", [np.nan]) == flagged(usual, "home", [None]) == [False]
    refers = against_the_rules(months=("blank", "refer"), home=("blank", "refer"))
    assert flagged(refers, "months", [np.nan, 5]) == [True, False]
    assert flagged(refers, "home", [None, "own"]) == [True, False]


@pytest.mark.parametrize("seed", SEEDS)
def test_a_value_far_outside_training_is_flagged_and_none_that_it_saw(seed):
    columns, _, version = awkward_table(seed)
    for name in number_curves(version, "logistic"):
        seen = columns[name][~np.isnan(columns[name])]
        reach = 1.01 * np.ptp(seen) + 1
        outside = [seen.min() - reach, seen.max() + reach]
        if seen.min() >= 0:
            outside.append(0 if seen.min() > 0 else -0.01)
        assert all(flagged(version, name, outside)), name
        assert not any(flagged(version, name, seen)), name


def test_min_and_max_replace_the_learned_limits():
    assert flagged(against_the_rules(), "x", [-5, 1, 11, 50]) == [True, False, False, True]
    version = against_the_rules(x=("max", 50), months=("min", 10))
    assert flagged(version, "x", [-5, 50, 50.1]) == [True, False, True]
    assert flagged(version, "months", [9.9, 10, 500]) == [True, False, True]
