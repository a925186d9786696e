"""Finding the version that made each record of format 1, which kept only a version's name."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import orjson

from loanmark.errors import NotFoundError, UnavailableError
from loanmark.records.origin import Origin
from loanmark.records.record import parse_applicants
from loanmark.schema.inputs import NumberInput
from loanmark.schema.labels import Labels
from loanmark.schema.text import Value
from loanmark.scoring.policy import DECISIONS
from loanmark.scoring.version import Version
from loanmark.store import Store

RISK_TOLERANCE = 1e-9  # another machine may round differently


class Attribution:
    """Gives a record to the version of its name, if that version gives the same answer again.

    Each record is tested, since one name may have stood for several models in turn. `origins`
    holds every origin that has been given out, by identity.
    """

    def __init__(self, store: Store | None) -> None:
        self.origins: dict[str, Origin] = {}
        self._store = store
        self._version = lru_cache(maxsize=4)(self._load)

    def identities(self, rows: Sequence[Any]) -> list[str]:
        """Return an identity for each of these rows of format 1."""
        applicants = parse_applicants(row.applicant for row in rows)
        groups: defaultdict[tuple[str, tuple[str, ...]], list[int]] = defaultdict(list)
        for index, (row, applicant) in enumerate(zip(rows, applicants)):
            groups[row.version, tuple(applicant)].append(index)

        identity_by_index = {}
        for (name, fields), indexes in groups.items():
            version = self._version(name)
            if version is None or set(fields) != set(version.manifest.inputs.names):
                continue
            readable = [index for index in indexes if _is_readable(version, applicants[index])]
            answers = _answers(version, [applicants[index] for index in readable])
            for index, (risk, decision) in zip(readable, answers):
                row = rows[index]
                if decision == row.decision and abs(risk - row.risk) <= RISK_TOLERANCE:
                    identity_by_index[index] = self._known(version)
        return [
            identity_by_index.get(index) or self._gone(row, list(applicants[index]))
            for index, row in enumerate(rows)
        ]

    def _known(self, version: Version) -> str:
        identity = version.manifest.identity
        if identity not in self.origins:
            self.origins[identity] = Origin.of(version.manifest)
        return identity

    def _gone(self, row: Any, fields: list[str]) -> str:
        """Return an identity that the records with this name, fields and classes share."""
        classes = list(orjson.loads(row.answer)["probabilities"])
        digest = hashlib.sha256(orjson.dumps([row.version, fields, classes])).hexdigest()
        identity = f"unknown-{digest[:16]}"
        if identity not in self.origins:
            labels = Labels(target="outcome", members=[[name] for name in classes])
            self.origins[identity] = Origin(identity, None, labels, None)
        return identity

    def _load(self, name: str) -> Version | None:
        if self._store is None or not self._store.names():
            # Going on would part every record from its version for good.
            raise UnavailableError(
                "The records have format 1, and upgrading them needs the models folder that they "
                "were made with. This one has no versions."
            )
        try:
            return self._store.load(name)
        except (NotFoundError, UnavailableError):
            return None


def _is_readable(version: Version, applicant: dict[str, Value]) -> bool:
    """Whether the version could have stored these values. Format 1 had no dates."""
    return all(
        applicant[column.name] is None
        or (column.type == "category" and isinstance(applicant[column.name], str))
        or (isinstance(column, NumberInput) and not isinstance(applicant[column.name], str))
        for column in version.manifest.inputs.columns
    )


def _answers(version: Version, applicants: list[dict[str, Value]]) -> list[tuple[float, str]]:
    """Return each applicant's risk and decision, or nothing if the version makes no decisions."""
    if not applicants:
        return []
    manifest = version.manifest
    scores = version.score(manifest.inputs.encode_rows(applicants), manifest.default_model)
    if scores.decisions is None:
        return []
    decisions = [DECISIONS[code] for code in scores.decisions.tolist()]
    return list(zip(scores.probabilities[:, 0].tolist(), decisions))
