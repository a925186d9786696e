"""The monitor's approval rates by protected group."""

import numpy as np
import polars as pl
import pytest

from loanmark.records.monitor import monitor_version
from tests.records.decided import record
from tests.support import ON_STATUS, loans, sample


def group_sizes(ledger, version):
    groups = monitor_version(ledger, version, None, None)["groups"]
    return {(group["column"], group["group"]): group["decisions"] for group in groups}


def test_approval_rates_come_from_the_context_and_follow_reviews(recorder, lender, ledger):
    frame = sample().head(200)
    contexts = [
        {"gender": ["Female", " female", "FEMALE ", "Female"][row % 4]} for row in range(80)
    ]
    contexts += [{"Gender": "male", "branch": "North"}] * 120
    decisions = record(ledger, lender.store.load(), frame, contexts=contexts)
    ledger.add_review(str(np.flatnonzero(decisions == "decline")[0]), "approve", "Ada")

    female, male = recorder.get("/monitor").json()["groups"]
    approved = (decisions[:80] == "approve").sum()
    assert female == {
        "column": "Gender",
        "group": "Female",
        "decisions": 80,
        "approval_rate": approved / 80,
        "final_approval_rate": (approved + 1) / 80,
        "waiting": (decisions[:80] == "refer").sum(),
    }
    assert male["approval_rate"] == male["final_approval_rate"]
    assert male["approval_rate"] == (decisions[80:] == "approve").mean()
    maps = recorder.process.memory_maps()
    assert not any("polars" in library.path for library in maps)


def test_a_small_group_is_pooled_with_the_next_smallest(lender, ledger):
    values = ["a"] * 300 + ["b"] * 200 + ["c"] * 3 + [None] * 250
    contexts = [{"religion": value} for value in values] + [{"branch": 1}, None]
    version = lender.store.load()
    record(ledger, version, sample().head(len(contexts)), contexts=contexts)
    assert group_sizes(ledger, version) == {
        ("religion", "(blank)"): 250,
        ("religion", "a"): 300,
        ("religion", "(others)"): 203,
    }


def test_free_text_and_ids_are_never_listed(lender, ledger):
    contexts = [
        {
            "citizen_id": f"X{row // 50}",
            "disability_notes": f"Note {row}" if row > 20 else "Uses a wheelchair",
            "marital_story": "A long story. " * 10,
            "race": "white" if row < 9 else None,
        }
        for row in range(200)
    ]
    version = lender.store.load()
    record(ledger, version, sample().head(200), contexts=contexts)
    assert {group for _, group in group_sizes(ledger, version)} == {"(others)"}


@pytest.mark.parametrize("is_scored", [False, True])
def test_the_versions_own_protected_column_is_read_wherever_it_was_recorded(
    models, file, ledger, is_scored
):
    column = "Sex" if is_scored else "X2"
    frame = loans().with_columns(pl.Series(column, ["f", "m", "m", "m"] * 100))
    config = models.folder.parent / "loanmark.toml"
    role = "scored" if is_scored else "protected"
    config.write_text(f'[columns.{column}]\nrole = "{role}"\n[policy]\nloss = 7\nmargin = 3\n')
    version = models.train(file(frame), *ON_STATUS, "--config", config)
    contexts = [{column: "overruled" if is_scored else value} for value in frame[column]]
    record(ledger, version, frame, contexts=contexts)
    assert group_sizes(ledger, version) == {(column, "f"): 100, (column, "m"): 300}
