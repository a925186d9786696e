"""Writing files so that they survive a power cut."""

import os
from pathlib import Path


def write(path: Path, content: bytes, *, append: bool = False) -> None:
    with path.open("ab" if append else "wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def sync(folder: Path) -> None:
    """Makes a folder's entries last."""
    if os.name == "posix":
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
