import argparse
import os
import platform
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks import chart
from benchmarks.harness import ENVIRONMENT, PEERS, ROOT, python_of

# Each benchmark, and the environment that it runs in where it calls a peer as a library.
BENCHMARKS = {
    "accuracy": "libraries",
    "search": "libraries",
    "serving": None,
    "records": None,
    "commands": None,
    "scale": None,
    "tour": None,
    "soak": None,
}

parser = argparse.ArgumentParser("scripts/bench", description="Run nothing else beside it.")
parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(BENCHMARKS)}")
parser.add_argument(
    "--data",
    type=Path,
    default=os.environ.get("LOANMARK_TABLES", ROOT.parent / "shared" / "data"),
    help="a folder of tables; its tables.toml, if it has one, names their targets",
)
parser.add_argument("--chart", type=Path, help="draw this run's ratios to this SVG file")
asked = parser.parse_args()
if unknown := set(asked.names) - set(BENCHMARKS):
    parser.error(f"there is no benchmark {', '.join(unknown)}")
if not asked.data.is_dir():
    parser.error(f"{asked.data} is not a folder. Name the folder of tables with --data")

print(
    f"{platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}", flush=True
)
PEERS.mkdir(exist_ok=True)
failed = []
with tempfile.NamedTemporaryFile(dir=PEERS) as ratios:
    for name in asked.names or BENCHMARKS:
        python = python_of(peer) if (peer := BENCHMARKS[name]) else sys.executable
        with tempfile.TemporaryDirectory(dir=PEERS) as scratch:
            command = [python, "-m", f"benchmarks.{name}", asked.data.absolute()]
            environment = ENVIRONMENT | {"BENCH_RATIOS": ratios.name}
            if subprocess.run(command, cwd=scratch, env=environment).returncode:
                failed.append(name)
    if asked.chart:
        asked.chart.write_text(chart.draw(Path(ratios.name)))
sys.exit(f"These failed: {', '.join(failed)}" if failed else 0)
