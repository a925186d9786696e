"""The models folder: one folder for each version, and a pointer to the live one."""

import os
import re
import shutil
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

from loanmark.errors import Command, NotFoundError, UnavailableError, listed, quoted
from loanmark.scoring.manifest import Manifest
from loanmark.scoring.version import Version
from loanmark.store import packing

VERSION_NAME = re.compile(r"v[1-9][0-9]{0,8}")
POINTER = "LIVE"
SCRATCH_PREFIX = ".partial-"
ABANDONED_SECONDS = 3600


@dataclass(frozen=True)
class Store:
    """The versions in one models folder."""

    folder: Path

    def names(self) -> list[str]:
        """The versions' names, oldest first."""
        names = (path.name for path in self.folder.glob("v*") if VERSION_NAME.fullmatch(path.name))
        return sorted(names, key=_number)

    def live(self) -> str | None:
        """The live version's name."""
        try:
            return (self.folder / POINTER).read_text(errors="replace").strip()
        except FileNotFoundError:
            return None

    def pointer_state(self) -> tuple[int, int] | None:
        """A value that changes with every promotion, even of the same name."""
        try:
            status = (self.folder / POINTER).stat()
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns

    def manifest(self, name: str | None) -> Manifest:
        """That version's manifest, or the live one's, without loading its models."""
        return packing.read_manifest(self._path(name))

    def load(self, name: str | None = None) -> Version:
        """That version, or the live one."""
        return packing.unpack(self._path(name))

    def save(self, version: Version) -> Version:
        """Writes the version aside, then renames it into place under the next free name."""
        self.folder.mkdir(parents=True, exist_ok=True)
        self._remove_abandoned()
        with tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=self.folder) as scratch:
            written = Path(scratch, "version")
            written.mkdir(mode=0o700)  # KNN's file holds borrowers' rows
            for file, content in packing.pack(version):
                _write(written / file, content)
            _sync(written)
            name = self._move_to_next_name(written)
        _sync(self.folder)
        return replace(version, name=name)

    def promote(self, name: str) -> None:
        """Makes a version live, if it loads."""
        self.load(name)
        with tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=self.folder) as scratch:
            _write(Path(scratch, POINTER), f"{name}\n".encode())
            Path(scratch, POINTER).replace(self.folder / POINTER)
        _sync(self.folder)

    def _path(self, name: str | None) -> Path:
        name = self.live() if name is None else name
        if name is None:
            step = Command("promote" if self.names() else "train")
            raise UnavailableError("No version is live in the models folder. Run: ", step)
        if not (VERSION_NAME.fullmatch(name) and (self.folder / name).is_dir()):
            versions = listed(self.names()[::-1]) or "no versions"
            raise NotFoundError(f"There is no version {quoted(name)}. The folder has {versions}.")
        return self.folder / name

    def _remove_abandoned(self) -> None:
        """Removes what runs that were killed left behind."""
        for scratch in self.folder.glob(f"{SCRATCH_PREFIX}*"):
            if scratch.stat().st_mtime < time.time() - ABANDONED_SECONDS:
                shutil.rmtree(scratch, ignore_errors=True)

    def _move_to_next_name(self, written: Path) -> str:
        while True:
            name = f"v{max(map(_number, self.names()), default=0) + 1}"
            try:
                written.rename(self.folder / name)
            except OSError:
                if not (self.folder / name).exists():  # else another run took the name
                    raise
            else:
                return name


def _number(name: str) -> int:
    return int(name.removeprefix("v"))


def _write(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _sync(folder: Path) -> None:
    """Makes a folder's entries survive a power cut."""
    if os.name == "posix":
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
