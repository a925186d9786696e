"""Which columns hold numbers or dates, and what training asks about them."""

import numpy as np
import polars as pl
import pytest

from loanmark.errors import LoanmarkError
from loanmark.schema.config import Config
from loanmark.training.prepare import prepare
from tests.support import loans, prepared

ROWS = len(loans())
AMOUNTS = np.random.default_rng(0).lognormal(8, 0.8, ROWS).astype(int) + 100
BORN = pl.Series(AMOUNTS % 9000).cast(pl.Date)


def with_extra(values):
    return loans().with_columns(Extra=pl.Series(values))


def extra_input(data):
    return data.features.input_values[data.features.inputs.names.index("Extra")]


def configured(path, columns):
    config = {"target": "Status", "positive": ["bad"], "columns": columns}
    return prepare(path, Config.model_validate(config))


@pytest.mark.parametrize(
    "pattern", ["KES{}", "R{}", "{} m2", "{} m²", "${:,}/mo", "KES {} / month"]
)
def test_amounts_with_a_shared_unit_are_numbers(file, pattern):
    data = prepared(file(with_extra([pattern.format(amount) for amount in AMOUNTS])))
    np.testing.assert_array_equal(extra_input(data), AMOUNTS)


@pytest.mark.parametrize("pattern", ["Agent {}", "RT {}", "title {}"])
def test_labels_with_scattered_numbers_are_categories(file, pattern):
    data = prepared(file(with_extra([pattern.format(AMOUNTS[row % 40]) for row in range(ROWS)])))
    assert data.features.inputs.columns[-1].type == "category"


@pytest.mark.parametrize("patterns", [("{}k", "1.{}M"), ("USD {}", "KES {}"), ("${}k", "${}M")])
def test_amounts_in_mixed_units_are_refused(file, patterns):
    texts = [patterns[amount % 2].format(amount % 97) for amount in AMOUNTS]
    with pytest.raises(LoanmarkError, match="Extra mixes"):
        prepared(file(with_extra(texts)))


@pytest.mark.parametrize(("pattern", "least"), [("Rp {:,}", 1000), ("{:,}", 0)])
def test_points_that_may_group_thousands_are_asked_about(file, pattern, least):
    path = file(with_extra([pattern.format(least + n).replace(",", ".") for n in AMOUNTS]))
    with pytest.raises(LoanmarkError, match="thousands separator"):
        prepared(path)
    np.testing.assert_array_equal(extra_input(prepared(path, decimal=",")), least + AMOUNTS)


def test_rates_with_three_decimals_train(file):
    rates = (1000 + AMOUNTS) / 1000
    data = prepared(file(with_extra([f"{rate:.3f}" for rate in rates])))
    np.testing.assert_allclose(extra_input(data), rates)


def test_a_column_of_words_is_not_advised_to_be_missing_codes(file):
    path = file(with_extra(np.where(AMOUNTS % 2, "own", "rent")))
    with pytest.raises(LoanmarkError, match="holds only words") as refusal:
        configured(path, {"Extra": {"type": "number"}})
    assert "unknown" not in str(refusal.value)


def test_compact_dates_give_years_and_counts_of_days_are_refused(file):
    def with_births(births):
        path = file(loans().with_columns(Born=births, Applied=20200615))
        return configured(path, {"Years": {"years_between": ["Born", "Applied"]}})

    compact = BORN.dt.strftime("%Y%m%d").cast(int)
    features = with_births(compact).features
    born = features.input_values[features.inputs.names.index("Born")]
    np.testing.assert_array_equal(born, compact)
    with pytest.raises(LoanmarkError, match="counts of days"):
        with_births(BORN.cast(int) + 25_569)
