"""Every setting, each also a `LOANMARK_*` environment variable."""

from pathlib import Path
from typing import Any

from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from loanmark.errors import LoanmarkError

MIB = 1 << 20


class Settings(BaseSettings):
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
        return _items(self.api_key.get_secret_value())

    @property
    def origins(self) -> list[str]:
        return [origin.rstrip("/") for origin in _items(self.cors_origins)]

    @property
    def records_url(self) -> str:
        """Records name versions, so by default they live beside them."""
        if self.database_url:
            return self.database_url.get_secret_value()
        return f"sqlite:///{self.models_dir / 'records.db'}"


def _items(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def load(**given: Any) -> Settings:
    """The environment's settings, overruled by those `given` that are not None."""
    try:
        return Settings(**{name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        faults = (f"LOANMARK_{str(e['loc'][0]).upper()}: {e['msg']}" for e in error.errors())
        raise LoanmarkError("\n".join(faults)) from None
