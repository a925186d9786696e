"""A record's risk and input values as bytes, which are ten times faster to read than its JSON.

They are little-endian float64 numbers: the risk, and then each input value in its version's order.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from loanmark.arrays import Array
from loanmark.records.origin import Origin
from loanmark.records.record import parse_applicants

_FLOAT = np.dtype("<f8")


def pack(
    origins: Sequence[Origin], risks: Sequence[float], applicant_texts: Sequence[str]
) -> list[bytes | None]:
    """Return each record's packed values, or None unless it has its version's inputs."""
    rows_by_identity: defaultdict[str, list[int]] = defaultdict(list)
    for row, origin in enumerate(origins):
        rows_by_identity[origin.identity].append(row)

    packed: list[bytes | None] = [None] * len(origins)
    for rows in rows_by_identity.values():
        inputs = origins[rows[0]].inputs
        applicants = parse_applicants(applicant_texts[row] for row in rows)
        if inputs is None or any(len(fields) != len(inputs.names) for fields in applicants):
            continue
        input_values = inputs.encode_rows(applicants)
        table = np.vstack([[risks[row] for row in rows], input_values]).T.astype(_FLOAT)
        for row, numbers in zip(rows, table):
            packed[row] = numbers.tobytes()
    return packed


def packed_size(input_count: int) -> int:
    """Return how many bytes hold the risk and the first `input_count` input values."""
    return (1 + input_count) * _FLOAT.itemsize


def unpack(joined: bytes, input_count: int) -> tuple[Array, Array]:
    """Return the risks, (rows,), and input values, (inputs, rows), of records laid end to end."""
    table = np.frombuffer(joined, _FLOAT).reshape(-1, 1 + input_count).T.astype(float, order="C")
    return table[0], table[1:]
