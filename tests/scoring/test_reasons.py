import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import loanmark
from tests.support import ON_STATUS, Models, answers, loans

applicants = st.fixed_dictionaries({
    "Income": st.none() | st.floats(-1e4, 1e5),
    "Age": st.none() | st.floats(0, 200),
    "Rate": st.floats(-1e9, 1e9) | st.floats(0, 40),
    "Home": st.sampled_from(["own", "rent", "free", "boat", None]),
})  # fmt: skip


@pytest.fixture(scope="module", params=["curves", "standard", "none"])
def version(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reasons")
    loans().write_csv(folder / "loans.csv")
    options = [*ON_STATUS, "--transform", request.param, "--test-size", 0]
    return Models(folder).train(folder / "loans.csv", *options)


def effects_of(version, model, rows):
    scores = version.score(version.manifest.inputs.encode_rows(rows), model, reasons=4)
    in_term_order = scores.reasons.cases.argsort(axis=1)
    return np.take_along_axis(scores.reasons.effects, in_term_order, 1), scores


def answer(version, applicant, model="logistic"):
    return answers(version, [applicant], model)[0]


@pytest.mark.parametrize("model", ["logistic", "lda"])
@given(applicant=applicants)
def test_the_base_and_all_effects_add_up_to_the_log_odds(version, model, applicant):
    (effects,), scores = effects_of(version, model, [applicant])
    base = version.manifest.models[model].learned["base_log_odds"]
    bad, good = scores.probabilities[0]
    assert base + effects.sum() == pytest.approx(np.log(bad / good), abs=1e-9)
    given_reasons = [reason["effect"] for reason in answer(version, applicant, model)["reasons"]]
    assert given_reasons == sorted(effects[effects > 1e-9], reverse=True)


@pytest.mark.parametrize("model", ["logistic", "lda"])
def test_effects_are_measured_from_the_average_training_row(version, model):
    effects, _ = effects_of(version, model, loans().to_dicts())
    np.testing.assert_allclose(effects.mean(axis=0), 0, atol=1e-9)


def test_what_training_never_saw_is_scored_as_average_or_as_the_nearest(version):
    odd = {"Income": 3000, "Age": None, "Rate": 1e6, "Home": "boat"}
    effects, _ = effects_of(version, "logistic", [odd, odd | {"Rate": 30}])
    nearest = effects[1, 2] if version.manifest.transform == "curves" else 0
    assert effects[0, 1:] == pytest.approx([0, nearest, 0], abs=1e-12)


@given(applicant=applicants)
def test_every_refer_and_decline_has_a_reason(version, applicant):
    assert answer(loanmark.set_policy(version, approve_below=0, decline_from=0), applicant)[
        "reasons"
    ]


def test_a_decline_with_no_raised_risk_gives_the_largest_shortfalls(version):
    safe = {"Income": 7000, "Age": 75, "Rate": 6, "Home": "own"}
    assert answer(version, safe)["reasons"] == []
    found = answer(loanmark.set_policy(version, approve_below=0, decline_from=0), safe)["reasons"]
    best = effects_of(version, "logistic", loans().to_dicts())[0].min(axis=0)
    gaps = effects_of(version, "logistic", [safe])[0][0] - best
    assert [own["shortfall"] for own in found] == pytest.approx(sorted(gaps[gaps > 1e-9])[::-1])


def trained(frame, tmp_path, config="", **options):
    (path := tmp_path / "config.toml").write_text(config)
    options = {"classifiers": ["logistic", "lda"], "test_size": 0, **options}
    return loanmark.train(frame, config=path, target="Status", positive="bad", **options)


def with_outcome(log_odds, **columns):
    is_bad = np.random.default_rng(1).logistic(size=len(log_odds)) < log_odds
    return pl.DataFrame({**columns, "Status": np.where(is_bad, "bad", "good")}, nan_to_null=True)


def texts(version, **applicant):
    return {reason["feature"]: reason["text"] for reason in answer(version, applicant)["reasons"]}


def test_a_sentence_says_which_way_the_value_is_at_fault(version):
    assert texts(version, Income=1000, Age=20, Rate=29, Home="rent") == {
        "Income": "Income is too low",
        "Age": "Age is too low",
        "Rate": "Rate is too high",
        "Home": 'Home is "rent", which carries a higher risk',
    }


def test_each_side_of_a_valley_has_its_own_sentence(tmp_path):
    x = np.random.default_rng(0).uniform(-2, 2, 3000)
    version = trained(with_outcome(x**2 - 2, x=x), tmp_path, '[columns.x]\nlabel = "The size"')
    assert texts(version, x=-1.9) == {"x": "The size is too low"}
    assert texts(version, x=1.9) == {"x": "The size is too high"}


@pytest.mark.parametrize("transform", ["curves", "standard"])
def test_a_blank_and_a_code_are_called_what_they_are(tmp_path, transform):
    x = np.random.default_rng(0).uniform(1, 100, 4000)
    x[:300], x[300:600] = np.nan, -9
    frame = with_outcome(np.where(x > 0, 1 - x / 25, 2), x=x)
    config = '[columns.x]\nmissing = [-9]\nreason = "Too little saved"\ncode = "R1"'
    version = trained(frame, tmp_path, config, transform=transform)
    assert texts(version, x=2) == {"x": "Too little saved"}
    assert texts(version, x=None) == {"x": "x is missing"}
    assert texts(version, x=-9) == {"x": "x has a special code on record, not a value"}
    scored = version.predict(pl.DataFrame({"x": [2, -9, 99]}), reasons=1)
    assert scored.select("reason_1_value", "reason_1_text", "reason_1_code").rows() == [
        ("2", "Too little saved", "R1"),
        ("-9", "x has a special code on record, not a value", "R1"),
        (None, None, None),
    ]


def test_a_blank_that_scores_as_the_average_is_no_reason(tmp_path):
    for seed in range(2, 7):
        x = np.random.default_rng(seed).uniform(1, 100, 1000)
        x[:200] = np.nan
        version = trained(with_outcome(np.where(x > 0, x / 50 - 1, -3), x=x), tmp_path)
        assert texts(version, x=None) == {}


@pytest.mark.parametrize("model", ["logistic", "lda"])
def test_near_copies_make_one_reason_that_names_the_right_direction(tmp_path, model):
    random = np.random.default_rng(0)
    rate, fee, other = random.normal(size=(3, 4000))
    net = rate + fee / 4
    frame = with_outcome(3 * rate - 2 * net + other - 1, rate=rate, net=net, other=other)
    version = trained(frame, tmp_path)
    learned = version.manifest.models[model].learned
    (group,) = learned["reason_groups"]
    assert (group["features"], group["opposed"]) == (["rate", "net"], ["net"])
    scored = version.predict(frame, model=model, reasons=3)
    assert set(scored["reason_1_text"]) == {"rate is too high", "other is too high", None}
    assert scored["reason_3"].count() == 0
    both = scored.filter(pl.col("reason_2").is_not_null())
    np.testing.assert_allclose(
        learned["base_log_odds"] + both["reason_1_effect"] + both["reason_2_effect"],
        (both["probability_bad"] / both["probability_good"]).log(),
    )


def test_columns_with_one_code_make_one_reason_under_the_largest(tmp_path):
    apart = trained(loans(), tmp_path)
    shared = trained(loans(), tmp_path, '[columns.Income]\ncode = "A"\n[columns.Rate]\ncode = "A"')
    for income, rate, largest in [(800, 22, "Income"), (2000, 30, "Rate")]:
        applicant = {"Income": income, "Age": 70, "Rate": rate, "Home": "own"}
        first, second = answer(apart, applicant)["reasons"]
        (reason,) = answer(shared, applicant)["reasons"]
        assert first["feature"] == largest
        summed = pytest.approx(first["effect"] + second["effect"])
        assert reason == first | {"code": "A", "effect": summed}


def test_a_group_falls_short_of_the_lowest_sum_that_training_had(tmp_path):
    config = "".join(f'[columns.{name}]\ncode = "A"\n' for name in loans().columns[:4])
    version = loanmark.set_policy(
        trained(loans(), tmp_path, config), approve_below=0, decline_from=0
    )
    scored = version.predict(loans())
    (reason,) = answer(version, {"Income": 5000, "Age": 60, "Rate": 9, "Home": "own"})["reasons"]
    assert reason["shortfall"] == pytest.approx(reason["effect"] - scored["reason_1_effect"].min())


def test_a_member_at_its_best_is_not_blamed_for_its_groups_shortfall(tmp_path):
    random = np.random.default_rng(0)
    age, savings = random.integers(18, 80, 3000), random.uniform(0, 6, 3000)
    frame = with_outcome(2 - savings + age / 200, Age=age, Savings=savings)
    config = '[columns.Age]\ncode = "A"\n[columns.Savings]\ncode = "A"'
    version = loanmark.set_policy(trained(frame, tmp_path, config), approve_below=0, decline_from=0)
    assert texts(version, Age=70, Savings=5) == {"Savings": "Savings is too low"}
