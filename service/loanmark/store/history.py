"""The log of promotions: one JSON object on each line, only ever added to."""

import getpass
import os
from contextlib import suppress
from pathlib import Path

import orjson
from typing_extensions import TypedDict

from loanmark.scoring.manifest import now
from loanmark.scoring.version import Version
from loanmark.store import files

HISTORY = "HISTORY"


class Promotion(TypedDict):
    """One change of the live version. `user` is the account that ran the command."""

    time: str
    version: str
    identity: str
    previous: str | None
    user: str
    note: str | None


def add(folder: Path, version: Version, previous: str | None, note: str | None) -> None:
    promotion: Promotion = {
        "time": now(),
        "version": version.name,
        "identity": version.manifest.identity,
        "previous": previous,
        "user": _user(),
        "note": note and note.encode(errors="replace").decode(),
    }
    # The line break comes first, so that a line which a crash cut short cannot swallow this one.
    files.write(folder / HISTORY, b"\n" + orjson.dumps(promotion), append=True)


def read(folder: Path) -> list[Promotion]:
    """The promotions, oldest first."""
    promotions = []
    with suppress(FileNotFoundError):
        for line in (folder / HISTORY).read_bytes().splitlines():
            with suppress(orjson.JSONDecodeError):
                promotions.append(orjson.loads(line))
    return promotions


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container may run under an ID that has no name
        return str(os.getuid())
