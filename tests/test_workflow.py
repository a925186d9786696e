"""The Python API, against the command line."""

import subprocess
import sys

import pandas as pd
import polars as pl
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import loanmark
from tests.support import SAMPLE, loans, sample

READERS = {"path": str, "pandas": pd.read_csv, "polars": pl.read_csv}


def train(table, **options):
    return loanmark.train(table, target="Status", positive="bad", **options)


@pytest.mark.parametrize("kind", READERS)
def test_a_frame_trains_scores_and_evaluates_as_the_file_does(kind, lender_copy):
    table = READERS[kind](SAMPLE)
    version = loanmark.set_policy(train(table), loss=700, margin=300, refer_share=0.1)
    predicted, expected = version.predict(table), lender_copy.score(SAMPLE)
    assert isinstance(predicted, pd.DataFrame if kind == "pandas" else pl.DataFrame)
    assert list(predicted.columns) == expected.columns
    for name in ("prediction", "probability_bad", "decision", "score"):
        assert list(predicted[name]) == expected[name].to_list()
    assert version.evaluate(table) | {"version": "v2"} == lender_copy.evaluate(SAMPLE)


def test_a_pandas_frame_keeps_its_index_and_its_order(lender):
    version, frame = loanmark.load(lender.folder), pd.read_csv(SAMPLE)
    shuffled = frame.sample(50, random_state=0)
    pd.testing.assert_frame_equal(
        version.predict(shuffled), version.predict(frame).loc[shuffled.index]
    )


def test_pandas_types_do_not_change_the_answers(lender):
    version, frame = loanmark.load(lender.folder), pd.read_csv(SAMPLE).head(200)
    retyped = frame.convert_dtypes().astype({"Home": "category", "Age": object, "Time": "float32"})
    pd.testing.assert_frame_equal(version.predict(retyped), version.predict(frame))


def test_columns_and_labels_may_be_numbers():
    frame = pd.DataFrame(loans().drop("Home").with_columns(pl.col("Status") == "bad").to_numpy())
    version = loanmark.train(frame, target=3, positive=1)
    assert version.evaluate(frame)["positive"] == "1"


def test_saving_names_a_version_and_carries_the_live_policy_forward(lender_copy):
    saved = loanmark.save(train(sample(), seed=1), lender_copy.folder)
    assert (saved.name, saved.manifest.policy.loss) == ("v3", 700)
    assert loanmark.load(lender_copy.folder).name == "v2"
    assert "Against the live version" in str(
        loanmark.compare(saved, loanmark.load(lender_copy.folder))
    )
    loanmark.promote(lender_copy.folder, "v3")
    assert loanmark.load(lender_copy.folder).predict(SAMPLE).equals(saved.predict(SAMPLE))


def test_a_policy_that_cannot_be_carried_forward_is_a_warning(lender_copy):
    version = loanmark.train(SAMPLE, target="Status", positive="good")
    with pytest.warns(UserWarning, match="not carried forward"):
        assert loanmark.save(version, lender_copy.folder).manifest.policy is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "Status"}, "positive='bad' or positive='good'"),
        ({"target": "Status", "postive": "bad"}, "Did you mean 'positive'?"),
        ({"positive": "bad"}, "`target` is needed"),
        ({"target": "Status", "positive": "bad", "test_size": 20}, "`test_size` should be less"),
        ({"target": "Status", "positive": "bad", "exclude": "Incom"}, "Did you mean 'Income'?"),
    ],
)
def test_errors_are_worded_for_python(options, message):
    with pytest.raises(loanmark.LoanmarkError) as raised:
        loanmark.train(loans(), **options)
    assert message in str(raised.value)
    assert "--" not in str(raised.value)


def test_a_missing_file_or_a_wrong_type_is_a_loanmark_error(lender, tmp_path):
    with pytest.raises(loanmark.LoanmarkError, match="No such file"):
        train(tmp_path / "nothing.csv")
    with pytest.raises(loanmark.LoanmarkError, match="not a list"):
        loanmark.load(lender.folder).predict([{"Age": 30}])
    with pytest.raises(loanmark.LoanmarkError, match=r"loanmark\.train\(\)"):
        loanmark.load(tmp_path)


def test_the_notebook_summary_keeps_names_as_text():
    version = train(loans().rename({"Age": "<u>Age</u>"}))
    assert "&lt;u&gt;Age" in version._repr_html_()
    assert "<u>" not in version._repr_html_()
    assert "logistic (default): Gini 0." in repr(version)


def test_importing_loads_no_numerical_library():
    code = "import sys, loanmark; print({'numpy', 'polars', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_blas_has_one_thread_while_training_and_its_own_number_afterwards():
    def blas_threads():
        pools = threadpool_info()
        return {pool["num_threads"] for pool in pools if "numpy" in pool["filepath"]}

    during = set()
    with threadpool_limits(2):
        train(loans(), on_progress=lambda _: during.update(blas_threads()))
        assert (during, blas_threads()) == ({1}, {2})


def test_a_label_may_be_a_numpy_number_and_a_config_must_be_a_path():
    frame = pd.read_csv(SAMPLE).head(400)
    frame["Status"] = (frame["Status"] == "bad").astype(int)
    version = loanmark.train(frame, target="Status", positive=frame["Status"].max())
    assert version.manifest.labels.positive == "1"
    with pytest.raises(loanmark.LoanmarkError, match="is the path of a TOML file"):
        loanmark.train(frame, config={"target": "Status"})
