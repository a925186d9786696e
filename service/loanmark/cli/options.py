"""Options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

if TYPE_CHECKING:
    from loanmark.store import Store

File = Annotated[Path, Argument(metavar="FILE", help="CSV, xlsx, Parquet, or a folder of Parquet.")]
ModelsDir = Annotated[
    Path, Option(envvar="LOANMARK_MODELS_DIR", metavar="DIR", help="Where versions are kept.")
]
VersionName = Annotated[str | None, Option("--version", help="By default, the live version.")]
Model = Annotated[str | None, Option(help="By default, the version's default model.")]
Threshold = Annotated[float | None, Option(help="Predict positive above this probability.")]
Encoding = Annotated[str, Option(help="The text encoding of a CSV file.")]
Decimal = Annotated[
    Literal[".", ","] | None, Option(help="The decimal mark, where the file leaves it in doubt.")
]
ConfigFile = Annotated[Path | None, Option(metavar="FILE", help="A TOML file. Flags override it.")]
Promote = Annotated[bool, Option("--promote", help="Make the new version live.")]
MODELS = Path("models")


def open_store(folder: Path) -> "Store":
    from loanmark.store import Store

    return Store(folder)
