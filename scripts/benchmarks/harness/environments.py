"""Where loanmark and its peers are installed, and the environment variables that they run with."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[3]
PEERS_FOLDER = ROOT / ".peers"
LOANMARK = ROOT / ".venv" / "bin" / "loanmark"
UV = ROOT / ".venv" / "bin" / "uv"
SAMPLE_LOANS = ROOT / "service" / "loanmark" / "sample" / "credit_data.csv"

COMMON_REQUIREMENTS = ["pandas", "scikit-learn"]
REQUIREMENTS = {
    # loanmark together with the peers that are called in the same process.
    "libraries": [
        f"--editable={ROOT}",
        "catboost",
        "faiss-cpu",
        "interpret-core",
        "lightgbm",
        "optbinning",
    ],
    "sklearn": [],
    "onnx": ["fastapi", "httptools", "onnxruntime", "orjson", "skl2onnx", "uvicorn", "uvloop"],
    "mlserver": ["mlserver", "mlserver-sklearn", "httptools"],
    "bentoml": ["bentoml", "httptools", "uvloop"],
    "mlflow": ["mlflow", "httptools", "uvloop"],
    "litserve": ["litserve"],
}
PEER_VARIABLES = {
    "DO_NOT_TRACK": "true",
    "BENTOML_DO_NOT_TRACK": "true",
    "BENTOML_HOME": str(PEERS_FOLDER / "bentoml-home"),
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "ORT_DISABLE_TELEMETRY": "1",
}


def process_variables() -> dict[str, str]:
    """The variables for a child process: loanmark at its defaults, and the peers' telemetry off."""
    inherited = {
        name: value for name, value in os.environ.items() if not name.startswith("LOANMARK_")
    }
    return inherited | PEER_VARIABLES


def peer_program(environment: str, program: str = "python") -> Path:
    """The path of a program in a peer's virtual environment, which is installed on first use."""
    folder = PEERS_FOLDER / environment
    marker = folder / "installed"
    if not marker.exists():
        _install(folder, REQUIREMENTS[environment] + COMMON_REQUIREMENTS)
        marker.touch()
    return folder / "bin" / program


def _install(folder: Path, packages: list[str]) -> None:
    create = [UV, "venv", "-q", "--clear", "--python", sys.executable, folder]
    install = [UV, "pip", "install", "-q", "--compile-bytecode", "--python", folder, *packages]
    subprocess.run(create, check=True)
    subprocess.run(install, check=True)
