"""Time and memory of `loanmark train` against a scikit-learn script that has both cores.

Both sides are timed as whole processes, so start-up counts. Each holds out a fifth of the rows,
cross-validates the same models in five folds, and then fits, tests and saves them. loanmark also
runs its guards, and fits its curves under the guarantees. Memory is that of the largest process, so
the peer's figure leaves out its two workers.

The results are checked too. No model's held-out AUC or accuracy may be more than `MAX_SHORTFALL`
below that of the peer's model of the same name.
"""

import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks import synthetic
from benchmarks.harness.arguments import read_arguments
from benchmarks.harness.environments import peer_program
from benchmarks.harness.results import print_table, record_ratio
from benchmarks.harness.timing import ProcessRun, fastest_run, run_loanmark, run_process

TARGET_RATIO = 3
# The two sides hold out different rows, so their figures differ by chance as well.
MAX_SHORTFALL = 0.01

# The held-out "auc" and "accuracy" of each model.
Figures = dict[str, dict[str, float]]


@dataclass(frozen=True)
class Case:
    """A table, with loanmark's further `options` and the columns that the peer drops."""

    name: str
    file: Path
    target: str
    options: Sequence[str] = ()
    dropped: Sequence[str] = ()
    models: str = "knn,logistic,lda"
    repeats: int = 3


def list_cases(data: Path) -> list[Case]:
    return [
        Case("heloc", data / "heloc.csv", "RiskPerformance", ["--positive", "Bad"]),
        Case("letter", data / "letter.csv", "lettr"),
        Case(
            "taiwan",
            data / "taiwan.csv",
            "default payment next month",
            options=["--positive", "1", "--keep", "SEX,MARRIAGE"],
            dropped=["ID"],
        ),
        Case(
            "60,000 rows of 300 classes, logistic alone",
            synthetic.write_blobs(60_000),
            "kind",
            models="logistic",
            repeats=2,
        ),
    ]


def train_loanmark(case: Case) -> tuple[ProcessRun, Figures]:
    options = ["--target", case.target, "--classifiers", case.models, *case.options]
    run = run_loanmark("train", case.file, *options)
    models = json.loads(Path("models/v1/manifest.json").read_text())["models"]
    shutil.rmtree("models")  # or the next run would also compare itself with this one
    return run, {name: results["test"] for name, results in models.items()}


def train_peer(case: Case) -> tuple[ProcessRun, Figures]:
    script = [peer_program("sklearn"), "-m", "benchmarks.peers.sklearn_train"]
    run = run_process([*script, case.file, case.target, case.models, *case.dropped])
    return run, json.loads(run.output)


def check_results(case: Case, ours: Figures, peer: Figures) -> None:
    for model, peer_figures in peer.items():
        for figure, peer_value in peer_figures.items():
            value = ours[model][figure]
            assert value >= peer_value - MAX_SHORTFALL, (
                f"{case.name}: {model}'s {figure} is {value:.4f}, and the peer's {peer_value:.4f}"
            )


def compare(case: Case) -> list[str]:
    """A row of the table. The sides take turns, so that a slow spell falls on both."""
    our_runs, peer_runs = [], []
    for _ in range(case.repeats):
        our_run, our_figures = train_loanmark(case)
        peer_run, peer_figures = train_peer(case)
        check_results(case, our_figures, peer_figures)
        our_runs.append(our_run)
        peer_runs.append(peer_run)

    ours, peer = fastest_run(our_runs), fastest_run(peer_runs)
    speedup = peer.seconds / ours.seconds
    return [
        case.name,
        ours.time_and_memory(),
        peer.time_and_memory(),
        record_ratio(f"train on {case.name}: scikit-learn", speedup, TARGET_RATIO),
        f"{our_figures['logistic']['auc']:.4f}, {peer_figures['logistic']['auc']:.4f}",
    ]


def main() -> None:
    header = ["Table", "loanmark", "scikit-learn", "Ratio", "Logistic's AUC: ours, theirs"]
    print_table("Training", header, map(compare, list_cases(read_arguments().data)))


if __name__ == "__main__":
    main()
