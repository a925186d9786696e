"""Run the query in q.sql on loans.parquet with DuckDB, and write the result to duckdb.parquet."""

from pathlib import Path

import duckdb

if __name__ == "__main__":
    duckdb.read_parquet("loans.parquet").create_view("loans")
    duckdb.sql(Path("q.sql").read_text()).write_parquet("duckdb.parquet")
