"""Every other route and command, for every model, on a small input and a large one."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from subprocess import Popen

import httpx2
import polars as pl

from benchmarks import made
from benchmarks.harness import LOANMARK, fastest, loanmark_server, python_of, run, serve, table

MODELS = ["logistic", "lda", "knn", "rule", "forest"]
SIZES = (100, 100_000)


def routes(client: httpx2.Client, frame: pl.DataFrame) -> Iterator[list[str]]:
    def timed(
        path: str, model: str | None, body: str | None = None, kind: str = "application/json"
    ) -> str:
        def ask() -> None:
            where = path.format(model=model)
            client.request(
                "POST" if body else "GET", where, content=body, headers={"Content-Type": kind}
            ).raise_for_status()

        return f"{fastest(ask, 2 if len(body or '') > 1e6 else 20) * 1000:,.1f}"

    def each(name: str, path: str, *body: str) -> list[str]:
        return [name, *(timed(path, model, *body) for model in MODELS)]

    def once(name: str, path: str, *body: str) -> list[str]:
        return [name, timed(path, None, *body), *[""] * (len(MODELS) - 1)]

    yield each("`/predict`", "/predict?model={model}", json.dumps(frame.row(0, named=True)))
    for size in SIZES:
        some = frame.head(size)
        bodies = {
            "JSON": [json.dumps({"rows": some.to_dicts()})],
            "CSV": [some.write_csv(), "text/csv"],
        }
        for path in ("/predict/batch", "/evaluate"):
            for kind, body in bodies.items():
                yield each(f"`{path}`, {size:,} rows of {kind}", path + "?model={model}", *body)
        yield once(
            f"`/evaluate/compare`, {size:,} rows, all five", "/evaluate/compare", *bodies["CSV"]
        )
        outcomes = some.select("id", outcome="Status").write_csv()
        yield once(f"`/outcomes`, {size:,} unknown IDs", "/outcomes", outcomes, "text/csv")
    yield each("`/models/{name}`", "/models/{model}")
    for path in ("/models", "/versions", "/report", "/metrics", "/openapi.json"):
        yield once(f"`{path}`", path)


def worst_wait(client: httpx2.Client, frame: pl.DataFrame, at_once: int) -> list[str]:
    """Of a probe or a KNN prediction, while the largest KNN evaluations run."""
    Path("large.json").write_text(json.dumps({"rows": frame.to_dicts()}))
    curl = ["curl", "-sfo", "/dev/null", "--data-binary", "@large.json"]
    large = [Popen([*curl, f"{client.base_url}/evaluate?model=knn"]) for _ in range(at_once)]
    replies = []
    while any(process.poll() is None for process in large):
        replies.append(client.get("/health/ready"))
        replies.append(client.post("/predict?model=knn", json=frame.row(0, named=True)))
    assert not any(process.returncode for process in large)
    worst = max(reply.raise_for_status().elapsed for reply in replies)
    return [str(at_once), f"{worst.total_seconds():.2f} s"]


def commands() -> Iterator[list[str]]:
    def timed(*words: object) -> str:
        return f"{run([LOANMARK, *words], 2).seconds * 1000:,.0f}"

    for size in SIZES:
        file = made.loans(size)
        for name, more in {"evaluate": [], "score": ["--output", "out.csv"]}.items():
            yield [
                f"`{name}`, {size:,} rows",
                *map(partial(timed, name, file, *more, "--model"), MODELS),
            ]
    for words in ("models", "policy", "promote v1", "report --output report.html"):
        yield [f"`{words.split()[0]}`", timed(*words.split()), *[""] * (len(MODELS) - 1)]


if __name__ == "__main__":
    # That environment has scikit-learn, which fitting the forest needs.
    train = [python_of("libraries"), "-m", "loanmark", "train", made.loans(20_000)]
    run([*train, "--target", "Status", "--positive", "bad", "--classifiers", ",".join(MODELS)])
    loans = pl.read_csv(made.loans(SIZES[-1]))
    with (
        serve(
            loanmark_server("models"), "/predict", loans.row(0, named=True), cores="0,1"
        ) as server,
        httpx2.Client(base_url=server.url, timeout=600) as http,
    ):
        table("Routes, in ms", ["Route", *MODELS], routes(http, loans))
        waits = (worst_wait(http, loans, count) for count in (1, 8))
        table("Beside large work", ["KNN evaluations of 100,000 rows", "Worst wait"], waits)
    table("Commands, in ms", ["Command", *MODELS], commands())
