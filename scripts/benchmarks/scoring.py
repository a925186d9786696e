"""Time and memory of `loanmark score` against a scikit-learn script.

Both sides are timed as whole processes, so start-up counts.
"""

from collections.abc import Iterator

import polars as pl

from benchmarks import synthetic
from benchmarks.harness.environments import SAMPLE_LOANS, peer_program
from benchmarks.harness.results import print_table, record_ratio
from benchmarks.harness.timing import ProcessRun, run_loanmark, run_process

# Each size of file to score, smallest first, with its target ratio if it has one.
SCORING_TARGETS = {1000: None, 500_000: None, 5_000_000: 5}
# The two sides fit different models, so their predictions only mostly agree.
MIN_AGREEMENT = 0.85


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


def check_agreement(our_file: str, peer_file: str) -> None:
    """Fail unless both scored the same IDs in the same order, with mostly the same predictions."""
    ours = pl.read_csv(our_file)
    peer = pl.read_csv(peer_file)
    assert ours["id"].equals(peer["id"])
    assert (ours["prediction"] == peer["prediction"]).mean() > MIN_AGREEMENT


def compare_scoring() -> Iterator[list[str]]:
    run_loanmark("train", SAMPLE_LOANS, "--target", "Status", "--positive", "bad")
    run_peer_script("export_model", "sklearn", SAMPLE_LOANS, "Status", "Marital")

    for row_count, target in SCORING_TARGETS.items():
        file = synthetic.write_loans(row_count)
        ours = run_loanmark("score", file, "--output", "ours.csv", repeats=3)
        peer = run_peer_script("sklearn_score", file, "peer.csv", repeats=2)
        check_agreement("ours.csv", "peer.csv")
        yield comparison_row(f"`score`, {row_count:,} rows", ours, peer, target)

    # The last two rows reuse the largest file, and the peer's run on it.
    ours = run_loanmark("score", file, "--output", "ours.csv", "--reasons", "4", repeats=2)
    yield comparison_row("The same, and we add four reasons", ours, peer)

    pl.scan_csv(file).sink_parquet("loans.parquet")
    ours = run_loanmark("score", "loans.parquet", "--output", "ours.parquet", repeats=2)
    yield ["The same, Parquet to Parquet", ours.time_and_memory(), "", ""]


def main() -> None:
    print_table("Scoring files", ["Work", "loanmark", "scikit-learn", "Ratio"], compare_scoring())


if __name__ == "__main__":
    main()
