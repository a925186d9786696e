"""Every setting, each also a `LOANMARK_*` environment variable."""

import os
from pathlib import Path
from typing import Any

from pydantic import Field, SecretStr, ValidationError, ValidationInfo, field_validator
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
    frontend_key: SecretStr = SecretStr("")
    no_auth: bool = False
    cors_origins: str = ""
    max_body_bytes: int = Field(64 * MIB, ge=1)
    max_rows: int = Field(100_000, ge=1)
    queue_bytes: int = Field(256 * MIB, ge=1)
    receive_seconds: int = Field(30, ge=1)
    drain_seconds: int = Field(2, ge=0)
    shutdown_seconds: int = Field(20, ge=1)
    access_log: bool = True

    @field_validator("frontend_key")
    @classmethod
    def _differs_from_api_key(cls, frontend_key: SecretStr, info: ValidationInfo) -> SecretStr:
        api_keys = _split_commas(info.data["api_key"].get_secret_value())
        if set(api_keys).intersection(_split_commas(frontend_key.get_secret_value())):
            raise ValueError(
                "a key is also in LOANMARK_API_KEY, so it could read and erase every record. "
                "Give the frontend a key of its own."
            )
        return frontend_key

    @property
    def api_keys(self) -> list[str]:
        """The keys that may use every route. Having several lets one replace another."""
        return _split_commas(self.api_key.get_secret_value())

    @property
    def frontend_keys(self) -> list[str]:
        """The keys that may only predict, record a decision and read `/models`."""
        return _split_commas(self.frontend_key.get_secret_value())

    @property
    def needs_key(self) -> bool:
        """Whether callers need a key, as they do once one of either kind is set."""
        return bool(self.api_keys or self.frontend_keys)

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
            messages.append(f"{variable}: {detail['msg'].removeprefix('Value error, ')}")
        raise LoanmarkError("\n".join(messages)) from None


def load_for_serving(**overrides: Any) -> Settings:
    """Like `load`, but where no port is given, follow the `PORT` that hosting platforms set."""
    settings = load(**overrides)
    port = os.environ.get("PORT", "").strip()
    if not port or "port" in settings.model_fields_set:
        return settings
    try:
        return load(**overrides | {"port": port})
    except LoanmarkError:
        raise LoanmarkError("PORT must be a number from 0 to 65535. Or give --port.") from None
