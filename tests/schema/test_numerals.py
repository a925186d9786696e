import pytest
from hypothesis import given
from hypothesis import strategies as st

from loanmark.schema.numerals import parse
from loanmark.schema.text import canonical


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("$60,000.00 ", 60000),
        ("$1,234", 1234),
        ("83.7%", 83.7),
        ("83,7 %", 83.7),
        ("1.234,5 €", 1234.5),
        ("1\N{NO-BREAK SPACE}234,5", 1234.5),
        ("1'234.5", 1234.5),
        ("1,234,567", 1234567),
        ("12,34,567", 1234567),
        ("0,125", 0.125),
        ("($250.00)", -250),
        ("-$5", -5),
        ("250-", -250),
        ("\N{MINUS SIGN}3", -3),
        ("1,5E3", 1500),
        ("1.500e3", 1500),
        ("$.50", 0.5),
        ("Rs.50", 50),
        ("Rs. 49,932/-", 49932),
        ("रु. 500", 500),
        ("36 months", 36),
        ("1yrs 6mon", 1.5),
        ("< 1 year", 0.5),
        ("10+ years", 10),
    ],
)
def test_a_written_number_has_one_value(text, value):
    assert set(parse(text).readings.values()) == {value}


@pytest.mark.parametrize("text", ["1,234", "-12.500", "999,000"])
def test_three_digits_after_one_mark_need_settling(text):
    numeral = parse(text)
    assert numeral.is_ambiguous
    assert {numeral.value(".") / numeral.value(",")} < {1000, 0.001}


@pytest.mark.parametrize(
    "text", ["", "1_000", "1e999", "inf", "3+", "1,2,3", "1.2.3", "(5", "--5", "$5%", "01.02.2020"]
)
def test_other_text_is_no_number(text):
    assert parse(text) is None


@given(st.integers(-(10**12), 10**12), st.sampled_from([",.", ".,", " ,", "'."]))
def test_any_amount_reads_back_from_any_style(cents, style):
    text = f"{cents / 100:,.2f}".translate(str.maketrans(",.", style))
    assert set(parse(text).readings.values()) == {cents / 100}


def test_spellings_of_one_label_are_one_and_long_codes_stay_apart():
    assert {canonical(value) for value in (1, 1.0, "1", " 1.00", "01", "1,0")} == {"1"}
    assert canonical(" Fully  PAID ") == canonical("fully paid")
    assert canonical("1" * 40) != canonical("1" * 39 + "2")
