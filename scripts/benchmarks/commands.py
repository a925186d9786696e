"""Time and memory of `loanmark train` against a scikit-learn script.

Both sides are timed as whole processes, so start-up counts.
"""

import shutil
from pathlib import Path

from benchmarks.harness.arguments import read_arguments
from benchmarks.harness.environments import peer_program
from benchmarks.harness.results import print_table, record_ratio
from benchmarks.harness.timing import ProcessRun, fastest_run, run_loanmark, run_process

TAIWAN_TARGET = "default payment next month"
TRAINING_REPEATS = 3

MIN_PEER_AUC = 0.7


def run_peer_script(module: str, *arguments: object, repeats: int = 1) -> ProcessRun:
    python = peer_program("sklearn")
    return run_process([python, "-m", f"benchmarks.peers.{module}", *arguments], repeats)


def comparison_row(
    work: str, ours: ProcessRun, peer: ProcessRun, target: float | None = None
) -> list[str]:
    """A row of the table. Only a ratio that has a target goes into the chart."""
    speedup = peer.seconds / ours.seconds
    if target is None:
        ratio = f"{speedup:.1f}x"
    else:
        ratio = record_ratio(f"{work.replace('`', '')}: scikit-learn", speedup, target)
    return [work, ours.time_and_memory(), peer.time_and_memory(), ratio]


def compare_training(taiwan: Path) -> list[str]:
    options = ["--target", TAIWAN_TARGET, "--positive", "1", "--keep", "SEX,MARRIAGE"]
    our_runs = []
    for _ in range(TRAINING_REPEATS):
        our_runs.append(run_loanmark("train", taiwan, *options))
        shutil.rmtree("models")
    peer = run_peer_script("sklearn_train", taiwan, TAIWAN_TARGET, "ID", repeats=TRAINING_REPEATS)

    assert "v1 is now live" in our_runs[0].output
    for line in peer.output.splitlines():
        _model, auc = line.split()
        assert float(auc) > MIN_PEER_AUC
    return comparison_row("`train` on taiwan", fastest_run(our_runs), peer, target=2)


def main() -> None:
    rows = [compare_training(read_arguments().data / "taiwan.csv")]
    print_table("Commands", ["Work", "loanmark", "scikit-learn", "Ratio"], rows)


if __name__ == "__main__":
    main()
