import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from loanmark.scoring.answers import answers
from loanmark.scoring.policy import from_cutoffs
from tests.support import ON_STATUS, Models, loans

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
    return answers(version, version.manifest.inputs.encode_rows([applicant]), model, None, 4)[0]


@pytest.mark.parametrize("model", ["logistic", "lda"])
@given(applicant=applicants)
def test_the_base_and_all_effects_add_up_to_the_log_odds(version, model, applicant):
    (effects,), scores = effects_of(version, model, [applicant])
    base = version.manifest.models[model].learned["base_log_odds"]
    bad, good = scores.probabilities[0]
    assert base + effects.sum() == pytest.approx(np.log(bad / good), abs=1e-9)
    given_reasons = [reason["effect"] for reason in answer(version, applicant, model)["reasons"]]
    assert given_reasons == sorted(effects[effects > 0], reverse=True)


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
    assert answer(version.with_policy(from_cutoffs(0, 0)), applicant)["reasons"]


def test_a_decline_with_no_raised_risk_gives_the_largest_shortfalls(version):
    safe = {"Income": 7000, "Age": 75, "Rate": 6, "Home": "own"}
    assert answer(version, safe)["reasons"] == []
    found = answer(version.with_policy(from_cutoffs(0, 0)), safe)["reasons"]
    best = effects_of(version, "logistic", loans().to_dicts())[0].min(axis=0)
    gaps = effects_of(version, "logistic", [safe])[0][0] - best
    assert [own["shortfall"] for own in found] == pytest.approx(sorted(gaps[gaps > 0])[::-1])
