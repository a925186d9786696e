import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import loanmark
from loanmark.scoring.policy import APPROVE, DECLINE, REFER, Policy
from tests.support import CSV, ON_STATUS, Models, loans, serve

HEAD = 'target = "Status"\npositive = "bad"\n'
POLICY = "[policy]\napprove_below = 0.3\ndecline_from = 0.5\n"
RULES = """
[[policy.rules]]
decision = "decline"
column = "age"
below = 21
reason = "Too young"
code = "K01"

[[policy.rules]]
decision = "decline"
column = "Fraud"
one_of = ["yes"]
reason = "A fraud marker"

[[policy.rules]]
decision = "refer"
column = "Bureau"
blank = true
reason = "The bureau lookup failed"
code = "K03"
"""
SAFE = {"Income": 9000, "Age": 60, "Rate": 3, "Home": "own", "Fraud": "no", "Bureau": 700}
RISKY = SAFE | {"Income": 1200, "Age": 22, "Rate": 29, "Home": "rent"}


def book(rows=1500):
    return loans(rows).with_columns(Fraud=pl.Series(["yes", *["no"] * 49] * (rows // 50)))


def rule(column, decision="decline", **test):
    return {"decision": decision, "column": column, "reason": f"{column} fails", **test}


def with_rules(version, *rules):
    return loanmark.set_policy(version, approve_below=1, decline_from=1, rules=list(rules))


@pytest.fixture(scope="module")
def plain():
    return loanmark.train(book(), target="Status", positive="bad", exclude="Fraud")


@pytest.fixture(scope="module")
def ruled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ruled")
    (config := folder / "loanmark.toml").write_text(f'{HEAD}exclude = ["Fraud"]\n{POLICY}{RULES}')
    book().write_parquet(folder / "book.parquet")
    models = Models(folder / "models")
    models.printed = models.ok("train", folder / "book.parquet", "--config", config)
    return models


@pytest.fixture(scope="module")
def server(ruled):
    with serve(ruled) as server:
        yield server


@given(st.floats(0, 1), st.booleans(), st.sampled_from([APPROVE, REFER, DECLINE]))
def test_a_rule_never_softens_a_decision_and_a_decline_beats_a_warning(risk, flagged, by_rules):
    policy, row = (
        Policy(approve_below=0.2, decline_from=0.4),
        (np.array([risk]), np.array([flagged])),
    )
    assert policy.decide(*row, np.array([by_rules])) == max(policy.decide(*row), by_rules)


@pytest.mark.parametrize(
    ("applicant", "decision", "texts"),
    [
        (SAFE, "approve", []),
        (SAFE | {"Age": 21}, "approve", []),
        (SAFE | {"Age": 5}, "decline", ["Too young"]),
        (SAFE | {"Fraud": " YES", "Age": 20}, "decline", ["Too young", "A fraud marker"]),
        (SAFE | {"Bureau": None}, "refer", ["The bureau lookup failed"]),
        (RISKY | {"Bureau": None}, "decline", ["The bureau lookup failed"]),
        (SAFE | {"Fraud": None}, "refer", ["Fraud is missing, so a rule could not be checked"]),
        (RISKY | {"Fraud": ""}, "decline", ["Fraud is missing, so a rule could not be checked"]),
    ],
)
def test_rules_hold_on_every_route_and_in_score(server, ruled, file, applicant, decision, texts):
    table = pl.DataFrame([applicant]).write_csv()
    application = {"id": str(sorted(applicant.items())), "applicant": applicant}
    answers = [
        server.post("/predict", json=applicant).json(),
        server.post("/predict/batch", json={"rows": [applicant]}).json()["predictions"][0],
        server.post("/predict/batch", content=table, headers=CSV).json()["predictions"][0],
        server.post("/decisions", json=application).json(),
    ]
    for answer in answers:
        assert (answer["decision"], [rule["text"] for rule in answer["rules"]]) == (decision, texts)
    evaluated = server.post("/evaluate", json={"rows": [applicant | {"Status": "good"}]}).json()
    assert evaluated["decisions"][decision]["rows"] == 1
    scored = ruled.score(file(table)).row(0, named=True)
    assert (scored["decision"], scored["rules"]) == (decision, "; ".join(texts) or None)


def test_an_answer_names_the_rule_and_callers_must_send_its_column(server):
    assert server.post("/predict?model=knn", json=SAFE | {"Age": 19}).json()["rules"] == [
        {"decision": "decline", "feature": "Age", "text": "Too young", "code": "K01"}
    ]
    refused = server.post("/predict", json={k: v for k, v in SAFE.items() if k != "Fraud"})
    assert (refused.status_code, "Fraud" in refused.text) == (422, True)
    example = server.get("/models").json()["example"]
    assert server.post("/predict", json=example).json()["rules"] == []


def test_training_counts_the_past_loans_that_each_rule_catches(ruled):
    young, fraud, bureau = ruled.store.manifest(None).rule_results
    for results, caught in ((young, pl.col("Age") < 21), (fraud, pl.col("Fraud") == "yes")):
        rows = book().filter(caught)
        defaults = (rows["Status"] == "bad").sum()
        assert (results["caught"], results["defaults"]) == (len(rows), defaults)
    assert bureau["caught"] is None
    assert "Decline if Fraud is 'yes': would have caught 30 of 1,500" in ruled.printed
    assert "Refer if Bureau is blank: could not be tested" in ruled.printed


def test_the_strategy_table_counts_rules_that_are_set_without_retraining(models, file):
    held_out, config = file(""), file(POLICY + RULES)
    models.train(file(book()), *ON_STATUS, "--exclude", "Fraud", "--save-held-out", held_out)
    printed = models.ok("policy", "--config", config, "--promote")
    assert "did not keep the past loans' Fraud" in printed
    adults = (pl.read_csv(held_out)["Age"] >= 21).mean()
    manifest = models.store.manifest(None)
    assert manifest.strategy[-1]["held_out"]["approved"] == pytest.approx(adults, abs=0.005)
    assert manifest.model_identity == models.store.manifest("v1").model_identity


def test_new_cutoffs_keep_the_rules_and_a_file_that_drops_one_says_so(ruled, tmp_path, file):
    models = ruled.copy(tmp_path / "copy")
    models.ok("policy", "--loss", 5, "--margin", 1, "--promote")
    assert models.store.manifest(None).rule_results[1]["caught"] == 30
    assert "drops the rule to decline if Age is below 21" in models.ok(
        "policy", "--config", file(POLICY)
    )
    assert models.store.manifest("v3").inputs.names == ["Income", "Age", "Rate", "Home"]


def test_the_printed_config_gives_the_same_version_again(ruled, models, file):
    again = models.train(ruled.folder.parent / "book.parquet", "--config", file(ruled.ok("config")))
    assert again.manifest.identity == ruled.store.manifest(None).identity


def test_rules_are_untested_once_the_past_loans_are_deleted(ruled, tmp_path):
    models = ruled.copy(tmp_path / "copy")
    (models.folder / "v1" / "past_loans.joblib").unlink()
    assert "below 21: could not be tested" in models.ok("policy", "--loss", 5, "--margin", 1)


def test_a_rule_can_name_a_category_that_training_never_saw(plain):
    version = with_rules(plain, rule("Home", one_of=["Boat"]))
    applicants = pl.DataFrame([SAFE | {"Home": home} for home in ("boat", "tent", "own")])
    scored = version.predict(applicants)
    assert scored["decision"].to_list() == ["decline", "refer", "approve"]
    assert scored["warnings"].to_list() == ["Home", "Home", None]
    assert scored["probability_bad"].equals(plain.predict(applicants)["probability_bad"])
    assert 'No training row has "Boat" in Home.' in version.manifest.policy_notes


@pytest.mark.parametrize("declared", ["missing = [-9]", ""])
def test_a_code_for_unknown_is_a_blank_and_is_never_compared(file, declared):
    frame = loans(1000).with_columns(loans(1000)["Rate"].scatter(np.arange(0, 1000, 8), -9))
    trained = loanmark.train(frame, config=file(f"{HEAD}[columns.Rate]\n{declared}"))
    applicants = pl.DataFrame([SAFE | {"Rate": rate} for rate in (-9, 3, 9)])

    def decisions(*rules):
        return with_rules(trained, *rules).predict(applicants)["decision"].to_list()

    assert decisions(rule("Rate", below=5)) == ["refer", "decline", "approve"]
    assert decisions(rule("Rate", blank=True)) == ["decline", "approve", "approve"]
    assert decisions(rule("Rate", one_of=[-9, 9.0])) == ["decline", "approve", "decline"]


def test_a_rule_on_an_age_that_is_derived_and_not_scored(models, file):
    frame = loans(600).with_columns(
        Born=pl.format("{}-03-01", 2020 - pl.col("Age")), Applied=pl.lit("2020-06-01")
    )
    derived = '[columns.Years]\nyears_between = ["Born", "Applied"]\nrole = "ignored"\n'
    minor = '[[policy.rules]]\ndecision = "decline"\ncolumn = "Years"\nbelow = 19\nreason = "Young"'
    path = file(frame.drop("Age"))
    version = models.train(path, "--config", file(HEAD + derived + POLICY + minor))
    assert version.manifest.rule_results[0]["caught"] == (frame["Age"] < 19).sum()
    births = [SAFE | {"Born": day, "Applied": "2030-05-05"} for day in ("2011-05-06", "2011-05-05")]
    assert version.predict(pl.DataFrame(births))["rules"].to_list() == ["Young", None]

    carried = models.train(path, *ON_STATUS)
    assert carried.predict(pl.DataFrame(births))["rules"].to_list() == ["Young", None]
    assert 'years_between = ["Born", "Applied"]' in models.ok("config")
    models.train(path, "--config", file(HEAD + POLICY))
    assert "does not derive" in models.refused("policy", "--config", file(derived + POLICY + minor))


def test_a_column_of_names_is_not_published_by_a_rule_on_it():
    frame = loans(400).with_columns(Email=pl.format("user{}@example.org", pl.int_range(400)))
    trained = loanmark.train(frame, target="Status", positive="bad")
    version = with_rules(trained, rule("Email", blank=True))
    assert "example.org" not in version.manifest.model_dump_json()
    assert version.manifest.rule_results[0]["caught"] == 0


@pytest.mark.parametrize(
    ("stated", "message"),
    [
        (rule("Age"), "rule 1 needs exactly one of"),
        (rule("Age", below=1, above=2), "rule 1 needs exactly one of"),
        (rule("Age", bellow=1), "rule 1, bellow is not known. Did you mean 'below'"),
        (rule("Age", "approve", below=1), "rule 1, decision should be 'decline' or 'refer'"),
        (rule("Home", below=3), "it is read as categories"),
        (rule("Age", one_of=["old"]), "it holds numbers"),
        (rule("Home", one_of=["NA"]), "Use blank = true"),
        (rule("status", one_of=["bad"]), "Status is the target"),
    ],
)
def test_a_rule_that_cannot_work_is_refused_with_its_cause(plain, stated, message):
    with pytest.raises(loanmark.LoanmarkError, match=message):
        with_rules(plain, stated)


def test_a_misspelt_column_is_pointed_out(plain):
    notes = with_rules(plain, rule("Incme", below=1)).manifest.policy_notes
    assert "Did you mean 'Income'?" in " ".join(notes)


def test_a_later_rule_reads_an_unscored_column_with_its_unit_and_its_codes(models, file):
    frame = loans(400).with_columns(pl.col("Income").fill_null(-9), Rate=pl.format("{}%", "Rate"))
    models.train(file(frame), *ON_STATUS, "--exclude", "Rate", "--missing", "-9")
    applicants = pl.DataFrame([SAFE | {"Rate": rate} for rate in ("-9", "3.5%", "25.5%")])

    def decisions(*rules):
        return with_rules(models.store.load(), *rules).predict(applicants)["decision"].to_list()

    assert decisions(rule("Rate", above=20)) == ["refer", "approve", "decline"]
    assert decisions(rule("Rate", blank=True)) == ["decline", "approve", "approve"]
    assert decisions(rule("Rate", one_of=[-9])) == ["decline", "approve", "approve"]


def test_a_value_that_no_past_loan_has_is_pointed_out(plain):
    notes = with_rules(plain, rule("Fraud", one_of=[True, "YES"])).manifest.policy_notes
    assert [note for note in notes if "No training row" in note] == [
        'No training row has "True" in Fraud.'
    ]
