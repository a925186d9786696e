"""The floor for `loanmark score`: one streaming polars query on every core, which checks nothing.

Arguments: FILE OUTPUT. It adds up the linear model in weights.json, from `export_model`.
"""

import json
import sys
from pathlib import Path

import polars as pl


def main() -> None:
    file, output = sys.argv[1:]
    model = json.loads(Path("weights.json").read_text())
    first_class, second_class = model["classes"]

    log_odds = pl.lit(model["intercept"])
    for name, number in model["numbers"].items():
        log_odds += pl.col(name).fill_null(number["median"]) * number["weight"]
    for name, category in model["categories"].items():
        log_odds += pl.col(name).replace_strict(category["weights"], default=category["blank"])

    risk = pl.col("risk")
    scored = (
        pl.scan_csv(file)
        .select("id", risk=1 / (1 + log_odds.exp()))
        .select(
            "id",
            pl.when(risk >= 0.5)
            .then(pl.lit(first_class))
            .otherwise(pl.lit(second_class))
            .alias("prediction"),
            risk.alias(f"probability_{first_class}"),
            (1 - risk).alias(f"probability_{second_class}"),
        )
    )
    scored.sink_csv(output)


if __name__ == "__main__":
    main()
