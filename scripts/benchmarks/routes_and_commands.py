"""The `tour` benchmark: the latency of every other route and command, with no peer.

Each is timed for every model, on a small input and on a large one.
"""

import json
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import httpx2
import polars as pl

from benchmarks import synthetic
from benchmarks.harness.environments import peer_program
from benchmarks.harness.results import print_table
from benchmarks.harness.servers import BOTH_CORES, loanmark_serve_command, running_server
from benchmarks.harness.timing import run_loanmark, run_process, time_call

MODELS = ["logistic", "lda", "knn", "rule", "forest"]
TRAINING_ROW_COUNT = 20_000
INPUT_ROW_COUNTS = (100, 100_000)
# A body with more characters than this is timed twice, and not twenty times.
LARGE_BODY_LENGTH = 1_000_000


@dataclass(frozen=True)
class Body:
    """The body of a POST request."""

    text: str
    content_type: str


def json_body(value: object) -> Body:
    return Body(json.dumps(value), "application/json")


def csv_body(frame: pl.DataFrame) -> Body:
    return Body(frame.write_csv(), "text/csv")


def train_every_model() -> None:
    # Fitting the forest needs scikit-learn, which this environment has.
    python = peer_program("libraries")
    file = synthetic.write_loans(TRAINING_ROW_COUNT)
    options = ["--target", "Status", "--positive", "bad", "--classifiers", ",".join(MODELS)]
    run_process([python, "-m", "loanmark", "train", file, *options])


def single_cell_row(label: str, cell: str) -> list[str]:
    """A row for work that does not depend on the model, so that it fills only the first column."""
    blanks = [""] * (len(MODELS) - 1)
    return [label, cell, *blanks]


def time_request(client: httpx2.Client, path: str, body: Body | None = None) -> str:
    """The milliseconds taken to post `body`, or to get `path` if there is no body."""

    def send() -> None:
        if body is None:
            reply = client.get(path)
        else:
            headers = {"Content-Type": body.content_type}
            reply = client.post(path, content=body.text, headers=headers)
        reply.raise_for_status()

    is_large = body is not None and len(body.text) > LARGE_BODY_LENGTH
    seconds = time_call(send, repeats=2 if is_large else 20)
    return f"{seconds * 1000:,.1f}"


def time_each_model(client: httpx2.Client, path: str, body: Body) -> list[str]:
    return [time_request(client, f"{path}?model={model}", body) for model in MODELS]


def time_bulk_routes(client: httpx2.Client, loans: pl.DataFrame) -> Iterator[list[str]]:
    """Time the routes that take many rows."""
    size = f"{loans.height:,}"
    bodies = {"JSON": json_body({"rows": loans.to_dicts()}), "CSV": csv_body(loans)}
    for path in ("/predict/batch", "/evaluate"):
        for body_format, body in bodies.items():
            yield [f"`{path}`, {size} rows of {body_format}", *time_each_model(client, path, body)]

    compare_time = time_request(client, "/evaluate/compare", bodies["CSV"])
    yield single_cell_row(f"`/evaluate/compare`, {size} rows, all five", compare_time)

    outcomes = csv_body(loans.select("id", outcome="Status"))
    outcomes_time = time_request(client, "/outcomes", outcomes)
    yield single_cell_row(f"`/outcomes`, {size} unknown IDs", outcomes_time)


def time_routes(client: httpx2.Client, loans: pl.DataFrame) -> Iterator[list[str]]:
    applicant = json_body(loans.row(0, named=True))
    yield ["`/predict`", *time_each_model(client, "/predict", applicant)]

    for row_count in INPUT_ROW_COUNTS:
        yield from time_bulk_routes(client, loans.head(row_count))

    model_times = [time_request(client, f"/models/{model}") for model in MODELS]
    yield ["`/models/{name}`", *model_times]
    for path in ("/models", "/versions", "/report", "/metrics", "/openapi.json"):
        yield single_cell_row(f"`{path}`", time_request(client, path))


def measure_worst_wait(
    client: httpx2.Client, loans: pl.DataFrame, evaluation_count: int
) -> list[str]:
    """The longest wait of a probe or a KNN prediction, while large KNN evaluations run at once."""
    Path("large.json").write_text(json.dumps({"rows": loans.to_dicts()}))
    url = f"{client.base_url}/evaluate?model=knn"
    curl = ["curl", "-sfo", "/dev/null", "--data-binary", "@large.json", url]
    evaluations = [subprocess.Popen(curl) for _ in range(evaluation_count)]

    replies = []
    while any(evaluation.poll() is None for evaluation in evaluations):
        replies.append(client.get("/health/ready"))
        replies.append(client.post("/predict?model=knn", json=loans.row(0, named=True)))

    assert all(evaluation.returncode == 0 for evaluation in evaluations)
    for reply in replies:
        reply.raise_for_status()
    worst_wait = max(reply.elapsed for reply in replies)
    return [str(evaluation_count), f"{worst_wait.total_seconds():.2f} s"]


def time_command(*arguments: object) -> str:
    """The milliseconds that a `loanmark` command takes as a whole process."""
    return f"{run_loanmark(*arguments, repeats=2).seconds * 1000:,.0f}"


def time_commands() -> Iterator[list[str]]:
    for row_count in INPUT_ROW_COUNTS:
        file = synthetic.write_loans(row_count)
        for command, options in [("evaluate", []), ("score", ["--output", "out.csv"])]:
            times = [time_command(command, file, *options, "--model", model) for model in MODELS]
            yield [f"`{command}`, {row_count:,} rows", *times]

    yield single_cell_row("`models`", time_command("models"))
    yield single_cell_row("`policy`", time_command("policy"))
    yield single_cell_row("`promote`", time_command("promote", "v1", "--without-policy"))
    yield single_cell_row("`report`", time_command("report", "--output", "report.html"))


def main() -> None:
    train_every_model()
    loans = pl.read_csv(synthetic.write_loans(max(INPUT_ROW_COUNTS)))
    applicant = loans.row(0, named=True)
    with (
        running_server(loanmark_serve_command(), "/predict", applicant, cores=BOTH_CORES) as server,
        httpx2.Client(base_url=server.url, timeout=600) as client,
    ):
        print_table("Routes, in ms", ["Route", *MODELS], time_routes(client, loans))
        print_table(
            "Beside large work",
            [f"KNN evaluations of {loans.height:,} rows", "Worst wait"],
            (measure_worst_wait(client, loans, evaluation_count) for evaluation_count in (1, 8)),
        )
    print_table("Commands, in ms", ["Command", *MODELS], time_commands())


if __name__ == "__main__":
    main()
