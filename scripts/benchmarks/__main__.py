"""The runner behind `scripts/bench`: each benchmark is a process in a scratch folder."""

import argparse
import os
import platform
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from benchmarks.harness.arguments import ACCURACY_PEERS, ALL_PEERS, SERVING_PEERS, parse_peers
from benchmarks.harness.chart import draw_chart
from benchmarks.harness.environments import PEERS_FOLDER, ROOT, peer_program, process_variables
from benchmarks.harness.results import RATIO_LOG_VARIABLE, read_ratios


@dataclass(frozen=True)
class Benchmark:
    """A benchmark's module and, if it imports its peers, the environment that holds them."""

    module: str
    environment: str | None = None


BENCHMARKS = {
    "accuracy": Benchmark("benchmarks.accuracy", environment="libraries"),
    "learning": Benchmark("benchmarks.learning_curves", environment="libraries"),
    "search": Benchmark("benchmarks.search", environment="libraries"),
    "onnx": Benchmark("benchmarks.onnx_runtime"),
    "serving": Benchmark("benchmarks.serving"),
    "records": Benchmark("benchmarks.records"),
    "alarm": Benchmark("benchmarks.default_alarm"),
    "listing": Benchmark("benchmarks.listing"),
    "training": Benchmark("benchmarks.training"),
    "scoring": Benchmark("benchmarks.scoring"),
    "sql": Benchmark("benchmarks.sql"),
    "scale": Benchmark("benchmarks.scale"),
    "tour": Benchmark("benchmarks.routes_and_commands"),
    "workflow": Benchmark("benchmarks.policy_and_python"),
    "soak": Benchmark("benchmarks.soak"),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/bench", description="Run nothing else beside it.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(BENCHMARKS)}")
    parser.add_argument(
        "--data",
        type=Path,
        default=os.environ.get("LOANMARK_TABLES", ROOT.parent / "shared" / "data"),
        help="a folder of tables; its tables.toml, if it has one, names their targets",
    )
    parser.add_argument(
        "--peers",
        type=parse_peers,
        default=list(ALL_PEERS),
        metavar="A,B",
        help=f"run only these peers in accuracy and learning ({', '.join(ACCURACY_PEERS)}) "
        f"and in serving ({', '.join(SERVING_PEERS)})",
    )
    parser.add_argument("--chart", type=Path, help="draw this run's ratios to this SVG file")
    arguments = parser.parse_args()

    unknown_names = [name for name in arguments.names if name not in BENCHMARKS]
    if unknown_names:
        parser.error(f"there is no benchmark {', '.join(unknown_names)}")
    if not arguments.data.is_dir():
        parser.error(f"{arguments.data} is not a folder. Name the folder of tables with --data")
    return arguments


def run_benchmark(benchmark: Benchmark, data: Path, peers: list[str], ratio_log: Path) -> bool:
    """Run one benchmark, and return whether it succeeded."""
    python = peer_program(benchmark.environment) if benchmark.environment else sys.executable
    command = [python, "-m", benchmark.module, data.absolute(), "--peers", ",".join(peers)]
    variables = process_variables() | {RATIO_LOG_VARIABLE: str(ratio_log)}
    with tempfile.TemporaryDirectory(dir=PEERS_FOLDER) as scratch_folder:
        process = subprocess.run(command, cwd=scratch_folder, env=variables)
    return process.returncode == 0


def main() -> None:
    arguments = parse_arguments()
    hardware = f"{platform.machine()}, {os.cpu_count()} cores"
    print(f"{hardware}, Python {platform.python_version()}", flush=True)

    PEERS_FOLDER.mkdir(exist_ok=True)
    failed_names = []
    with tempfile.NamedTemporaryFile(dir=PEERS_FOLDER) as temporary_file:
        ratio_log = Path(temporary_file.name)
        for name in arguments.names or BENCHMARKS:
            succeeded = run_benchmark(BENCHMARKS[name], arguments.data, arguments.peers, ratio_log)
            if not succeeded:
                failed_names.append(name)
        if arguments.chart:
            arguments.chart.write_text(draw_chart(read_ratios(ratio_log)))
    if failed_names:
        sys.exit(f"These failed: {', '.join(failed_names)}")


if __name__ == "__main__":
    main()
