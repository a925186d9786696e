"""Timers for whole processes and for function calls. Each reports the fastest of its repeats."""

import subprocess
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.harness.environments import LOANMARK, process_variables

Command = Sequence[object]


@dataclass(frozen=True)
class ProcessRun:
    """A finished process: its wall-clock time, its peak memory and its standard output."""

    seconds: float
    megabytes: float
    output: str

    def time_and_memory(self) -> str:
        return f"{self.seconds:.1f} s, {self.megabytes:,.0f} MB"


def run_process(command: Command, repeats: int = 1) -> ProcessRun:
    """Run a command to its end `repeats` times, and return the fastest run."""
    return fastest_run([_run_once(command) for _ in range(repeats)])


def run_loanmark(*arguments: object, repeats: int = 1) -> ProcessRun:
    """Run the `loanmark` command `repeats` times, and return the fastest run."""
    return run_process([LOANMARK, *arguments], repeats)


def fastest_run(runs: Iterable[ProcessRun]) -> ProcessRun:
    return min(runs, key=lambda run: run.seconds)


def time_call(function: Callable[[], object], repeats: int) -> float:
    """Call a function `repeats` times, and return the seconds that the fastest call took."""
    durations = []
    for _ in range(repeats):
        started = time.perf_counter()
        function()
        durations.append(time.perf_counter() - started)
    return min(durations)


def _run_once(command: Command) -> ProcessRun:
    # GNU time measures the memory, because a direct child would inherit this process's peak.
    peak_file = Path("peak")
    timed_command = ["/usr/bin/time", "--format=%M", f"--output={peak_file}", *map(str, command)]
    variables = process_variables()

    started = time.perf_counter()
    process = subprocess.run(timed_command, env=variables, capture_output=True, text=True)
    seconds = time.perf_counter() - started

    if process.returncode != 0:
        raise RuntimeError(f"{command} failed:\n{process.stderr[-3000:]}")
    peak_kilobytes = int(peak_file.read_text())
    return ProcessRun(seconds, peak_kilobytes / 1024, process.stdout)
