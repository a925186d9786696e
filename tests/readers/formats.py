"""What the tests of workbooks, Parquet files and frames share."""

import subprocess
import time

import psutil

from loanmark.readers.source import open_table
from loanmark.readers.table import concatenate
from tests.support import LOANMARK, ON_STATUS


def read(source, needed=None, known=("Age",)):
    """A table's applicants as one block, and its notes."""
    with open_table(source, known) as table:
        blocks = [block.without_empty_rows() for block in table.blocks(needed or table.names)]
    return concatenate(blocks), table.notes


def refusal_under_a_cap(path, most_bytes=500e6, most_seconds=30):
    """What `train` says as it refuses a file, in a process that is killed if it passes a cap."""
    command = [LOANMARK, "train", path, *ON_STATUS, "--models-dir", path.parent / "models"]
    deadline = time.monotonic() + most_seconds
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None:
            if process.memory_info().rss > most_bytes or time.monotonic() > deadline:
                process.kill()
                raise AssertionError(f"{path} took too much memory or time")
            time.sleep(0.005)
        assert process.returncode == 1
        return " ".join(process.stderr.read().split())
