"""The `scoring` benchmark: `loanmark score` against two scripts, and a CSV body against JSON.

The floor is one bare polars query. The other peer is pandas with scikit-learn, reading in chunks.
Each has both cores, and is timed as a whole process that writes a new file.

The peers share one linear model and loanmark has its own, so no answer is compared across the two.
`CHECKS` says what is checked.
"""

import http.client
import json
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import synthetic
from benchmarks.harness.environments import LOANMARK, SAMPLE_LOANS, peer_program
from benchmarks.harness.results import print_table, record_ratio
from benchmarks.harness.servers import loanmark_serve_command, post_json, running_server
from benchmarks.harness.timing import Command, ProcessRun, fastest_run, run_loanmark, run_process

ROW_COUNTS = (1000, 3_000_000)
BODY_ROW_COUNTS = (100, 10_000)
REPEATS = 3
# The versions that `train_models` makes.
WITHOUT_POLICY, WITH_POLICY = "v1", "v2"

# Targets, for the largest file and the smallest body.
FLOOR_TARGET = 0.7
FLOOR_TARGET_WITH_REASONS = 0.4
CSV_BODY_TARGET = 1 / 1.5

CHECKED_ROWS = 1000
PEER_TOLERANCE = 1e-9
CHECKS = f"""
Checked: every output has the input's IDs, in order. In every row the two peers have the same
prediction, and probabilities within {PEER_TOLERANCE:g}. In {CHECKED_ROWS:,} evenly spaced rows, \
loanmark's
prediction, probabilities, decision and reason texts are exactly those that `/predict/batch` gives
for the same rows as JSON. Each reply to a CSV body equals the reply to JSON, but for its lines.
The memory of the pandas script is that of the largest of its processes."""


def train_models() -> None:
    run_loanmark("train", SAMPLE_LOANS, "--target", "Status", "--positive", "bad")
    run_loanmark("policy", "--loss", "5", "--margin", "1", "--refer-share", "0.1")
    export = [peer_program("sklearn"), "-m", "benchmarks.peers.export_model"]
    run_process([*export, "polars", SAMPLE_LOANS, "Status", "Marital"])


def time_writing(command: Command, output: Path) -> ProcessRun:
    """The fastest run of a command that ends in `output`. None of them has a file to replace."""
    runs = []
    for _ in range(REPEATS):
        output.unlink(missing_ok=True)
        runs.append(run_process([*command, output]))
    return fastest_run(runs)


def time_peers(file: Path, loans: pl.DataFrame) -> tuple[ProcessRun, ProcessRun]:
    """The runs of the polars query and of the pandas script, once their answers are checked."""
    floor_output, pandas_output = Path("floor.csv"), Path("pandas.csv")
    # The floor runs on the very polars that loanmark does.
    floor_script = [LOANMARK.with_name("python"), "-m", "benchmarks.peers.polars_score"]
    pandas_script = [peer_program("sklearn"), "-m", "benchmarks.peers.sklearn_score"]
    floor = time_writing([*floor_script, file], floor_output)
    pandas = time_writing([*pandas_script, file], pandas_output)

    by_floor, by_pandas = pl.read_csv(floor_output), pl.read_csv(pandas_output)
    assert by_floor["id"].equals(loans["id"])
    assert by_floor["id", "prediction"].equals(by_pandas["id", "prediction"])
    for name in ("probability_bad", "probability_good"):
        np.testing.assert_allclose(by_floor[name], by_pandas[name], rtol=0, atol=PEER_TOLERANCE)
    return floor, pandas


def time_score(file: Path, loans: pl.DataFrame, version: str, url: str) -> ProcessRun:
    """The run of `loanmark score`, to a file of the same format, once its answers are checked."""
    output = file.with_stem("ours")
    run = time_writing([LOANMARK, "score", file, "--version", version, "--output"], output)

    scored = pl.scan_parquet(output) if output.suffix == ".parquet" else pl.scan_csv(output)
    assert scored.select("id").collect().equals(loans.select("id"))
    step = loans.height // CHECKED_ROWS
    reasons = 4 if version == WITH_POLICY else 0
    body = {"rows": loans.drop("id").gather_every(step).to_dicts()}
    reply = post_json(f"{url}/predict/batch?version={version}&reasons={reasons}", body)
    rows = scored.gather_every(step).collect().to_dicts()
    for row, answer in zip(rows, reply["predictions"], strict=True):
        assert row["prediction"] == answer["prediction"]
        assert row.get("decision") == answer["decision"]
        for label, probability in answer["probabilities"].items():
            assert row[f"probability_{label}"] == probability
        texts = [row[f"reason_{place + 1}_text"] for place in range(reasons)]
        assert list(filter(None, texts)) == [reason["text"] for reason in answer["reasons"]]
    output.unlink()
    return run


def compare_files(url: str) -> Iterator[list[str]]:
    for row_count in ROW_COUNTS:
        file = synthetic.write_loans(row_count)
        loans = pl.read_csv(file)
        floor, pandas = time_peers(file, loans)
        for version, reasons, target in [
            (WITHOUT_POLICY, "no reasons", FLOOR_TARGET),
            (WITH_POLICY, "four reasons", FLOOR_TARGET_WITH_REASONS),
        ]:
            ours = time_score(file, loans, version, url)
            work = f"{row_count:,} rows, {reasons}"
            against_floor = floor.seconds / ours.seconds
            if row_count == max(ROW_COUNTS):
                record_ratio(f"score, {work}: bare polars", against_floor, target)
            runs = [run.time_and_memory() for run in (ours, floor, pandas)]
            yield [work, *runs, f"{against_floor:.2f}x", f"{pandas.seconds / ours.seconds:.1f}x"]

        loans.write_parquet(file.with_suffix(".parquet"))
        ours = time_score(file.with_suffix(".parquet"), loans, WITHOUT_POLICY, url)
        yield [f"{row_count:,} rows, Parquet to Parquet", ours.time_and_memory(), "", "", "", ""]


def time_post(
    server: http.client.HTTPConnection, body: bytes, media_type: str
) -> tuple[float, bytes]:
    """The seconds that `/predict/batch` takes, by a client that adds little, and its reply."""
    started = time.perf_counter()
    server.request("POST", "/predict/batch", body, {"Content-Type": media_type})
    reply = server.getresponse().read()
    return time.perf_counter() - started, reply


def compare_bodies(url: str) -> Iterator[list[str]]:
    for row_count in BODY_ROW_COUNTS:
        loans = pl.read_csv(synthetic.write_loans(row_count)).drop("id")
        csv_body = loans.write_csv().encode()
        json_body = json.dumps({"rows": loans.to_dicts()}).encode()

        server = http.client.HTTPConnection(url.removeprefix("http://"))
        csv_times, json_times = [], []
        for _ in range(max(20, 50_000 // row_count)):
            seconds, csv_reply = time_post(server, csv_body, "text/csv")
            csv_times.append(seconds)
            seconds, json_reply = time_post(server, json_body, "application/json")
            json_times.append(seconds)
        server.close()

        csv_answers = json.loads(csv_reply)["predictions"]
        assert [answer.pop("line") for answer in csv_answers] == list(range(2, row_count + 2))
        assert csv_answers == json.loads(json_reply)["predictions"]

        csv_time, json_time = statistics.median(csv_times), statistics.median(json_times)
        if row_count == min(BODY_ROW_COUNTS):
            record_ratio(
                f"{row_count} rows of CSV: our JSON", json_time / csv_time, CSV_BODY_TARGET
            )
        times = [f"{seconds * 1000:.2f} ms" for seconds in (csv_time, json_time)]
        yield [f"{row_count:,}", *times, f"{csv_time / json_time:.2f}"]


def main() -> None:
    train_models()
    applicant = pl.read_csv(SAMPLE_LOANS).row(0, named=True)
    with running_server(loanmark_serve_command(), "/predict", applicant) as server:
        print_table(
            "Scoring files",
            ["`score`", "loanmark", "Bare polars", "pandas", "Against polars", "Against pandas"],
            compare_files(server.url),
        )
        print_table(
            "`/predict/batch` on one core, with four reasons, by the median",
            ["Rows", "CSV", "JSON", "CSV's time over JSON's"],
            compare_bodies(server.url),
        )
    print(CHECKS)


if __name__ == "__main__":
    main()
