"""The arguments that the runner passes to each benchmark."""

import argparse
from dataclasses import dataclass
from pathlib import Path

# The names that --peers takes: the keys of `ADAPTERS` in peers/classifiers.py and peers/servers.py.
# They are repeated here because the runner's environment cannot import the peers' libraries.
ACCURACY_PEERS = (
    "sklearn-logistic",
    "sklearn-forest",
    "optbinning",
    "lightgbm",
    "lightgbm-monotone",
    "ebm",
    "catboost",
)
SERVING_PEERS = ("onnx", "mlserver", "bentoml", "mlflow", "litserve")
ALL_PEERS = ACCURACY_PEERS + SERVING_PEERS


@dataclass(frozen=True)
class Arguments:
    """The folder of public tables, and the names of the peers to run."""

    data: Path
    peers: list[str]


def parse_peers(text: str) -> list[str]:
    """Split a comma-separated list of peers, refusing unknown names."""
    names = [name.strip() for name in text.split(",")]
    for name in names:
        if name not in ALL_PEERS:
            raise argparse.ArgumentTypeError(
                f"there is no peer {name!r}. Choose from {', '.join(ALL_PEERS)}"
            )
    return names


def read_arguments() -> Arguments:
    """Read a benchmark's own command line: FOLDER [--peers A,B]."""
    parser = argparse.ArgumentParser()
    parser.add_argument("data", type=Path)
    parser.add_argument("--peers", type=parse_peers, default=list(ALL_PEERS))
    arguments = parser.parse_args()
    return Arguments(arguments.data, arguments.peers)
