"""Every setting, each also a `LOANMARK_*` environment variable."""

from pathlib import Path
from typing import Any

from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from loanmark.errors import LoanmarkError

MIB = 1 << 20


class Settings(BaseSettings):
    """The settings of the server and its records."""

    model_config = SettingsConfigDict(env_prefix="LOANMARK_", env_ignore_empty=True, frozen=True)

    models_dir: Path = Path("models")
    database_url: SecretStr | None = None
    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    workers: int = Field(1, ge=1)
    api_key: SecretStr = SecretStr("")
    no_auth: bool = False
    cors_origins: str = ""
    max_body_bytes: int = Field(64 * MIB, ge=1)
    max_rows: int = Field(100_000, ge=1)
    queue_bytes: int = Field(256 * MIB, ge=1)
    drain_seconds: int = Field(2, ge=0)
    shutdown_seconds: int = Field(20, ge=1)
    access_log: bool = True

    @property
    def api_keys(self) -> list[str]:
        """The keys that callers may use. Having several lets one replace another."""
        return _split_commas(self.api_key.get_secret_value())

    @property
    def origins(self) -> list[str]:
        """The origins that CORS allows, spelled as browsers send them."""
        return [origin.rstrip("/") for origin in _split_commas(self.cors_origins)]

    @property
    def records_url(self) -> str:
        """The database's address. Records name versions, so by default they live beside them."""
        if self.database_url:
            return self.database_url.get_secret_value()
        return f"sqlite:///{self.models_dir / 'records.db'}"


def _split_commas(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def load(**overrides: Any) -> Settings:
    """Read the settings from the environment. Each override that is not None takes precedence."""
    values = {name: value for name, value in overrides.items() if value is not None}
    try:
        return Settings(**values)
    except ValidationError as error:
        messages = []
        for detail in error.errors():
            variable = f"LOANMARK_{detail['loc'][0]}".upper()
            messages.append(f"{variable}: {detail['msg']}")
        raise LoanmarkError("\n".join(messages)) from None
