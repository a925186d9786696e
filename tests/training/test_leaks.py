import csv
import re
import shlex

import numpy as np
import polars as pl
import pytest

from loanmark.features.terms import CategoryTerm, Terms
from loanmark.schema.config import ColumnConfig
from loanmark.schema.inputs import Inputs
from loanmark.training.build_terms import number_term
from loanmark.training.leaks import Evidence, find_leaks
from tests.support import ON_STATUS, loans, public

RANDOM = np.random.default_rng(0)
BAD = (loans()["Status"] == "bad").to_numpy()
UNIQUE = RANDOM.choice(900_000, 400, replace=False) + 1000


class Book:
    """Made-up loans with honest `columns`, where larger loans default more often."""

    def __init__(self, seed=0, rows=1500):
        self.rows = rows
        self.random = np.random.default_rng(seed)
        income = self.random.lognormal(8, 0.5, rows).round()
        self.amount = (income * self.random.lognormal(0.5, 0.5, rows)).round(-2) + 100
        self.rate = self.uniform(0.05, 0.3).round(3)
        self.instalment = (self.amount * (1 + self.rate) / 12).round(2)
        log_odds = np.log(self.amount / income) + 5 * self.rate - 3
        self.bad = self.random.logistic(size=rows) < log_odds
        self.columns = {
            "income": income,
            "amount": self.amount,
            "rate": self.rate,
            "instalment": self.instalment,
        }

    def uniform(self, low, high):
        return self.random.uniform(low, high, self.rows)

    def signal(self, gap):
        """Standard normal noise, which is higher by `gap` for defaults."""
        return self.random.normal(size=self.rows) + gap * self.bad

    def share_paid(self, lowest=0.0):
        return np.where(self.bad, self.uniform(lowest, 0.99), 1)

    def first_defaults(self, count):
        return self.bad & (self.bad.cumsum() <= count)

    def leaks(self, added, **options):
        return leaks_among(added | self.columns, self.bad, **options)


def leaks_among(columns, bad, **options):
    values = np.array(list(columns.values()), float)
    terms = [number_term(name, column, ColumnConfig()) for name, column in zip(columns, values)]
    terms = [term.model_copy(update={"inputs": []}) for term in terms]
    classes = np.where(bad, 0, 1)
    evidence = Evidence(
        Terms(terms, Inputs(columns=[])), values, classes, ["bad", "good"], **options
    )
    return find_leaks(evidence)


def days_overdue(book, defaults, fewest):
    is_overdue = book.first_defaults(defaults)
    return np.where(is_overdue, book.uniform(fewest, 400), book.uniform(0, 59)).round()


LEAKS = {
    "rare fee": lambda book: book.first_defaults(12) * book.uniform(5, 90),
    "rarely filled in": lambda book: np.where(book.first_defaults(12), 0, np.nan),
    "rarely not the code": lambda book: np.where(book.first_defaults(20), book.uniform(1, 9), -1),
    "principal repaid": lambda book: book.amount * book.share_paid(),
    "nearly all repaid": lambda book: book.amount * book.share_paid(0.9),
    "repaid with interest": lambda book: book.amount * (1 + book.rate) * book.share_paid(0.3),
    "repaid in other units": lambda book: book.amount * book.share_paid(0.5) / 1000,
    "owed with a penalty": lambda book: book.amount + book.bad * book.uniform(20, 200),
    "rarely repaid short": lambda book: book.amount - book.first_defaults(30) * book.uniform(9, 90),
    "last payment": lambda book: book.instalment * np.where(book.bad, 1, book.uniform(1.1, 9)),
    "days overdue": lambda book: days_overdue(book, 150, 91),
    "rarely overdue": lambda book: days_overdue(book, 40, 91),
    "overdue with no gap": lambda book: days_overdue(book, 150, 60),
    "days in hand": lambda book: -days_overdue(book, 150, 91),
    "later score": lambda book: book.signal(3.5),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", LEAKS)
def test_a_leak_is_found_by_its_values_and_no_honest_column_is_blamed(kind, seed):
    book = Book(seed)
    assert list(book.leaks({"x": LEAKS[kind](book)})) == ["x"]


@pytest.mark.parametrize("kind", LEAKS)
def test_an_excluded_or_kept_leak_moves_no_blame_to_an_honest_column(kind):
    book = Book()
    leak = {"x": LEAKS[kind](book)}
    assert book.leaks({}, excluded=leak) == {}
    assert list(book.leaks(leak, kept={"x"})) == ["x"]


@pytest.mark.parametrize("seed", range(3))
def test_columns_that_are_too_good_only_together_are_all_named(seed):
    book = Book(seed)
    added = {name: book.signal(1.8) for name in "abcd"}
    leaks = book.leaks(added)
    assert set(leaks) == set(added)
    assert "too good to be true" in leaks["a"]


def test_a_kept_column_that_makes_the_model_too_good_is_the_only_one_named():
    book = Book()
    added = {"vouched": book.signal(2.4), "bureau": book.signal(2.1)}
    assert list(book.leaks(added, kept={"vouched"})) == ["vouched"]


def test_a_leak_brings_in_its_relatives_unless_it_is_kept():
    book = Book()
    share = book.share_paid()
    leak = {"cash_in_a": book.amount * share}
    relatives = {
        "y": book.amount * book.rate * np.where(book.bad, share, book.uniform(0, 1)),
        "cash_in_b": book.signal(0),
        "total_payment": book.signal(0),
    }
    assert book.leaks(relatives) == {}
    assert set(book.leaks(leak | relatives)) == {*leak, *relatives}
    assert set(book.leaks(relatives, excluded=leak)) == set(relatives)
    assert set(book.leaks(leak | relatives, kept=set(leak))) == set(leak)


def test_a_date_that_only_a_few_defaults_have_is_reported_though_it_is_not_scored():
    book = Book()
    dates = pl.Series(np.where(book.first_defaults(15), "2020-03-01", ""))
    assert list(book.leaks({}, unscored={"closed": dates})) == ["closed"]


def test_one_borrower_with_many_defaults_is_not_a_pattern():
    book = Book()
    is_theirs = book.first_defaults(15)
    borrowers = np.where(is_theirs, -1, np.arange(book.rows))
    assert list(book.leaks({"x": is_theirs})) == ["x"]
    assert book.leaks({"x": is_theirs}, groups=borrowers) == {}


@pytest.mark.parametrize(
    ("name", "is_leak"),
    [
        ("paid_interest", True),
        ("PrincipalCollected", True),
        ("amount written off", True),
        ("late_fees_paid", True),
        ("Fee Paid", False),
        ("Amount Received", False),
        ("interest_paid_last_year", False),
        ("chargeoff_within_12_mths", False),
        ("PAY_AMT1", False),
        ("MonthlyLoanPayment", False),
        ("down_payment", False),
        ("interest_paid_on_previous_loans", False),
        ("late_payments", False),
    ],
)
def test_a_name_for_money_paid_on_this_loan_decides_when_the_values_say_little(name, is_leak):
    book = Book()
    assert bool(book.leaks({name: book.signal(0.4)})) == is_leak


def test_a_column_named_for_its_name_claims_no_more():
    book = Book()
    leaks = book.leaks({"paid_interest": book.signal(0), "paid_late_fees": book.signal(0.4)})
    assert re.match("its name suggests .* its values show no leak", leaks["paid_interest"])
    assert re.match("its name suggests .* prove no leak", leaks["paid_late_fees"])


@pytest.mark.parametrize("seed", range(10))
def test_one_name_with_values_that_say_nothing_is_no_leak(seed):
    book = Book(seed)
    assert book.leaks({"interest_paid": book.signal(0)}) == {}


@pytest.mark.parametrize("seed", range(10))
def test_a_tail_of_defaults_that_the_risk_climbs_toward_is_no_leak(seed):
    random = np.random.default_rng(seed)
    arrears = random.geometric(0.4, 5000) - 1
    bad = (random.logistic(size=5000) < 0.7 * arrears - 2.5) | (arrears > 6)
    assert leaks_among({"arrears": arrears}, bad) == {}


def test_a_short_tail_of_defaults_with_no_gap_before_it_is_no_leak():
    book = Book()
    ratio = np.where(book.first_defaults(30), book.uniform(45, 90), book.uniform(10, 45))
    assert book.leaks({"debt_ratio": ratio}) == {}


@pytest.mark.parametrize("width", [0, 200])
def test_two_columns_that_add_up_to_the_amount_only_when_repaid_are_named(width):
    book = Book()
    first = (book.amount * book.uniform(0.1, 0.9)).round(2)
    noise = {f"c{index}": book.uniform(0, 9000) for index in range(width)}
    rest = book.amount - first
    assert book.leaks(noise | {"a": first, "b": rest}) == {}
    short = (rest * book.share_paid(0.7)).round(2)
    assert set(book.leaks(noise | {"a": first, "b": short})) == {"a", "b"}
    assert book.leaks(noise | {"a": first}, excluded={"b": short}) == {}


def test_a_total_that_falls_short_of_its_parts_for_defaults_is_named_alone():
    book = Book()
    charges = book.uniform(100, 9000).round(2)
    total = (book.amount + charges) * book.share_paid(0.8)
    assert list(book.leaks({"charges": charges, "x": total})) == ["x"]


@pytest.mark.parametrize(
    ("stages", "share"), [(["Legal"], 0.2), (["Legal", "Sold", "Agency", "Lost"], 0.5)]
)
def test_categories_that_only_defaults_are_in_stop_training(models, file, stages, share):
    random = np.random.default_rng(0)
    is_marked = BAD & (BAD.cumsum() <= share * BAD.sum())
    stage = np.where(is_marked, random.choice(stages, 400), random.choice(list("ABC"), 400))
    path = file(loans().with_columns(Stage=pl.Series(stage)))
    message = models.refused("train", path, *ON_STATUS)
    assert "--exclude Stage" in message
    assert all(name in message for name in stages)


def test_a_small_risky_segment_in_which_some_repay_is_no_leak():
    book = Book(rows=4000)
    is_risky = book.first_defaults(40) | (~book.bad & ((~book.bad).cumsum() <= 3))
    codes = np.where(is_risky, 3, book.random.integers(3, size=book.rows))
    term = CategoryTerm(
        name="segment", inputs=[], has_blanks=False, categories=list("ABCD"), common_count=4
    )
    terms, classes = Terms([term], Inputs(columns=[])), np.where(book.bad, 0, 1)
    assert find_leaks(Evidence(terms, np.array([codes], float), classes, ["bad", "good"])) == {}


@pytest.mark.parametrize("seed", range(60))
def test_honest_random_tables_raise_nothing(seed):
    random = np.random.default_rng(seed)
    rows, width = random.choice([60, 300, 3000]), random.choice([2, 10, 60])
    causes = random.normal(size=(width, rows)) + random.uniform(0, 2) * random.normal(size=rows)
    risk = random.normal(size=width) @ causes
    log_odds = random.uniform(0, 2) * risk / risk.std() - random.uniform(0, 3)
    shapes = [
        lambda cause: cause,
        lambda cause: np.exp(cause + 8).round(-2),
        lambda cause: random.poisson(np.exp(cause / 2 - 3)),
        lambda cause: np.where(cause > 2, cause, np.nan),
        lambda cause: np.where(cause > 2, np.nan, cause),
    ]
    columns = {f"c{index}": random.choice(shapes)(cause) for index, cause in enumerate(causes)}
    assert leaks_among(columns, random.logistic(size=rows) < log_odds) == {}


@pytest.mark.parametrize(
    "leak",
    [
        np.where(BAD, "yes", "no"),
        np.where(BAD & (RANDOM.random(400) < 0.85), 90 + UNIQUE % 90, UNIQUE % 3 * 10),
        BAD * 100 + RANDOM.normal(0, 20, 400),
        np.where(BAD & (RANDOM.random(400) < 0.4), RANDOM.uniform(1, 99, 400), 0),
        [f"2020-01-{n % 28 + 1:02}" if bad else None for n, bad in enumerate(BAD)],
        [None if bad else n % 7 for n, bad in enumerate(BAD)],
    ],
)
def test_a_leak_stops_training_until_it_is_excluded_or_kept(models, file, leak):
    path = file(loans().with_columns(Later=pl.Series(leak)))
    assert "--exclude Later" in models.refused("train", path, *ON_STATUS)
    assert "Was each one known" in models.ok("train", path, *ON_STATUS, "--exclude", "Later")
    assert "gives the outcome away" in models.ok("train", path, *ON_STATUS, "--keep", "Later")


def test_the_target_forced_in_gives_finite_coefficients_and_says_so(models, file):
    path = file(loans().with_columns(Copy=BAD * 1))
    printed = models.ok("train", path, *ON_STATUS, "--features", "Copy,Age", "--penalty", 0)
    assert "Copy is kept by name, but gives the outcome away" in printed
    learned = models.store.load().manifest.models["logistic"].learned
    assert all(abs(own["estimate"]) < 100 for own in learned["coefficients"])


def cross_validated_auc(models):
    return models.store.load().manifest.models["logistic"].cross_validation["auc"]


def advice(message):
    """The flags that a stop asks for."""
    return shlex.split(" ".join(re.findall(r"(?:Perhaps:|Otherwise add) (.*)", message)))


@pytest.mark.parametrize(
    ("name", "target", "labels", "leaks"),
    [
        ("credit_data.csv", "Status", "--positive bad", ""),
        ("german_credit.csv", "class", "--positive bad", ""),
        ("taiwan.csv", "default payment next month", "--positive 1", ""),
        ("hmeq.csv", "BAD", "--positive 1", ""),
        ("heloc.csv", "RiskPerformance", "--positive Bad", ""),
        ("give_me_some_credit.csv", "SeriousDlqin2yrs", "--positive 1", ""),
        ("lending_club_2011.csv", "loan_status", "--positive 'Charged Off'", ""),
        ("thomas.csv", "BAD", "--positive 1", ""),
        ("zindi_microloans.csv", "good_bad_flag", "--positive Bad", ""),
        ("prosper.csv", "LoanStatus", "--positive 1", ""),
        ("auto_loans.csv", "bad", "--positive 1", ""),
        ("islr_default.csv", "default", "--positive Yes", ""),
        ("taiwan_two_headers.csv", "default payment next month", "--positive default", ""),
        ("credit_data_coded.csv", "Status", "--positive 2 --negative 1", ""),
        ("south_german.asc", "credit_risk", "--positive 0", ""),
        ("loan_approvals.csv", "Loan_Status", "--positive N", ""),
        ("cleveland.csv", "Target", "", ""),
        ("letter.csv", "lettr", "", ""),
        ("ckd.csv", "Class", "--positive 1", "Albumin"),
        ("sba_export.csv", "MIS_Status", "--positive CHGOFF", "ChgOffDate ChgOffPrinGr"),
        ("lending_club_export.csv", "loan_status", "", "recoveries total_rec_prncp total_pymnt"),
    ],
)
def test_a_real_table_trains_with_the_flags_that_one_message_asks_for(
    models, name, target, labels, leaks
):
    words = ["train", public(name), "--target", target, *shlex.split(labels), "--folds", 3]
    if leaks:
        asked = advice(models.refused(*words))
        assert set(leaks.split()) <= set(asked[-1].split(","))
        words += asked
    models.ok(*words)
    assert cross_validated_auc(models) > 0.5


EXPORTS = {
    "lending_club_export.csv": {
        "target": "loan_status",
        "labels": "--positive 'Charged Off' --positive Default --negative 'Fully Paid'",
        "separator": ",",
        "leaks": "total_pymnt total_pymnt_inv total_rec_prncp total_rec_int recoveries "
        "collection_recovery_fee last_pymnt_amnt",
        "faint_leaks": "total_rec_late_fee out_prncp out_prncp_inv next_pymnt_d",
        "auc": (0.58, 0.75),
    },
    "sba_export.csv": {
        "target": "MIS_Status",
        "labels": "--positive CHGOFF",
        "separator": ";",
        "leaks": "ChgOffDate ChgOffPrinGr",
        "faint_leaks": "",
        "auc": (0.85, 0.975),  # Term alone reaches 0.92, under a free curve
    },
}
OTHER_WORDS = {"total_pymnt": "total_payment", "total_rec_prncp": "principal_collected"}
HEADERS = {
    "original": lambda name, position: name,
    "renamed": lambda name, position: OTHER_WORDS.get(name, name),
    "meaningless": lambda name, position: f"c{position}",
}


@pytest.mark.parametrize("headers", HEADERS)
@pytest.mark.parametrize("name", EXPORTS)
def test_one_stop_leaves_an_export_with_a_believable_model(models, tmp_path, name, headers):
    export = EXPORTS[name]
    target, separator = export["target"], export["separator"]
    lines = public(name).read_bytes().splitlines()
    header_line = next(index for index, line in enumerate(lines) if target.encode() in line)
    columns = next(csv.reader([lines[header_line].decode()], delimiter=separator))
    renamed = {
        column: column if column in (target, "") else HEADERS[headers](column, position)
        for position, column in enumerate(columns)
    }
    lines[header_line] = separator.join(renamed.values()).encode()
    path = tmp_path / name
    path.write_bytes(b"\n".join(lines))

    words = ["train", path, "--target", target, *shlex.split(export["labels"])]
    words += ["--classifiers", "logistic"]
    asked = advice(models.refused(*words))
    leaks = {renamed[column] for column in export["leaks"].split()}
    faint_leaks = {renamed[column] for column in export["faint_leaks"].split()}
    named = set(asked[-1].split(","))
    assert leaks <= named <= leaks | faint_leaks
    if headers == "original" and "total_rec_late_fee" in columns:
        assert "total_rec_late_fee" in named

    models.ok(*words, *asked)
    lowest, highest = export["auc"]
    assert lowest < cross_validated_auc(models) < highest
