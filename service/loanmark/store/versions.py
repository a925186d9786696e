"""The models folder: one folder for each version, and a pointer to the live one."""

import os
import re
import shutil
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

from loanmark.errors import NotFoundError, UnavailableError, listed, quoted
from loanmark.scoring.manifest import Manifest
from loanmark.scoring.version import Version
from loanmark.store import packing

NAME = re.compile(r"v[1-9][0-9]{0,8}")
POINTER = "LIVE"
ASIDE = ".partial-"


@dataclass(frozen=True)
class Store:
    folder: Path

    def names(self) -> list[str]:
        found = (path.name for path in self.folder.glob("v*") if NAME.fullmatch(path.name))
        return sorted(found, key=lambda name: int(name[1:]))

    def live(self) -> str | None:
        try:
            return (self.folder / POINTER).read_text(errors="replace").strip()
        except FileNotFoundError:
            return None

    def pointer_state(self) -> tuple[int, int] | None:
        """Changes with every promotion, even of the same name."""
        try:
            found = (self.folder / POINTER).stat()
        except OSError:
            return None
        return found.st_ino, found.st_mtime_ns

    def _path(self, name: str | None) -> Path:
        if name is None and (name := self.live()) is None:
            fix = "loanmark promote VERSION" if self.names() else "loanmark train FILE --target COL"
            raise UnavailableError(f"No version is live in the models folder. Run: {fix}")
        if not (NAME.fullmatch(name) and (self.folder / name).is_dir()):
            versions = listed(self.names()[::-1]) or "no versions"
            raise NotFoundError(f"There is no version {quoted(name)}. The folder has {versions}.")
        return self.folder / name

    def manifest(self, name: str | None) -> Manifest:
        return packing.read_manifest(self._path(name))

    def load(self, name: str | None = None) -> Version:
        """That version, or the live one."""
        return packing.unpack(self._path(name))

    def save(self, version: Version) -> Version:
        """Writes the version aside, then renames it into place under the next free name."""
        self.folder.mkdir(parents=True, exist_ok=True)
        for abandoned in self.folder.glob(f"{ASIDE}*"):
            if abandoned.stat().st_mtime < time.time() - 3600:
                shutil.rmtree(abandoned, ignore_errors=True)
        with tempfile.TemporaryDirectory(prefix=ASIDE, dir=self.folder) as scratch:
            aside = Path(scratch, "version")
            aside.mkdir(mode=0o700)  # KNN's file holds borrowers' rows
            for file, content in packing.pack(version):
                _write(aside / file, content)
            _sync(aside)
            while True:
                name = f"v{max((int(name[1:]) for name in self.names()), default=0) + 1}"
                try:
                    aside.rename(self.folder / name)
                    break
                except OSError:
                    if not (self.folder / name).exists():  # else another run took the name
                        raise
        _sync(self.folder)
        return replace(version, name=name)

    def promote(self, name: str) -> None:
        """Only a version that loads becomes live."""
        self.load(name)
        with tempfile.TemporaryDirectory(prefix=ASIDE, dir=self.folder) as scratch:
            _write(Path(scratch, POINTER), f"{name}\n".encode())
            Path(scratch, POINTER).replace(self.folder / POINTER)
        _sync(self.folder)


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
