"""The config file: its errors, and the loop of printing it and training on it."""

import tomllib

import polars as pl
import pytest

import loanmark
from tests.support import ON_STATUS, SAMPLE, loans
from tests.training.test_training import model_files

HEAD = 'target = "Status"\npositive = ["bad"]\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tset_size = 0.3", "tset_size is not known. Did you mean 'test_size'?"),
        ('[columns.Age]\nrol = "id"', "columns.Age.rol is not known. Did you mean 'role'?"),
        ("[policy]\nlos = 1", "policy.los is not known. Did you mean 'loss'?"),
        ('[columns.Age]\nrole = "skip"', "columns.Age.role should be 'scored', 'ignored'"),
        ('[columns.Incom]\nrole = "ignored"', "Did you mean 'Income'?"),
        ('[columns.New]\nratio = ["Rate", "Incom"]', "Did you mean 'Income'?"),
        ('[columns.New]\nratio = ["Rate"]', "needs two columns"),
        ('[columns.New]\nratio = ["Rate", "Home"]', "Home"),
        ('[columns.New]\nratio = ["Rate", "Status"]', "is the target"),
        ('[columns.Age]\nratio = ["Rate", "Income"]', "needs a name that the table lacks"),
        ('[columns.Home]\ntype = "number"', "Home must hold numbers, but holds only words"),
        ('exclude = ["Age"]\n[columns.Age]\nrole = "scored"', "Name it once"),
        ("[policy]\nloss = 1", "A policy needs --loss and --margin"),
        ("seed = ", "is not valid TOML"),
    ],
)
def test_a_fault_in_the_config_is_named(models, file, text, message):
    assert message in models.refused("train", file(loans()), "--config", file(HEAD + text))


def test_a_flag_overrides_the_file(models, file):
    config = file(f'{HEAD}seed = 3\nfolds = 2\n[columns.Age]\nrole = "scored"')
    manifest = models.train(
        file(loans()), "--config", config, "--seed", 0, "--exclude", "age"
    ).manifest
    assert (manifest.data.seed, manifest.data.folds) == (0, 2)
    assert "Age" not in manifest.inputs.names


def test_each_role_is_as_declared(models, file):
    frame = loans().with_columns(X2=pl.Series([1, 2] * 200), Ref=pl.int_range(400) % 3)
    roles = {"X2": "protected", "Ref": "id", "Rate": "ignored"}
    text = "".join(f'[columns.{name}]\nrole = "{role}"\n' for name, role in roles.items())
    manifest = models.train(file(frame), "--config", file(HEAD + text)).manifest
    assert {column.name: column.role for column in manifest.left_out} == roles
    assert {group["column"] for group in manifest.groups} == {"X2"}
    assert models.score(file(frame))["Ref"].equals(frame["Ref"])


def test_training_on_the_printed_config_gives_the_same_models(models, file):
    odd_name = 'A "b"\\ #c'
    path = file(loans().rename({"Rate": odd_name}).with_columns(Sex=pl.Series(["M", "F"] * 200)))
    own = (
        '[columns.Share]\nratio = ["Age", "Income"]\n[columns.Age]\nmissing = [18]\nlabel = "Años"'
    )
    options = ["--exclude", "Home", "--seed", 4, "--k", 9, "--config", file(HEAD + own)]
    models.train(path, *options)
    models.ok("policy", "--loss", 3, "--margin", 1, "--refer-share", 0.1, "--promote")
    printed = models.ok("config")
    columns = tomllib.loads(printed)["columns"]
    assert (columns["Sex"], columns[odd_name], columns["Home"]) == ({}, {}, {"role": "ignored"})
    assert "[columns.Sex]\n# Protected:" in printed
    again = models.train(path, "--config", file(printed))
    assert model_files(models, "v1") == model_files(models, "v3")
    assert again.manifest.policy == models.store.manifest("v2").policy
    assert loanmark.config_of(again).partition("\n")[2] == printed.partition("\n")[2]


def test_a_policy_equal_to_the_live_one_keeps_the_live_cutoffs(lender_copy, file):
    live = lender_copy.store.manifest("v2").policy
    for share, is_kept in ((0.1, True), (0.2, False)):
        config = file(f"{HEAD}seed = 7\n[policy]\nloss = 700\nmargin = 300\nrefer_share = {share}")
        policy = lender_copy.train(SAMPLE, "--config", config).manifest.policy
        assert (policy == live, policy.refer_share) == (is_kept, share)


def test_the_policy_command_applies_only_the_policy(lender_copy, file):
    config = file("seed = 9\n[policy]\nloss = 5\nmargin = 1")
    lender_copy.ok("policy", "--config", config, "--margin", 2, "--promote")
    policy = lender_copy.store.load().manifest.policy
    assert (policy.loss, policy.margin) == (5, 2)
    assert model_files(lender_copy, "v3") == model_files(lender_copy, "v2")
    assert "no [policy] table" in lender_copy.refused("policy", "--config", file(HEAD))


def test_the_lines_that_a_stop_gives_settle_it(models, file):
    frame = loans().with_columns(Later=(pl.col("Status") == "bad") * pl.col("Age"))
    path = file(frame.with_columns(frame["Status"].scatter(range(20), "Current")))
    lines = models.refused("train", path, *ON_STATUS).partition("config file:\n")[2]
    assert tomllib.loads(lines) == {"negative": ["good"], "exclude": ["Later"]}
    models.train(path, "--config", file(HEAD + lines))


def test_labels_of_loans_need_their_sides_unless_the_table_is_not_of_loans(models, file):
    frame = loans()
    path = file(frame.with_columns(frame["Status"].scatter(range(60), "late")))
    message = models.refused("train", path, "--target", "Status")
    assert "--positive bad --negative good" in message
    assert "--no-lending" in message
    assert (
        len(models.train(path, "--target", "Status", "--no-lending").manifest.labels.classes) == 3
    )
