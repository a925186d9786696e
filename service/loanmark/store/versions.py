"""The models folder: one folder for each version, a pointer to the live one, and their history."""

import re
import shutil
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from loanmark.errors import Command, NotFoundError, UnavailableError, listed, quoted
from loanmark.scoring.manifest import Manifest
from loanmark.scoring.version import Version
from loanmark.store import files, history, packing
from loanmark.store.history import Promotion

VERSION_NAME = re.compile(r"v[1-9][0-9]{0,8}")
POINTER = "LIVE"
USED_NAMES = ".used-names"
SCRATCH_PREFIX = ".partial-"
ABANDONED_SECONDS = 3600

FileState = tuple[int, int] | None


@dataclass(frozen=True)
class Store:
    """The versions in one models folder."""

    folder: Path

    def names(self) -> list[str]:
        """The versions' names, oldest first."""
        return _version_names(self.folder)

    def live(self) -> str | None:
        """The live version's name."""
        try:
            return (self.folder / POINTER).read_text(errors="replace").strip()
        except FileNotFoundError:
            return None

    def pointer_state(self) -> FileState:
        """A value that changes with every promotion, even of the same name."""
        return _file_state(self.folder / POINTER)

    def version_state(self, name: str) -> FileState:
        """A value that changes if the version of that name is deleted or replaced."""
        is_valid = VERSION_NAME.fullmatch(name)
        return _file_state(self.folder / name / packing.MANIFEST) if is_valid else None

    def history(self) -> list[Promotion]:
        """Every promotion, oldest first."""
        return history.read(self.folder)

    def manifests(self) -> dict[str, Manifest]:
        """The manifest of each version that has a readable one, oldest first."""
        manifests = {}
        for name in self.names():
            with suppress(UnavailableError, NotFoundError):
                manifests[name] = self.manifest(name)
        return manifests

    def manifest(self, name: str | None) -> Manifest:
        """That version's manifest, or the live one's, without loading its models."""
        return packing.read_manifest(self._path(name))

    def load(self, name: str | None = None) -> Version:
        """That version, or the live one."""
        return packing.unpack(self._path(name))

    def save(self, version: Version) -> Version:
        """Writes the version aside, then renames it into place under a new name."""
        self.folder.mkdir(parents=True, exist_ok=True)
        self._remove_abandoned()
        with tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=self.folder) as scratch:
            written = Path(scratch, "version")
            written.mkdir(mode=0o700)  # KNN's file holds borrowers' rows
            packing.pack(version, written)
            files.sync(written)
            saved = written.rename(self.folder / self._take_next_name())
        files.sync(self.folder)
        return packing.as_saved(version, saved)

    def promote(self, name: str, note: str | None = None) -> None:
        """Makes a version live, if it loads. The log comes first, so no promotion can miss it."""
        version = self.load(name)
        with tempfile.TemporaryDirectory(prefix=SCRATCH_PREFIX, dir=self.folder) as scratch:
            files.write(Path(scratch, POINTER), f"{name}\n".encode())
            history.add(self.folder, version, self.live(), note)
            Path(scratch, POINTER).replace(self.folder / POINTER)
        files.sync(self.folder)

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
            with suppress(FileNotFoundError):  # its run has just finished
                if scratch.stat().st_mtime < time.time() - ABANDONED_SECONDS:
                    shutil.rmtree(scratch, ignore_errors=True)

    def _take_next_name(self) -> str:
        """A name that was never used. Its marker stays when the version is deleted."""
        markers = self.folder / USED_NAMES
        markers.mkdir(exist_ok=True)
        while True:
            used = [*self.names(), *_version_names(markers)]
            name = f"v{max(map(_number, used), default=0) + 1}"
            with suppress(FileExistsError):  # another run took the name
                (markers / name).touch(exist_ok=False)
                files.sync(markers)
                return name


def _version_names(folder: Path) -> list[str]:
    names = (path.name for path in folder.glob("v*") if VERSION_NAME.fullmatch(path.name))
    return sorted(names, key=_number)


def _file_state(path: Path) -> FileState:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns


def _number(name: str) -> int:
    return int(name.removeprefix("v"))
