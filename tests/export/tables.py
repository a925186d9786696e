"""A version that uses all that a scorecard can hold, and applicants who try every part of it."""

import numpy as np
import polars as pl

import loanmark

INCOME = "In\"come'; DROP TABLE x; --"
HOMES = ["own", "Rent", "it's \\ 100%", "=1+1", "Ünï", "${x}", 'a"b']
COLUMNS = {
    INCOME: {"label": "=Income", "code": "R1", "reason": "Income's too low\n'{0}'"},
    "Bureau": {"missing": [-9, "no file"]},
    "Share": {"ratio": ["Amount", INCOME]},
    "Age": {"years_between": ["Born", "Applied"]},
    "Branch": {"type": "category"},
    "Fraud": {"role": "ignored"},
    "Debt": {"shape": "free", "blank": "refer"},
}
POLICY = {
    "amount": "Amount",
    "loss_share": 0.7,
    "margin_share": 0.3,
    "refer_share": 0.1,
    "rules": [
        {"decision": "decline", "column": "Age", "below": 21, "reason": "Young", "code": "K1"},
        {"decision": "decline", "column": "Fraud", "one_of": [True], "reason": "It's fraud"},
        {"decision": "refer", "column": "Bureau", "below": 380.5, "reason": "Low", "code": "K2"},
        {"decision": "decline", "column": "Home", "one_of": ["boat"], "reason": "Afloat"},
    ],
}


def book(rows, seed):
    random = np.random.default_rng(seed)
    income, amount = random.lognormal(8, 0.5, rows).round(2), random.integers(1, 90, rows) * 100
    bureau, age = random.integers(350, 850, rows), random.integers(18, 80, rows)
    debt = np.where(random.random(rows) < 0.3, 0, random.lognormal(6, 1, rows))
    home, rate = random.choice(HOMES, rows), random.uniform(2, 30, rows).round(1)
    years = random.integers(0, 11, rows)
    logit = amount / income / 2 - (bureau - 600) / 150 - age / 40 + (home == "Rent") + rate / 20
    logit += (debt == 0) + np.log1p(debt) / 8 - years / 10 - 1.5
    codes = random.choice(["", "-9", "no file"], rows, p=[0.85, 0.08, 0.07])
    bands = ["< 1 year", "1 year", *(f"{n} years" for n in range(2, 10)), "10+ years"]
    frame = pl.DataFrame(
        {
            INCOME: income,
            "Amount": amount,
            "Due": amount * random.uniform(1.1, 1.2, rows),
            "Bureau": np.where(codes == "", bureau.astype(str), codes),
            "Debt": debt,
            "Rate": [f"{value}%" for value in rate],
            "Job": np.array(bands)[years],
            "Home": home,
            "Branch": random.choice([0, 7, 12], rows),
            "Born": [f"{2020 - n}-0{random.integers(1, 9)}-15" for n in age],
            "Applied": ["2020-05-15"] * rows,
            "Fraud": random.random(rows) < 0.03,
            "Status": np.where(random.logistic(size=rows) < logit, "bad", "good"),
        }
    )
    return frame.with_columns(frame[INCOME].scatter(np.arange(3, rows, 10), None))


def trained(**options):
    version = loanmark.train(
        book(3000, 0), target="Status", positive="bad", columns=COLUMNS, **options
    )
    return loanmark.set_policy(version, **POLICY)


def applicants(rows=600, seed=1):
    """New loans, of which many have a blank, an extreme, or another spelling in some column."""
    frame, random = book(rows, seed).drop("Status"), np.random.default_rng(seed)
    odd_values = {
        INCOME: [0.0, -5.0, 1e12],
        "Amount": [0, 10**9, -100],
        "Bureau": ["NA", "", " NO FILE ", "-9.0", "1e3", "380.5"],
        "Debt": [0.0, 1e-30, 1e9, float("nan")],
        "Rate": ["12", "n/a", "99 %"],
        "Job": ["3", "> 10 years", "2 Years"],
        "Home": [" RENT ", "boat", "tent", "NA", "ÜNÏ", ""],
        "Branch": [8],
        "Born": ["1999-05-16", "1999-05-15", "1958-05-15", ""],
    }
    for name in frame.columns:
        for value in [None, *odd_values.get(name, [])]:
            frame = frame.with_columns(frame[name].scatter(random.choice(rows, 6), value))
    return frame.with_row_index("id")
