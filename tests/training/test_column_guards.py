import numpy as np
import polars as pl
import pytest

from loanmark.schema.roles import Role
from loanmark.schema.text import words
from loanmark.training.guards import Column, age_advice, find_age, find_borrower, judge_columns
from tests.support import ON_STATUS, loans, prepared

RANDOM = np.random.default_rng(0)
ROWS = 400
UNIQUE = RANDOM.choice(900_000, ROWS, replace=False) + 1000
SEEDS = range(25)


def column(name, values):
    """A column as the reader gives it: with numbers, if every cell is one."""
    cells = pl.Series(name, values)
    numbers = cells.cast(pl.Float64, strict=False)
    are_numbers = numbers.null_count() == cells.null_count()
    return Column(name, cells, numbers.to_numpy() if are_numbers else None)


def columns(table):
    return [column(name, values) for name, values in table.items()]


def verdicts(table):
    given = columns(table)
    return judge_columns(given, len(given[0].cells))


def verdict(values, name="c1"):
    return verdicts({name: values}).get(name)


def some_of(listing):
    return RANDOM.choice(listing.split("|"), ROWS)


def random_days(random, rows=ROWS, years=3):
    """Days since 1970, over some years that start between 2001 and 2021."""
    return random.integers(11_400, 18_900) + random.integers(0, 365 * years, rows)


def written(days, pattern):
    return pl.Series(days).cast(pl.Date).dt.strftime(pattern)


@pytest.mark.parametrize(
    ("name", "values", "reason"),
    [
        ("LoanID", UNIQUE, "an ID"),
        ("Account No", UNIQUE, "an ID"),
        ("n", RANDOM.permutation(400), "an ID"),
        ("ref", [f"LP{n}" for n in UNIQUE], "an ID"),
        ("ref", [f"APP {n}" for n in UNIQUE], "an ID"),
        ("Borrower name", [f"Name {n % 50}" for n in UNIQUE], "a name"),
        ("Remarks", [f"called {n} times" for n in UNIQUE], "free text"),
        ("Opened", [f"2020-{n % 12 + 1:02}-15" for n in UNIQUE], "a raw date"),
        ("Opened", 20200101 + UNIQUE % 28, "a raw date"),
        ("Branch", ["north"] * 400, "constant"),
        ("Spare", [None] * 400, "constant"),
        ("Monthly", (loans()["Income"] / 12).round(2), "collinear: Income"),
        ("CUSTID", UNIQUE // 5000, "an ID"),
        ("Post code", UNIQUE % 50, "a postcode"),
        ("Amount", UNIQUE, None),
        ("Revenue", UNIQUE * 1000 + 10**8, None),
        ("Sales to date", UNIQUE + 20_000, None),
        ("ID verification score", UNIQUE % 100, None),
        ("Product name", [f"product {n % 25}" for n in UNIQUE], None),
        ("Principal", np.sort(UNIQUE), None),
        ("NumberOfLoans", UNIQUE % 9, None),
    ],
)
def test_a_column_is_left_out_for_its_reason_unless_it_is_kept(file, name, values, reason):
    path = file(loans().with_columns(pl.Series(name, values)))
    left_out = prepared(path).selection.left_out
    assert [(left.name, reason in left.reason) for left in left_out] == [(name, True)] * bool(
        reason
    )
    assert prepared(path, keep=[name]).selection.left_out == []


def test_constant_and_collinear_columns_train_when_forced(models, file):
    path = file(loans().with_columns(One=1, Months=pl.col("Age") / 12))
    printed = models.ok("train", path, *ON_STATUS, "--features", "Age,Months,One", "--penalty", 0)
    assert "Months is kept by name, but is collinear: Age" in printed
    assert "One is kept by name, but is constant" in printed


@pytest.mark.parametrize(
    "pattern", ["%Y%m%d", "%m%d%Y", "%d%m%Y", "%Y%m", "%m%Y", "%y%m%d", "%d%m%y", "%d-%b-%y"]
)
def test_random_dates_in_each_form_are_dates(pattern):
    for seed in SEEDS:
        texts = written(random_days(np.random.default_rng(seed)), pattern)
        assert verdict(texts).holds_dates
        if "b" not in pattern:  # a spreadsheet drops the leading zeros
            assert verdict(texts.cast(pl.Int64), "value").holds_dates


@pytest.mark.parametrize("seed", SEEDS)
def test_random_counts_of_days_and_seconds_are_dates(seed):
    random = np.random.default_rng(seed)
    days = random_days(random)
    seconds = days * 86_400 + random.integers(0, 86_400, ROWS)
    for values in (days + 25_569, days * 86_400, seconds, seconds * 1000):
        assert verdict(values).holds_dates


@pytest.mark.parametrize("seed", SEEDS)
def test_random_honest_quantities_are_scored_under_meaningless_names(seed):
    random = np.random.default_rng(seed)
    rows = int(random.choice([100, 400, 3000]))
    table = {"opened": written(random_days(random, rows, years=12), "%Y-%m-%d")}
    for median in (2000, 18_000, 44_000, 202_000, 5e6, 2e7, 1.5e9):
        amounts = random.lognormal(np.log(median), random.uniform(0.3, 1), rows)
        table[f"c{len(table)}"] = amounts.round()
        table[f"c{len(table)}"] = random.permutation(amounts).round(-2)
    for low, high in [(300, 851), (18, 80), (30_000, 50_000), (100_000, 300_000), (1000, 3000)]:
        table[f"c{len(table)}"] = random.integers(low, high, rows)
    for _ in range(3):
        table[f"c{len(table)}"] = random.lognormal(2, 0.6, rows)
    assert list(verdicts(table)) == ["opened"]
    assert find_borrower(columns(table)) is None


def test_a_wide_count_of_days_needs_a_name_a_closed_weekday_or_another_date():
    days = random_days(np.random.default_rng(1), 1000, years=15)
    serials = days + 25_569
    assert verdict(serials) is None
    assert verdict(serials, "value_date").holds_dates
    assert verdict(serials[serials % 7 != 1]).holds_dates
    due = days + 3653 + RANDOM.choice([360, 1800, 7200], 1000)
    found = verdicts({"c1": 1970 + days // 365, "c2": due})
    assert all("only tracks time" in found[name].reason for name in ("c1", "c2"))


def test_an_age_beside_its_birth_date_is_scored():
    born = RANDOM.integers(-5000, 11_000, ROWS)
    assert list(verdicts({"c1": written(born, "%Y-%m-%d"), "c2": (19_000 - born) // 365})) == ["c1"]


@pytest.mark.parametrize(
    ("name", "values", "is_id"),
    [
        ("c1", 500_000 + np.sort(RANDOM.choice(700, ROWS, replace=False)), True),
        ("c1", 100_000 + np.sort(UNIQUE) // 3, True),
        ("c1", [f"{number:08}" for number in UNIQUE], True),
        ("debt_no", np.arange(ROWS), True),
        ("loannumber", RANDOM.geometric(0.15, ROWS), False),
        ("num_transactions", UNIQUE, False),
        ("num_transactions", RANDOM.permutation(ROWS), False),
    ],
)
def test_ids_are_told_from_counts(name, values, is_id):
    found = verdict(values, name)
    assert found.role is Role.ID if is_id else found is None


def test_numeric_codes_become_categories():
    industries = RANDOM.choice(
        111_110 + UNIQUE[:30] // 20 * 10,
        ROWS,
        p=0.8 ** np.arange(30) / np.sum(0.8 ** np.arange(30)),
    )
    assert verdict(industries).as_category
    assert verdict(UNIQUE % 12, "OCCUPATION_CODE").as_category
    assert verdict(UNIQUE % 30, "branch_id").as_category
    assert verdict(RANDOM.choice(np.arange(10_999, 30_000, 1000), ROWS)) is None


def test_places_are_known_by_their_values():
    towns = np.array([[-1.29, 36.82], [-4.04, 39.67], [0.51, 35.27]])
    points = (towns[UNIQUE % 3] + RANDOM.normal(0, 0.03, (ROWS, 2))).round(5)
    postcodes = 10_000 + UNIQUE // 11
    states = ["ABCDEFGHIJKLMNOP"[code // 6000] * 2 for code in postcodes]
    found = verdicts({"c1": points[:, 0], "c2": points[:, 1], "c3": postcodes, "c4": states})
    assert list(found) == ["c1", "c2", "c3"]
    assert all("names a place" in each.reason for each in found.values())


@pytest.mark.parametrize(
    "name",
    [
        *["SEX", "co_sex", "MaritalStatus", "maritalstatus", "race_1", "NationalOrigin", "Tribe"],
        *["Género", "PŁEĆ", "CİNSİYET", "Giới tính", "客户性别", "เพศผู้กู้", "लिंग", "الجنسية"],
        *["Семейное положение", "STATE_OF_BIRTH", "Staatsangehorigkeit", "jinsia", "ধর্ম"],
    ],
)
def test_a_trait_is_known_by_its_name(name):
    assert verdict(UNIQUE % 3, name).role is Role.PROTECTED


@pytest.mark.parametrize(
    "listing",
    [
        *["M|F", "Male|FEMALE|unknown", "Mr.|Mrs.|Dr", "single|married", "Solteiro|VIUVO", "男|女"],
        *["Hindu|Muslim|Other", "White|Black|Asian", "ชาย|หญิง", "женат|холост", "Kenyan|Ugandan"],
    ],
)
def test_a_trait_is_known_by_its_values(listing):
    assert verdict(some_of(listing)).role is Role.PROTECTED


@pytest.mark.parametrize(
    ("name", "listing"),
    [
        ("Essex", "yes|no"),
        ("grace_days", "0|5|10"),
        ("origination", "web|shop"),
        ("SeniorCitizen", "0|1"),
        ("c1", "A|B|C|D|E|F|G"),
        ("c1", "Single|Instalments|Balloon"),
        ("c1", "S|M|L"),
        ("c1", "white|black|red|silver"),
        ("repayment_frequency", "M|W"),
    ],
)
def test_a_likeness_to_a_trait_is_no_alarm(name, listing):
    assert verdict(some_of(listing), name) is None


def test_words_lose_accents_and_keep_vowel_signs():
    assert words("SituaçãoCivil_2") == ["situacao", "civil"]
    assert words("वैवाहिक स्थिति") == ["वैवाहिक", "स्थिति"]


@pytest.mark.parametrize("name", ["customer_id", "c1"])
@pytest.mark.parametrize("form", ["C{:04}", "{}", "70{:03}", "{:06}"])
def test_repeat_borrowers_are_found_and_their_incomes_are_not(name, form):
    borrower = RANDOM.integers(0, 300, 1500)
    table = {
        "c2": RANDOM.lognormal(8, 0.5, 300).round()[borrower],
        "c3": RANDOM.integers(18, 70, 300)[borrower],
        "c4": RANDOM.integers(500, 800, 300)[borrower],
    }
    assert find_borrower(columns(table)) is None
    table[name] = [form.format(number) for number in borrower]
    assert find_borrower(columns(table)) == name
    assert list(verdicts(table)) == [name]
    assert verdicts(table)[name].role is Role.ID


@pytest.mark.parametrize("name", ["branch_id", "c1"])
def test_a_branch_is_no_borrower(name):
    branch = RANDOM.integers(0, 80, 1500)
    table = {
        name: [f"B{number:03}" for number in branch],
        "c2": [f"region {number % 6}" for number in branch],
        "c3": RANDOM.integers(18, 70, 1500),
    }
    assert find_borrower(columns(table)) is None


def test_age_is_found_by_its_name_and_values_together():
    ages = 18 + UNIQUE % 60
    for name in ["AGE", "applicant_age", "Edad del cliente", "年龄", "อายุ", "Возраст"]:
        assert find_age([column(name, ages)]) == name
    for name in ["age_oldest_account", "CLAGE", "vehicle_age", "Business Age", "อายุงาน", "c1"]:
        assert find_age([column(name, ages)]) is None
    assert find_age([column("age", ages * 12)]) is None


def test_age_is_advised_from_the_dates_that_give_it():
    applied = 18_000 + UNIQUE % 500
    table = {
        "c1": written(applied + 30, "%d/%m/%Y"),
        "c2": written(applied, "%Y-%m-%d"),
        "c3": written(applied - RANDOM.integers(0, 7000, ROWS), "%Y-%m-%d"),
    }
    assert age_advice(columns(table), verdicts(table)) is None
    table["c4"] = written(applied - RANDOM.integers(7000, 24_000, ROWS), "%Y%m%d")
    assert age_advice(columns(table), verdicts(table)) == ("c4", "c2")


def spelled(number):
    return "".join("abcdefghij"[int(digit)] for digit in f"{number:03}")


@pytest.mark.parametrize(
    "key",
    [
        "CUST {:04}".format,
        "0712 {0:03} {0:03}".format,
        lambda number: f"{spelled(number)}@mail.com",
        lambda number: f"Ann {spelled(number)}",
    ],
)
def test_a_key_with_spaces_or_without_digits_finds_repeat_borrowers(key):
    random = np.random.default_rng(1)
    borrower = random.integers(0, 300, 1500)
    ages = random.integers(18, 70, 300)[borrower] + random.integers(0, 3, 1500)
    assert find_borrower(columns({"c1": list(map(key, borrower)), "Age": ages})) == "c1"


@pytest.mark.parametrize("has_age", [True, False])
def test_a_column_that_fixes_another_is_not_thereby_the_borrower(has_age):
    random = np.random.default_rng(1)
    days, score, model = (random.integers(0, high, 1500) for high in (1400, 200, 60))
    tables = [
        {"c1": written(days + 18_000, "%Y-%m-%d"), "c2": 1400 - days, "c3": (1400 - days) // 30},
        {"c1": 600 + score, "c2": random.permutation(200)[score] / 10},
        {"c1": [f"A{number}" for number in model], "c2": random.integers(900, 4000, 60)[model]},
        {"job_code": [f"J{number:04}" for number in random.integers(0, 700, 1500)]},
    ]
    age = {"Age": random.integers(18, 70, 1500)} if has_age else {}
    assert [find_borrower(columns(table | age)) for table in tables] == [None] * 4


@pytest.mark.parametrize("name", ["AGREEMENTID", "Loan #", "Contrato", "Kundennummer", "Account"])
def test_random_numbers_under_a_records_name_are_ids_and_skewed_amounts_are_not(name):
    random = np.random.default_rng(1)
    assert verdict(100_000 + random.choice(800_000, ROWS, replace=False), name).role is Role.ID
    assert verdict(100_000 + random.lognormal(11, 0.7, ROWS).round(), name) is None


@pytest.mark.parametrize(
    ("name", "low", "high"),
    [
        ("gia_nha", 900_000_000, 1_400_000_000),
        ("pension", 43_000, 44_900),
        ("monthly_rent", 1950, 2025),
        ("engine_cc", 1968, 2000),
        ("vehicle_year", 2005, 2023),
        ("applicant_birth_year", 1950, 2003),
    ],
)
def test_a_range_alone_does_not_make_a_date_or_the_loans_year(name, low, high):
    random = np.random.default_rng(1)
    opened = written(random_days(random), "%Y-%m-%d")
    table = {"opened": opened, name: random.integers(low, high, ROWS)}
    assert list(verdicts(table)) == ["opened"]


def test_a_year_tracks_time_by_its_name_the_files_order_or_the_loans_date():
    days = 18_000 + UNIQUE % 900
    years = 1970 + days // 365
    assert "a year" in verdict(years, "ApprovalFY").reason
    assert "a year" in verdict(np.sort(years)).reason
    assert "a year" in verdicts({"c1": years, "c2": written(days, "%Y-%m-%d")})["c1"].reason


@pytest.mark.parametrize(
    "listing",
    [
        *["2019Q1|2019Q2", "Q1 2021|Q3 2021", "FY19|FY20", "2019-20|2020-21", "2020-W05|2020-W06"],
        *["2020m03|2020m4", "3 de enero de 2021|14 de agosto de 2021", "dic-20|ene-21"],
    ],
)
def test_periods_in_text_are_dates(listing):
    assert verdict(some_of(listing)).holds_dates


@pytest.mark.parametrize("listing", ["Q1|Q2", "1990-2000|2000-2010", "Agent 12|Agent 2019"])
def test_seasons_bands_and_labels_are_no_periods(listing):
    assert verdict(some_of(listing)) is None


@pytest.mark.parametrize("name", ["applicantsex", "custgender", "pregnant", "has_disability"])
def test_a_trait_is_known_within_a_longer_name(name):
    assert verdict(UNIQUE % 2, name).role is Role.PROTECTED


def test_husband_and_wife_show_a_trait():
    assert verdict(some_of("Husband|Wife|Own-child|Unmarried")).role is Role.PROTECTED


def test_postal_savings_are_no_postcode():
    assert verdict(UNIQUE, "postal_savings") is None
